// The field for one URL or several, above an editor.

import { box, hint, make } from "../lib/dom.js";
import { splitUrls } from "../lib/urls.js";
import { LABELS } from "../lib/wording.js";
import { textInput } from "./controls.js";

// `several(number)` says what more than one URL will do.
export function addresses(name, value, several, onPreview) {
  const input = textInput({ value, required: true, autofocus: true, inputMode: "url", placeholder: "https://shop.example/lamp" });
  const remark = hint();
  input.oninput = () => {
    const { length } = splitUrls(input.value);
    remark.textContent = length > 1 ? several(length) : "";
  };
  input.oninput();
  const onsubmit = (event) => {
    event.preventDefault();
    onPreview(input.value.trim());
  };
  const row = box("row bottom", make("label", {}, LABELS[name], input), make("button", {}, "Preview"));
  return {
    element: make("form", { className: "card stack", onsubmit }, row, remark),
    set(urls) {
      input.value = urls.join(" ");
      input.oninput();
    },
    read() {
      const urls = splitUrls(input.value);
      if (urls.length) return urls;
      input.focus();
      throw new Error(`${name}: give at least one`);
    },
  };
}
