// A crawl's families of URLs, and forgetting one.

import { crawlPath, get, post } from "../lib/api.js";
import { badge, box, button, empty, hint, make } from "../lib/dom.js";
import { count, counted, pathIn } from "../lib/format.js";
import { isWorking } from "../lib/health.js";
import { action, confirmed } from "../lib/messages.js";
import { PAGE_SIZE, pagedList } from "../parts/paged-list.js";
import { table } from "../parts/table.js";

export default function families({ id, query, status }) {
  async function forget({ pattern, exclude: match }) {
    const { pages, seeds_kept } = await post(crawlPath(id, "/forget"), { match, dry_run: true });
    const body = [
      make("code", {}, pattern),
      make("p", {}, `This removes ${counted(pages, "page")}, with all versions and changes, and such URLs are not fetched again.`),
      seeds_kept > 0 && hint("Start URLs stay."),
    ];
    if (!(await confirmed({ title: "Forget this family?", body, yes: "Forget" }))) return;
    const done = await post(crawlPath(id, "/forget"), { match });
    await list.refresh();
    return `Forgot ${counted(done.pages, "page")}.`;
  }

  function row(family) {
    const skipped = Object.values(family.skipped).reduce((sum, each) => sum + each, 0);
    const numbers = [family.pages, family.distinct, family.copies + family.soft_404, family.failed, family.queued, skipped];
    const properties = { className: "danger", key: family.pattern, ariaLabel: `Forget ${family.pattern}` };
    return [
      [make("code", {}, family.pattern), " ", family.cut && badge("Cut short", "warn"), box("faint", `such as ${pathIn(status(), family.example)}`)],
      ...numbers.map(count),
      family.pages + family.queued > 0 && button("Forget", action(() => forget(family)), properties),
    ];
  }

  async function read({ from }) {
    const all = await get(crawlPath(id, "/patterns"));
    return { items: all.slice(from, from + PAGE_SIZE), total: all.length };
  }

  const columns = [["Family", "main"], ...["Pages", "Distinct", "Copies or empty", "Failed", "Queued", "Skipped", ""].map((name) => [name, "number"])];
  const list = pagedList(query, read, ({ items }) => (items.length ? table(columns, items.map(row)) : empty("No families yet", "No page has been fetched.")));
  // Counting reads every page, so it is not repeated while the crawl runs.
  const refresh = () => (list.element.firstChild && isWorking(status()) ? null : list.refresh());
  return { element: make("section", { className: "card" }, list.element), refresh };
}
