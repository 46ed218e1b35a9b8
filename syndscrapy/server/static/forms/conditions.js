// Conditions on alerts, chosen from a list or written out.

import { select } from "../lib/dom.js";
import { orNull, rows, textInput } from "./controls.js";

// Each has its words, the text before and after its value, and an example of that value if it takes one.
const KINDS = [
  ["Price is below", "price < ", "", "50"],
  ["Price is above", "price > ", "", "100"],
  ["Price drops by (%)", "price drops ", "%", "10"],
  ["Price drops by", "price drops ", "", "5"],
  ["Price changes", "price changes"],
  ["It is in stock", "in_stock = true"],
  ["It is out of stock", "in_stock = false"],
  ["Added text contains", "added contains ", "", "recall"],
  ["Removed text contains", "removed contains ", "", "sold out"],
  ["Any text is added", "added"],
  ["Any text is removed", "removed"],
  ["Another condition", "", "", "rating >= 4"],
];

function row(condition = "price < ") {
  const place = KINDS.findIndex(([, start, end, example]) =>
    example ? condition.startsWith(start) && condition.endsWith(end) : condition === start,
  );
  const [, before, after = ""] = KINDS[place];
  const kind = select(KINDS.map(([words], each) => [each, words]), place, { ariaLabel: "Condition" });
  const value = textInput({ value: condition.slice(before.length, condition.length - after.length), ariaLabel: "Value" });
  kind.onchange = () => {
    const example = KINDS[kind.value][3];
    Object.assign(value, { hidden: !example, required: Boolean(example), placeholder: example ?? "" });
  };
  kind.onchange();
  const read = () => {
    const [, start, end, example] = KINDS[kind.value];
    const typed = value.value.trim();
    return example ? start + typed + (typed.endsWith(end) ? "" : end) : start;
  };
  return { parts: [kind, value], read };
}

export function conditions(stored) {
  const list = rows("when", stored.when ?? [], "Add a condition", row);
  return { element: list.element, read: () => ({ when: orNull(list.values()) }) };
}
