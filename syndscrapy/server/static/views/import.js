// Importing another monitor's watches.

import { get, post } from "../lib/api.js";
import { settingsOnly } from "../lib/backup.js";
import { badge, box, bullets, hint, make, notice, replace } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { crawlAddress } from "../lib/routes.js";
import { plain } from "../lib/wording.js";
import { form } from "../forms/controls.js";
import { table } from "../parts/table.js";

const MAX_BYTES = 4 * 2 ** 20;
const RESULTS = { added: ["Added", "good"], exists: ["Already here", ""], skipped: ["Skipped", "bad"] };

async function sendable(file) {
  const small = file.size > MAX_BYTES ? await settingsOnly(file).catch(() => file) : file;
  if (small.size > MAX_BYTES) throw new Error("The file is damaged, or has more than 4 MiB of settings. Nothing was added.");
  return small;
}

function report(watches) {
  const number = (kind) => watches.filter(({ result }) => result === kind).length;
  const lossy = watches.filter(({ result, lost }) => result === "added" && lost.length).length;
  const rows = watches
    .toSorted((a, b) => b.lost.length - a.lost.length)
    .map(({ crawl_id, title, result, lost }) => [
      crawl_id ? make("a", { href: crawlAddress(crawl_id) }, title) : title,
      badge(...RESULTS[result]),
      lost.length ? bullets(lost.map(plain)) : "–",
    ]);
  const summary = `${counted(number("added"), "watch", "watches")} added, ${count(number("exists"))} already here, ${count(number("skipped"))} skipped.`;
  return [
    notice(lossy ? "warn" : "good", summary, lossy > 0 && ` ${count(lossy)} lost a setting.`, " ", make("a", { href: "#/" }, "See the overview")),
    table(["Watch", "Result", "What did not carry over"], rows),
  ];
}

export default async function importing() {
  await get("v1/receivers"); // asks for the token now, and not after a file is chosen
  const file = make("input", { type: "file", required: true });
  const results = make("div", { className: "stack", role: "status" });
  const parts = [
    hint("A changedetection.io backup (.zip), or urlwatch’s urls.yaml. Settings are imported, and history is not. Importing the same file again adds only what is new."),
    make("label", {}, "File", file),
  ];
  const upload = form(parts, "Import", async () => {
    results.replaceChildren();
    replace(results, report(await post("v1/import", await sendable(file.files[0]))));
  });
  return { title: "Import", element: box("stack medium", make("h1", {}, "Import watches"), box("card stack", upload, results)) };
}
