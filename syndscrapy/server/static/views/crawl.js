// One watch or crawl: its standing, its actions and its tabs. The address names the tab.
// A tab is made from `{id, query, status()}`, and is `{element, refresh}`.

import { crawlPath, get } from "../lib/api.js";
import { box, make, notice, replace } from "../lib/dom.js";
import { isOnePage, isWorking, nameOf } from "../lib/health.js";
import { crawlAddress } from "../lib/routes.js";
import { plain } from "../lib/wording.js";
import { crawlHeader } from "../parts/crawl-header.js";

const TABS = {
  changes: "Changes",
  history: "History",
  pages: "Pages",
  fields: "Fields",
  links: "Broken links",
  skipped: "Skipped",
  families: "URL families",
  find: "Find",
  explain: "Explain",
  settings: "Settings",
};
const OF_A_WATCH = ["changes", "history", "fields", "find", "explain", "settings"];

export default async function crawl({ path: [, id, wanted], query }) {
  const chosen = Object.hasOwn(TABS, wanted) ? wanted : "changes";
  let [status, options, module] = await Promise.all([get(crawlPath(id)), get(crawlPath(id, "/options")), import(`../tabs/${chosen}.js`)]);
  const isWatch = Boolean(options.seeds_only) && isOnePage(status);
  const header = crawlHeader(isWatch, options.when ?? []);
  const tab = await module.default({ id, query, options, isWatch, status: () => status });
  const links = Object.entries(TABS)
    .filter(([name]) => !isWatch || OF_A_WATCH.includes(name) || name === chosen)
    .map(([name, text]) => make("a", { href: crawlAddress(id, name), key: `tab ${name}`, ariaCurrent: name === chosen ? "page" : null }, text));
  const refusal = box("");
  let stamp;

  return {
    title: `${nameOf(status)} · ${TABS[chosen]}`,
    element: box("stack", header.element, make("nav", { className: "tabs", ariaLabel: "Views" }, links), refusal, tab.element),
    isBusy: () => isWorking(status),
    async refresh() {
      if (stamp) status = await get(crawlPath(id));
      header.show(status);
      const now = JSON.stringify(status);
      try {
        if (now !== stamp) await tab.refresh?.();
        replace(refusal);
      } catch (error) {
        if (![409, 422].includes(error.status)) throw error;
        replace(refusal, notice("warn", plain(error.message)));
      }
      stamp = now;
    },
  };
}
