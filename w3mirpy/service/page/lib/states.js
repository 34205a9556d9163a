// A mirror's state in words and colours.

import { h } from "./dom.js";
import { ago, counted, day, duration, number, size } from "./format.js";

const STATES = {
  new: ["plain", "Not started"],
  running: ["busy", "Copying"],
  paused: ["plain", "Paused"],
  complete: ["good", "Complete"],
  partial: ["warn", "Partial"],
  held: ["warn", "Held back"],
  failed: ["bad", "Failed"],
};

/** The value of `Every`, its label, and its seconds. */
export const SCHEDULES = [
  ["", "Only when I ask", null],
  ["1h", "Every hour", 3600],
  ["1d", "Every day", 86400],
  ["7d", "Every week", 604800],
  ["30d", "Every month", 2592000],
];

function toneAndLabel(status) {
  if (status.refused) return ["plain", "Kept as it was"];
  if (status.state === "complete" && status.due) return ["warn", "Overdue"];
  return STATES[status.state];
}

export function badge(status) {
  const [tone, label] = toneAndLabel(status);
  return h(`span.badge.${tone}`, {}, label);
}

export function schedule(seconds) {
  return SCHEDULES.find((each) => each[2] === seconds)?.[1] ?? `Every ${duration(seconds)}`;
}

/** One line on where the mirror stands. */
export function headline(status) {
  const since = status.last_complete ? `last complete on ${day(status.last_complete)}` : "never complete";
  switch (status.state) {
    case "new":
      return "Nothing has been copied yet";
    case "running":
      return `${number(status.done)} done, ${number(status.queued)} to go, ${size(status.rate)}/s`;
    case "paused":
      return `${counted(status.queued, "file")} to go`;
    case "complete":
      return `Updated ${ago(status.finished)}`;
    case "held":
      return "The site has changed a lot. Please decide";
    case "partial":
      if (status.refused) return "You refused the site’s changes";
      return status.failed ? `${number(status.failed)} failed; ${since}` : `Not finished; ${since}`;
    default:
      return `Cannot be updated; ${since}`;
  }
}
