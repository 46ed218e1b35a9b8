// Getting at a page: the browser and its steps, signing in, and headers. Stored values of these are never shown.

import { box, bullets, button, hint, make, replace, select } from "../lib/dom.js";
import { LABELS } from "../lib/wording.js";
import { checkbox, choice, folded, group, note, number, orNull, rows, text, textInput, textRows, toggle } from "./controls.js";

// By action: its words, an example of its target, and the key of what it enters.
const STEPS = {
  click: ["Click", "#accept or text=More"],
  fill: ["Type into", "#search", "text"],
  select: ["Choose in", "#size", "value"],
  press: ["Press key", "Enter"],
  scroll: ["Scroll to", "bottom"],
  wait: ["Wait for", ".price, or milliseconds"],
};

function stepRow() {
  const action = select(Object.entries(STEPS).map(([name, [words]]) => [name, words]), "click", { ariaLabel: "Step" });
  const target = textInput({ required: true, className: "code", ariaLabel: "Target of the step" });
  const entered = textInput({ placeholder: "text", ariaLabel: "Text to enter" });
  const optional = checkbox("Optional");
  action.onchange = () => {
    const [, example, key] = STEPS[action.value];
    [target.placeholder, entered.hidden] = [example, !key];
  };
  action.onchange();
  const read = () => {
    const key = STEPS[action.value][2];
    return { [action.value]: target.value.trim(), ...(key && { [key]: entered.value }), optional: optional.input.checked };
  };
  return { parts: box("row step", action, target, entered, optional.element), read };
}

function loginRow(name = "") {
  const field = textInput({ value: name, placeholder: "field", ariaLabel: "Name of the sign-in field", className: "short" });
  const value = textInput({ type: "password", autocomplete: "new-password", placeholder: "value", ariaLabel: "Value of the sign-in field" });
  field.oninput = () => (value.type = /user|mail|login|name/i.test(field.value) ? "text" : "password");
  field.oninput();
  return { parts: [field, value], read: () => value.value && `${field.value.trim()}=${value.value}` };
}

// What is stored stays until the user chooses to replace it.
function secret(name, outline, list) {
  let isKept = outline?.length > 0;
  const read = () => (isKept ? {} : { [name]: orNull(list.values()) });
  if (!isKept) return { element: list.element, read };
  const discard = () => {
    isKept = false;
    replace(element, list.element, hint("Saving replaces what was stored. Leave this empty to remove it."));
  };
  const heading = box("heading", make("strong", {}, LABELS[name]), button("Replace or remove", discard, { className: "quiet" }));
  const element = box("", heading, bullets(outline));
  return { element, read };
}

export function browserSection(stored, secrets) {
  const renders = [["", "Only for steps or “load more”"], ["auto", "Where a page needs it"], ["always", "Always"], ["never", "Never"]];
  return folded(
    "Browser and steps",
    secrets.steps?.length > 0,
    choice("render", stored, renders),
    secret("steps", secrets.steps, rows("steps", [], "Add a step", stepRow)),
    group("pair", text("wait_for", stored, { placeholder: ".price", className: "code" }), number("wait_ms", stored)),
    toggle("expand", stored),
    number("expand_limit", stored, { min: 1, placeholder: "100" }),
  );
}

export function signInSection(stored, secrets) {
  return folded(
    "Sign-in and requests",
    Boolean(stored.login_url),
    text("login_url", stored, { inputMode: "url", placeholder: "https://shop.example/login" }),
    secret("login", secrets.login, rows("login", ["username", "password"], "Add a sign-in field", loginRow)),
    note("Name each field as the site’s form does. The values are stored with the watch, and never shown again."),
    secret("header", secrets.header, textRows("header", {}, "Name: value", "Add a header")),
    group("pair", number("delay", stored, { step: "any" }), number("timeout", stored, { step: "any", placeholder: "30" })),
    text("locale", stored, { placeholder: "de or pt-BR" }),
  );
}
