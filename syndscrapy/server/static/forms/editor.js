// The whole form of a watch or a crawl, for making one and for editing one.

import { get, post } from "../lib/api.js";
import { box } from "../lib/dom.js";
import { browserSection, signInSection } from "./access.js";
import { conditions } from "./conditions.js";
import { content } from "./content.js";
import { choice, folded, form, group, note, number, readAll, section, text, textRows, toggle, withoutNulls } from "./controls.js";
import { preview } from "./preview.js";
import { receivers } from "./receivers.js";
import { localZone, schedule } from "./schedule.js";

const SCOPES = [["", "On the same host"], ["subdomains", "On its subdomains too"], ["prefix", "Under the same path"], ["all", "Anywhere"]];

function scopeSection(stored) {
  return section(
    "How far to crawl",
    choice("scope", stored, SCOPES),
    group("pair", number("max_pages", stored, { min: 1, placeholder: "No limit" }), number("max_depth", stored, { placeholder: "No limit" })),
    textRows("include", stored, "/docs/"),
    textRows("exclude", stored, String.raw`/tag/|\?sort=`),
    toggle("follow_traps", stored),
    toggle("follow_actions", stored),
  );
}

// `status` and `secrets` are those of the crawl that is edited. `storedPreview(options)` may take the preview over.
export async function editor({ stored, status = null, secrets = {}, isSite, url, storedPreview, submitText, submit }) {
  const parts = content(stored);
  const reading = [section("What to watch", note("The page’s main content, unless you choose parts of it."), parts), browserSection(stored, secrets), signInSection(stored, secrets)];
  const alerts = section(
    "Alerts",
    conditions(stored),
    note("With no condition, every change alerts. With several, all must hold."),
    receivers(await get("v1/receivers"), status),
  );
  const naming = folded(
    "Title and more",
    true,
    text("title", stored, { placeholder: "The page’s own", maxLength: 300 }),
    text("tags", stored, { placeholder: "lamps, suppliers" }),
    group("pair", text("digest", stored, { type: "time" }), number("alert_after", stored, { placeholder: "2" })),
    number("keep_versions", stored, { placeholder: status || isSite ? "All" : "Default" }),
  );
  const sections = [isSite && scopeSection(stored), reading[0], section("When to check", schedule(stored)), alerts, naming, ...reading.slice(1)].filter(Boolean);

  function read() {
    const options = readAll(sections);
    return options.digest && !options.timezone ? { ...options, timezone: stored.timezone ?? localZone } : options;
  }

  const pane = preview(() => {
    const options = withoutNulls(readAll(reading));
    return storedPreview?.(options) ?? post("v1/previews", { url: url(), offers: false, ...options });
  }, parts);
  const fields = form(sections.map(({ element }) => element), submitText, () => submit(read()));
  return { element: box("editor", pane.element, fields), read, loadPreview: pane.load };
}
