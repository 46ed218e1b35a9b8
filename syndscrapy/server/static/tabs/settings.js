// Editing a watch or a crawl. Only what the user has changed is sent.

import { crawlPath, get, post, send } from "../lib/api.js";
import { box, empty } from "../lib/dom.js";
import { toast } from "../lib/messages.js";
import { crawlAddress } from "../lib/routes.js";
import { editor } from "../forms/editor.js";

export default async function settings({ id, options, status }) {
  if (status().state === "cancelled") return { element: box("card", empty("This crawl was cancelled", "Its settings can no longer change.")) };
  const secrets = await get(crawlPath(id, "/secrets"));

  // Only the server has the stored steps, sign-in and headers, so a preview that needs them is made as stored.
  function storedPreview(typed) {
    const needsStored = Object.entries(secrets).some(([name, outline]) => outline.length && !(name in typed));
    return needsStored ? post(crawlPath(id, "/preview")) : null;
  }

  async function submit(now) {
    const changed = Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
    const changes = Object.fromEntries(changed);
    if (now.timezone && (changes.schedule || changes.digest)) changes.timezone = now.timezone;
    if (changed.length) await send("PATCH", crawlPath(id), changes);
    location.hash = crawlAddress(id);
    toast("Saved.");
  }

  const form = await editor({ stored: options, status: status(), secrets, isSite: !options.seeds_only, url: () => status().seeds[0], storedPreview, submitText: "Save", submit });
  const before = form.read();
  return { element: form.element };
}
