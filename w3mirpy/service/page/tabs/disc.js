// Disc images and exports to download, and the check of a mirror's files.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, dayAndTime, number, size } from "../lib/format.js";
import { action, attempt, card, empty, failure, field, longList, notice, paragraphs, select } from "../lib/parts.js";
import { follow } from "../lib/tasks.js";

const MEDIA = [["", "One file of any size"], ["cd", "CDs"], ["dvd", "DVDs"], ["dvd-dl", "Double-layer DVDs"], ["bd", "Blu-ray discs"]];

/** A button that starts a task, and the place where its progress and result show. One that is running is taken up. */
function taskView(mirror, earlier, { label, failed, start, describe }) {
  const place = h("div");
  const watch = (begin) => attempt(
    async () => {
      const result = await follow(await begin(), place, mirror.signal);
      fill(place, result ? await describe(result) : null);
    },
    (error) => fill(place, failure(failed, error.errors)),
  );
  if (earlier?.state === "running") watch(() => earlier);
  return { button: action(label, () => watch(start), ".primary"), place };
}

function fileRow(mirror, file, changed) {
  const path = `${mirror.path}/exports/${encodeURIComponent(file.name)}`;
  const download = async () => location.assign((await call("POST", `${path}/link`)).url);
  const remove = async () => {
    await call("DELETE", path);
    await changed();
  };
  return h("li.row.apart", {},
    h("div.grow", {}, h("strong", {}, file.name), h("p.faint.small", {}, `${size(file.size)} · ${dayAndTime(file.made)}`)),
    h("div.row", {}, action("Delete", remove, ".small"), action("Download", download, ".small")));
}

async function exportCard(mirror, earlier) {
  const list = h("ul.list");
  async function showFiles() {
    const exports = await get(`${mirror.path}/exports`);
    fill(list, exports.files.map((file) => fileRow(mirror, file, showFiles)));
    return exports;
  }
  const { forms } = await showFiles();
  const ending = select(forms.map((each) => [each.ending, each.label]));
  const medium = select(MEDIA);
  const mediumField = field("To fit", medium);
  const takesMedium = () => forms.find((each) => each.ending === ending.value).takes_medium;
  ending.addEventListener("change", () => (mediumField.hidden = !takesMedium()));
  const { button, place } = taskView(mirror, earlier, {
    label: "Make it",
    failed: "It could not be made",
    start: () => call("POST", `${mirror.path}/exports`, { ending: ending.value, medium: (takesMedium() && medium.value) || null }),
    describe: async ({ warnings }) => {
      await showFiles();
      return notice(warnings.length ? "warn" : "good", "Ready to download", paragraphs(warnings));
    },
  });
  return card("Put it on a disc, or export it",
    h("p.faint", {}, "A disc or zip file has a front page, a search and checksums, to burn or to hand to someone. ",
      "Kiwix opens a .zim, on a phone too, and ReplayWeb.page a .wacz."),
    h("div.row.ends", {}, field("As", ending), mediumField, button),
    place, list);
}

function verdict({ files, links, faults, remarks, can_be_repaired: canBeRepaired }) {
  const checked = h("p", {}, `${counted(files, "file")} and ${counted(links, "link")} were checked.`);
  const cure = canBeRepaired ? h("p", {}, "Press “Update now” to fetch the damaged and missing files again.") : null;
  const row = ({ kind, text }) => h("p.small", {}, h("strong", {}, kind), ` ${text}`);
  return h("div.stack", { role: "status" },
    faults ? notice("bad", `Faults found: ${number(faults)}`, checked, cure) : notice("good", "All is well", checked),
    remarks.length ? longList(remarks, row) : null);
}

function verifyCard(mirror, earlier) {
  const { button, place } = taskView(mirror, earlier, {
    label: "Verify",
    failed: "It could not be verified",
    start: () => call("POST", `${mirror.path}/verify`),
    describe: verdict,
  });
  const text = h("p.faint.grow", {}, "Checks that every file is as it was written, and that every link leads to one.");
  return card("Verify the copy", h("div.row.apart", {}, text, button), place);
}

export async function discTab(mirror) {
  if (!mirror.status.has_record) return empty("Nothing to put on a disc yet", "Start copying, and then come back here.");
  const tasks = await get(`${mirror.path}/tasks`);
  const last = (kind) => tasks.findLast((task) => task.kind === kind);
  return [await exportCard(mirror, last("export")), verifyCard(mirror, last("verify"))];
}
