// Tells when a page has nothing more to do, and which of its elements listen to what.

const sleep = (milliseconds) => new Promise((resolve) => later(resolve, milliseconds));
const nextFrame = () => Promise.race([new Promise((resolve) => atNextFrame(resolve)), sleep(100)]);

class Activity {
  /** A timer that timers have set this many times over is a clock or an animation, and never ends. */
  static DEEPEST_TIMER = 4;
  static MOST_ROUNDS_OF_CHANGES = 20;

  changes = 0;
  roots = [document];
  clickable = new WeakSet();
  scrollers = new Set();
  watchedForSight = new Set();
  hasPathRouter = false;
  #timers = new Map();
  #depth = 0;
  #underWay = 0;
  #arrivals = 0;
  #isFinished = false;
  #observer = new MutationObserver(() => this.changes++);

  constructor() {
    this.#watch(document);
    this.#watchTimers();
    this.#watchRequests();
    const activity = this;
    const { attachShadow } = Element.prototype;
    Element.prototype.attachShadow = function (options) {
      const root = attachShadow.call(this, options);
      activity.roots.push(root);
      activity.#watch(root);
      return root;
    };
    EventTarget.prototype.addEventListener = function (type, ...rest) {
      const target = this ?? window;
      if (/^(click|mousedown|pointerdown)$/.test(type)) activity.clickable.add(target);
      if (/^(scroll|scrollend|wheel)$/.test(type)) activity.scrollers.add(target);
      if (type === "popstate") activity.hasPathRouter = true;
      return listen.call(target, type, ...rest);
    };
    const { observe } = IntersectionObserver.prototype;
    IntersectionObserver.prototype.observe = function (element) {
      activity.watchedForSight.add(element);
      return observe.call(this, element);
    };
  }

  #watch(root) {
    this.#observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }

  #watchTimers() {
    for (const name of ["setTimeout", "setInterval"]) {
      const set = window[name];
      window[name] = (action, delay, ...rest) => {
        const depth = this.#depth + 1;
        const run = () => {
          if (this.#timers.delete(id)) this.#arrivals++;
          if (this.#isFinished) return;
          this.#depth = name === "setInterval" ? Activity.DEEPEST_TIMER : depth;
          // What the action does in promises counts as its own.
          later(() => (this.#depth = 0));
          if (typeof action === "function") action.apply(window, rest);
          else (0, eval)(action);
        };
        const id = set(run, delay);
        if (depth <= Activity.DEEPEST_TIMER) this.#timers.set(id, Number(delay) || 0);
        return id;
      };
    }
    for (const name of ["clearTimeout", "clearInterval"]) {
      const clear = window[name];
      window[name] = (id) => (this.#timers.delete(id), clear(id));
    }
  }

  /** A reply reaches the page some time after it was given, and only the page knows when. */
  #watchRequests() {
    const begin = () => (this.#underWay++, () => (this.#underWay--, this.#arrivals++));
    const promising = [
      [window, "fetch"],
      ...["json", "text", "arrayBuffer", "blob"].map((name) => [Response.prototype, name]),
    ];
    for (const [owner, name] of promising) {
      const native = owner[name];
      owner[name] = function (...given) {
        return native.apply(this ?? window, given).finally(begin());
      };
    }
    const { send } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.send = function (body) {
      send.call(this, body);
      if (this.readyState !== XMLHttpRequest.DONE) listen.call(this, "loadend", begin(), { once: true });
    };
  }

  /** Every element that matches, shadow trees included. */
  all(selector) {
    return this.roots.flatMap((root) => (root.isConnected ? [...root.querySelectorAll(selector)] : []));
  }

  /** Waits for timers and for the end of changes. Gives the number of requests that the page still waits for. */
  async quiet(longestTimer) {
    const patience = performance.now() + longestTimer + 200;
    for (let rounds = 0; rounds < Activity.MOST_ROUNDS_OF_CHANGES;) {
      const events = this.changes + this.#arrivals;
      await nextFrame();
      await sleep(0);
      const isWaiting = performance.now() < patience && [...this.#timers.values()].some((ms) => ms <= longestTimer);
      if (isWaiting) continue;
      if (events === this.changes + this.#arrivals) break;
      rounds++;
    }
    return this.#underWay;
  }

  finish() {
    this.#isFinished = true;
  }
}
