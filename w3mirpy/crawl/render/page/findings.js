// What a page shows: its text, and the elements that name a URL.

const isRoute = (url) => /^#[/!]/.test(url.hash);
const withoutFragment = (href) => href.split("#")[0];

class Findings {
  static MOST_CHARACTERS = 8_000_000;
  static NAMING_URLS = "a[href], area[href], img, source, video, audio, track, iframe, object, embed, meta[name]";
  static KEPT_ATTRIBUTES = /^(href|src|srcset|poster|data|rel|name|content|data-method|data-turbo-method|download)$/;

  #activity;
  #known = new Set();
  #room = Findings.MOST_CHARACTERS;

  constructor(activity) {
    this.#activity = activity;
  }

  /** Grows whenever the page has shown something new. */
  get size() {
    return this.#known.size;
  }

  #fresh(kind, texts) {
    return texts.filter((text) => {
      if (!text || this.#room <= 0 || this.#known.has(kind + text)) return false;
      this.#room -= text.length;
      return this.#known.add(kind + text);
    });
  }

  lines() {
    const inShadows = this.#activity.roots.slice(1).flatMap((root) => [...root.children]);
    const shown = [document.body, ...inShadows].filter((element) => element?.checkVisibility());
    const lines = shown.flatMap((element) => (element.innerText ?? "").split("\n"));
    return this.#fresh(
      "line",
      lines.map((line) => line.replace(/\s+/g, " ").trim()),
    );
  }

  /** Start tags with absolute URLs, since an app changes the address that they are relative to. */
  tags() {
    const absolute = (reference) => withoutFragment(URL.parse(reference, document.baseURI)?.href ?? "");
    const tagOf = (element) => {
      let tag = "<" + element.localName;
      for (const name of element.getAttributeNames()) {
        if (!Findings.KEPT_ATTRIBUTES.test(name)) continue;
        let value = element.getAttribute(name);
        if (name === "srcset")
          value = value.replace(/(^\s*|,\s+)([^\s,]\S*[^\s,])/g, (_, gap, url) => gap + absolute(url));
        else if (/^(href|src|poster|data)$/.test(name)) value = absolute(value);
        if (!value.startsWith("data:")) tag += ` ${name}="${value.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
      }
      return `${tag}></${element.localName}>`;
    };
    // Most of a manual's links differ from another only in their fragment.
    const keyOf = (element) =>
      element.localName === "a" ? `${withoutFragment(element.getAttribute("href"))} ${element.rel}` : element;
    const distinct = new Map(this.#activity.all(Findings.NAMING_URLS).map((element) => [keyOf(element), element]));
    return this.#fresh("tag", [...distinct.values()].map(tagOf));
  }

  routes() {
    const links = this.#activity.all('a[href*="#/"], a[href*="#!"]').filter(isRoute);
    // `#/guide?id=setup` is a place within `#/guide`.
    const plain = (href) =>
      href.replace(/(#[^?]*)\?\w+=([^&]+)$/, (whole, route, id) => (isHeading(id) ? route : whole));
    const isHeading = (id) => /^H\d$/.test((document.getElementById(id) ?? byDecodedId(id))?.tagName);
    const byDecodedId = (id) => document.getElementById(new URLSearchParams("id=" + id).get("id"));
    return this.#fresh(
      "route",
      links.map((link) => plain(link.href)),
    );
  }
}
