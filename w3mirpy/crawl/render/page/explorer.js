// The object that exploring.py calls.

class Explorer {
  /** After so many scrolls that each brought more, the page's controls have their turn. */
  static SCROLLS_IN_A_ROW = 25;
  static SPECIAL_LINKS =
    "[download], [target], [rel~=nofollow], [data-method], [data-turbo-method], [hx-post], [hx-put], [hx-patch], [hx-delete]";

  #activity = new Activity();
  #findings = new Findings(this.#activity);
  #controls = new Controls(this.#activity);
  #scrolling = new Scrolling(this.#activity);
  #home = null;
  #opened = location.href;
  #changesSeen = -1;
  #progress = 0;
  #scrolls = 0;
  #step = null;

  loaded() {
    if (document.readyState !== "complete")
      return new Promise((resolve) => listen.call(window, "load", () => resolve()));
  }

  loadedUrls() {
    return performance.getEntriesByType("resource").map(({ name }) => name);
  }

  quiet(longestTimer) {
    return this.#activity.quiet(longestTimer);
  }

  /** A query may hold the state of tabs and lists, so it makes no other page. */
  get #place() {
    return location.pathname + (isRoute(location) ? location.hash.split("?")[0] : "");
  }

  /** Gives what is new since the last look. */
  look() {
    if (this.#home === null && location.pathname !== new URL(this.#opened).pathname) {
      attempts.addresses.push(location.href);
    }
    this.#home ??= this.#place;
    const isNew = this.#changesSeen !== this.#activity.changes && this.#place === this.#home;
    this.#changesSeen = this.#activity.changes;
    return {
      title: [document.title],
      lines: isNew ? this.#findings.lines() : [],
      tags: isNew ? this.#findings.tags() : [],
      addresses: [...attempts.addresses.splice(0).slice(0, 1000), ...(isNew ? this.#findings.routes() : [])],
      forms: attempts.forms.splice(0).slice(0, 100),
      routers: this.#activity.hasPathRouter || window.onpopstate ? ["path"] : [],
    };
  }

  /** Chooses the next step, and says whether that is a "scroll" or a "click". `asked` counts the page's requests. */
  plan(asked) {
    const wasFruitful = asked + this.#findings.size > this.#progress;
    this.#progress = asked + this.#findings.size;
    const mayScroll = this.#scrolling.isDue(wasFruitful && this.#step === "scroll");
    const control = this.#controls.next(wasFruitful);
    const scrolls = mayScroll && (!control || this.#scrolls < Explorer.SCROLLS_IN_A_ROW);
    this.#step = scrolls ? "scroll" : control;
    return scrolls ? "scroll" : control ? "click" : "";
  }

  async act() {
    if (this.#step !== "scroll") return this.#controls.click(this.#step);
    this.#scrolls++;
    await this.#scrolling.scroll();
  }

  /** If a click has led to another page of the app, notes that and goes back. Says whether it had to. */
  async comeBack() {
    if (this.#place === this.#home) return false;
    attempts.addresses.push(location.href);
    const entries = navigation.entries().slice(0, navigation.currentEntry.index);
    if (!entries.some((entry) => entry.sameDocument)) return false;
    const arrived = new Promise((resolve) => listen.call(window, "popstate", resolve, { once: true }));
    history.back();
    await Promise.race([arrived, sleep(1000)]);
    return true;
  }

  /** The links to other pages of this origin that are safe to click. */
  #linksByAddress() {
    const here = withoutFragment(location.href);
    const anchors = this.#activity.all("a[href]:not([href^='#'])").filter((link) => link instanceof HTMLAnchorElement);
    const links = new Map(anchors.map((link) => [withoutFragment(link.href), link]));
    const mayAct = (link) =>
      link.matches(Explorer.SPECIAL_LINKS) || (link.text.length < 30 && Controls.ACTS.test(link.text.toLowerCase()));
    return new Map(
      [...links].filter(([address, link]) => address !== here && link.origin === location.origin && !mayAct(link)),
    );
  }

  links() {
    return [...this.#linksByAddress().keys()];
  }

  /** Clicks these links until a script takes one of the clicks. Gives that link and the rest, or none. */
  follow(addresses) {
    const links = this.#linksByAddress();
    const taken = addresses.findIndex((address) => links.has(address) && press(links.get(address)));
    return taken < 0 ? [] : addresses.slice(taken);
  }

  finish() {
    this.#activity.finish();
  }
}

confine();
seedRandomness();
if (window === top) Object.defineProperty(window, "__w3mirExplorer", { value: new Explorer() });
