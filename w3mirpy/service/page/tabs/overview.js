// Where a mirror stands, what to do next, and how often it is updated.

import { h, setText, whenChanged } from "../lib/dom.js";
import { counted, dayAndTime, duration, number, size } from "../lib/format.js";
import { attempt, card, field, figures, select, setProgress, toast } from "../lib/parts.js";
import { SCHEDULES, schedule } from "../lib/states.js";
import { adviceView } from "./advice.js";
import { downloadsCard } from "./downloads.js";

const SECONDS_BEFORE_ESTIMATE = 5;

function timeLeft(status) {
  const seconds = (Date.now() - new Date(status.began)) / 1000;
  if (!status.queued) return status.done ? "Making the links work from disk…" : "Asking the site…";
  if (seconds < SECONDS_BEFORE_ESTIMATE || !status.done) return "More may turn up as pages are read.";
  return `About ${duration(Math.max(1, (status.queued * seconds) / status.done))} for what has been found so far.`;
}

function runningCard(mirror) {
  const counts = h("div");
  const showCounts = whenChanged(counts, figures);
  const bar = h("progress", { "aria-label": "Progress" });
  const estimate = h("p.faint.small");
  const element = card("This run", counts, h("div.stack.tight", {}, bar, estimate));
  mirror.watch((status) => {
    element.hidden = status.state !== "running";
    showCounts([
      ["Fetched", number(status.fetched)],
      ["Unchanged", number(status.unchanged)],
      ["To go", number(status.queued)],
      ["Failed", number(status.failed)],
      ["Received", size(status.bytes)],
      ["Speed", `${size(status.rate)}/s`],
    ]);
    setProgress(bar, status.done, status.queued ? status.done + status.queued : 0);
    setText(estimate, [timeLeft(status), status.message].filter(Boolean).join(" Latest: "));
  });
  return element;
}

function lastRunCard(mirror) {
  const body = h("div.stack");
  const show = whenChanged(body, (status) => [
    figures([
      ["Fetched", number(status.fetched)],
      ["Unchanged", number(status.unchanged)],
      ["Failed", number(status.failed)],
      ["Received", size(status.bytes)],
    ]),
    h("p.faint.small", {},
      status.began ? `It began on ${dayAndTime(status.began)}. ` : null,
      status.files ? `The copy has ${counted(status.files, "file")}, ${size(status.size)} in all.` : null),
  ]);
  const element = card("Last run", body);
  mirror.watch((status) => {
    element.hidden = status.state === "running" || !status.began;
    show(status);
  });
  return element;
}

function scheduleCard(mirror) {
  const place = h("div.row");
  const show = whenChanged(place, (seconds) => {
    const isUsual = SCHEDULES.some((each) => each[2] === seconds);
    const options = isUsual ? SCHEDULES : [...SCHEDULES, [`${seconds}s`, schedule(seconds), seconds]];
    const menu = select(options, options.find((each) => each[2] === seconds)[0]);
    menu.addEventListener("change", () => attempt(async () => {
      await mirror.edit({ set: { Every: menu.value || null } });
      place.querySelector("select").focus();
      toast("The schedule was saved.");
    }));
    return field("Update this mirror", menu);
  });
  mirror.watch((status) => show(status.every));
  const hint = "Updates start by themselves while w3mir web is running, even with this page closed.";
  return h("section.card.stack.tight", {}, place, h("p.faint.small", {}, hint));
}

export function overviewTab(mirror) {
  return [adviceView(mirror), runningCard(mirror), downloadsCard(mirror), lastRunCard(mirror), scheduleCard(mirror)];
}
