// Tables and their pagers. On a phone each row becomes a card, whose cells carry their headings.

import { box, button, faint, make } from "../lib/dom.js";
import { count } from "../lib/format.js";

// `columns` are [heading, class name] pairs, or headings alone. A row is a list of cells.
export function table(columns, rows, { className = "cards" } = {}) {
  const parts = columns.map((column) => [column].flat());
  const head = parts.map(([heading, kind = ""]) => make("th", { className: kind, scope: "col" }, heading));
  const cell = (content, place) => {
    const element = make("td", { className: parts[place][1] ?? "" }, content);
    element.dataset.label = head[place].textContent;
    return element;
  };
  const body = make("tbody", {}, rows.map((cells) => make("tr", {}, cells.map(cell))));
  return box("scroll", make("table", { className }, make("thead", {}, make("tr", {}, head)), body));
}

export function pager(text, previous, next) {
  const turn = (name, go) => button(name, go || null, { disabled: !go });
  return box("heading pager", faint(text), (previous || next) && box("actions", turn("Previous", previous), turn("Next", next)));
}

// For lists that are read by offset. `total` is null if it is not known.
export function offsetPager({ offset, size, shown, total, hasMore = offset + shown < total }, go) {
  const text = shown ? `${count(offset + 1)}–${count(offset + shown)}${total ? ` of ${count(total)}` : ""}` : "";
  return pager(text, offset > 0 && (() => go(Math.max(0, offset - size))), hasMore && (() => go(offset + size)));
}
