// The URLs that scripts give to elements.

const LINKS = { A: ["href"], AREA: ["href"], FORM: ["action"] };
const EMBEDS = {
  SCRIPT: ["src"],
  LINK: ["href"],
  IMG: ["src", "srcset"],
  SOURCE: ["src", "srcset"],
  IFRAME: ["src"],
  FRAME: ["src"],
  EMBED: ["src"],
  OBJECT: ["data"],
  VIDEO: ["src", "poster"],
  AUDIO: ["src"],
};

function mapElements(addresses, read) {
  const { setAttribute } = Element.prototype;
  const madeByScript = new WeakSet();
  const isInCopy = (element) => isLocal(parsed(element.src || element.href));

  /** A reference that already leads to the right place is kept as it is. */
  function mapped(reference, isLink, written) {
    if (/^\s*([#?]|$)/.test(reference)) return reference;
    const found = addresses.resolve(reference, { written });
    if (!found || (!found.file && (!isLink || addresses.isNeighbour(reference)))) return reference;
    const target = addresses.target(found);
    return decoded(parsed(reference, location.href).href) === decoded(target) ? reference : target;
  }

  function embedded(element, name, value, written = false) {
    if (name === "srcset") return value.replace(/(^\s*|,\s+)([^\s,]\S*[^\s,])/g, (_, gap, url) => gap + mapped(url));
    if (element.tagName === "LINK" && /^(modulepreload|prefetch)$/.test(element.rel)) return "data:text/javascript,";
    const target = mapped(value, false, written);
    if (isLocal(parsed(target, location.href))) {
      element.removeAttribute("crossorigin");
      element.removeAttribute("integrity");
    }
    return target;
  }

  function fix(element) {
    const isLink = element.tagName in LINKS;
    if (element.tagName === "SCRIPT" || (element.tagName === "LINK" && !/stylesheet|icon/.test(element.rel))) return;
    for (const name of (isLink ? LINKS : EMBEDS)[element.tagName] ?? []) {
      const value = element.getAttribute(name);
      // A link to the site that stands in the page itself, as in a `Header`, is meant to lead there.
      if (value === null || (isLink && /^https?:/i.test(value) && !madeByScript.has(element))) continue;
      const target = isLink ? mapped(value, true, true) : embedded(element, name, value, true);
      if (target !== value) setAttribute.call(element, name, target);
    }
  }

  // What an element loads is mapped as it is set. Links wait until they are in the page, because scripts also
  // use them to take URLs apart.
  function given(element, name, value) {
    if (LINKS[element.tagName]?.includes(name)) madeByScript.add(element);
    return EMBEDS[element.tagName]?.includes(name) ? embedded(element, name, String(value)) : value;
  }
  // From disk these make a request fail, and a rewritten file has another checksum anywhere.
  const isHarmful = (element, name) => /^(crossorigin|integrity)$/i.test(name) && isInCopy(element);

  /** A script that calls back with data (JSONP) has no file. It gets its address once its answer has been read. */
  function takesAnswer(element, name, value) {
    const url = element.tagName === "SCRIPT" && name === "src" && addresses.resolve(String(value))?.url;
    if (!url || !addresses.answers?.find(url)) return false;
    read(url.href).then(({ bytes }) => {
      setAttribute.call(element, "src", URL.createObjectURL(new Blob([bytes], { type: "text/javascript" })));
    });
    return true;
  }

  /**
   * From disk, a module that a script adds fails to load, and main.js then runs it. From a server it would load, and
   * run a second time each module that it imports. A wrong checksum makes it fail there too.
   */
  function divertModule(element) {
    if (element.tagName !== "SCRIPT" || element.type !== "module" || !isWeb(location) || !isInCopy(element)) return;
    setAttribute.call(element, "integrity", `sha256-${"A".repeat(43)}=`);
  }

  const kinds = "Anchor Area Form Script Link Image Source IFrame Frame Embed Object Media Video".split(" ");
  for (const { prototype } of kinds.map((kind) => window[`HTML${kind}Element`])) {
    for (const name of ["href", "action", "src", "srcset", "data", "poster", "crossOrigin", "integrity", "type"]) {
      const { set } = Object.getOwnPropertyDescriptor(prototype, name) ?? {};
      if (!set) continue;
      Object.defineProperty(prototype, name, {
        set(value) {
          if (!isHarmful(this, name) && !takesAnswer(this, name, value)) set.call(this, given(this, name, value));
          divertModule(this);
        },
      });
    }
  }
  Element.prototype.setAttribute = function (name, value) {
    if (!isHarmful(this, name) && !takesAnswer(this, name, value))
      setAttribute.call(this, name, given(this, name, value));
    divertModule(this);
  };

  const everything = Object.keys({ ...LINKS, ...EMBEDS }).join();
  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) {
      if (type === "attributes") fix(target);
      for (const node of addedNodes) {
        if (!(node instanceof Element)) continue;
        for (const element of [node, ...node.querySelectorAll(everything)]) fix((madeByScript.add(element), element));
      }
    }
  });

  // Of the links that are there at the start, nearly all are right, so only the unlikely ones are looked at.
  const unlikely = '[href^="/"],[href$="/"],[href*="/#"],[href^="http"],[href^="file:"],form,[src]';
  whenParsed(() => {
    const above = "../".repeat(addresses.page.name.split("/").length);
    const outward = `a[href^="${above}"],area[href^="${above}"],form[action^="${above}"]`;
    const written = [...document.querySelectorAll(outward)].filter((element) => !madeByScript.has(element));
    const references = written.map((element) => element.getAttribute(LINKS[element.tagName.toUpperCase()][0]));
    addresses.outward = new Set(references.map((reference) => new URL(reference, location.href).href.split(/[?#]/)[0]));
    document.querySelectorAll(`${unlikely},${outward}`).forEach(fix);
    observer.observe(document, { subtree: true, childList: true, attributeFilter: ["href", "action"] });
  });
  for (const type of ["pointerdown", "focusin", "click"]) {
    addEventListener(
      type,
      (event) =>
        event
          .composedPath()
          .filter((node) => node.tagName in LINKS)
          .forEach(fix),
      true,
    );
  }

  const { open } = window;
  window.open = (url, ...rest) => open.call(window, url ? mapped(String(url), true) : url, ...rest);
}

function whenParsed(action) {
  if (document.readyState === "loading") document.addEventListener("readystatechange", action, { once: true });
  else action();
}
