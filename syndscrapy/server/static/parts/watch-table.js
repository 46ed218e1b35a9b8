// The table of watches: searching, sorting, filtering and choosing them. Only one page of rows is drawn.

import { badge, box, button, empty, fill, make, select } from "../lib/dom.js";
import { count, money, shortUrl, when } from "../lib/format.js";
import { isOnePage, nameOf, problemsOf, standing } from "../lib/health.js";
import { action } from "../lib/messages.js";
import { crawlAddress, remember } from "../lib/routes.js";
import { actOn, changeTag, confirmRemoval } from "./bulk.js";
import { offsetPager, table } from "./table.js";

const PAGE_SIZE = 50;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const timeOf = (text) => (text ? Date.parse(text) : null);

// Each gives a row's value, of which the least comes first. Null always comes last.
const ORDERS = {
  status: ["Status", (row) => (row.problems.length ? 0 : 1e14) - (timeOf(row.status.last_change_at) ?? 0)],
  title: ["Title", (row) => row.name],
  price: ["Price", ({ status }) => (typeof status.fields.price === "number" ? status.fields.price : null)],
  changed: ["Last change", ({ status }) => status.last_change_at && -timeOf(status.last_change_at)],
  next: ["Next check", ({ status }) => timeOf(status.next_check_at)],
};
const FILTERS = {
  "": ["Any status", () => true],
  failing: ["Failing", (row) => row.problems.length],
  unread: ["With unread changes", (row) => row.status.unread],
  paused: ["Paused", (row) => row.status.state === "paused"],
};

function sorted(rows, order) {
  const [, valueOf] = ORDERS[order.replace("-", "")];
  const sign = order.startsWith("-") ? -1 : 1;
  const compare = ([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  };
  return rows.map((row) => [valueOf(row), row]).sort(compare).map(([, row]) => row);
}

function titleCell({ status, name, problems }) {
  const { crawl_id, seeds, stats, tags, unread } = status;
  const link = make("a", { href: crawlAddress(crawl_id), key: `watch ${crawl_id}`, title: name }, name);
  const place = (seeds[0] ? shortUrl(seeds[0]) : status.spider) + (isOnePage(status) ? "" : ` · ${count(stats.done)} pages`);
  return [
    box(unread ? "name unread" : "name", link, unread && make("span", { className: "unseen" }, " has unread changes")),
    box("address", tags.map((tag) => make("span", { className: "tag" }, tag)), place),
    problems.length > 0 && make("div", { className: "problem", title: problems.join("\n") }, problems[0]),
  ];
}

function priceCell({ price, currency, in_stock }) {
  return [make("strong", {}, money(price, currency)), in_stock === false && box("faint", "out of stock")];
}

export function watchTable(query) {
  const state = {
    q: query.q ?? "",
    show: Object.hasOwn(FILTERS, query.show) ? query.show : "",
    sort: Object.hasOwn(ORDERS, query.sort?.replace("-", "")) ? query.sort : "status",
    from: Math.max(0, Number(query.from) || 0),
  };
  const chosen = new Set();
  let [rows, matching] = [[], []];

  function change(changes) {
    Object.assign(state, { from: 0 }, changes);
    remember({ ...state, sort: state.sort !== "status" && state.sort });
    draw();
  }

  const search = make("input", { type: "search", value: state.q, placeholder: "Search", ariaLabel: "Search watches" });
  const filter = select(Object.entries(FILTERS).map(([name, [text]]) => [name, text]), state.show, { ariaLabel: "Show" });
  const orders = Object.entries(ORDERS).flatMap(([name, [text]]) => [[name, `By ${text.toLowerCase()}`], [`-${name}`, `By ${text.toLowerCase()}, reversed`]]);
  const order = select(orders, state.sort, { ariaLabel: "Sort", className: "phone-only" });
  search.oninput = () => change({ q: search.value });
  filter.onchange = () => change({ show: filter.value });
  order.onchange = () => change({ sort: order.value });
  const [bar, list] = [box("bulk"), box("")];

  // Only rows that the filters show are acted on.
  const targets = () => matching.map((row) => row.status).filter(({ crawl_id }) => chosen.has(crawl_id));

  function choose(some, isChosen) {
    for (const { status } of some) chosen[isChosen ? "add" : "delete"](status.crawl_id);
    draw();
  }

  async function remove() {
    const statuses = targets();
    if (await confirmRemoval(statuses)) return actOn(statuses, "delete");
  }

  function bulkActions(number) {
    const doing = (text, name) => button(text, action(() => actOn(targets(), name)));
    return [
      make("strong", {}, `${count(number)} selected`),
      [doing("Check now", "check"), doing("Pause", "pause"), doing("Resume", "resume"), doing("Mark read", "read")],
      button("Tag", action(() => changeTag(targets(), "tag"))),
      button("Untag", action(() => changeTag(targets(), "untag"))),
      button("Remove", action(remove), { className: "danger" }),
    ];
  }

  function heading(name) {
    const direction = { [name]: "up", [`-${name}`]: "down" }[state.sort] ?? "";
    const onclick = () => change({ sort: state.sort === name ? `-${name}` : name });
    return [button(ORDERS[name][0], onclick, { className: `sort ${direction}`, ariaPressed: String(Boolean(direction)) }), name];
  }

  function tick(some, ariaLabel, key) {
    const checked = some.every(({ status }) => chosen.has(status.crawl_id));
    return make("input", { type: "checkbox", checked, ariaLabel, key, onchange: () => choose(some, !checked) });
  }

  function drawRows(shown) {
    const all = tick(matching, `Select all ${count(matching.length)}`, "all");
    const columns = [[all, "tick"], ...["title", "price", "changed", "next", "status"].map(heading)];
    const cells = shown.map((row) => [
      tick([row], `Select ${row.name}`, `tick ${row.status.crawl_id}`),
      titleCell(row),
      priceCell(row.status.fields),
      when(row.status.last_change_at),
      when(row.status.next_check_at, { isPlanned: true }),
      badge(...standing(row.status)),
    ]);
    const place = { offset: state.from, size: PAGE_SIZE, shown: shown.length, total: matching.length };
    return [table(columns, cells, { className: "watches" }), offsetPager(place, (from) => change({ from }))];
  }

  function draw() {
    const words = folded(state.q).split(/\s+/).filter(Boolean);
    const fits = ({ name, status }) => {
      const text = words.length && folded([name, status.crawl_id, ...status.seeds, ...status.tags].join(" "));
      return words.every((word) => text.includes(word));
    };
    matching = sorted(rows.filter(FILTERS[state.show][1]).filter(fits), state.sort);
    if (state.from >= matching.length) state.from = 0;
    [filter.value, order.value] = [state.show, state.sort];
    const [shown, number] = [matching.slice(state.from, state.from + PAGE_SIZE), targets().length];
    fill(bar, number, () => number > 0 && bulkActions(number));
    fill(list, [shown, state, number, matching.length], () =>
      shown.length ? drawRows(shown) : empty("No watch matches", "Try other words, or another filter."),
    );
  }

  const tools = box("actions tools", search, filter, order);
  return {
    element: make("section", { className: "card" }, box("heading", make("h2", {}, "Watches"), tools), bar, list),
    filter: (show) => change({ show, q: (search.value = "") }),
    show(statuses) {
      rows = statuses.toReversed().map((status) => ({ status, name: nameOf(status), problems: problemsOf(status) }));
      draw();
    },
  };
}
