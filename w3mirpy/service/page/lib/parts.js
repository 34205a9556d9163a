// The small parts that all screens share.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { number, sentence } from "./format.js";

const SHOWN_AT_ONCE = 30;

export function card(title, ...children) {
  return h("section.card.stack", {}, h("h2", {}, title), children);
}

export function empty(title, text, ...actions) {
  return h("section.card.stack.empty", {}, h("h2", {}, title), h("p", {}, text), h("div.row", {}, actions));
}

/** `tone` is plain, busy, good, warn or bad. */
export function notice(tone, title, ...children) {
  return h(`div.notice.stack.tight.${tone}`, {}, h("h2", {}, title), children);
}

/** Leaves out the advice to run `w3mir --force`, for which the page has a button. */
export function paragraphs(messages) {
  return messages.map((message) => h("p", {}, sentence(message.replace(/ If the site really is like.*/, ""))));
}

export function failure(title, errors, advice = null) {
  const element = notice("bad", title, paragraphs(errors.map((error) => error.message)), advice);
  element.setAttribute("role", "alert");
  return element;
}

export function field(label, control, classes = "") {
  return h(`label.field${classes}`, {}, h("span", {}, label), control);
}

/** A checkbox or radio button with its label. */
export function choice(attributes, ...label) {
  return h("label.choice", {}, h("input", { type: "checkbox", ...attributes }), label);
}

/** `options` are pairs of a value and a label. */
export function select(options, chosen = options[0][0]) {
  return h("select", {}, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function figures(pairs) {
  return h("dl.figures", {}, pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/** Without a total, the bar only shows that something is going on. */
export function setProgress(bar, done, total) {
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

export function toast(text, tone = "plain") {
  const element = h(`p.${tone}`, {}, text);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), tone === "bad" ? 12000 : 5000);
}

/** Runs `work`. If the API refuses, `show(error)` says why; by default in a toast. */
export async function attempt(work, show = (error) => toast(sentence(error.message), "bad")) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    show(error);
  }
}

/** A button that ignores clicks while `work` runs. It is not disabled, as it would then lose the focus. */
export function action(label, work, classes = "") {
  const button = h(`button${classes}`, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    await attempt(() => work(button));
    button.ariaDisabled = null;
  });
  return button;
}

/** A form that calls `work` in place of being sent. */
export function form(classes, work, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(work);
  };
  return h(`form${classes}`, { onsubmit }, children);
}

/** A list that shows its first items, and more on request. */
export function longList(items, build) {
  const list = h("ul.list");
  const more = h("button.small", { type: "button", onclick: showMore });
  const footer = h("div", {}, more);
  function showMore() {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + SHOWN_AT_ONCE).map((item) => h("li", {}, build(item))));
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    footer.hidden = list.children.length === items.length;
  }
  showMore();
  return h("div.stack", {}, list, footer);
}

/** Asks in a dialog. Resolves to the FormData of `content` if the user agrees, and else to null. */
export function ask(title, agree, ...content) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.row", {}, h("button.primary", { value: "yes" }, agree), cancel);
  const fields = h("form.stack", { method: "dialog" }, h("h2", {}, title), content, buttons);
  const dialog = h("dialog.card", { "aria-label": title }, fields);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === "yes" ? new FormData(fields) : null);
      dialog.remove();
    });
  });
}
