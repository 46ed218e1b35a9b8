// Signing in, the list of crawls, and the chosen crawl's status. The URL's fragment says which is chosen.

import { ask, crawlPath, download, session } from "./api.js";
import { drawChart } from "./chart.js";
import { $, attempt, badge, count, counted, fill, link, make, moment } from "./dom.js";
import { loadView, resetViews } from "./views.js";

const POLL_MS = 1000;
const LIST_MS = 3000;

let chosen, drawn, timer;
let listedAt = 0;
let latest = 0;

function showList(crawls) {
  const rows = crawls.toReversed().map(({ crawl_id, state, stats }) => [crawl_id, state, stats.done, stats.failed]);
  $("no-crawls").hidden = rows.length > 0;
  $("welcome-text").textContent = rows.length ? "Choose a crawl, or start a new one." : "Enter a URL to start.";
  fill($("crawls"), [chosen, rows], () =>
    rows.map(([id, state, done, failed]) => {
      const pages = make("span", { className: "faint" }, counted(done, "page"), failed && `, ${count(failed)} failed`);
      const properties = { href: `#${id}`, ariaCurrent: String(id === chosen) };
      return make("li", {}, make("a", properties, make("strong", { title: id }, id), badge(state), pages));
    }),
  );
}

function showStatus({ crawl_id, state, stats, seeds, seed_count, spider, created_at, incomplete }) {
  const checks = Object.values(stats.checks).reduce((sum, each) => sum + each, 0);
  const changes = ["new", "semantic_changed", "gone"].reduce((sum, kind) => sum + (stats.checks[kind] ?? 0), 0);
  $("name").textContent = crawl_id;
  fill($("state"), state, () => [badge(state)]);
  fill($("seeds"), [seeds, created_at], () => [
    seeds.length ? link(seeds[0]) : `The spider ${spider}`,
    `${seed_count > 1 ? ` and ${count(seed_count - 1)} more` : ""} · started ${moment(created_at)}`,
  ]);
  const hadFocus = document.activeElement.closest(".actions");
  $("pause").hidden = state !== "active" && state !== "completed";
  $("resume").hidden = state !== "paused" && state !== "failed";
  $("recrawl").hidden = state !== "completed";
  $("cancel").hidden = state === "cancelled";
  if (hadFocus && !hadFocus.querySelector(":focus:not([hidden])")) {
    (hadFocus.querySelector("button:not([hidden])") ?? $("heading")).focus();
  }
  const fetched = stats.done + stats.failed;
  const left = state === "completed" ? 0 : stats.queued + stats.in_flight;
  Object.assign($("progress"), { max: fetched + left || 1, value: fetched });
  const { done: Done, failed: Failed, queued: Queued, skipped: Skipped } = stats;
  fill($("figures"), { Done, Failed, Queued, "In flight": stats.in_flight, Skipped, Changes: changes }, (figures) =>
    Object.entries(figures).map(([name, value]) => {
      const figure = make("dd", { className: name === "Failed" && value ? "bad" : "" }, count(value));
      return make("div", {}, make("dt", {}, name), figure);
    }),
  );
  $("incomplete").hidden = !incomplete.length;
  fill($("shortfalls"), incomplete, () => incomplete.map((line) => make("li", {}, line)));
  $("checks").textContent = checks ? `${counted(checks, "recheck")} so far` : "No page has been rechecked yet.";
}

async function showCrawl(turn) {
  const status = await ask(crawlPath(chosen));
  if (turn !== latest) return;
  showStatus(status);
  if ($("crawl").hidden) {
    [$("crawl").hidden, $("welcome").hidden] = [false, true];
    $("heading").focus();
  }
  const picture = JSON.stringify([status.state, status.stats]);
  if (picture === drawn) return;
  const [samples] = await Promise.all([ask(`dashboard/${encodeURIComponent(chosen)}/progress`), loadView()]);
  if (turn !== latest) return;
  drawChart(samples, status.state === "active");
  drawn = picture;
}

function showSignIn() {
  $("sign-in-error").textContent = session.token ? "The server does not accept that token." : "";
  session.token = $("token").value = "";
  [$("app").hidden, $("sign-out").hidden, $("sign-in").hidden] = [true, true, false];
  $("token").focus();
}

async function refresh(everything = true) {
  const turn = ++latest;
  clearTimeout(timer);
  try {
    if (everything || Date.now() - listedAt > LIST_MS) {
      showList(await ask("v1/crawls"));
      listedAt = Date.now();
    }
    [$("app").hidden, $("sign-out").hidden, $("sign-in").hidden] = [false, !session.token, true];
    if (chosen) await showCrawl(turn);
    $("link").textContent = "";
  } catch (error) {
    if (turn !== latest) return;
    if (error.status === 401) return showSignIn();
    $("link").textContent = error.message;
    if (error.status === 404 || error.status === 422) location.replace("#");
  }
  if (turn === latest && !document.hidden) timer = setTimeout(refresh, POLL_MS, false);
}

function route() {
  [chosen, drawn] = [location.hash.slice(1), null];
  document.title = chosen ? `${chosen} · syndscrapy` : "syndscrapy";
  [$("crawl").hidden, $("welcome").hidden, $("crawl-error").textContent] = [true, Boolean(chosen), ""];
  $("app").classList.toggle("chosen", Boolean(chosen));
  resetViews(chosen);
  refresh();
}

function order(method, rest, body) {
  return attempt("crawl-error", async () => {
    $("confirm").close();
    showStatus(await ask(crawlPath(chosen, rest), method, body));
    refresh();
  });
}

$("pause").onclick = order("POST", "/pause");
$("resume").onclick = order("POST", "/resume");
$("recrawl").onclick = order("POST", "/recrawl", { force: true });
$("really").onclick = order("DELETE");
$("cancel").onclick = () => $("confirm").showModal();
$("keep").onclick = () => $("confirm").close();

$("download").onsubmit = attempt("crawl-error", () => {
  const format = $("download").format.value;
  return download(crawlPath(chosen, format === "report" ? "/report" : `/export?format=${format}`));
});

$("start").onsubmit = attempt("start-error", async () => {
  const given = [...new FormData($("start"))].map(([name, value]) => [name, value.trim()]);
  const { urls = "", ...options } = Object.fromEntries(given.filter(([, value]) => value));
  const status = await ask("v1/crawls", "POST", { urls: urls.split(/,?\s+/), ...options });
  $("start").reset();
  location.hash = status.crawl_id;
});

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  session.token = $("token").value.trim();
  refresh();
};
$("sign-out").onclick = () => {
  session.token = "";
  location.reload();
};

addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => document.hidden || !$("sign-in").hidden || refresh());
route();
