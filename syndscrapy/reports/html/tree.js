"use strict";
// Each page is [url, title, failure]. Branches are grouped and drawn only when they are opened.
const STEP = 100;
const byId = (id) => document.getElementById(id);
const pages = JSON.parse(byId("data").textContent);
const order = new Intl.Collator("en", { numeric: true }).compare;

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function readable(name) {
  try {
    return decodeURI(name);
  } catch {
    return name;
  }
}

function leaf(name, [url, title, failure]) {
  const item = make("li", "", "leaf");
  const link = make("a", readable(name));
  if (/^https?:/.test(url)) link.href = url;
  item.append(link, failure ? make("span", failure, "badge bad") : "", make("span", title, "note"));
  return item;
}

function branch(name, members, start, isOpen) {
  const [item, details, summary, list] = ["li", "details", "summary", "ul"].map((tag) => make(tag));
  const failed = members.filter((page) => page[2]).length;
  summary.append(readable(name), make("span", members.length.toLocaleString("en"), "badge"));
  if (failed) summary.append(make("span", `${failed.toLocaleString("en")} failed`, "badge bad"));
  details.append(summary, list);
  details.addEventListener("toggle", () => list.firstChild || fill(list, members, start));
  details.open = isOpen;
  item.append(details);
  return item;
}

// `start` is the length of the prefix that all of `members` share.
function fill(list, members, start) {
  const folders = new Map();
  const files = [];
  for (const page of members) {
    const name = (start ? /^[^/?]*[/?]/ : /^.*?\/\/[^/]*\//).exec(page[0].slice(start))?.[0];
    if (!name) files.push(page);
    else if (folders.has(name)) folders.get(name).push(page);
    else folders.set(name, [page]);
  }
  const names = [];
  for (const [name, inside] of folders) inside.length > 1 ? names.push(name) : files.push(inside[0]);
  const isOpen = members.length <= 30 || names.length + files.length === 1;
  show(list, [
    ...names.sort(order).map((name) => () => branch(name, folders.get(name), start + name.length, isOpen)),
    ...files.sort((a, b) => order(a[0], b[0])).map((page) => () => leaf(page[0].slice(start) || "./", page)),
  ]);
}

function show(list, makers, from = 0) {
  const to = from ? from * 3 : STEP;
  list.append(...makers.slice(from, Math.min(to, from + 20 * STEP)).map((draw) => draw()));
  const shown = list.children.length;
  if (shown < makers.length) {
    const more = make("li");
    more.append(make("button", `Show more of the other ${(makers.length - shown).toLocaleString("en")}`));
    more.firstChild.onclick = () => (more.remove(), show(list, makers, shown));
    list.append(more);
  }
}

let searchable;
function draw() {
  const words = byId("find").value.toLowerCase().split(/\s+/).filter(Boolean);
  const onlyFailed = byId("failed").checked;
  if (words.length) searchable ??= pages.map((page) => `${page[0]} ${readable(page[0])} ${page[1]}`.toLowerCase());
  const kept = pages.filter((page, n) => (page[2] || !onlyFailed) && words.every((w) => searchable[n].includes(w)));
  byId("found").textContent = `${kept.length.toLocaleString("en")} of ${pages.length.toLocaleString("en")}`;
  byId("tree").replaceChildren();
  fill(byId("tree"), kept, 0);
}

let timer;
byId("find").oninput = () => (clearTimeout(timer), (timer = setTimeout(draw, 200)));
byId("failed").onchange = draw;
draw();
