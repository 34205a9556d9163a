// What changed on the site between two dates.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { address, counted, dayAndTime } from "../lib/format.js";
import { action, attempt, empty, failure, field, longList, select } from "../lib/parts.js";

const KINDS = { A: ["good", "Added"], M: ["busy", "Changed"], D: ["bad", "Removed"] };
const LINES = { added: "ins.good", removed: "del.bad", same: "p.faint", gap: "p.faint" };

function noHistory(mirror) {
  const waiting = (text) => empty("Nothing to compare yet", text);
  if (mirror.status.keeps_history) {
    return waiting("A version is kept each time that an update finds a change. Come back when there are two.");
  }
  const turnOn = action("Keep earlier versions", async () => {
    await mirror.edit({ set: { History: "on" } });
    view.replaceWith(waiting("Press “Update now” to keep today’s version. Later changes will show here."));
  }, ".primary");
  const text = "Keep earlier versions of the pages, and you can read what changed between any two dates.";
  const view = empty("This mirror keeps no history", text, turnOn);
  return view;
}

function changeRow(mirror, range, { kind, url }) {
  const [tone, label] = KINDS[kind];
  const body = h("div");
  async function load() {
    const { lines } = await get(`${mirror.path}/changes/text`, { ...range, url });
    const shown = lines.map((line) => h(LINES[line.kind], {}, line.kind === "gap" ? "…" : line.text));
    fill(body, h("div.diff.small", {}, shown.length ? shown : h("p.faint", {}, "This file has no text to compare.")));
  }
  const summary = h("summary", {}, h(`span.badge.${tone}`, {}, label), ` ${address(url)}`);
  return h("details", { ontoggle: () => attempt(load) }, summary, body);
}

export async function changesTab(mirror) {
  const snapshots = mirror.status.has_record ? await get(`${mirror.path}/snapshots`) : [];
  if (snapshots.length < 2) return noHistory(mirror);
  const options = snapshots.map(({ number, time }) => [String(number), `${dayAndTime(time)} (no. ${number})`]).reverse();
  const from = select(options, options[1][0]);
  const to = select(options);
  const count = h("p.faint", { role: "status" });
  const list = h("div");

  async function compare() {
    const range = { from: from.value, to: to.value };
    const changes = await get(`${mirror.path}/changes`, range);
    if (range.from !== from.value || range.to !== to.value) return;
    const some = `${counted(changes.length, "difference")}. Open one to read it.`;
    fill(count, changes.length ? some : "No text or link differs between these two. Try other dates.");
    fill(list, changes.length ? longList(changes, (change) => changeRow(mirror, range, change)) : null);
  }

  const onchange = () => attempt(compare, (error) => fill(list, failure("These cannot be compared", error.errors)));
  await onchange();
  return h("section.card.stack", {}, h("div.row", { onchange }, field("From", from), field("To", to)), count, list);
}
