// The preview of a page: what was read from it, and what to do with the element that the user points at.

import { get, latestOnly } from "../lib/api.js";
import { badge, box, button, empty, faint, hint, make, notice, replace } from "../lib/dom.js";
import { count, counted, fieldValue, money } from "../lib/format.js";
import { plain, spaced } from "../lib/wording.js";
import { table } from "../parts/table.js";
import { pageView } from "./page-view.js";

const SHOWN_ITEMS = 3;
const OFFER = ["price", "currency", "in_stock"];
const ADVICE = "Point at a part of the page to watch it, ignore it or make it a field. By keyboard: arrow keys, then Enter.";

function findings({ fields, field_notes }) {
  if (Array.isArray(fields)) {
    const names = Object.keys(fields[0] ?? {});
    const rows = fields.slice(0, SHOWN_ITEMS).map((item) => names.map((name) => fieldValue(item[name])));
    return [make("strong", {}, `${counted(fields.length, "item")} found`), table(names, rows, { className: "" })];
  }
  const { price, currency, in_stock } = fields ?? {};
  const doubt = field_notes.find(({ field }) => field === "price")?.message;
  const stock = typeof in_stock === "boolean" && (in_stock ? badge("In stock", "good") : badge("Out of stock", "warn"));
  const others = Object.entries(fields ?? {}).filter(([name]) => !OFFER.includes(name));
  return [
    price === null && hint(`No price found${doubt ? `: ${doubt}` : ""}. If the page shows one, point at it and make it a field.`),
    (price ?? null) !== null && box("offer", faint("Price found"), make("strong", {}, money(price, currency)), stock),
    others.map(([name, value]) => box("field-change", faint(spaced(name)), make("strong", {}, fieldValue(value).slice(0, 200)))),
  ];
}

function warnings({ page, is_cut }) {
  const failure = page.outcome !== "ok" && (page.error?.message ?? `the site answered ${page.status}`);
  const needsBrowser = page.render.needed && page.engine === "http";
  return [
    failure && notice("bad", `This page could not be read: ${failure}`),
    needsBrowser && notice("warn", "This page may need JavaScript. Set “Use a browser” under “Browser and steps”, and reload the preview."),
    is_cut && hint("Only the start of this long page is shown."),
  ];
}

// `fetchPreview()` asks the server for one. Choices go to `content`, the form's control for them.
export function preview(fetchPreview, content) {
  const [body, choices] = [box("stack"), make("div", { className: "picker", role: "status" })];
  let shown, view;

  function offerChoices(number, pick, byKeyboard) {
    const using = (marked, className, add) => () => {
      const row = add();
      view.mark(marked, className);
      replace(choices, hint("Added under “What to watch”. Reload the preview to see what is read."));
      if (className === "is-field") row.querySelector("input").select();
      else view.focus();
    };
    const each = content.listing();
    const listing = each === null ? pick.listings[0] : pick.listings.find((found) => found.each === each);
    const parent = shown.nodes[number].parent;
    const widen = () => {
      view.highlight(parent);
      point(parent, true);
    };
    const buttons = box(
      "actions",
      button("Watch only this", using([number], "is-watched", () => content.watch(pick.selector))),
      button("Ignore this", using([number], "is-ignored", () => content.ignore(pick.selector))),
      !each && button("Make it a field", using([number], "is-field", () => content.addField(pick.selector, pick.text))),
      listing && button(`A field of each of ${count(listing.items)} items`, using(listing.nodes, "is-field", () => content.addField(listing.selector, pick.text, listing.each))),
      parent !== null && button("Wider", widen, { className: "quiet", title: "Choose the element around this one" }),
    );
    replace(
      choices,
      box("address", make("code", {}, pick.selector), ` ${pick.text}`),
      buttons,
      listing && box("address", `In each item: ${listing.values.join(" · ")}`),
      each && !listing && hint("The fields are read from each item of a listing, and this is in none of its items."),
    );
    if (byKeyboard && !choices.contains(document.activeElement)) buttons.firstChild.focus();
  }

  const pickLatest = latestOnly(
    async (number, byKeyboard) => [number, await get(`v1/previews/${shown.preview_id}/nodes/${number}`), byKeyboard],
    (picked) => offerChoices(...picked),
  );
  const point = (...where) => pickLatest(...where).catch((error) => replace(choices, notice("bad", plain(error.message))));

  function draw(answer) {
    if (answer instanceof Error) return replace(body, notice("bad", `No preview. ${plain(answer.message)}`));
    shown = answer;
    view = pageView(answer.nodes, answer.preview_id ? point : () => {});
    replace(choices, hint(answer.preview_id ? ADVICE : "This is no HTML page, so it has no elements to point at."));
    const hasPage = answer.nodes.some((node) => node.text.trim());
    replace(body, answer.page.title && make("h3", {}, answer.page.title), warnings(answer), findings(answer.page), hasPage && [view.parts, choices]);
    view.scrollToHeading();
  }

  const load = latestOnly(async () => {
    replace(body, empty("Fetching the page…", "The server fetches it. Your browser loads nothing from the site."));
    reload.textContent = "Reload preview";
    return Promise.resolve().then(fetchPreview).catch((error) => error);
  }, draw);
  const reload = button("Load preview", () => load());
  body.append(empty("No preview yet", "It shows the page as it is read, and lets you point at its parts."));
  return { element: make("section", { className: "card stack preview" }, box("heading", make("h2", {}, "Preview"), reload), body), load };
}
