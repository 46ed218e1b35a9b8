// The top of a crawl's view: what it is, how it stands, what is wrong, and what can be done to it.

import { crawlPath, post, send } from "../lib/api.js";
import { badge, box, bullets, button, faint, fill, make, notice, outsideLink } from "../lib/dom.js";
import { count, counted, money, shortUrl, when } from "../lib/format.js";
import { checkProblems, isWorking, nameOf, problemsOf, receiverName, standing } from "../lib/health.js";
import { action, confirmed } from "../lib/messages.js";
import { plain } from "../lib/wording.js";
import { actOn, confirmRemoval } from "./bulk.js";
import { rateChart } from "./rate-chart.js";

const SAID_ELSEWHERE = /^alerts are waiting|not finished yet$|not (fetched|read) yet$/;

// Each action holds the status that it was drawn for, so it cannot reach another crawl.
function actions(status, isWatch) {
  const { crawl_id, state, stats } = status;
  const doing = (text, name, key = text) => button(text, action(() => actOn([status], name)), { key });
  const retry = async () => void (await post(crawlPath(crawl_id, "/resume"), { retry_failed: true }));
  const cancel = async () => {
    const body = make("p", {}, "It cannot be resumed, and is no longer checked. Its pages are kept.");
    if (await confirmed({ title: `Cancel “${nameOf(status)}”?`, body, yes: "Cancel the crawl" })) await send("DELETE", crawlPath(crawl_id));
  };
  const remove = async () => {
    if (!(await confirmRemoval([status]))) return;
    const done = await actOn([status], "delete");
    location.replace("#/");
    return done;
  };
  return [
    (state === "completed" || state === "failed") && doing("Check now", "check"),
    (state === "completed" || state === "active") && doing("Pause", "pause", "pause"),
    state === "paused" && doing("Resume", "resume", "pause"),
    !isWatch && state === "completed" && stats.queued > 0 && button("Fetch the rest", action(async () => void (await post(crawlPath(crawl_id, "/resume"))))),
    !isWatch && state === "completed" && stats.failed > 0 && button("Retry failed pages", action(retry)),
    !isWatch && state !== "cancelled" && button("Cancel", action(cancel), { className: "danger" }),
    button("Remove", action(remove), { className: "danger" }),
  ];
}

function figures(status, isWatch) {
  const { fields, stats } = status;
  const stock = typeof fields.in_stock === "boolean" && (fields.in_stock ? ", in stock" : ", out of stock");
  const counts = { Pages: stats.done, Failed: stats.failed, Queued: stats.queued + stats.in_flight, Skipped: stats.skipped };
  const shown = [
    ...(isWatch ? [] : Object.entries(counts).map(([name, number]) => [name, count(number)])),
    isWatch && (fields.price ?? null) !== null && [`Price${stock || ""}`, money(fields.price, fields.currency)],
    ["Last check", when(status.last_check_at)],
    ["Last change", when(status.last_change_at)],
    ["Next check", when(status.next_check_at, { isPlanned: true })],
  ];
  return shown.filter(Boolean).map(([name, value]) => box("", make("dt", {}, name), make("dd", {}, value)));
}

function progress({ state, stats }) {
  const known = stats.done + stats.failed;
  if (state === "active") {
    const left = stats.queued + stats.in_flight;
    return [`Fetching: ${counted(known, "page")} so far, ${count(left)} queued.`, known, known + left];
  }
  return [`Checking: ${counted(stats.rechecks_queued, "page")} still to check. The results are not complete yet.`];
}

function notices(status, conditions) {
  const problems = problemsOf(status);
  const told = checkProblems(status);
  const rest = status.incomplete.filter((line) => !told.includes(line) && !(SAID_ELSEWHERE.test(line) && status.state !== "paused"));
  const [text, value, max] = isWorking(status) ? progress(status) : [];
  const working = status.receivers.filter(({ error }) => !error);
  return [
    text && notice("busy", text, make("progress", max ? { max, value, ariaLabel: "Progress" } : { ariaLabel: "Progress" })),
    problems.length > 0 && notice("bad", make("strong", {}, "Needs attention"), bullets(problems)),
    rest.length > 0 && notice("warn", make("strong", {}, "Incomplete"), bullets(rest.map(plain))),
    conditions.length > 0 && faint(`Alerts only when ${conditions.join(" and ")}.`),
    working.length > 0 && faint(`Alerts go to ${working.map(receiverName).join(", ")}.`),
  ];
}

export function crawlHeader(isWatch, conditions) {
  const [title, state, about] = [make("h1"), make("span", { role: "status" }), box("address")];
  const [buttons, numbers, remarks, chart] = [box("actions"), make("dl", { className: "figures" }), box("stack"), rateChart()];
  const heading = box("heading", box("identity", box("actions", title, state), about), buttons);
  return {
    element: make("section", { className: "card stack" }, heading, numbers, remarks, !isWatch && chart.element),
    show(status) {
      const { seeds, seed_count, tags, stats } = status;
      fill(title, nameOf(status), () => nameOf(status));
      fill(state, standing(status), () => badge(...standing(status)));
      fill(about, [seeds, tags], () => [
        tags.map((tag) => make("span", { className: "tag" }, tag)),
        seeds.length ? outsideLink(seeds[0], shortUrl(seeds[0])) : `The spider ${status.spider}`,
        seed_count > 1 && ` and ${count(seed_count - 1)} more`,
        !isWatch && ` · ${status.crawl_id}`,
      ]);
      fill(buttons, [nameOf(status), status.state, stats.failed > 0, stats.queued > 0], () => actions(status, isWatch));
      fill(numbers, status, () => figures(status, isWatch));
      fill(remarks, [status.state, stats, status.incomplete, status.receivers], () => notices(status, conditions));
      chart.show(status);
    },
  };
}
