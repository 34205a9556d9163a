// Searches the text of the copy.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { address, counted } from "../lib/format.js";
import { attempt, empty, failure, field, form } from "../lib/parts.js";
import { follow } from "../lib/tasks.js";

function withMarks(text, query) {
  const words = query.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const pieces = text.split(new RegExp(`(${words.join("|")})`, "iu"));
  return pieces.map((piece, index) => (index % 2 ? h("mark", {}, piece) : piece));
}

function hitRow(hit, query) {
  return h("li", {},
    h("a", { href: hit.copy, target: "_blank", rel: "noopener noreferrer" }, h("strong", {}, hit.title)),
    h("p", {}, withMarks(hit.snippet, query)),
    h("p.faint.small", {}, address(hit.url)));
}

function countInWords({ total, hits }) {
  if (!total) return "No page has all of those words. Try fewer, or check the spelling.";
  return total > hits.length ? `The best ${hits.length} of ${counted(total, "page")}` : counted(total, "page");
}

export function searchTab(mirror) {
  if (!mirror.status.has_record) return empty("Nothing to search yet", "Start copying, and then come back here.");
  const input = h("input", { type: "search", required: true, maxlength: 200 });
  const label = field("Words to find in the copy", input, ".grow");
  const progress = h("div");
  const count = h("p.faint", { role: "status" });
  const results = h("ul.list");

  async function index() {
    await follow(await call("POST", `${mirror.path}/index`), progress, mirror.signal);
  }
  const indexed = attempt(index, (error) => fill(progress, failure("The pages could not be read", error.errors)));

  async function show() {
    const query = input.value;
    const found = await get(`${mirror.path}/search`, { q: query });
    fill(count, countInWords(found));
    fill(results, found.hits.map((hit) => hitRow(hit, query)));
  }

  async function search() {
    // A large mirror takes long to index, so what is there is shown meanwhile.
    if (progress.children.length) await show();
    await indexed;
    await show();
  }

  const fields = form(".row.ends", search, label, h("button.primary", {}, "Search"));
  return h("section.card.stack", {}, fields, progress, count, results);
}
