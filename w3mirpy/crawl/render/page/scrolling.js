// Scrolls a page, if any of its scripts would notice.

class Scrolling {
  /** The stops on the first way down. Only a page that loads something there is gone through screen by screen. */
  static FEW_STOPS = 3;

  #activity;
  #reached = new WeakMap();
  #isThorough = false;

  constructor(activity) {
    this.#activity = activity;
  }

  #boxes() {
    const { scrollers } = this.#activity;
    const isHeard = scrollers.has(window) || scrollers.has(document) || window.onscroll || document.body?.onscroll;
    // React listens at its root for the scrolling of everything within.
    const listening = [...scrollers].filter((each) => each instanceof Element && each.isConnected);
    const within = listening.flatMap((each) => [each, ...each.querySelectorAll("div, main, section, ul")]);
    const boxes = within.filter(
      (each) => each.scrollHeight > each.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(each).overflowY),
    );
    return isHeard && document.scrollingElement ? [document.scrollingElement, ...boxes] : boxes;
  }

  #unfinished() {
    return this.#boxes().filter((box) => this.#reached.get(box) !== box.scrollHeight);
  }

  /** `wasFruitful` is about the last step, if that was a scroll. */
  isDue(wasFruitful) {
    if (wasFruitful && !this.#isThorough) {
      this.#isThorough = true;
      this.#reached = new WeakMap();
    }
    if (wasFruitful && this.#lastInSight) this.#activity.watchedForSight.add(this.#lastInSight);
    this.#lastInSight = null;
    return this.#activity.watchedForSight.size > 0 || this.#unfinished().length > 0;
  }

  /** The end of a list that is watched stays the same element as the list grows. */
  #lastInSight = null;

  async scroll() {
    const watched = [...this.#activity.watchedForSight].filter((element) => element.isConnected);
    this.#activity.watchedForSight.clear();
    const isBelow = (a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1);
    for (const element of watched.sort(isBelow)) {
      const { top, bottom } = element.getBoundingClientRect();
      this.#lastInSight = element;
      // Headings and links are watched to mark the menu or to fetch ahead, which shows nothing new.
      if ((top >= 0 && bottom <= innerHeight) || element.matches("h1, h2, h3, h4, h5, h6, a")) continue;
      element.scrollIntoView({ behavior: "instant" });
      await nextFrame();
      await sleep(0);
    }
    const waitsForSight = document.querySelector("[data-src], [data-original], [data-lazy-src], img:not([src])");
    for (const box of this.#unfinished()) {
      const [start, end] = [this.#reached.get(box) ?? 0, box.scrollHeight];
      const screen = Math.max(box === document.scrollingElement ? innerHeight : box.clientHeight, 100);
      const stride = this.#isThorough || waitsForSight ? screen : Math.max(screen, end / Scrolling.FEW_STOPS);
      for (let top = Math.min(start, end - screen); ; top += stride) {
        box.scrollTo({ top: top + stride, behavior: "instant" });
        // A page that is too short to scroll may still wait for the event.
        if (end <= screen)
          (box === document.scrollingElement ? document : box).dispatchEvent(new Event("scroll", { bubbles: true }));
        await nextFrame();
        if (top + stride >= end - screen) break;
      }
      this.#reached.set(box, end);
    }
  }
}
