// A crawl's changes. With none, it says whether that can be believed.

import { empty } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { checkProblems, isWorking } from "../lib/health.js";
import { inbox } from "../parts/inbox.js";

function nothing(status, onlyUnread) {
  const { failed = 0, ...good } = status.stats.checks;
  const checks = Object.values(good).reduce((sum, each) => sum + each, 0);
  if (checkProblems(status).length) {
    const pages = status.failing ? counted(status.failing, "page") : "It";
    return empty("Changes are unknown", `${pages} could not be checked, so there may be changes that were not seen.`);
  }
  if (isWorking(status)) return empty("Still checking…", "Changes appear here as they are found.");
  if (status.stats.rechecks_queued) return empty("The check is not finished", "Resume to check the rest.");
  if (onlyUnread) return empty("You are up to date", "Every change is marked as read.");
  if (!checks) return empty("Nothing to compare yet", "The next check is compared with what was read first.");
  return empty("No changes", `${counted(checks, "check")} found none${failed ? `, and ${count(failed)} failed earlier` : ""}.`);
}

export default function changes({ id, query, isWatch, status }) {
  const list = inbox({ query, scope: () => ({ crawl_id: id }), isOnePage: () => isWatch, nothing: (unread) => nothing(status(), unread) });
  return {
    element: list.element,
    async refresh() {
      await list.load();
      list.draw();
    },
  };
}
