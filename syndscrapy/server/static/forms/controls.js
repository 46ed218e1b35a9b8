// The parts that forms are made of. A control is `{element, read}`, where `read()` gives options, null if unset.

import { box, button, hint, make, select } from "../lib/dom.js";
import { LABELS, plain } from "../lib/wording.js";

export const readAll = (controls) => Object.assign({}, ...controls.map((control) => control.read()));
export const withoutNulls = (options) => Object.fromEntries(Object.entries(options).filter(([, value]) => value !== null));
export const orNull = (list) => (list.length ? list : null);

export function textInput(properties) {
  return make("input", { autocapitalize: "off", autocomplete: "off", spellcheck: false, ...properties });
}

export function text(name, stored, properties = {}) {
  const input = textInput({ name, value: [stored[name] ?? ""].flat().join(", "), ...properties });
  return { element: make("label", {}, LABELS[name], input), input, read: () => ({ [name]: input.value.trim() || null }) };
}

export const number = (name, stored, properties = {}) => text(name, stored, { type: "number", min: 0, ...properties });

export function checkbox(words, properties) {
  const input = make("input", { type: "checkbox", ...properties });
  return { input, element: make("label", { className: "check" }, input, make("span", {}, words)) };
}

export function toggle(name, stored) {
  const { input, element } = checkbox(LABELS[name], { name, checked: Boolean(stored[name]) });
  return { element, read: () => ({ [name]: input.checked || (stored[name] ? false : null) }) };
}

export function choice(name, stored, choices) {
  const known = choices.some(([value]) => value === (stored[name] ?? "")) ? choices : [...choices, [stored[name], stored[name]]];
  const input = select(known, stored[name], { name });
  return { element: make("label", {}, LABELS[name], input), read: () => ({ [name]: input.value || null }) };
}

// Rows that can be added and removed. `draw(value)` gives a row's `{parts, read}`; empty rows read as null.
export function rows(name, values, addText, draw) {
  const [list, readers] = [box("rows"), new Map()];
  function add(value) {
    const { parts, read } = draw(value);
    const remove = () => {
      row.remove();
      more.focus();
      list.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const row = box("row", parts, button("×", remove, { className: "quiet remove", ariaLabel: `Remove from ${LABELS[name]}` }));
    readers.set(row, read);
    list.append(row);
    return row;
  }
  const more = button(addText, () => add().querySelector("input, select").focus(), { className: "quiet add" });
  values.forEach(add);
  const element = make("fieldset", { name }, box("heading", make("legend", {}, LABELS[name]), more), list);
  element.ariaLabel = LABELS[name];
  return { element, add, values: () => [...list.children].map((row) => readers.get(row)()).filter(Boolean) };
}

export function textRows(name, stored, placeholder, addText = "Add") {
  const list = rows(name, stored[name] ?? [], addText, (value = "") => {
    const input = textInput({ value, placeholder, className: "code", ariaLabel: LABELS[name] });
    return { parts: input, read: () => input.value.trim() && input.value };
  });
  return { ...list, read: () => ({ [name]: orNull([...new Set(list.values())]) }) };
}

export function group(className, ...controls) {
  return { element: box(className, controls.map((control) => control.element)), read: () => readAll(controls) };
}

export const note = (words) => ({ element: hint(words), read: () => ({}) });

export function section(title, ...controls) {
  const { element, read } = group("stack", ...controls);
  return { element: make("section", { className: "card stack" }, make("h2", {}, title), element), read };
}

export function folded(title, isOpen, ...controls) {
  const { element, read } = group("stack", ...controls);
  return { element: make("details", { className: "card", open: isOpen }, make("summary", {}, title), element), read };
}

function pointAt(element, name) {
  const control = name && element.querySelector(`[name="${CSS.escape(name)}"]`);
  if (!control) return;
  const details = control.closest("details");
  if (details) details.open = true;
  const input = control.querySelector("input, button") ?? control;
  input.ariaInvalid = "true";
  input.focus();
}

// An error is shown beside the button, points at its field, and goes when anything is edited.
export function form(parts, submitText, submit) {
  const error = make("p", { className: "error", role: "alert" });
  const send = make("button", { className: "primary" }, submitText);
  const element = make("form", { className: "stack" }, parts, box("submit", error, send));
  element.oninput = () => {
    error.textContent = "";
    for (const input of element.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
  };
  element.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (send.ariaBusy) return;
    element.oninput();
    send.ariaBusy = "true";
    try {
      await submit();
    } catch (problem) {
      error.textContent = plain(problem.message);
      pointAt(element, problem.field);
    }
    send.ariaBusy = null;
  };
  return element;
}
