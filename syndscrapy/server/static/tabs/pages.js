// A crawl's pages, and its downloads.

import { crawlPath, download, get } from "../lib/api.js";
import { badge, box, empty, make, outsideLink, select } from "../lib/dom.js";
import { count, pathIn } from "../lib/format.js";
import { action } from "../lib/messages.js";
import { crawlAddress } from "../lib/routes.js";
import { plain, spaced } from "../lib/wording.js";
import { PAGE_SIZE, pagedList } from "../parts/paged-list.js";
import { table } from "../parts/table.js";

const OUTCOMES = [["", "All outcomes"], ["ok", "OK"], ["http_error blocked failed", "All problems"], ["http_error", "HTTP errors"], ["blocked", "Blocked"], ["failed", "Failed"], ["duplicate", "Duplicates"]];
const FORMATS = [["jsonl", "JSON Lines"], ["csv", "CSV"], ["markdown", "Markdown"], ["warc", "WARC"], ["sitemap", "Sitemap"], ["report", "HTML report"]];
const TONES = { ok: "good", duplicate: "", blocked: "warn" };

function downloads(id) {
  const format = select(FORMATS, "", { ariaLabel: "Format to download" });
  const onsubmit = action(() => download(crawlPath(id, format.value === "report" ? "/report" : `/export?format=${format.value}`)));
  return make("form", { className: "actions", onsubmit }, format, make("button", {}, "Download"));
}

export default function pages({ id, query, status }) {
  async function read({ q, outcome, from }) {
    const answer = await get(crawlPath(id, "/results"), { q, outcome: outcome?.split(" "), offset: from, limit: PAGE_SIZE });
    return { items: answer.items, total: q || outcome ? null : answer.total, hasMore: Boolean(answer.next_cursor) };
  }

  function row({ url, title, outcome, status: code, error, depth, took_ms }) {
    const link = (tab, text) => make("a", { href: crawlAddress(id, tab, { url }), key: `${tab} ${url}`, ariaLabel: `${text}: ${url}` }, text);
    return [
      [box("name", title ?? ""), outsideLink(url, pathIn(status(), url)), error && box("problem", plain(error.message))],
      badge(outcome === "ok" || outcome === "http_error" ? String(code) : spaced(outcome), TONES[outcome] ?? "bad"),
      String(depth),
      `${count(took_ms)} ms`,
      box("actions", link("history", "History"), link("explain", "Explain")),
    ];
  }

  const columns = [["Page", "main"], "Status", ["Depth", "number"], ["Time", "number"], ["More", "number"]];
  const list = pagedList(query, read, ({ items }) => (items.length ? table(columns, items.map(row)) : empty("No pages", "None has been fetched that fits.")));
  const search = make("input", { type: "search", value: query.q ?? "", maxLength: 1000, placeholder: "URL or title", ariaLabel: "Filter by URL or title" });
  const outcome = select(OUTCOMES, query.outcome, { ariaLabel: "Outcome", onchange: () => list.change({ outcome: outcome.value }) });
  let timer;
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => search.isConnected && list.change({ q: search.value }), 250);
  };
  return { element: make("section", { className: "card" }, box("heading", box("actions tools", search, outcome), downloads(id)), list.element), refresh: list.refresh };
}
