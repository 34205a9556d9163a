// ES modules, which a browser refuses to load from disk. Each runs from a Blob whose specifiers name other Blobs.

/**
 * Adds `load` and `meta`, which rewritten scripts call, to `helper`, and gives `link(url, source)`, which promises
 * a Blob's URL. Also runs in workers, from its source text.
 */
function moduleLinker(helper, { read, addressOf, importMap, addImports }) {
  const MARKED = /(["'])w3mir-import:(.*?)\1(\s*(?:with|assert)\s*\{[^{}]*\})?/g;
  const modules = new Map();
  const byName = new Map();
  const metas = new Map();
  const urlOf = (name) => byName.get(name)?.url ?? addressOf(name);

  function resolve(specifier, base) {
    const isPath = /^(\.{0,2}\/|[a-z][\w+.-]*:)/i.test(specifier);
    const wanted = isPath ? new URL(specifier, base).href : specifier;
    for (const [prefix, target] of importMap(base)) {
      if (wanted === prefix) return target;
      if (prefix.endsWith("/") && wanted.startsWith(prefix)) return target + wanted.slice(prefix.length);
    }
    if (!isPath) throw new TypeError(`Failed to resolve module specifier "${specifier}"`);
    return wanted;
  }

  function described(source, url) {
    return { source, url, needs: [...source.matchAll(MARKED)].map((match) => resolve(match[2], url)) };
  }

  async function fetched(url) {
    const reply = await read(url);
    if (!reply) return { blob: url, needs: [] };
    if (reply.status !== 200) throw new TypeError(`Failed to fetch dynamically imported module: ${url}`);
    if (!byName.has(reply.name)) {
      const text = new TextDecoder().decode(reply.bytes);
      const source = /json/.test(reply.type) ? `export default JSON.parse(${JSON.stringify(text)})` : text;
      byName.set(reply.name, described(source, reply.url));
    }
    return byName.get(reply.name);
  }

  function moduleAt(url) {
    if (!modules.has(url)) modules.set(url, fetched(url));
    return modules.get(url);
  }

  async function gather(module, seen) {
    if (module.blob || seen.has(module)) return;
    seen.add(module);
    module.imports = await Promise.all(module.needs.map(moduleAt));
    await Promise.all(module.imports.map((each) => gather(each, seen)));
  }

  // A Blob cannot name one that is not made yet, so an import that closes a cycle goes through an import map.
  function build(module, aliases) {
    if (module.blob) return module.blob;
    if (module.building) return (module.alias = "w3mir-cycle:" + module.url);
    module.building = true;
    const targets = module.imports.map((each) => build(each, aliases));
    const source = module.source.replace(MARKED, () => JSON.stringify(targets.shift()));
    module.blob = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    if (module.alias) aliases[module.alias] = module.blob;
    return module.blob;
  }

  async function linked(module) {
    await gather(module, new Set());
    const aliases = {};
    const blob = build(module, aliases);
    if (Object.keys(aliases).length) addImports(aliases);
    return blob;
  }

  helper.load = async (load, from, specifier) =>
    load(await linked(await moduleAt(resolve(String(specifier), urlOf(from)))));
  helper.meta = (name) => {
    const url = urlOf(name);
    if (!metas.has(name)) metas.set(name, { url, resolve: (specifier) => resolve(specifier, url) });
    return metas.get(name);
  };
  return async (url, source) => linked(source === undefined ? await moduleAt(url) : described(source, url));
}

/** The page's own import maps, as [prefix, URL] in the order to try them from the module at `base`. */
function pageImports(base, pageBase) {
  const absolute = (text) => (/^\.{0,2}\//.test(text) ? new URL(text, pageBase).href : text);
  const longestFirst = (table) => Object.entries(table ?? {}).sort(([a], [b]) => b.length - a.length);
  return [...document.querySelectorAll("script[type=importmap]")].flatMap((script) => {
    const { imports, scopes } = JSON.parse(script.text);
    const applying = longestFirst(scopes).filter(([scope]) => base.startsWith(new URL(scope, pageBase).href));
    const tables = [...applying.map(([, table]) => table), imports];
    return tables.flatMap(longestFirst).map((pair) => pair.map(absolute));
  });
}

function addImports(imports) {
  const script = Object.assign(document.createElement("script"), { type: "importmap" });
  script.text = JSON.stringify({ imports });
  document.documentElement.append(script);
  script.remove();
}

/** Runs the page's modules in order. `sourceOf(element)` promises the `src` or `text` to run each from. */
async function runModules(sourceOf) {
  const elements = [...document.querySelectorAll("script[type=w3mir-module]")];
  if (!elements.length) return;
  const replayStart = holdStartEvents();
  const sources = await Promise.all(elements.map((element) => sourceOf(element).catch(reportError)));
  const scripts = [...sources.filter(Boolean), { src: "data:text/javascript," }].map((source) =>
    Object.assign(document.createElement("script"), { type: "module", async: false }, source),
  );
  scripts.at(-1).onload = () => {
    for (const script of scripts) script.remove();
    replayStart();
  };
  for (const script of scripts) document.documentElement.append(script);
}

/** Modules expect to run before DOMContentLoaded and load. Those who listen too late are told afterwards. */
function holdStartEvents() {
  const listen = EventTarget.prototype.addEventListener;
  const passed = new Set();
  let { onload } = window;
  for (const type of ["DOMContentLoaded", "load"]) {
    listen.call(window, type, () => (passed.add(type), ({ onload } = window)), { once: true });
  }
  for (const target of [window, document]) {
    target.addEventListener = (type, ...rest) =>
      listen.call(target, passed.has(type) ? "w3mir-" + type : type, ...rest);
  }
  return () => {
    delete window.addEventListener;
    delete document.addEventListener;
    document.dispatchEvent(new Event("w3mir-DOMContentLoaded", { bubbles: true }));
    window.dispatchEvent(new Event("w3mir-load"));
    if (passed.has("load") && window.onload !== onload) window.onload?.(new Event("load"));
  };
}
