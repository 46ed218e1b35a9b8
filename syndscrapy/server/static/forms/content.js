// What counts on a page: the parts to watch and to ignore, and the fields to read.

import { box, select } from "../lib/dom.js";
import { readAll, rows, text, textInput, textRows, toggle } from "./controls.js";

const SOURCES = ["selector", "css", "xpath", "json_ld", "json_path"];
const TYPES = [["text", "Text"], ["money", "Money"], ["int", "Integer"], ["float", "Decimal"], ["date", "Date"], ["url", "URL"]];

// Keys that the form does not show, such as `pattern`, are kept.
function fieldRow([name, spec] = ["", {}]) {
  const source = SOURCES.find((key) => key in spec) ?? "selector";
  const label = textInput({ value: name, placeholder: "name", ariaLabel: "Field name", required: true, className: "short" });
  const selector = textInput({ value: spec[source] ?? "", placeholder: "h1", className: "code", ariaLabel: "Field selector" });
  const kind = select(TYPES, spec.type, { ariaLabel: "Field type" });
  const read = () => {
    const { type, ...rest } = spec;
    return [label.value.trim(), { ...rest, [source]: selector.value.trim(), ...(kind.value === "text" ? {} : { type: kind.value }) }];
  };
  return { parts: [label, selector, kind], read };
}

function guessField(sample) {
  if (/^\D{0,12}\d[\d\s.,']*\D{0,8}$/.test(sample) && /\p{Sc}|\b[A-Z]{3}\b/u.test(sample)) return ["price", "money"];
  if (/^-?\d+$/.test(sample)) return ["number", "int"];
  return /^-?\d+[.,]\d+$/.test(sample) ? ["number", "float"] : ["text", "text"];
}

export function content(stored) {
  const watched = textRows("watch_selector", stored, "#product");
  const ignored = textRows("ignore_selector", stored, ".advert");
  const fields = rows("fields", Object.entries(JSON.parse(stored.fields ?? "{}")), "Add a field", fieldRow);
  const each = text("each", stored, { placeholder: "Only for a listing, such as li.product", className: "code" });
  const patterns = textRows("ignore_text", stored, String.raw`Updated \d+ minutes ago`);
  const others = [each, toggle("offers", stored), toggle("ignore_order", stored)];

  function readFields() {
    const names = fields.values().map(([name]) => name);
    const twice = names.find((name, place) => names.indexOf(name) !== place);
    if (twice) throw Object.assign(new Error(`fields: two are named “${twice}”`), { field: "fields" });
    return names.length ? Object.fromEntries(fields.values()) : null;
  }

  return {
    element: box("stack", [watched, ignored, patterns, fields, ...others].map(({ element }) => element)),
    read: () => ({ ...readAll([watched, ignored, patterns, ...others]), fields: readFields() }),
    watch: watched.add,
    ignore: ignored.add,
    // Null while there is no field. Then all fields are of the page (""), or all are of this listing's items.
    listing: () => (fields.values().length ? each.input.value.trim() : null),
    addField(css, sample, items = "") {
      const [stem, type] = guessField(sample);
      const taken = new Set(fields.values().map(([name]) => name));
      let name = stem;
      for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
      each.input.value = items;
      return fields.add([name, { css, type }]);
    },
  };
}
