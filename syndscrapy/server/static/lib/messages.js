// Dialogs, and the short message that follows an action. None outlives the view that it belongs to.

import { $, box, button, make } from "./dom.js";
import { refreshView } from "./routes.js";
import { plain } from "./wording.js";

const TOAST_MS = 5000;
const ERROR_MS = 12_000;

let timer, shownAt;

// It belongs to the view that the address names now. An action that leads to another sets the address first.
export function toast(text, { isError = false } = {}) {
  shownAt = location.hash;
  clearTimeout(timer);
  Object.assign($("toast"), { textContent: text, className: isError ? "bad" : "" });
  timer = setTimeout(() => ($("toast").textContent = ""), isError ? ERROR_MS : TOAST_MS);
}

export function dismissMessages() {
  if (location.hash !== shownAt) toast("");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

// A handler that runs `work`, says what it returns or why it failed, and then refreshes the view.
export function action(work) {
  let isRunning = false;
  return async (event) => {
    event?.preventDefault();
    if (isRunning) return;
    isRunning = true;
    toast("");
    try {
      const result = await work(event);
      if (typeof result === "string") toast(result);
    } catch (error) {
      toast(plain(error.message), { isError: true });
    }
    isRunning = false;
    refreshView();
  };
}

// Resolves to whether the user agreed. Leaving the view is a no.
export function confirmed({ title, body, yes, no = "Keep it", isDangerous = true }) {
  const decline = button(no, () => dialog.close(), { autofocus: isDangerous });
  const agree = make("button", { className: isDangerous ? "primary danger" : "primary" }, yes);
  const heading = make("h2", { id: "dialog-title" }, title);
  const form = make("form", { className: "stack" }, heading, body, box("actions end", decline, agree));
  const dialog = make("dialog", { className: "card" }, form);
  dialog.setAttribute("aria-labelledby", heading.id);
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
