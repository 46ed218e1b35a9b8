// Who is told, and a test alert. Stored receivers go by name, as their addresses are secret.

import { crawlPath, post } from "../lib/api.js";
import { box, button, hint, make, notice, replace } from "../lib/dom.js";
import { receiverName } from "../lib/health.js";
import { capital, plain } from "../lib/wording.js";
import { checkbox, rows, text, textInput } from "./controls.js";

function ownReceiver(services) {
  const input = textInput({ placeholder: `${services[0]}://…`, className: "code", ariaLabel: "Apprise URL" });
  return { parts: input, read: () => input.value.trim() };
}

function outcome(receiver) {
  const name = receiverName(receiver);
  return receiver.error ? notice("bad", `The test did not reach ${name}: ${receiver.error}`) : notice("good", `The test reached ${name}.`);
}

// `allowed` is what the server lets callers use. `status` is null for a watch that is not made yet.
export function receivers(allowed, status) {
  const stored = new Map((status?.receivers ?? []).map((receiver) => [receiver.name, receiver]));
  const offered = new Map([...allowed.receivers.map((receiver) => [receiver.name, receiver]), ...stored]);
  const boxes = [...offered.values()].map((receiver) => {
    const checked = status ? stored.has(receiver.name) : offered.size === 1;
    return checkbox(capital(receiverName(receiver)), { value: receiver.name, checked });
  });
  const own = rows("notify", [], "Add a receiver", () => ownReceiver(allowed.services));
  const webhook = text("webhook", {}, { inputMode: "url", placeholder: stored.has("webhook") ? "Type one to replace the stored one" : "https://…" });
  const results = make("div", { className: "stack", role: "status" });

  function read() {
    const chosen = boxes.filter(({ input }) => input.checked).map(({ input }) => input.value);
    const notify = [...chosen.filter((name) => name !== "webhook"), ...own.values()];
    const typed = webhook.read();
    return chosen.includes("webhook") && !typed.webhook ? { notify } : { notify, ...typed };
  }

  async function test() {
    const asked = read();
    const keepsWebhook = !("webhook" in asked);
    if (!asked.notify.length && !asked.webhook && !keepsWebhook) return replace(results, notice("warn", "Choose a receiver, or give a webhook URL."));
    replace(results, hint("Sending…"));
    try {
      const path = status ? crawlPath(status.crawl_id, "/test-alert") : "v1/test-alert";
      // A stored webhook is tried only by trying all that is stored.
      const tried = keepsWebhook ? await post(path, {}) : [];
      const notify = asked.notify.filter((name) => !keepsWebhook || !stored.has(name));
      if (notify.length || asked.webhook) tried.push(...(await post(path, { ...asked, notify })));
      replace(results, tried.map(outcome));
    } catch (error) {
      replace(results, notice("bad", plain(error.message)));
    }
  }

  const hasServices = allowed.services.length > 0;
  const advice = hasServices
    ? `Receivers are Apprise URLs. This server allows ${allowed.services.join(", ")}.`
    : !allowed.receivers.length && "Chat, mail and push services appear here once the server’s operator has allowed them.";
  const parts = [hasServices && own.element, boxes.map(({ element }) => element), advice && hint(advice), webhook.element];
  const element = box("stack", parts, box("actions", button("Send a test alert", test)), results);
  element.oninput = () => results.replaceChildren();
  return { element, read };
}
