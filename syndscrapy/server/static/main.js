// Shows the view that the address names, and keeps it fresh.
// A view is `{element, title, refresh, isBusy}`; all but `element` are optional.

import { session } from "./lib/api.js";
import { $, keepingFocus, make } from "./lib/dom.js";
import { dismissMessages } from "./lib/messages.js";
import { currentRoute } from "./lib/routes.js";
import { plain } from "./lib/wording.js";
import home from "./views/home.js";

const BUSY_MS = 1000;
const CALM_MS = 4000;
// A slow server gets this many times as long to rest as it took to answer, up to the longest wait.
const REST_FACTOR = 3;
const LONGEST_MS = 8000;

const VIEWS = {
  "": async () => ({ default: home }),
  add: () => import("./views/add-watch.js"),
  crawl: () => import("./views/new-crawl.js"),
  crawls: () => import("./views/crawl.js"),
  import: () => import("./views/import.js"),
};

let view, timer;
let latest = 0;

function notFound(text) {
  const back = make("a", { className: "button", href: "#/" }, "Back to the overview");
  const words = [make("h1", {}, "Not found"), make("p", {}, text), back];
  return { title: "Not found", element: make("section", { className: "card narrow" }, ...words) };
}

function show(next) {
  const isFirst = !$("view").firstChild;
  view = next;
  $("view").ariaBusy = null;
  document.title = view.title ? `${view.title} · syndscrapy` : "syndscrapy";
  $("sign-out").hidden = !session.token;
  $("menu").hidden = $("add").hidden = Boolean(view.isSignIn);
  if (keepingFocus($("view"), () => $("view").replaceChildren(view.element))) return;
  scrollTo(0, 0);
  const field = view.element.querySelector("[autofocus]");
  if (field) field.focus();
  else if (!isFirst) focusHeading();
}

function focusHeading() {
  const heading = $("view").querySelector("h1");
  if (heading) Object.assign(heading, { tabIndex: -1 }).focus({ preventScroll: true });
}

// Runs `work`, and then plans the next refresh. An answer that a later turn has overtaken is dropped.
async function takeTurn(work, again) {
  const [turn, started] = [++latest, performance.now()];
  clearTimeout(timer);
  try {
    const next = await work();
    if (turn !== latest) return;
    if (next) show(next);
    $("outage").textContent = "";
    again = refresh;
  } catch (error) {
    if (turn !== latest) return;
    if (error.status === 401) return showSignIn();
    if (error.code === "unknown_crawl" || error.field === "crawl_id") {
      $("outage").textContent = "";
      return show(notFound("No watch or crawl has this name. It may have been removed."));
    }
    $("outage").textContent = `${plain(error.message)} What you see may be out of date. Trying again…`;
  }
  const rest = Math.min((performance.now() - started) * REST_FACTOR, LONGEST_MS);
  timer = setTimeout(() => document.hidden || again(), Math.max(view?.isBusy?.() ? BUSY_MS : CALM_MS, rest));
}

async function showSignIn() {
  $("outage").textContent = "";
  show((await import("./views/sign-in.js")).default(open));
}

function refresh() {
  if (!view) return open();
  if (view.refresh) return takeTurn(async () => void (await view.refresh()), refresh);
}

function open() {
  const route = currentRoute();
  const [name] = route.path;
  view = null;
  $("view").ariaBusy = "true";
  for (const link of $("menu").querySelectorAll("a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  return takeTurn(async () => {
    if (!Object.hasOwn(VIEWS, name)) return notFound("No view has this address.");
    const next = await (await VIEWS[name]()).default(route);
    await next.refresh?.();
    return next;
  }, open);
}

$("skip").onclick = focusHeading;
$("sign-out").onclick = () => {
  session.token = "";
  location.reload();
};
addEventListener("hashchange", () => {
  dismissMessages();
  open();
});
addEventListener("stale", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
open();
