// One page's history: its numeric fields over time, and any two of its versions compared.

import { crawlPath, get, latestOnly } from "../lib/api.js";
import { box, button, empty, fill, hint, make, notice, outsideLink, replace, select } from "../lib/dom.js";
import { count, counted, moment, money, shortUrl } from "../lib/format.js";
import { crawlAddress, remember } from "../lib/routes.js";
import { plain, spaced } from "../lib/wording.js";
import { fieldChanges, wordDiff } from "../parts/diff.js";
import { valueChart } from "../parts/value-chart.js";

const STEP = 100;

// A listing's items become one list for each field.
function byName(fields) {
  if (!Array.isArray(fields)) return fields ?? {};
  return Object.fromEntries(Object.keys(fields[0] ?? {}).map((name) => [name, fields.map((item) => item[name])]));
}

function comparison({ old, new: now, words }, id) {
  const [before, after] = [byName(old.fields), byName(now.fields)];
  const names = Object.keys({ ...before, ...after }).filter((name) => JSON.stringify(before[name] ?? null) !== JSON.stringify(after[name] ?? null));
  const fields = Object.fromEntries(names.map((name) => [name, { old: before[name], new: after[name] }]));
  const errors = [old, now].filter(({ outcome }) => outcome !== "ok");
  return [
    errors.map(({ number, status, outcome }) => notice("warn", `Version ${number} is no good page: ${status ?? spaced(outcome)}.`)),
    fieldChanges(fields, after.currency),
    wordDiff(words, [id], { fields }) ?? empty("The words are the same", "Whatever is ignored or not watched is left out."),
  ];
}

function versionName({ number, fetched_at, fields }, total) {
  const price = typeof fields?.price === "number" ? ` · ${money(fields.price, fields.currency)}` : "";
  return `${number}. ${moment(fetched_at)}${price}${number === total ? " (latest)" : ""}`;
}

export default function history({ id, query, isWatch, status }) {
  const url = query.url ?? status().seeds[0];
  const chosen = { old: Number(query.old) || null, new: Number(query.new) || null, field: query.field };
  const [chart, choosers, result] = [box("card stack"), box("stack"), box("stack")];
  let [found, wanted] = [null, STEP];

  // With `at`, the time of a change, the version that it made is compared with the one before.
  function pair() {
    const distance = ({ fetched_at }) => Math.abs(Date.parse(fetched_at) - Date.parse(query.at));
    const [made] = query.at ? found.versions.toSorted((a, b) => distance(a) - distance(b)) : found.versions;
    const now = chosen.new ?? Math.max(2, made.number);
    return { old: chosen.old ?? now - 1, new: now };
  }

  const compare = latestOnly(
    () => get(crawlPath(id, "/diff"), { url, ...pair() }).catch((error) => ({ error: error.message })),
    (answer) => fill(result, answer, () => (answer.error ? notice("bad", plain(answer.error)) : comparison(answer, id))),
  );

  function choose(changes) {
    remember(Object.assign(chosen, found.total > 1 ? pair() : {}, changes));
    return draw();
  }

  function drawChart() {
    const names = Object.keys(found.values);
    const name = [chosen.field, "price", ...names].find((each) => names.includes(each));
    const currency = found.versions.find(({ fields }) => fields?.currency)?.fields.currency;
    const onchange = (event) => choose({ field: event.target.value });
    chart.hidden = !name;
    fill(chart, [found.values, found.last_seen_at, name], () => name && [
      box("heading", make("h2", {}, `${spaced(name)} over time`), names.length > 1 && select(names.map((each) => [each, spaced(each)]), name, { ariaLabel: "Field", key: "field", onchange })),
      valueChart(spaced(name), found.values[name], found.last_seen_at, name === "price" ? (value) => money(value, currency) : count),
    ]);
  }

  async function draw() {
    drawChart();
    if (found.total < 2) return replace(choosers, empty("One version so far", "Each change adds a version."));
    const versions = found.versions.map((version) => [version.number, versionName(version, found.total)]);
    const chooser = (side, text) => {
      const onchange = (event) => choose({ [side]: Number(event.target.value) });
      return make("label", {}, text, select(versions, pair()[side], { key: side, onchange }));
    };
    const older = () => {
      wanted += STEP;
      refresh();
    };
    fill(choosers, [versions, pair()], () => [
      box("pair versions", chooser("old", "From version"), chooser("new", "To version")),
      versions.length < found.total && button(`List older versions (${counted(found.total, "version")} in all)`, older, { className: "quiet" }),
    ]);
    await compare();
  }

  async function refresh() {
    if (!url || (!query.url && !status().stats.done && !status().stats.failed)) return replace(choosers, empty("No version yet", "The page has not been read."));
    found = await get(crawlPath(id, "/versions"), { url, limit: STEP });
    const oldest = Math.min(...[chosen.old, chosen.new].filter(Boolean));
    while (found.versions.length < found.total && (found.versions.length < wanted || found.versions.at(-1).number > oldest)) {
      const { versions } = await get(crawlPath(id, "/versions"), { url, limit: STEP, offset: found.versions.length });
      if (!versions.length) break;
      found.versions.push(...versions);
    }
    await draw();
  }

  chart.hidden = true;
  const which = !isWatch && url && hint("Of ", outsideLink(url, shortUrl(url)), ". ", make("a", { href: crawlAddress(id, "pages") }, "Choose another page"));
  return { element: box("stack", which, chart, make("section", { className: "card stack" }, make("h2", {}, "Compare versions"), choosers, result)), refresh };
}
