// The tabs of a crawl: its pages, its changes, and explanations.

import { ask, crawlPath } from "./api.js";
import { $, attempt, badge, count, counted, fill, link, make, moment } from "./dom.js";

const PAGE_SIZE = 25;
const TABS = ["pages", "changes", "explain"];
const CHANGE_NAMES = { semantic_changed: "changed" };

let crawlId, tab, cursors, nextCursor, changeSheets;
let latest = 0; // numbers the loads, so that a slow answer cannot replace a newer one

export function resetViews(id) {
  [crawlId, cursors, changeSheets] = [id, [0], 1];
  latest++;
  $("filter").reset();
  $("ask").reset();
  $("explanation").replaceChildren();
  for (const list of ["rows", "change-list"]) fill($(list), null, () => []);
  choose("pages");
}

function choose(name) {
  tab = name;
  for (const each of TABS) {
    $(each).hidden = each !== name;
    Object.assign($(`tab-${each}`), { ariaSelected: String(each === name), tabIndex: each === name ? 0 : -1 });
  }
}

export const loadView = () => ({ pages: loadPages, changes: loadChanges })[tab]?.(++latest);

async function reload() {
  $("crawl-error").textContent = "";
  await loadView()?.catch((error) => ($("crawl-error").textContent = error.message));
}

function pageRow(page) {
  const isPlain = page.outcome === "ok" || page.outcome === "http_error";
  const about = page.error?.message ?? (page.outcome === "duplicate" ? `Leads to ${page.final_url}` : page.title);
  const why = make("button", { className: "plain", ariaLabel: `Explain ${page.url}` }, "Explain");
  why.onclick = () => {
    choose("explain");
    $("ask").url.value = page.url;
    $("ask").url.focus();
    $("ask").requestSubmit();
  };
  return make(
    "tr",
    {},
    make("td", {}, badge(page.outcome, isPlain ? String(page.status) : page.outcome)),
    make("td", {}, about && make("span", { title: about }, about), link(page.url)),
    make("td", { className: "number wide" }, String(page.depth)),
    make("td", { className: "number wide" }, `${count(page.took_ms)} ms`),
    make("td", {}, why),
  );
}

async function loadPages(turn) {
  const { q, outcome } = $("filter");
  const query = new URLSearchParams({ limit: PAGE_SIZE, cursor: cursors.at(-1), q: q.value.trim() });
  for (const each of outcome.value.split(" ").filter(Boolean)) query.append("outcome", each);
  const { items, total, next_cursor } = await ask(crawlPath(crawlId, `/results?${query}`));
  if (turn !== latest) return;
  nextCursor = next_cursor;
  fill($("rows"), items, () => items.map(pageRow));
  const first = (cursors.length - 1) * PAGE_SIZE;
  const range = `${count(first + 1)}–${count(first + items.length)}`;
  const isFiltered = q.value.trim() || outcome.value;
  const some = isFiltered ? `Matches ${range} among ${counted(total, "page")}` : `${range} of ${count(total)}`;
  $("shown").textContent = items.length ? some : total ? "No page matches." : "No pages yet.";
  $("previous").ariaDisabled = String(cursors.length === 1);
  $("next").ariaDisabled = String(!nextCursor);
}

function diffLine(spans) {
  const tags = { added: "ins", removed: "del" };
  return make("div", {}, ...spans.map(([kind, text]) => make(tags[kind] ?? "span", { className: kind }, text)));
}

function changeCard(change) {
  const fields = Object.entries(change.fields).map(([name, values]) => [
    ["same", `${name}: `],
    ["removed", JSON.stringify(values.old)],
    ["same", " "],
    ["added", JSON.stringify(values.new)],
  ]);
  const cut = change.is_cut ? [[["note", "Cut short here; the API has the whole diff."]]] : [];
  const gaps = change.diff.map((spans) => (spans[0]?.[0] === "note" && spans[0][1].startsWith("@@") ? null : spans));
  const diff = gaps.slice(gaps[0] ? 0 : 1).map((spans) => spans ?? [["note", "⋯"]]);
  const lines = [...fields, ...diff, ...cut];
  return make(
    "article",
    {},
    make(
      "div",
      { className: "heading" },
      make("h3", {}, badge(change.change, CHANGE_NAMES[change.change]), " ", link(change.url)),
      make("span", { className: "faint" }, moment(change.observed_at)),
    ),
    change.note && make("p", { className: "faint" }, change.note),
    lines.length && make("div", { className: "diff" }, ...lines.map(diffLine)),
  );
}

async function loadChanges(turn) {
  const changes = [];
  let before = null;
  for (let sheet = 0; sheet < changeSheets && (before || !sheet); sheet++) {
    const answer = await ask(`dashboard/${encodeURIComponent(crawlId)}/changes${before ? `?before=${before}` : ""}`);
    changes.push(...answer.items);
    before = answer.next_cursor;
  }
  if (turn !== latest) return;
  fill($("change-list"), changes, () => (changes.length ? changes.map(changeCard) : [make("p", {}, "No changes.")]));
  $("older").hidden = !before;
}

$("ask").onsubmit = attempt("crawl-error", async () => {
  $("explanation").replaceChildren();
  const query = new URLSearchParams({ url: $("ask").url.value });
  const { url, verdict, reasons } = await ask(crawlPath(crawlId, `/explain?${query}`));
  const list = make("ul", {}, ...reasons.map((reason) => make("li", {}, reason)));
  $("explanation").replaceChildren(make("article", {}, make("h3", {}, badge(verdict), " ", link(url)), list));
});

let typing;
$("filter").onsubmit = (event) => event.preventDefault();
$("filter").oninput = () => {
  cursors = [0];
  clearTimeout(typing);
  typing = setTimeout(reload, 200);
};
$("next").onclick = () => nextCursor && cursors.at(-1) !== nextCursor && cursors.push(nextCursor) && reload();
$("previous").onclick = () => cursors.length > 1 && cursors.pop() && reload();
$("older").onclick = () => changeSheets++ && reload();

TABS.forEach((name, place) => {
  $(`tab-${name}`).onclick = () => {
    choose(name);
    reload();
  };
  $(`tab-${name}`).onkeydown = ({ key }) => {
    const target = { ArrowLeft: place - 1, ArrowRight: (place + 1) % TABS.length, Home: 0, End: -1 }[key];
    if (target === undefined) return;
    $(`tab-${TABS.at(target)}`).focus();
    $(`tab-${TABS.at(target)}`).click();
  };
});
