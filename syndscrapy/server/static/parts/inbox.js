// The list of grouped changes, with its unread marks. It serves all crawls, or one.

import { get, latestOnly, post } from "../lib/api.js";
import { badge, box, bullets, button, faint, fill, hint, make, outsideLink } from "../lib/dom.js";
import { count, counted, shortUrl, when } from "../lib/format.js";
import { action } from "../lib/messages.js";
import { crawlAddress, remember } from "../lib/routes.js";
import { plain } from "../lib/wording.js";
import { fieldChanges, wordDiff } from "./diff.js";

const STEP = matchMedia("(max-width: 1150px)").matches ? 5 : 20;
const BRIEF_LINES = 3;
const MOST = 1000;
const SHOWN_PAGES = 100;
const KINDS = { new: ["New page", "good"], gone: ["Gone", "bad"], moved: ["Moved", "warn"] };

function otherPages({ also }) {
  if (!also.length) return null;
  const links = also.slice(0, SHOWN_PAGES).map((url) => outsideLink(url, shortUrl(url)));
  if (also.length > SHOWN_PAGES) links.push(`and ${count(also.length - SHOWN_PAGES)} more`);
  return make("details", {}, make("summary", {}, `Also on ${counted(also.length, "other page")}`), bullets(links));
}

function entry(item, reload) {
  const { crawl_id, url, unread, marks, conditions } = item;
  const key = `${crawl_id} ${item.cursor}`;
  const title = (item.isWholeCrawl && item.crawl_title) || item.title || shortUrl(url);
  const briefLines = Object.keys(item.fields).length ? 0 : BRIEF_LINES;
  const mark = (read) => post("v1/inbox/marks", { marks, read });
  const label = `Mark as ${unread ? "read" : "unread"}`;
  const dot = { className: "dot", key: `mark ${key}`, title: label, ariaLabel: `${label}: ${title}` };
  const href = crawlAddress(crawl_id, "history", { url, at: item.observed_at });
  const link = make("a", { href, key: `open ${key}`, onclick: () => void mark(true).catch(() => {}) }, title);
  return make(
    "li",
    { className: unread ? "change unread" : "change" },
    button("", reload(() => mark(unread)), dot),
    box(
      "body",
      box("heading", make("h3", {}, link, " ", KINDS[item.change] && badge(...KINDS[item.change])), faint(when(item.observed_at))),
      box("address", outsideLink(url, shortUrl(url))),
      fieldChanges(item.fields, item.currency),
      wordDiff(item.words, marks.map((each) => each.crawl_id), { fields: item.fields, briefLines, key }),
      item.is_cut && hint("The change is longer than this. Its history has more."),
      item.moved_from && hint(`It was at ${item.moved_from}`),
      item.note && hint(plain(item.note)),
      conditions && hint(`${conditions.met ? "Alert" : "No alert"}, as ${conditions.reason}.`),
      otherPages(item),
    ),
  );
}

// `scope()` gives `crawl_id` or `tag`, `isOnePage(id)` tells watches from sites, and `nothing()` draws the empty state.
export function inbox({ query, scope, isOnePage, nothing }) {
  let [onlyUnread, limit, answer, loaded] = [query.inbox === "unread", STEP, null, null];
  const [tools, list] = [box("actions"), box("")];

  const load = latestOnly(
    () => get("v1/inbox", { ...scope(), unread: onlyUnread, limit }),
    (found) => (answer = found),
  );
  const reload = (change) =>
    action(async () => {
      await change();
      await load();
      draw();
    });
  const choose = (unread) =>
    reload(() => {
      onlyUnread = unread;
      remember({ inbox: unread && "unread" });
    });
  const older = reload(() => (limit = Math.min(MOST, limit * 2)));
  const readAll = reload(() => post("v1/inbox/read", { ...scope(), until: answer.items[0].observed_at }));

  function draw() {
    const items = answer.items.map((item) => ({ ...item, isWholeCrawl: isOnePage(item.crawl_id) }));
    const hasUnread = items.some(({ unread }) => unread) || Boolean(answer.next_cursor);
    fill(tools, [onlyUnread, hasUnread], () => [
      box(
        "switch",
        button("All", choose(false), { ariaPressed: String(!onlyUnread) }),
        button("Unread", choose(true), { ariaPressed: String(onlyUnread) }),
      ),
      button("Mark all read", readAll, { className: "quiet", disabled: !hasUnread }),
    ]);
    const state = items.length ? null : nothing(onlyUnread);
    fill(list, [items, answer.next_cursor, state?.textContent], () => [
      state ?? make("ol", { className: "changes" }, items.map((item) => entry(item, reload))),
      answer.next_cursor && limit < MOST && box("pager", button("Show older changes", older)),
    ]);
  }

  return {
    element: make("section", { className: "card inbox" }, box("heading", make("h2", {}, "Changes"), tools), list),
    draw,
    // A `stamp` that is the same as last time says that nothing new can have come.
    async load(stamp) {
      if (stamp === undefined || stamp !== loaded) await load();
      loaded = stamp;
    },
  };
}
