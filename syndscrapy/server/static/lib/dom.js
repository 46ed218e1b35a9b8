// Making elements. Strings only ever become text nodes, so a page's text stays text.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

// `key` names a control, so that it keeps the focus when it is drawn again.
export function make(tag, { key, ...properties } = {}, ...children) {
  const element = document.createElement(tag);
  if (key) element.dataset.key = key;
  element.append(...present(children));
  return Object.assign(element, properties);
}

export const box = (className, ...children) => make("div", { className }, children);
export const faint = (...children) => make("span", { className: "faint" }, children);
export const hint = (...children) => make("p", { className: "faint" }, children);
export const badge = (text, tone = "") => make("span", { className: `badge ${tone}` }, text);
export const notice = (tone, ...children) => box(`notice ${tone}`, children);
export const bullets = (lines) => make("ul", {}, lines.map((line) => make("li", {}, line)));
export const empty = (title, ...text) => box("empty", make("strong", {}, title), hint(text));

export function button(text, onclick, properties = {}) {
  return make("button", { type: "button", key: text, onclick, ...properties }, text);
}

export function outsideLink(url, text = url) {
  if (!/^https?:\/\//i.test(url)) return make("span", {}, text);
  return make("a", { href: url, target: "_blank", rel: "noreferrer", title: url, key: url }, text);
}

// `choices` are [value, text] pairs.
export function select(choices, value, properties = {}) {
  const element = make("select", properties, choices.map(([each, text]) => make("option", { value: each }, text)));
  element.selectedIndex = Math.max(0, choices.findIndex(([each]) => String(each) === String(value)));
  return element;
}

// Whether the focus was in `container` and is on the same control afterwards.
export function keepingFocus(container, change) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  change();
  const same = key && container.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`);
  if (same) same.focus({ preventScroll: true });
  return Boolean(same);
}

export function replace(container, ...children) {
  const hadFocus = container.contains(document.activeElement);
  if (keepingFocus(container, () => container.replaceChildren(...present(children))) || !hadFocus) return;
  const next = container.querySelector("button:not(:disabled), a, input") ?? container.closest("section, main");
  if (next?.matches("section, main")) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

const drawn = new WeakMap();

// Draws only if `data` differs from last time, so that a refresh disturbs no selection or open detail.
export function fill(container, data, draw) {
  const picture = JSON.stringify(data);
  if (drawn.get(container) === picture) return;
  drawn.set(container, picture);
  replace(container, draw());
}
