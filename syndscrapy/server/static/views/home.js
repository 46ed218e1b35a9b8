// The first screen: what changed, and is anything broken?

import { get } from "../lib/api.js";
import { box, empty, faint, fill, hint, make, select } from "../lib/dom.js";
import { count, counted, when } from "../lib/format.js";
import { checkProblems, isOnePage, isWorking, problemsOf } from "../lib/health.js";
import { queryString, refreshView, remember } from "../lib/routes.js";
import { inbox } from "../parts/inbox.js";
import { watchTable } from "../parts/watch-table.js";

// Among more watches than this, one is always being checked, so that is no reason to ask more often.
const FEW = 200;

const watches = (number) => counted(number, "watch", "watches");

function welcome() {
  const url = make("input", { required: true, inputMode: "url", placeholder: "https://shop.example/lamp", ariaLabel: "Page address" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = `#/add${queryString({ url: url.value })}`;
  };
  return make(
    "section",
    { className: "card welcome" },
    make("h2", {}, "Watch your first page"),
    hint("Hear when a price falls, a product is back or a text is edited, and about nothing else."),
    make("form", { className: "row", onsubmit }, url, make("button", { className: "primary" }, "Preview")),
    hint("Or ", make("a", { href: "#/crawl" }, "crawl a whole site"), ", or ", make("a", { href: "#/import" }, "import your watches"), " from changedetection.io or urlwatch."),
  );
}

function nothing(statuses, onlyUnread) {
  const failing = statuses.filter((status) => checkProblems(status).length).length;
  const working = statuses.filter(isWorking).length;
  if (failing) return empty("Changes may be missing", `${watches(failing)} could not be checked.`);
  if (onlyUnread) return empty("You are up to date", "Every change is marked as read.");
  if (working) return empty("Checking…", `${watches(working)} not finished yet.`);
  return empty("No changes yet", "They appear here when a check finds one.");
}

export default function home({ query }) {
  let [tag, all, statuses, byId] = [query.tag ?? "", [], [], new Map()];
  const table = watchTable(query);
  const changes = inbox({
    query,
    scope: () => (tag ? { tag } : {}),
    isOnePage: (id) => byId.has(id) && isOnePage(byId.get(id)),
    nothing: (onlyUnread) => nothing(statuses, onlyUnread),
  });
  const [tiles, tags, body] = [box("tiles"), box("actions"), box("")];
  const columns = box("overview", changes.element, table.element);

  function tile(figure, text, filter, tone = "") {
    const onclick = () => {
      table.filter(filter);
      table.element.scrollIntoView({ block: "nearest" });
    };
    return make("button", { className: `tile ${tone}`, key: `tile ${filter}`, onclick }, make("strong", {}, count(figure)), " ", faint(text));
  }

  function drawSummary() {
    const number = (test) => statuses.filter(test).length;
    const [unread, failing] = [number((status) => status.unread), number((status) => problemsOf(status).length)];
    const paused = number(({ state }) => state === "paused");
    const next = statuses.map((status) => status.next_check_at).filter(Boolean).sort()[0];
    fill(tiles, [unread, failing, paused, next, statuses.length], () => all.length > 0 && [
      tile(unread, "with unread changes", "unread", unread ? "busy" : ""),
      tile(failing, failing ? "failing" : "failing: all is well", "failing", failing ? "bad" : "good"),
      tile(statuses.length, `watched${paused ? `, ${count(paused)} paused` : ""}`, ""),
      box("tile", make("strong", {}, when(next, { isPlanned: true })), " ", faint("next check")),
    ]);
  }

  function drawTags() {
    const names = [...new Set([...all.flatMap((status) => status.tags), tag])].filter(Boolean).sort();
    const onchange = (event) => {
      remember({ tag: (tag = event.target.value) });
      refreshView();
    };
    const choices = [["", "All tags"], ...names.map((name) => [name, name])];
    fill(tags, names, () => names.length > 0 && select(choices, tag, { ariaLabel: "Tag", key: "tag", onchange }));
  }

  return {
    element: box("stack", box("heading", make("h1", {}, "Overview"), tags), tiles, body),
    isBusy: () => all.length <= FEW && all.some(isWorking),
    async refresh() {
      const isFirst = !body.firstChild;
      [all] = await Promise.all([get("v1/crawls"), isFirst && changes.load()]);
      byId = new Map(all.map((status) => [status.crawl_id, status]));
      statuses = all.filter(({ tags }) => !tag || tags.some((each) => each.toLowerCase() === tag.toLowerCase()));
      const stamps = statuses.map(({ crawl_id, last_change_at, unread }) => last_change_at && crawl_id + last_change_at + unread);
      if (!isFirst) await changes.load(tag + stamps + (all.some(isWorking) ? Date.now() : ""));
      drawTags();
      drawSummary();
      table.show(statuses);
      changes.draw();
      fill(body, all.length > 0, () => (all.length ? columns : welcome()));
    },
  };
}
