// All mirrors at a glance, with those that need attention first.

import { get, mirrorPath, poll } from "../lib/api.js";
import { fill, h, keyedList, setText, whenChanged } from "../lib/dom.js";
import { address, counted, size } from "../lib/format.js";
import { empty, setProgress } from "../lib/parts.js";
import { badge, headline, schedule } from "../lib/states.js";

const ORDER = ["failed", "held", "partial", "running", "paused", "new", "complete"];
const FEW = 8;

function inOrder(a, b) {
  return b.needs_attention - a.needs_attention || ORDER.indexOf(a.state) - ORDER.indexOf(b.state);
}

function details(status) {
  if (status.state === "running") {
    const bar = h("progress", { "aria-label": "Progress" });
    setProgress(bar, status.done, status.done + status.queued);
    return bar;
  }
  const facts = status.files ? [counted(status.files, "file"), size(status.size)] : [];
  if (status.every) facts.push(schedule(status.every).toLowerCase());
  return h("p.faint.small.clipped", {}, status.state === "failed" ? status.problems[0] ?? "" : facts.join(" · "));
}

function row({ name }) {
  const link = h("a", { href: `#${mirrorPath(name)}` });
  const show = whenChanged(link, ([status, line]) => [
    h("div", {}, h("strong", {}, name), h("p.faint.small.clipped", {}, address(status.url ?? ""))),
    badge(status),
    h("div", {}, h("p", {}, line), details(status)),
  ]);
  return { element: h("li", {}, link), update: (status) => show([status, headline(status)]) };
}

function summary(mirrors) {
  const troubled = mirrors.filter((each) => each.needs_attention).length;
  const running = mirrors.filter((each) => each.state === "running").length;
  const parts = [counted(mirrors.length, "mirror")];
  if (troubled) parts.push(`${troubled} ${troubled === 1 ? "needs" : "need"} attention`);
  if (running) parts.push(`${running} copying now`);
  return mirrors.length ? parts.join(" · ") : "";
}

function emptyShelf() {
  const text = "A mirror is a copy of a website that works with no network, and that you can keep up to date.";
  return empty("No mirrors yet", text, h("a.button.primary", { href: "#/new" }, "Copy your first website"));
}

export async function shelfScreen(signal) {
  let mirrors = await get("/mirrors");
  const counts = h("p.faint");
  const filter = h("input", { type: "search", placeholder: "Find a mirror", "aria-label": "Find a mirror", oninput: show });
  const list = h("ul.card.shelf");
  const showRows = keyedList(list, (status) => status.name, row);
  const noMatch = h("p.faint", { role: "status" });
  const nothing = emptyShelf();

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const matching = mirrors.filter((each) => `${each.name} ${each.url}`.toLowerCase().includes(wanted));
    showRows(matching.sort(inOrder));
    setText(counts, summary(mirrors));
    fill(noMatch, wanted && !matching.length ? "No mirror has that in its name or address. Try fewer letters." : null);
    filter.hidden = mirrors.length <= FEW && !wanted;
    nothing.hidden = mirrors.length > 0;
  }

  show();
  poll(signal, 2, async () => {
    mirrors = await get("/mirrors");
    show();
  });
  return h("div.stack", {},
    h("div.row.apart", {},
      h("div", {}, h("h1", {}, "Your mirrors"), counts),
      h("div.row", {}, filter, h("a.button.primary", { href: "#/new" }, "New mirror"))),
    list, noMatch, nothing);
}
