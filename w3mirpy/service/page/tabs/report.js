// What failed and why, what was left out, and what else the site links to.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { address, counted, dayAndTime, number, sentence } from "../lib/format.js";
import { action, card, empty, longList, notice, paragraphs, toast } from "../lib/parts.js";

function failureRow({ url, reason, referers }) {
  const others = referers.length > 1 ? ` and ${counted(referers.length - 1, "other page")}` : "";
  const from = referers.length ? h("p.faint.small", {}, `Linked from ${address(referers[0])}${others}`) : null;
  return [h("p", {}, h("strong", {}, address(url))), h("p", {}, sentence(reason)), from];
}

function failuresCard(title, text, failures) {
  if (!failures.length) return null;
  return card(`${title} (${number(failures.length)})`, h("p.faint", {}, text), longList(failures, failureRow));
}

/** Offers a config line that would bring in what `title` names. */
function offerRow(mirror, config, title, amount, line) {
  const added = h("span.badge.good", { tabindex: -1 }, "Added");
  const add = action("Copy this too", async (button) => {
    await mirror.edit({ add: [line] });
    button.replaceWith(added);
    added.focus();
    toast("Added to the config. The next update will copy it.");
  }, ".small");
  return h("div.row.apart", {},
    h("div.grow", {}, h("p", {}, title), h("p.faint.small", {}, `${amount} · `, h("code", {}, line))),
    config.includes(line) ? added : add);
}

function outsideCard(mirror, config, hosts) {
  const folders = hosts.flatMap((host) => host.folders).sort((a, b) => b.links - a.links);
  if (!folders.length) return null;
  const text = h("p.faint", {}, "Your pages link to these places, which are not part of the copy.");
  const row = ({ prefix, links, also }) => offerRow(mirror, config, address(prefix), counted(links, "link"), also);
  return card("Linked, but not copied", text, longList(folders, row));
}

function documentsCard(mirror, config, kinds) {
  if (!kinds.length) return null;
  const text = h("p.faint", {}, "These can be copied without the rest of the sites that they are on.");
  const row = ({ extension, documents, hosts, line }) =>
    offerRow(mirror, config, `.${extension} files`, `${counted(documents, "file")} on ${counted(hosts, "host")}`, line);
  return card("Documents elsewhere", text, longList(kinds, row));
}

function skippedCard(skipped) {
  const byReason = new Map(skipped.map(({ reason }) => [reason, []]));
  for (const skip of skipped) byReason.get(skip.reason).push(skip);
  const row = ({ url, detail }) => [h("p.small", {}, address(url)), h("p.faint.small", {}, detail)];
  const groups = [...byReason].map(([reason, skips]) =>
    h("details", {}, h("summary", {}, `${reason} (${number(skips.length)})`), h("div.inset", {}, longList(skips, row))));
  return groups.length ? card("Left out on purpose", h("div.stack.tight", {}, groups)) : null;
}

export async function reportTab(mirror) {
  if (!mirror.status.finished) {
    return empty("No report yet", "When a run has ended, this says what failed and why. Start one, or let it finish.");
  }
  const [report, config] = await Promise.all([get(`${mirror.path}/report`), mirror.configLines()]);
  const failed = report.failed.filter((each) => !each.dead);
  const dead = report.failed.filter((each) => each.dead);
  const when = h("p", {}, `This is about the run of ${dayAndTime(report.began)}.`);
  return [
    report.exit ? notice("warn", "The last run was not complete", paragraphs(report.problems), when)
      : notice("good", "The last run was complete", when),
    failuresCard("Failed", "The next update asks for these again. Any earlier copy of them was kept.", failed),
    failuresCard("Dead links", "These are broken on the site itself, so the copy is complete without them.", dead),
    outsideCard(mirror, config, report.outside),
    documentsCard(mirror, config, report.outside_documents),
    skippedCard(report.skipped),
  ];
}
