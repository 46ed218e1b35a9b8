// What changed, word by word and field by field, with a way to ignore a noisy line.

import { crawlPath, get, send } from "../lib/api.js";
import { badge, box, button, faint, hint, make, replace } from "../lib/dom.js";
import { counted, fieldValue, money } from "../lib/format.js";
import { patternFor, showsFieldChange } from "../lib/ignoring.js";
import { action, confirmed } from "../lib/messages.js";
import { spaced } from "../lib/wording.js";

const TAGS = { same: "span", removed: "del", added: "ins", note: "small" };
const BRIEF_ITEMS = 3;
const BRIEF_CONTEXT = 50;
const BRIEF_VALUE = 160;

const isEdited = (spans) => spans.some(([kind]) => kind === "removed" || kind === "added");
const words = (spans) => make("p", {}, spans.map(([kind, text]) => make(TAGS[kind], {}, text)));

async function ignoreLine(crawlIds, spans) {
  const pattern = make("input", { value: patternFor(spans), required: true, className: "code", spellcheck: false });
  const body = [
    box("diff", words(spans)),
    make("label", {}, "Text that matches this pattern will no longer count as a change", pattern),
    hint("A change to a field, such as the price, still counts. You can undo this under Settings."),
  ];
  const question = { title: "Ignore lines like this?", body, yes: "Ignore", no: "Keep watching", isDangerous: false };
  if (!(await confirmed(question))) return;
  for (const id of crawlIds) {
    const { ignore_text = [] } = await get(crawlPath(id, "/options"));
    await send("PATCH", crawlPath(id), { ignore_text: [...new Set([...ignore_text, pattern.value])] });
  }
  return "Lines like this are ignored from now on.";
}

// A line and the one that replaces it whole go together, so that ignoring covers both.
function paired(lines) {
  const isAll = (spans, kind) => spans?.length === 1 && spans[0][0] === kind;
  const isPair = (place) => isAll(lines[place], "removed") && isAll(lines[place + 1], "added");
  return lines.flatMap((spans, place) => (isPair(place - 1) ? [] : [isPair(place) ? [...spans, ...lines[place + 1]] : spans]));
}

function trimmed(spans) {
  return spans.map(([kind, text], place) => {
    const room = kind === "same" ? BRIEF_CONTEXT : 2 * BRIEF_CONTEXT;
    if (text.length <= 2 * room) return [kind, text];
    const start = kind !== "same" || place > 0 ? text.slice(0, room) : "";
    const end = kind !== "same" || place < spans.length - 1 ? text.slice(-room) : "";
    return [kind, `${start} … ${end}`];
  });
}

// With `briefLines`, only so many edited lines are shown until the reader asks for all.
// `fields` are those that changed with the lines, as for `fieldChanges`.
export function wordDiff(given, crawlIds, { fields = {}, briefLines = null, key = "diff" } = {}) {
  const lines = paired(given);
  if (!lines.length) return null;
  const line = (spans, shown = spans) => {
    if (spans[0]?.[1].startsWith("@@") && spans[0][0] === "note") return make("hr");
    const properties = { className: "quiet", key: `${key} ignore ${lines.indexOf(spans)}` };
    const canBeIgnored = isEdited(spans) && !showsFieldChange(spans, fields);
    const ignore = canBeIgnored && button("Ignore this", action(() => ignoreLine(crawlIds, spans)), properties);
    return box("line", words(shown), ignore);
  };
  const element = box("diff");
  const showAll = () => replace(element, lines.map((spans) => line(spans)));
  if (briefLines === null) showAll();
  else {
    const edited = lines.filter(isEdited);
    const rest = edited.length - briefLines;
    const isCut = edited.some((spans) => String(trimmed(spans)) !== String(spans));
    const more = rest > 0 ? `Show ${counted(rest, briefLines ? "more line" : "changed line")}` : isCut && "Show in full";
    const brief = edited.slice(0, briefLines).map((spans) => line(spans, trimmed(spans)));
    replace(element, brief, more && button(more, showAll, { className: "quiet", key: `${key} all` }));
  }
  return element;
}

function trend(before, after, name) {
  if (typeof before !== "number" || typeof after !== "number" || before <= 0) return null;
  const percent = Math.abs((100 * (after - before)) / before);
  const tone = name !== "price" ? "" : after < before ? "good" : "warn";
  return badge(`${after < before ? "↓" : "↑"} ${percent.toFixed(percent < 1 ? 1 : 0)}%`, tone);
}

// `changes` has the `old` and the `new` value of each field.
export function fieldChanges(changes, currency) {
  const shown = (name, value) => {
    const text = name === "price" ? money(value, currency) : fieldValue(value);
    return text.length > BRIEF_VALUE ? `${text.slice(0, BRIEF_VALUE)}…` : text;
  };
  return Object.entries(changes).flatMap(([name, { old, new: now }]) => {
    const areAligned = Array.isArray(old) && Array.isArray(now) && old.length === now.length;
    const places = areAligned ? [...old.keys()].filter((place) => fieldValue(old[place]) !== fieldValue(now[place])) : [];
    const isByItem = places.length > 0 && places.length <= BRIEF_ITEMS;
    const rows = isByItem ? places.map((place) => [`, item ${place + 1}`, old[place], now[place]]) : [["", old, now]];
    return rows.map(([item, before, after]) => {
      const sides = [make("s", {}, shown(name, before)), "→", make("strong", {}, shown(name, after))];
      return box("field-change", faint(spaced(name) + item), sides, trend(before, after, name));
    });
  });
}
