// The rate chart. The server samples how many records there were when, and the bars are that curve's slope.

import { $, fill, make } from "./dom.js";

const BARS = 60;

const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString();
const rounded = (rate) => Number(rate.toPrecision(rate < 10 ? 2 : 3)).toLocaleString("en");

// Times are whole seconds, so the records of one second are spread over it.
function curveOf(samples) {
  const curve = [];
  for (const [time, total] of samples) {
    const end = Math.max(Date.parse(time) / 1000 + 1, curve.at(-1)?.[0] ?? 0);
    if (!curve.length) curve.push([end - 1, 0]);
    if (curve.at(-1)[0] === end) curve.pop();
    curve.push([end, total]);
  }
  return curve;
}

function totalAt(curve, time) {
  const next = curve.findIndex(([end]) => end > time);
  if (next < 0) return curve.at(-1)[1];
  const [[start, before], [end, after]] = [curve[next - 1], curve[next]];
  return before + ((after - before) * (time - start)) / (end - start);
}

export function drawChart(samples, isLive) {
  const curve = curveOf(samples);
  $("chart").parentElement.hidden = !curve.length;
  if (!curve.length) return;
  if (isLive && curve.length > 2) curve.pop(); // the last second is not over
  const [[from], [to, total]] = [curve[0], curve.at(-1)];
  const step = (to - from) / BARS;
  const rates = Array.from({ length: BARS }, (_, bar) => {
    const start = from + bar * step;
    return (totalAt(curve, start + step) - totalAt(curve, start)) / step;
  });
  const peak = Math.max(...rates);
  $("rate").textContent = `Pages a second: ${rounded(total / (to - from))} mean, ${rounded(peak)} peak`;
  $("chart-from").textContent = clock(from);
  $("chart-to").textContent = clock(to);
  fill($("chart"), rates, () =>
    rates.map((rate, bar) => {
      const element = make("div", { title: `${clock(from + bar * step)}: ${rounded(rate)} a second` });
      element.style.height = `${(100 * rate) / peak}%`;
      return element;
    }),
  );
}
