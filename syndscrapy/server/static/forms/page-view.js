// Draws a preview's nodes. Only the tags below are made, and none gets an attribute from the site,
// so nothing of the site's runs or loads.

import { make } from "../lib/dom.js";

const KEPT = new Set("p ul ol li dl dt dd table thead tbody tfoot tr td th caption pre code blockquote b strong i em s del ins sub sup small br hr".split(" "));
const INLINE = new Set("a span img input button select option label time abbr bdi data mark font u q cite picture".split(" "));

function elementFor({ tag, text }) {
  const className = /^[a-z][a-z0-9]*$/.test(tag) ? `as-${tag}` : "";
  const label = text || (tag === "img" ? "image" : "");
  return make(KEPT.has(tag) ? tag : INLINE.has(tag) ? "span" : "div", { className }, label);
}

// `onPoint(number, byKeyboard)` is called with the number of the node that the user points at.
export function pageView(nodes, onPoint) {
  const element = make("div", { className: "page", tabIndex: 0, role: "application", ariaLabel: "Preview. The up and down keys move, left widens, and Enter chooses." });
  const drawn = [];
  for (const node of nodes) {
    drawn.push(node.tag ? elementFor(node) : document.createTextNode(node.text));
    (drawn[node.parent] ?? element).append(drawn.at(-1));
  }
  const numbers = new Map(drawn.map((each, number) => [each, number]));
  const stops = [...new Set(nodes.flatMap((node, number) => (node.text.trim() ? [node.tag ? number : node.parent] : [])))].sort((a, b) => a - b);
  const spoken = make("span", { className: "unseen", role: "status" });
  let current = -1;

  function highlight(number) {
    drawn[current]?.classList.remove("pointed");
    drawn[(current = number)].classList.add("pointed");
  }

  element.onclick = ({ target }) => {
    if (!numbers.has(target)) return;
    highlight(numbers.get(target));
    onPoint(current, false);
  };
  element.onkeydown = (event) => {
    const next = {
      ArrowDown: () => stops.find((stop) => stop > current),
      ArrowRight: () => stops.find((stop) => stop > current),
      ArrowUp: () => stops.findLast((stop) => stop < current),
      ArrowLeft: () => nodes[current]?.parent,
      Home: () => stops[0],
      End: () => stops.at(-1),
      Enter: () => void (current >= 0 && onPoint(current, true)),
    }[event.key];
    if (!next) return;
    event.preventDefault();
    const number = next() ?? null;
    if (number === null) return;
    highlight(number);
    drawn[number].scrollIntoView({ block: "nearest" });
    spoken.textContent = drawn[number].textContent.slice(0, 200);
  };

  return {
    parts: [element, spoken],
    highlight,
    focus: () => element.focus({ preventScroll: true }),
    mark: (marked, className) => marked.forEach((number) => drawn[number].classList.add(className)),
    // Menus come first in most pages, and the heading is where the content starts.
    scrollToHeading() {
      const heading = element.querySelector(".as-main .as-h1") ?? element.querySelector(".as-h1");
      if (!heading || heading.offsetTop < element.clientHeight / 2) return;
      element.scrollTop = heading.offsetTop - 40;
      current = numbers.get(heading) - 1;
    },
  };
}
