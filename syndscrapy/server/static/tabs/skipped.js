// The URLs that were not fetched, and why.

import { crawlPath, get } from "../lib/api.js";
import { badge, box, empty, fill, make, outsideLink } from "../lib/dom.js";
import { count, pathIn } from "../lib/format.js";
import { crawlAddress } from "../lib/routes.js";
import { plain, reasonName } from "../lib/wording.js";
import { pager, table } from "../parts/table.js";

export default function skipped({ id, query: { reason, after }, status }) {
  const [reasons, list] = [box("actions chips"), box("")];
  const cursors = after ? after.split(".") : [];
  const go = (path) => () => (location.hash = crawlAddress(id, "skipped", { reason, after: path.join(".") }));

  function chip(name, text) {
    const href = crawlAddress(id, "skipped", { reason: name });
    return make("a", { href, className: "button", key: `reason ${name}`, ariaCurrent: String(name === reason) }, text);
  }

  // A skipped URL may act when it is opened, so it is no link.
  function row({ url, reason, detail, parent_url }) {
    return [pathIn(status(), url), [badge(reasonName(reason)), box("faint", plain(detail ?? ""))], parent_url ? outsideLink(parent_url, pathIn(status(), parent_url)) : "–"];
  }

  async function refresh() {
    const { skipped: total, skipped_by_reason: counts } = status().stats;
    const answer = await get(crawlPath(id, "/skipped"), { reason, cursor: cursors.at(-1), limit: 50 });
    fill(reasons, counts, () => total > 0 && [chip(undefined, `All ${count(total)}`), Object.entries(counts).map(([name, number]) => chip(name, `${reasonName(name)} ${count(number)}`))]);
    fill(list, answer, () => [
      answer.items.length ? table([["URL", "main"], "Reason", "Found on"], answer.items.map(row)) : empty("Nothing was skipped", "Every URL that was found is fetched or queued."),
      pager("", cursors.length > 0 && go(cursors.slice(0, -1)), answer.has_more && go([...cursors, answer.next_cursor])),
    ]);
  }

  return { element: make("section", { className: "card" }, reasons, list), refresh };
}
