// The pattern for `ignore_text` that silences one line of a diff, and the lines that none can silence.

const CONTEXT = 60;
const NUMBER = String.raw`\d[\d.,:]*`;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const literal = (text) => text.split(/\d[\d.,:]*/).map(escaped).join(NUMBER);
const side = (spans, without) => spans.filter(([kind]) => kind !== without).map(([, text]) => text).join("");

function shortened(text) {
  const characters = [...text];
  if (characters.length <= 2 * CONTEXT) return literal(text);
  const ends = [characters.slice(0, CONTEXT), characters.slice(-CONTEXT)];
  return ends.map((end) => literal(end.join("").replace(/^[\d.,:]+|[\d.,:]+$/g, ""))).join(".*");
}

// `spans` are [kind, text]. Numbers may vary, and so may the words that changed; the rest has to stay.
export function patternFor(spans) {
  const sides = [...new Set([side(spans, "added"), side(spans, "removed")].filter(Boolean).map(shortened))];
  const kept = spans.filter(([kind]) => kind === "same").map(([, text]) => text).join("");
  if (sides.length === 1) return `^${sides[0]}$`;
  if (!/\p{L}{2}/u.test(kept)) return `^(?:${sides.join("|")})$`;
  const parts = spans.map(([kind, text]) => (kind === "same" ? shortened(text) : ".*"));
  return `^${parts.filter((part, place) => part !== ".*" || parts[place - 1] !== ".*").join("")}$`;
}

// A line of structured data, as in `offers.price: 49`, and the field that is read from it.
const STATED = { price: /^[\w.:]*(?:price|amount): /i, currency: /^[\w.:]*currency: /i, in_stock: /^[\w.:]*availability: /i };

// Whether `text` has the value: a number in any usual spelling, or the words of a string.
function shows(text, value) {
  if (typeof value === "string") return value.trim() !== "" && text.includes(value);
  if (typeof value !== "number") return false;
  const figures = (number) => number.replace(/[.,]0+$|(?<=[.,]\d)0$/, "").replace(/\D/g, "");
  return (text.match(/\d+(?:[.,]\d+)*/g) ?? []).some((number) => figures(number.replace(/[.,](?=\d{3}\b)/g, "")) === figures(String(value)));
}

// A field's change counts whatever text is ignored, so ignoring the line that shows it would silence nothing.
// `fields` has the `old` and the `new` value of each field that has changed.
export function showsFieldChange(spans, fields) {
  const [before, after] = [side(spans, "added"), side(spans, "removed")];
  return Object.entries(fields).some(([name, { old, new: now }]) => {
    if (Object.hasOwn(STATED, name) && STATED[name].test(after || before)) return true;
    const [olds, news] = [[old].flat(), [now].flat()];
    return news.some((value, place) => value !== olds[place] && shows(after, value) && shows(before, olds[place]));
  });
}
