// How fast a crawl is going now. It is measured while the view is open, and hidden once the crawl rests.

import { box, faint, make, replace } from "../lib/dom.js";
import { isWorking } from "../lib/health.js";

const WINDOW_MS = 60_000;

const finished = ({ done, failed, checks }) => done + failed + Object.values(checks).reduce((sum, each) => sum + each, 0);
const rateOf = (from, to) => (1000 * Math.max(0, to.pages - from.pages)) / (to.at - from.at);
const rounded = (rate) => rate.toLocaleString(undefined, { maximumSignificantDigits: 2 });

// A bar is as wide as the time that it stands for, and the scale starts at 0.
function bars(samples, highest) {
  return samples.slice(1).map((sample, place) => {
    const bar = make("i");
    bar.style.width = `${(100 * (sample.at - samples[place].at)) / WINDOW_MS}%`;
    bar.style.height = `${(100 * rateOf(samples[place], sample)) / (highest || 1)}%`;
    return bar;
  });
}

export function rateChart() {
  const element = make("figure", { className: "rate", hidden: true });
  let samples = [];
  return {
    element,
    show(status) {
      const now = { at: performance.now(), pages: finished(status.stats) };
      if (isWorking(status) && now.at - samples.at(-1)?.at < 800) return;
      samples = isWorking(status) ? [...samples.filter(({ at }) => now.at - at <= WINDOW_MS), now] : [];
      element.hidden = samples.length < 3;
      if (element.hidden) return;
      const highest = Math.max(...samples.slice(1).map((sample, place) => rateOf(samples[place], sample)));
      const seconds = Math.round((now.at - samples[0].at) / 1000);
      const caption = `${rounded(rateOf(samples[0], now))} pages a second over the last ${seconds} seconds; at most ${rounded(highest)}`;
      const axis = box("heading", faint("A minute ago"), faint("Now"));
      replace(element, make("figcaption", {}, caption), box("bars", bars(samples, highest)), axis);
    },
  };
}
