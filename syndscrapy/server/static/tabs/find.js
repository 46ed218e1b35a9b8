// Searching the text of a crawl's stored pages and documents.

import { crawlPath, get } from "../lib/api.js";
import { box, empty, make, outsideLink } from "../lib/dom.js";
import { shortUrl } from "../lib/format.js";
import { crawlAddress } from "../lib/routes.js";
import { PAGE_SIZE, pagedList } from "../parts/paged-list.js";

function highlighted(text, query) {
  const words = query.match(/[\p{L}\p{N}]+/gu);
  if (!words) return text;
  return text.split(new RegExp(`(${words.join("|")})`, "iu")).map((part, place) => (place % 2 ? make("mark", {}, part) : part));
}

export default function find({ id, query }) {
  async function read({ q, from }) {
    const hits = q ? await get(crawlPath(id, "/find"), { q, offset: from, limit: PAGE_SIZE + 1 }) : [];
    return { items: hits.slice(0, PAGE_SIZE), hasMore: hits.length > PAGE_SIZE };
  }

  function draw({ items }, { q }) {
    if (!q) return empty("Search what was stored", "A page is found if its main content has all the words.");
    const hit = ({ url, title, snippet }) => {
      const heading = make("h3", {}, make("a", { href: crawlAddress(id, "history", { url }) }, title ?? shortUrl(url)));
      return make("li", {}, heading, box("address", outsideLink(url, shortUrl(url))), make("p", {}, highlighted(snippet, q)));
    };
    return items.length ? make("ol", { className: "hits" }, items.map(hit)) : empty("Nothing found", "No stored page has all of these words.");
  }

  const list = pagedList(query, read, draw);
  const words = make("input", { type: "search", value: query.q ?? "", maxLength: 1000, placeholder: "Words on the page", ariaLabel: "Words to find" });
  const onsubmit = (event) => {
    event.preventDefault();
    list.change({ q: words.value.trim() });
  };
  const form = make("form", { className: "row", role: "search", onsubmit }, words, make("button", { className: "primary" }, "Find"));
  return { element: make("section", { className: "card stack" }, form, list.element), refresh: list.refresh };
}
