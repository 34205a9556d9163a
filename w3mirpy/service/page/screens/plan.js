// What the user has chosen for a new mirror, and the config lines that it comes to.

import { folderOf } from "../lib/rules.js";

export class Plan {
  /** Returns null if `typed` is no web address. */
  static of(typed) {
    const text = typed.trim();
    const url = text.includes("://") ? text : `http://${text}`;
    if (/\s/.test(url.split("/")[2]) || !/^(https?|ftp):/i.test(url) || !URL.canParse(url)) return null;
    return new Plan(new URL(url));
  }

  constructor(url) {
    url.hash = url.username = url.password = "";
    this.url = url.href;
    this.site = `${url.origin}/`;
    /** "page", "folder" or "site". */
    this.reach = "folder";
    /** The `Ignore` and `Also` lines that were chosen. */
    this.rules = new Set();
  }

  get folder() {
    return folderOf(this.url);
  }

  /** The body for a forecast, or for making the mirror. */
  request() {
    if (this.reach === "site") return { url: this.site, lines: [`Queue: ${this.url}`, ...this.rules] };
    if (this.reach === "page") return { url: this.url, lines: ["Depth: 0", ...this.rules] };
    return { url: this.url, lines: [...this.rules] };
  }

  suggestedName() {
    const { hostname, pathname } = new URL(this.folder);
    const words = `${hostname.replace(/^www\./, "")}${pathname}`.match(/[a-z0-9.]+/gi) ?? [];
    return words.join("-").slice(0, 40).replace(/[.-]+$/, "");
  }
}
