// One mirror: its heading, its main buttons and its tabs.

import { call, get, mirrorPath, poll, send } from "../lib/api.js";
import { fill, h, setText, whenChanged } from "../lib/dom.js";
import { action, attempt, failure } from "../lib/parts.js";
import { badge } from "../lib/states.js";
import { changesTab } from "../tabs/changes.js";
import { configTab } from "../tabs/config.js";
import { discTab } from "../tabs/disc.js";
import { overviewTab } from "../tabs/overview.js";
import { reportTab } from "../tabs/report.js";
import { searchTab } from "../tabs/search.js";

const TABS = [
  ["", "Overview", overviewTab],
  ["search", "Search", searchTab],
  ["report", "Report", reportTab],
  ["changes", "Changes", changesTab],
  ["config", "Config", configTab],
  ["disc", "Disc & verify", discTab],
];
const RUN_LABELS = { new: "Start copying", running: "Pause", paused: "Carry on", failed: "Try again" };

/** What a tab is given: the mirror's path in the API, its status, and a signal that aborts when the tab is left. */
class Mirror {
  #watchers = [];

  constructor(status, signal) {
    this.status = status;
    this.signal = signal;
    this.path = mirrorPath(status.name);
  }

  /** Calls `watcher` with the status, now and whenever it has been read again. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.status);
  }

  async refresh() {
    this.status = await get(this.path);
    for (const watcher of this.#watchers) watcher(this.status);
  }

  /** Posts to one of the mirror's routes, and shows what came of it. */
  async post(route, data) {
    await call("POST", `${this.path}/${route}`, data);
    await this.refresh();
  }

  async configLines() {
    const response = await send("GET", `${this.path}/config`);
    return (await response.text()).split(/\r\n?|\n/);
  }

  /** Adds or sets config lines, as `{add: [line], set: {directive: value}}`. */
  async edit(edits) {
    await send("PATCH", `${this.path}/config`, JSON.stringify(edits));
    await this.refresh();
  }
}

function runButton(mirror) {
  const button = action("", () => mirror.post(mirror.status.state === "running" ? "pause" : "start"), ".primary");
  mirror.watch((status) => setText(button, RUN_LABELS[status.state] ?? "Update now"));
  return button;
}

function heading(mirror, copy) {
  const state = h("span", { role: "status" });
  const showBadge = whenChanged(state, badge);
  const url = h("p.faint");
  const open = h("a.button", { href: copy.url, target: "_blank", rel: "noopener noreferrer" }, "Open the copy");
  mirror.watch((status) => {
    showBadge({ state: status.state, due: status.due, refused: status.refused });
    setText(url, status.url ?? "");
    open.hidden = !status.has_record || (status.state === "failed" && !status.files && !status.last_complete);
  });
  return h("div.row.apart", {},
    h("div.grow", {}, h("div.row", {}, h("h1", {}, mirror.status.name), state), url),
    h("div.row", {}, open, runButton(mirror)));
}

export async function mirrorScreen(signal, encodedName, tabName = "") {
  const path = `/mirrors/${encodedName}`;
  const [status, copy] = await Promise.all([get(path), get(`${path}/copy`)]);
  const mirror = new Mirror(status, signal);
  const shown = TABS.find(([name]) => name === tabName) ?? TABS[0];
  const links = TABS.map((tab) => {
    const [name, label] = tab;
    return h("a", { href: `#${mirror.path}/${name}`, "aria-current": tab === shown ? "page" : null }, label);
  });
  const body = h("div.stack", {}, h("progress", { "aria-label": "Loading" }));
  const [, , build] = shown;
  attempt(
    async () => fill(body, await build(mirror)),
    (error) => fill(body, failure("This cannot be shown", error.errors)),
  );
  poll(signal, 0.7, () => mirror.refresh());
  return h("div.stack", {},
    h("a.small", { href: "#/" }, "← All mirrors"),
    heading(mirror, copy),
    h("nav.tabs", { "aria-label": "This mirror" }, links),
    body);
}
