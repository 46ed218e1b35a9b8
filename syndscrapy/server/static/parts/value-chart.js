// A numeric field over time. A value holds until the next was seen, so the line has steps.

import { box, faint, make } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { table } from "./table.js";

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// `points` are [time, value or null], oldest first. `write` turns a value into text.
export function valueChart(name, points, until, write) {
  const times = points.map(([time]) => Date.parse(time));
  const values = points.map(([, value]) => value).filter((value) => value !== null);
  const [start, end] = [times[0], Math.max(Date.parse(until) || 0, times.at(-1), times[0] + 1000)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (time) => `${1 + (98 * (time - start)) / (end - start)}%`;
  const y = (value) => `${high === low ? 50 : 92 - (84 * (value - low)) / (high - low)}%`;

  const levels = [...new Set([high, (high + low) / 2, low])];
  const grid = levels.map((level) => shape("line", { class: "grid", x1: 0, x2: "100%", y1: y(level), y2: y(level) }));
  const marks = points.flatMap(([time, value], place) => {
    if (value === null) return [];
    const [from, to, next] = [x(times[place]), x(times[place + 1] ?? end), points[place + 1]?.[1] ?? value];
    return [
      shape("line", { x1: from, x2: to, y1: y(value), y2: y(value) }),
      shape("line", { x1: to, x2: to, y1: y(value), y2: y(next) }),
      shape("circle", { cx: from, cy: y(value), r: 4 }, shape("title", {}, `${write(value)} from ${moment(time)}`)),
    ];
  });
  const summary = `${name}: lowest ${write(low)}, highest ${write(high)}`;
  const scale = box(levels.length > 1 ? "scale" : "scale flat", levels.map((level) => faint(write(Number(level.toPrecision(6))))));
  const rows = points.toReversed().map(([time, value]) => [moment(time), value === null ? "–" : write(value)]);
  return make(
    "figure",
    { className: "values" },
    make("figcaption", {}, summary),
    box("plot", scale, shape("svg", { role: "img", "aria-label": summary }, ...grid, ...marks), box(""), box("heading", faint(moment(start)), faint(moment(end)))),
    make("details", {}, make("summary", {}, "As a table"), table(["From", name], rows, { className: "" })),
  );
}
