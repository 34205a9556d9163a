// The config as text, and a test of its rules.

import { call, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { action, attempt, card, failure, field, form, notice, toast } from "../lib/parts.js";
import { Editor } from "./editor.js";

const CHECK_AFTER_MS = 400;

/** Unsaved edits, by mirror, as `{text, etag}`. They survive a visit to another screen. */
const drafts = new Map();
addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

function errorList(errors, editor) {
  if (!errors.length) return null;
  const rows = errors.map(({ line, message }) => h("li.row", {},
    line ? action(`Line ${line}`, () => editor.selectLine(line), ".small") : null,
    h("span.grow", {}, sentence(message))));
  return notice("bad", "This cannot be saved yet", h("ul.stack.tight", {}, rows));
}

async function editorCard(mirror, editor) {
  const path = `${mirror.path}/config`;
  const errors = h("div", { role: "status" });
  const state = h("span.faint.small");
  let etag;
  let timer;

  function showErrors(found) {
    editor.markLines(found.map((error) => error.line).filter(Boolean));
    fill(errors, errorList(found, editor));
  }

  async function check() {
    const { text } = editor;
    const found = await (await send("POST", `${path}/check`, text)).json();
    if (text === editor.text) showErrors(found.errors);
  }

  async function load() {
    const response = await send("GET", path);
    const shown = drafts.get(path) ?? { text: await response.text(), etag: response.headers.get("ETag") };
    editor.text = shown.text;
    etag = shown.etag;
    fill(state, drafts.has(path) ? "Not saved yet" : null);
    await check();
  }

  async function put() {
    clearTimeout(timer);
    etag = (await send("PUT", path, editor.text, { "If-Match": etag })).headers.get("ETag");
    drafts.delete(path);
    fill(state);
    showErrors([]);
    toast(mirror.status.state === "running" ? "Saved. Pause and carry on to use it now." : "Saved. The next update uses it.");
  }

  const save = () => attempt(put, (error) => {
    const advice = h("p", {}, "Copy your edits somewhere, press “Discard my edits”, and make them again.");
    if (error.status === 412) fill(errors, failure("This was not saved", error.errors, advice));
    else showErrors(error.errors);
  });
  const discard = () => {
    drafts.delete(path);
    return load();
  };

  editor.element.addEventListener("input", () => {
    drafts.set(path, { text: editor.text, etag });
    fill(state, "Not saved yet");
    clearTimeout(timer);
    timer = setTimeout(() => attempt(check), CHECK_AFTER_MS);
  });
  await load();
  return card("Config",
    h("p.faint", {}, "This is the mirror’s own config file. Each line is “Name: value”, and a # starts a comment."),
    editor.element, errors,
    h("div.row", {}, action("Save", save, ".primary"), action("Discard my edits", discard), state));
}

function verdictView(verdict) {
  const rule = h("p", {}, "Decided by ", h("code", {}, verdict.rule));
  if (!verdict.fetch) return notice("warn", `Left out: ${verdict.reason}`, verdict.rule ? rule : null);
  const caveat = verdict.caveat ? h("p", {}, sentence(verdict.caveat)) : null;
  return notice("good", "The rules let it in", rule, h("p", {}, "Its file is ", h("code", {}, verdict.local_name)), caveat);
}

function tryCard(mirror, editor) {
  const input = h("input", { required: true, inputmode: "url", spellcheck: "false", placeholder: mirror.status.url });
  const label = field("Try an address against the rules above", input, ".grow");
  const answer = h("div", { role: "status" });
  async function explain() {
    fill(answer, verdictView(await call("POST", `${mirror.path}/explain`, { url: input.value, config: editor.text })));
  }
  const submit = () => attempt(explain, (error) => fill(answer, failure("It could not be tried", error.errors)));
  return h("section.card.stack", {}, form(".row.ends", submit, label, h("button", {}, "Try it")), answer);
}

export async function configTab(mirror) {
  const editor = new Editor();
  return [await editorCard(mirror, editor), tryCard(mirror, editor)];
}
