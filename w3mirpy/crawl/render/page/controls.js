// Which elements are tabs, folds and "more" buttons, and which to click next.

class Controls {
  static CANDIDATES =
    "button, summary, input[type=button], a:not([href]), a[href^='#'], a[href=''], a[href^='javascript:'], [role=tab]," +
    " [role=button], [aria-expanded], [onclick], [hx-get]:not(a[href]), [data-hx-get]:not(a[href]), [class*=tab]," +
    " [class*=Tab], [class*=more], [class*=accordion]";
  static TAB = /(^|[^a-z])tabs?($|[^a-z])|tablist|tabbar|segment/;
  static FOLD = /accordion|collaps|expand|(^|[^a-z])(un)?fold($|[^a-z])|disclos|spoiler|faq/;
  static MORE = new RegExp(
    "(^|[^\\p{L}])(more|next|older|earlier|load|show|expand|view|see|read|details?|all|pager|pagination" +
      "|mehr|weitere?|plus|suivante?|más|siguiente|mais|altri|altro|meer|mer|fler|flere|lisää|więcej|více|ещё|еще" +
      "|далее)($|[^\\p{L}])|更多|もっと|次へ|더 ?보기|^[›»→>+]$",
    "u",
  );
  static ACTS = new RegExp(
    "\\b(delete|remove|discard|clear|erase|reset|buy|order|pay|checkout|add|save|send|submit|post|publish|vote|like" +
      "|(un)?follow|(un)?subscribe|(log|sign) ?(out|off|in|up)|accept|confirm|cancel|mark|archive|borrow|download)\\b",
  );
  /** After so many clicks on one "more" button, the rest of the page has its turn first. */
  static CLICKS_IN_A_ROW = 25;

  #activity;
  /** By a control's signature: how often it was clicked, and whether the last click brought anything. */
  #history = new Map();
  #last = null;

  constructor(activity) {
    this.#activity = activity;
  }

  #kindOf(element, label) {
    const words = (each) =>
      `${each?.getAttribute("class") ?? ""} ${each?.id ?? ""} ${each?.role ?? ""} ${each?.getAttributeNames().join(" ")}`
        .replace(/tabindex|aria-expanded/g, "")
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .toLowerCase();
    if (element.disabled || (element.form && element.type !== "button")) return null;
    if (element.role === "tab") return element.ariaSelected === "true" ? null : "tab";
    if (element.localName === "summary") return element.parentElement?.open ? null : "fold";
    if (element.ariaExpanded) return element.ariaExpanded === "false" ? "fold" : null;
    if (Controls.ACTS.test(label) || label.length > 80 || (element.hash && isRoute(element))) return null;
    const toggles = element.dataset?.toggle ?? element.dataset?.bsToggle ?? "";
    const own = `${words(element)} ${toggles}`;
    const around = `${own} ${words(element.parentElement)} ${element.closest("ul, nav")?.className}`;
    const isMore = Controls.MORE.test(label) || Controls.MORE.test(own);
    const kind = Controls.TAB.test(around) ? "tab" : Controls.FOLD.test(around) ? "fold" : isMore ? "more" : null;
    if (element.matches("[hx-get], [data-hx-get]")) return kind ?? "more";
    return kind && this.#takesClicks(element) ? kind : null;
  }

  #takesClicks(element) {
    if (this.#activity.clickable.has(element) || element.onclick) return true;
    // A link to a place in the page only scrolls, unless something says that a script takes it.
    if (element.hash) return element.matches("[data-toggle], [data-bs-toggle], [role=button], [aria-controls]");
    return element.matches("button, input, a, [role=button]") || getComputedStyle(element).cursor === "pointer";
  }

  /** A framework may replace an element with one just like it, so a control is known by what it looks like. */
  #visible() {
    const counts = new Map();
    return this.#activity.all(Controls.CANDIDATES).flatMap((element) => {
      if (element.childElementCount > 12) return [];
      const text = element.ariaLabel || element.textContent || element.value || element.title || "";
      const label = String(text).slice(0, 300).replace(/\s+/g, " ").trim().toLowerCase();
      const look = [element.localName, label, element.getAttribute("hx-get")].join();
      counts.set(look, (counts.get(look) ?? 0) + 1);
      const kind = this.#kindOf(element, label);
      return kind && element.checkVisibility() ? [{ element, kind, signature: `${look} ${counts.get(look)}` }] : [];
    });
  }

  /** Tabs come late, because each hides what the one before it showed. */
  next(wasFruitful) {
    if (this.#last) this.#last.wasFruitful = wasFruitful;
    this.#last = null;
    const controls = this.#visible();
    const past = (control) => this.#history.get(control.signature);
    const hasMore = (control) => control.kind === "more" && past(control).wasFruitful;
    const fresh = controls.filter((control) => !past(control));
    const again = controls.filter((control) => past(control) && hasMore(control));
    return (
      fresh.find(({ kind }) => kind === "fold") ??
      fresh.find(({ kind }) => kind === "more") ??
      again.find((control) => past(control).clicks < Controls.CLICKS_IN_A_ROW) ??
      fresh[0] ??
      again[0]
    );
  }

  click({ element, signature }) {
    this.#last = { clicks: (this.#history.get(signature)?.clicks ?? 0) + 1, wasFruitful: false };
    this.#history.set(signature, this.#last);
    press(element);
  }
}

/** Says whether a script took the click. If none did, a link is not followed. */
function press(element) {
  const options = { bubbles: true, cancelable: true, composed: true, view: window };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup"]) {
    element.dispatchEvent(new PointerEvent(type, { ...options, pointerType: "mouse", isPrimary: true }));
  }
  let wasLeftAlone = false;
  const last = (event) => {
    wasLeftAlone = !event.defaultPrevented;
    if (element.href) event.preventDefault();
  };
  listen.call(window, "click", last);
  element.dispatchEvent(new MouseEvent("click", options));
  removeEventListener("click", last);
  return !wasLeftAlone;
}
