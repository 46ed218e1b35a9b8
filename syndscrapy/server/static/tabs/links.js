// Links that have a problem, each with every page that has it.

import { crawlPath, get } from "../lib/api.js";
import { badge, box, bullets, empty, faint, hint, make, outsideLink } from "../lib/dom.js";
import { counted, pathIn } from "../lib/format.js";
import { isWorking } from "../lib/health.js";
import { plain } from "../lib/wording.js";
import { PAGE_SIZE, pagedList } from "../parts/paged-list.js";
import { table } from "../parts/table.js";

const OPEN_SOURCES = 20;
const PROBLEMS = { broken: ["Broken", "bad"], loop: ["Redirect loop", "bad"], chain: ["Redirect chain", "warn"], missing_anchor: ["Missing anchor", "warn"] };

function withoutShellAdvice(line) {
  return plain(line.replace(/: only --check-external.*/, ": other sites, images and scripts are not checked").replace(/; without --.*/, ""));
}

export default function links({ id, query, status }) {
  const link = (url) => outsideLink(url, pathIn(status(), url));

  function row({ url, problem, detail, found_on, texts }) {
    const sources = bullets(found_on.map((page, place) => [link(page), texts[place] && faint(` “${texts[place]}”`)]));
    const summary = make("summary", {}, counted(found_on.length, "page"));
    return [link(url), [badge(...PROBLEMS[problem]), box("faint", plain(detail ?? ""))], make("details", { open: found_on.length <= OPEN_SOURCES }, summary, sources)];
  }

  const draw = ({ items, incomplete }) => [
    items.length ? table([["Link", "main"], "Problem", "Linked from"], items.map(row)) : empty("No broken links", "Among the URLs that have been fetched, none has a problem."),
    incomplete.map((line) => hint(withoutShellAdvice(line))),
  ];
  const list = pagedList(query, ({ from }) => get(crawlPath(id, "/links"), { problems: true, offset: from, limit: PAGE_SIZE }), draw);
  // The audit reads every page, so it is not repeated while the crawl runs.
  const refresh = () => (list.element.firstChild && isWorking(status()) ? null : list.refresh());
  return { element: make("section", { className: "card" }, list.element), refresh };
}
