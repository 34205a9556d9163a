// A text area with line numbers, which marks the lines that have errors.

import { fill, h } from "../lib/dom.js";

export class Editor {
  #gutter = h("div.gutter", { "aria-hidden": "true" });
  #area = h("textarea", { "aria-label": "The config", spellcheck: "false", autocapitalize: "none", wrap: "off" });
  #lineEnd = "\n";
  #wrongLines = [];
  element = h("div.editor", {}, this.#gutter, this.#area);

  constructor() {
    this.#area.addEventListener("input", () => this.#number());
  }

  /** A text area turns every line end into "\n", so the text's own kind is put back. */
  get text() {
    return this.#area.value.replaceAll("\n", this.#lineEnd);
  }

  set text(text) {
    this.#lineEnd = text.match(/\r\n?|\n/)?.[0] ?? "\n";
    this.#area.value = text;
    this.#number();
  }

  markLines(lines) {
    this.#wrongLines = lines;
    this.#area.ariaInvalid = String(lines.length > 0);
    this.#number();
  }

  selectLine(line) {
    const lines = this.#area.value.split("\n").slice(0, line);
    const end = lines.join("\n").length;
    this.#area.focus();
    this.#area.setSelectionRange(end - lines.at(-1).length, end);
    this.#gutter.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  #number() {
    const count = this.#area.value.split("\n").length + 1;
    const numbers = Array.from({ length: count }, (_, index) => index + 1);
    fill(this.#gutter, numbers.map((line) => h(this.#wrongLines.includes(line) ? "div.bad" : "div", {}, line)));
    this.#area.style.height = `calc(${count}lh + 1.2rem)`;
  }
}
