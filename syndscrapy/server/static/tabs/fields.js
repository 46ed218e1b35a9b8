// The fields that were read, as a table with one row for each page or for each item of a listing.

import { crawlPath, download, get } from "../lib/api.js";
import { box, button, empty, fill, make } from "../lib/dom.js";
import { fieldValue, pathIn } from "../lib/format.js";
import { action } from "../lib/messages.js";
import { crawlAddress } from "../lib/routes.js";
import { PAGE_SIZE, pagedList } from "../parts/paged-list.js";
import { table } from "../parts/table.js";

function fillRates(fields) {
  const rate = ({ filled, empty: unfilled }) => Math.floor((100 * filled) / (filled + unfilled || 1));
  const rates = Object.entries(fields).filter(([name]) => name !== "@each").map(([name, counts]) => `${name} ${rate(counts)}%`);
  return rates.length > 0 && `Filled: ${rates.join(", ")}`;
}

export default function fields({ id, query, status }) {
  async function read({ from }) {
    const answer = await get(crawlPath(id, "/results"), { outcome: "ok", offset: from, limit: PAGE_SIZE });
    return { items: answer.items.map(({ url, fields }) => ({ url, fields })), hasMore: Boolean(answer.next_cursor) };
  }

  function draw({ items }) {
    const rows = items.flatMap(({ url, fields }) => [fields ?? []].flat().map((values) => ({ url, values })));
    const names = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
    if (!names.length) return empty("No fields on these pages", "Choose fields under ", make("a", { href: crawlAddress(id, "settings") }, "Settings"), ".");
    const link = (url) => make("a", { href: crawlAddress(id, "history", { url }) }, pathIn(status(), url));
    const cells = rows.map(({ url, values }) => [link(url), ...names.map((name) => fieldValue(values[name]).slice(0, 300))]);
    return table(["Page", ...names], cells, { className: "grid" });
  }

  const [list, rates] = [pagedList(query, read, draw), box("faint")];
  const save = button("Download CSV", action(() => download(crawlPath(id, "/export?format=csv"))));
  return {
    element: make("section", { className: "card" }, box("heading", rates, save), list.element),
    refresh() {
      fill(rates, status().stats.fields, () => fillRates(status().stats.fields));
      return list.refresh();
    },
  };
}
