// When to check: at an interval with its unit, at set times, or as often as the page changes.

import { box, hint, make, select } from "../lib/dom.js";
import { text } from "./controls.js";

const UNITS = [[1, "seconds"], [60, "minutes"], [3600, "hours"], [86_400, "days"], [604_800, "weeks"]];
const MODES = [
  ["every", "At a fixed interval"],
  ["schedule", "At set times"],
  ["adaptive", "As often as it tends to change"],
  ["never", "Only when I ask"],
];

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

function modeOf(stored) {
  return stored.monitor === false ? "never" : stored.schedule ? "schedule" : stored.every ? "every" : "adaptive";
}

export function schedule(stored) {
  const seconds = stored.every ?? 3600;
  const [length] = UNITS.findLast(([each]) => seconds % each === 0) ?? UNITS[0];
  const mode = select(MODES, modeOf(stored));
  const amount = make("input", { type: "number", name: "every", min: 0, step: "any", value: seconds / length });
  const unit = select(UNITS, length);
  const cron = text("schedule", stored, { placeholder: "0 9 * * mon-fri" });
  const zone = text("timezone", { timezone: stored.timezone ?? (stored.schedule ? "UTC" : localZone) });
  const panels = {
    every: box("pair", make("label", {}, "Every", amount), make("label", {}, "Unit", unit)),
    schedule: box("stack", box("pair", cron.element, zone.element), hint("Minute, hour, day, month and weekday. “0 9 * * mon-fri” is 9:00 on weekdays.")),
  };
  mode.onchange = () => {
    for (const [name, panel] of Object.entries(panels)) panel.hidden = name !== mode.value;
    [amount.required, cron.input.required] = [mode.value === "every", mode.value === "schedule"];
  };
  mode.onchange();
  return {
    element: box("stack", make("label", {}, "Check", mode), Object.values(panels)),
    read: () => ({
      every: mode.value === "every" ? amount.value * unit.value : null,
      monitor: mode.value === "never" ? false : null,
      ...(mode.value === "schedule" ? { ...cron.read(), ...zone.read() } : { schedule: null }),
    }),
  };
}
