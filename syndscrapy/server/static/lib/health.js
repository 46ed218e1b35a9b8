// What a status means to a reader: its name, whether it is at work, and what is broken.

import { counted, shortUrl } from "./format.js";
import { plain } from "./wording.js";

const STALLED = /cannot be asked|does not run it/;
const FAILED_CHECK = /^the last .*checks? of |^the checks of |^on http/;

export const nameOf = (status) => status.title || (status.seeds[0] ? shortUrl(status.seeds[0]) : status.crawl_id);
export const receiverName = ({ service, host, name }) => (name === "webhook" ? "webhook" : service) + ` (${host ?? name})`;

export function isOnePage({ seed_count, stats }) {
  return seed_count === 1 && stats.done + stats.failed + stats.queued + stats.in_flight <= 1;
}

const isStalled = (status) => status.incomplete.some((line) => STALLED.test(line));
const isLive = ({ state }) => state === "active" || state === "completed";

export function isWorking(status) {
  return isLive(status) && (status.state === "active" || status.stats.rechecks_queued > 0);
}

// Why its checks cannot be trusted, in the server's words.
export function checkProblems(status) {
  const { state, stats, incomplete, failing } = status;
  if (state === "cancelled") return [];
  const hasNothing = !stats.done && (stats.failed || stats.skipped || state === "failed");
  const lines = incomplete.filter((line) => STALLED.test(line) || FAILED_CHECK.test(line));
  if (!lines.length && hasNothing) return incomplete.length ? incomplete : ["no page could be fetched"];
  return lines.length || !failing ? lines : [`the last check of ${counted(failing, "page")} failed`];
}

function aboutThePage(line) {
  return line
    .replace(/ of http\S+|^on http\S+ /, "")
    .replace(/^1 page failed: 1 connection$/, "the page could not be read: no connection to the site")
    .replace(/^1 page failed: 1 /, "the page could not be read: ");
}

// Those, and the receivers that fail.
export function problemsOf(status) {
  const shorter = (line) => (isOnePage(status) ? aboutThePage(line) : line);
  const receivers = status.receivers.filter(({ error }) => error);
  const alerts = receivers.map((receiver) => `alerts are not reaching ${receiverName(receiver)}: ${receiver.error}`);
  return [...checkProblems(status).map(shorter), ...alerts].map(plain);
}

// The text and the tone of its badge.
export function standing(status) {
  if (status.state === "cancelled") return ["Cancelled", ""];
  if (status.state === "paused") return ["Paused", "warn"];
  if (isWorking(status) && !isStalled(status)) {
    return [status.state === "active" && !isOnePage(status) ? "Crawling" : "Checking", "busy"];
  }
  if (checkProblems(status).length) return ["Failing", "bad"];
  return status.receivers.some(({ error }) => error) ? ["Alerts failing", "bad"] : ["OK", "good"];
}
