// Checking, pausing, tagging and removing watches, one or many at once.

import { post } from "../lib/api.js";
import { bullets, make } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { nameOf } from "../lib/health.js";
import { confirmed, toast } from "../lib/messages.js";

const BATCH = 25;
const SHOWN_NAMES = 5;
const DONE = {
  check: "Checking",
  pause: "Paused",
  resume: "Resumed",
  delete: "Removed",
  read: "Marked as read:",
  tag: "Tagged",
  untag: "Took the tag off",
};

const named = (statuses) =>
  statuses.length === 1 ? `“${nameOf(statuses[0])}”` : counted(statuses.length, "watch", "watches");

// Returns a sentence that says what was done. Throws if any were refused, once all have been tried.
export async function actOn(statuses, action, tag = "") {
  const results = [];
  for (let start = 0; start < statuses.length; start += BATCH) {
    if (start) toast(`${count(start)} of ${count(statuses.length)}…`);
    const crawl_ids = statuses.slice(start, start + BATCH).map(({ crawl_id }) => crawl_id);
    results.push(...(await post("v1/bulk", { crawl_ids, action, tag })));
  }
  const refused = results.filter(({ error }) => error);
  if (!refused.length) return `${DONE[action]} ${named(statuses)}.`;
  const share = statuses.length > 1 ? `${count(refused.length)} of ${count(statuses.length)} were refused. The first: ` : "";
  throw new Error(share + refused[0].error.message);
}

export function confirmRemoval(statuses) {
  const names = statuses.slice(0, SHOWN_NAMES).map(nameOf);
  if (statuses.length > SHOWN_NAMES) names.push(`and ${count(statuses.length - SHOWN_NAMES)} more`);
  const warning = make("p", {}, "All pages, versions and changes go too. This cannot be undone.");
  const body = [statuses.length > 1 && bullets(names), warning];
  return confirmed({ title: `Remove ${named(statuses)}?`, body, yes: "Remove", no: "Keep" });
}

export async function changeTag(statuses, action) {
  const tag = make("input", { required: true, maxLength: 100 });
  const [title, yes] = action === "tag" ? ["Add a tag to", "Add the tag"] : ["Take a tag off", "Take it off"];
  const question = { title: `${title} ${named(statuses)}`, body: make("label", {}, "Tag", tag), yes, no: "Cancel" };
  if (await confirmed({ ...question, isDangerous: false })) return actOn(statuses, action, tag.value);
}
