// The downloads under way, each of which can be skipped or left out for good.

import { h, keyedList, setText } from "../lib/dom.js";
import { address, size } from "../lib/format.js";
import { action, ask, card, choice, setProgress, toast } from "../lib/parts.js";
import { folderOf, ignoreFolder, ignoreType } from "../lib/rules.js";

function waysToLeaveOut(mirror, { url, type }) {
  const folder = folderOf(url);
  const holdsStart = address(mirror.status.url ?? "").startsWith(address(folder));
  const byFolder = holdsStart ? null : { label: `The folder ${address(folder)}`, line: ignoreFolder(folder) };
  return [byFolder, ignoreType(url, type, mirror.status.url ?? "")].filter(Boolean);
}

async function leaveOut(mirror, download) {
  const options = waysToLeaveOut(mirror, download).map(({ label, line }, index) =>
    choice({ type: "radio", name: "line", value: line, checked: index === 0 },
      h("span", {}, label, h("br"), h("code.faint", {}, line))));
  const text = h("p.faint", {}, "The line is added to the config. Delete it there to undo this.");
  const answer = await ask("Leave out for good", "Leave it out", h("div", {}, options), text);
  if (!answer) return;
  await mirror.edit({ add: [answer.get("line")] });
  if (mirror.status.state === "running") await mirror.post("restart");
  toast(`Added “${answer.get("line")}” to the config.`);
}

function row(mirror, first) {
  let download = first;
  const amount = h("span.faint.small.number");
  const bar = h("progress", { "aria-label": `Progress of ${first.url}` });
  const skip = action("Skip", async () => {
    await mirror.post("skip", { url: download.url });
    toast("Skipped. The next update will ask for it again.");
  }, ".small");
  const forGood = action("Leave out…", () => leaveOut(mirror, download), ".small");
  const name = h("div.row.apart.close", {}, h("span.small", {}, address(first.url)), amount);
  const element = h("li.row.apart", {}, h("div.grow.stack.tight", {}, name, bar), h("div.row", {}, skip, forGood));

  function update(now) {
    download = now;
    if (now.size) setText(amount, `${size(now.bytes)} of ${size(now.size)}`);
    else setText(amount, now.bytes ? size(now.bytes) : "waiting");
    setProgress(bar, now.bytes, now.size);
    forGood.style.visibility = waysToLeaveOut(mirror, now).length ? "" : "hidden";
  }

  return { element, update };
}

export function downloadsCard(mirror) {
  const list = h("ul.list");
  const show = keyedList(list, (download) => download.url, (download) => row(mirror, download));
  const none = h("p.faint", {}, "Nothing at this moment.");
  const element = card("Downloading now", list, none);
  mirror.watch((status) => {
    element.hidden = status.state !== "running";
    none.hidden = status.active.length > 0;
    show(status.active);
  });
  return element;
}
