// The pattern for `ignore_text` that silences one line of a diff.

const CONTEXT = 60;
const NUMBER = String.raw`\d[\d.,:]*`;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const literal = (text) => text.split(/\d[\d.,:]*/).map(escaped).join(NUMBER);

function shortened(text) {
  const characters = [...text];
  if (characters.length <= 2 * CONTEXT) return literal(text);
  const ends = [characters.slice(0, CONTEXT), characters.slice(-CONTEXT)];
  return ends.map((end) => literal(end.join("").replace(/^[\d.,:]+|[\d.,:]+$/g, ""))).join(".*");
}

// `spans` are [kind, text]. Numbers may vary, and so may the words that changed; the rest has to stay.
export function patternFor(spans) {
  const side = (without) => spans.filter(([kind]) => kind !== without).map(([, text]) => text).join("");
  const sides = [...new Set([side("added"), side("removed")].filter(Boolean).map(shortened))];
  const kept = spans.filter(([kind]) => kind === "same").map(([, text]) => text).join("");
  if (sides.length === 1) return `^${sides[0]}$`;
  if (!/\p{L}{2}/u.test(kept)) return `^(?:${sides.join("|")})$`;
  const parts = spans.map(([kind, text]) => (kind === "same" ? shortened(text) : ".*"));
  return `^${parts.filter((part, place) => part !== ".*" || parts[place - 1] !== ".*").join("")}$`;
}
