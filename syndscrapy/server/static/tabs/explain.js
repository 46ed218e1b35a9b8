// Why a URL was fetched or not, and why its changes did or did not alert.

import { crawlPath, get } from "../lib/api.js";
import { badge, box, bullets, fill, make } from "../lib/dom.js";
import { crawlAddress } from "../lib/routes.js";
import { capital, plain } from "../lib/wording.js";

const TONES = { fetched: "good", queued: "busy", skipped: "warn" };

export default function explain({ id, query, status }) {
  const url = query.url ?? status().seeds[0] ?? "";
  const input = make("input", { value: url, key: "url", required: true, inputMode: "url", ariaLabel: "URL to explain" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = crawlAddress(id, "explain", { url: input.value.trim() });
  };
  const form = make("form", { className: "row", onsubmit }, input, make("button", { className: "primary", key: "explain" }, "Explain"));
  const answer = make("div", { className: "stack", role: "status" });

  async function refresh() {
    if (!url) return;
    const found = await get(crawlPath(id, "/explain"), { url });
    fill(answer, found, () => [box("actions", badge(capital(found.verdict), TONES[found.verdict]), found.url), bullets(found.reasons.map(plain))]);
  }

  return { element: make("section", { className: "card stack" }, form, answer), refresh };
}
