// Building the page. Strings only ever become text nodes, so nothing that was crawled is read as markup.

export const $ = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const TONES = {
  live: ["active", "queued", "semantic_changed"],
  good: ["completed", "ok", "new", "fetched"],
  warn: ["paused", "blocked", "skipped"],
  bad: ["failed", "http_error", "gone"],
};

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function badge(kind, text = kind) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(kind)) ?? "";
  return make("span", { className: `badge ${tone}` }, text);
}

export function link(url) {
  return /^https?:\/\//.test(url) ? make("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : url;
}

const shown = new WeakMap();

// Rebuilds an element only when its data has changed, and leaves the keyboard's focus in the same place.
export function fill(element, data, build) {
  const text = JSON.stringify(data);
  if (shown.get(element) === text) return;
  shown.set(element, text);
  const controls = () => [...element.querySelectorAll("a, button, [tabindex]")];
  const focused = controls().indexOf(document.activeElement);
  element.replaceChildren(...build(data));
  controls()[focused]?.focus({ preventScroll: true });
}

// An event handler that shows its failure in `place`, and ignores a second press while it runs.
export function attempt(place, action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    $(place).textContent = "";
    try {
      await action(event);
    } catch (error) {
      $(place).textContent = error.message;
      $(place).scrollIntoView({ block: "nearest" });
    }
    busy = false;
  };
}
