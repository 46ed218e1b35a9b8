// Numbers, prices, times and URLs, as the reader's locale writes them.

import { make } from "./dom.js";

const numbers = new Intl.NumberFormat(undefined, { maximumFractionDigits: 6 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const distances = new Intl.RelativeTimeFormat("en", { style: "short" });
const moneyFormats = new Map();
const UNITS = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3600], ["minute", 60]];

export const count = (number) => numbers.format(number);
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const moment = (time) => moments.format(new Date(time));

export function money(amount, currency) {
  if (typeof amount !== "number") return fieldValue(amount);
  if (!moneyFormats.has(currency)) {
    const style = /^[A-Z]{3}$/.test(currency) ? { style: "currency", currency } : { minimumFractionDigits: 2 };
    moneyFormats.set(currency, new Intl.NumberFormat(undefined, { ...style, maximumFractionDigits: 6 }));
  }
  return moneyFormats.get(currency).format(amount);
}

export function fieldValue(value) {
  if (value === null || value === undefined || value === "") return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(fieldValue).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function distance(time, isPlanned) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  if (isPlanned && seconds <= 0) return "due now";
  const [unit, length] = UNITS.find(([, each]) => Math.abs(seconds) >= each * 0.98) ?? [];
  if (unit) return distances.format(Math.round(seconds / length), unit);
  return isPlanned ? "in under 1 min." : "just now";
}

// Such as "5 min. ago". It keeps itself up to date.
export function when(time, { isPlanned = false } = {}) {
  if (!time) return "–";
  const className = isPlanned ? "relative planned" : "relative";
  return make("time", { className, dateTime: time, title: moment(time) }, distance(time, isPlanned));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time.relative")) {
    time.textContent = distance(time.dateTime, time.classList.contains("planned"));
  }
}, 10_000);

export const shortUrl = (url) => url.replace(/^https?:\/\/(www\.)?/, "").replace(/^([^/]*)\/$/, "$1");

// A URL on the crawl's own site is shown by its path.
export function pathIn(status, url) {
  const origin = status.seeds.length ? new URL(status.seeds[0]).origin : "";
  return origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : shortUrl(url);
}
