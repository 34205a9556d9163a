// The original address, for scripts that choose what to show by it, and their ways of going to another page.

/** Holds the address of a page that an app draws by itself, which has no file. */
const ROUTE = "?w3mir-route=";
const URL_PARTS = ["href", "origin", "protocol", "host", "hostname", "port", "pathname", "search", "hash"];

/** Gives `seen(value)`, through which rewritten scripts look at `location`, `window`, `document` and links. */
function pretendAddress(addresses, guard) {
  const { page } = addresses;
  let leaving = null;

  // Any script may read the query, and most are not rewritten. A file's address can carry it, so it really does.
  if (page.url.search && !location.search) {
    history.replaceState(history.state, "", location.href.split(/[?#]/)[0] + page.url.search + location.hash);
  }

  function current() {
    if (leaving) return new URL(leaving);
    const routed = location.search.startsWith(ROUTE) && page.url.origin + decoded(location.search.slice(ROUTE.length));
    const url = parsed(routed);
    if (url?.origin === page.url.origin) return Object.assign(url, { hash: location.hash });
    return Object.assign(new URL(addresses.here), { search: location.search || page.url.search, hash: location.hash });
  }

  function destination(reference) {
    const url = parsed(reference, addresses.declaredBase || current());
    return url && addresses.resolve(url.href);
  }

  function go(reference, how) {
    const found = destination(String(reference));
    const isHere = found && found.url.href.split("#")[0] === current().href.split("#")[0];
    const target = isHere ? location.href.split("#")[0] + (found.url.href.match(/#.*/) ?? "") : null;
    location[how](target ?? (found ? addresses.target(found) : reference));
  }

  const pretended = {
    assign: (reference) => go(reference, "assign"),
    replace: (reference) => go(reference, "replace"),
    reload: () => location.reload(),
    toString: () => current().href,
  };
  for (const part of URL_PARTS) {
    Object.defineProperty(pretended, part, {
      enumerable: true,
      get: () => current()[part],
      set(value) {
        if (part === "hash") location.hash = value;
        else go(part === "href" ? value : Object.assign(current(), { [part]: value }), "assign");
      },
    });
  }

  // A page on disk may not change its path, and a server would not know the new one, so a step to another page really opens that page's file.
  for (const [method, how] of [
    ["pushState", "assign"],
    ["replaceState", "replace"],
  ]) {
    const native = History.prototype[method];
    History.prototype[method] = function (state, title, reference) {
      if (leaving) return;
      const found = reference != null && String(reference) && destination(String(reference));
      if (!found) return native.call(this, state, title, reference);
      const { url, file } = found;
      if (file?.name === page.name) {
        addresses.here = new URL(url.origin + url.pathname + page.url.search);
        return native.call(this, state, title, location.href.split(/[?#]/)[0] + url.search + url.hash);
      }
      if (!file && (how === "replace" || !guard.hasContent() || addresses.answers?.isRoute(url))) {
        return native.call(this, state, title, ROUTE + encodeURIComponent(url.pathname + url.search) + url.hash);
      }
      leaving = url;
      guard.stop();
      location[how](addresses.target(found));
    };
  }
  // The app has moved on to the next page, so it cannot be shown again as it was left.
  addEventListener("pageshow", (event) => event.persisted && leaving && location.reload());

  // Scripts that were not rewritten set `location` itself. Not every browser tells of that.
  window.navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument || !event.cancelable || event.formData || event.downloadRequest !== null) return;
    if (!["push", "replace"].includes(event.navigationType) || (event.userInitiated && !isLocal(new URL(url)))) return;
    const found = addresses.resolve(url);
    if (!found || (!found.file && addresses.isNeighbour(url)) || addresses.fileAt(new URL(url))) return;
    if (addresses.target(found) === url) return;
    event.preventDefault();
    location[event.navigationType === "push" ? "assign" : "replace"](addresses.target(found));
  });

  // The stand-in is empty because a Proxy may not lie about a fixed property such as `window.location`.
  const showing = (real, shown) =>
    new Proxy(Object.create(null), {
      get: (_, name) => (Object.hasOwn(shown, name) ? shown[name] : real[name]),
      set: (_, name, value) => (name === "location" ? (go(value, "assign"), true) : Reflect.set(real, name, value)),
    });

  return function seen(value) {
    if (value === location || value === window || value === document) guard.start();
    if (value === location) return pretended;
    if (value === window) return showing(window, { location: pretended, origin: page.url.origin });
    if (!(value instanceof Node)) return value;
    const { href } = current();
    const shown = { baseURI: addresses.declaredBase?.href ?? href };
    if (value === document) Object.assign(shown, { location: pretended, URL: href, documentURI: href });
    if (value instanceof HTMLAnchorElement && isLocal(parsed(value.href))) {
      const written = value.getAttribute("href");
      const url = /^([#?]|$)/.test(written)
        ? new URL(written, href)
        : addresses.resolve(written, { written: true })?.url;
      for (const part of url ? URL_PARTS : []) shown[part] = url[part];
    }
    const script =
      value instanceof HTMLScriptElement && isLocal(parsed(value.src)) && addresses.resolve(value.src)?.url;
    if (script) shown.src = script.href;
    // Bundlers know their parts by the path from the top of the site.
    const path = script && script.href.replace(page.url.origin + "/", "/");
    shown.getAttribute = (name) => (name === "src" && path) || value.getAttribute(name);
    return showing(value, shown);
  };
}
