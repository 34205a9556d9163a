// Between a file of the mirror and the address that it was copied from, both ways.

const decoded = (text) => {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
};
const parsed = (reference, base) => {
  try {
    return new URL(reference, base);
  } catch {
    return null;
  }
};
const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);
const keyOf = (url) => url.host + decoded(url.pathname + url.search);
const isWeb = (url) => url.protocol === "http:" || url.protocol === "https:";
/** Whether a URL is at the place where the copy is: on disk, or on the server that hosts it. */
const isLocal = (url) => url?.protocol === "file:" || (!!url && isWeb(url) && url.origin === location.origin);

/** `url` without the parameters that hold the present time or a random fraction, as it was mirrored. */
function plainly(url) {
  const isNow = (value) => /^\d{10}/.test(value) && Math.abs(value.slice(0, 10) - Date.now() / 1000) < 300;
  const isCacheBuster = (value) => isNow(value) || /^0\.\d{8,}$/.test(value);
  const parameters = url.search.slice(1).split("&");
  const search = parameters.filter((parameter) => !isCacheBuster(parameter.split("=").pop())).join("&");
  return Object.assign(new URL(url), { search });
}

/** `url` if `from` were at `to`. */
function carried(url, from, to) {
  const folders = from.pathname.split("/").slice(0, -1);
  const path = url.pathname.split("/");
  let shared = 0;
  while (shared < folders.length && shared < path.length - 1 && folders[shared] === path[shared]) shared++;
  return new URL(
    "./" + "../".repeat(folders.length - shared) + path.slice(shared).join("/") + url.search + url.hash,
    to,
  );
}

/** The list of the mirror's files. A folder's rows are read only when asked for, since there may be very many. */
class Files {
  constructor(root, { folders, aliases }) {
    this.root = root;
    this.aliases = new Map(aliases.map(([address, name]) => [keyOf(new URL(address)), name]));
    this.byAddress = new Map();
    this.byPath = new Map();
    for (const [address, path, rows] of folders) {
      const folder = { address, path, rows };
      for (const [index, key] of [
        [this.byAddress, keyOf(new URL(address))],
        [this.byPath, path],
      ]) {
        if (!index.has(key)) index.set(key, []);
        index.get(key).push(folder);
      }
    }
  }

  find(folders, key) {
    for (const folder of folders ?? []) {
      if (!folder.files) {
        folder.files = new Map();
        for (const row of folder.rows.split("\n")) {
          const [leaf, name, copy] = row.split("\t");
          const file = { url: new URL(folder.address + leaf), name: folder.path + (name || leaf), copy };
          folder.files.set("at " + keyOf(file.url), file).set("named " + file.name, file);
        }
      }
      if (folder.files.has(key)) return folder.files.get(key);
    }
  }

  named(name) {
    return this.find(this.byPath.get(folderOf(name)), "named " + name);
  }

  /** The path below the top of the mirror, or null. */
  nameOf(url) {
    const [path, top] = [decoded(url.pathname), decoded(this.root.pathname)];
    return isLocal(url) && url.host === this.root.host && path.startsWith(top) ? path.slice(top.length) : null;
  }

  /** The file that a URL within the copy opens. A server may leave out `index.html` or `.html`. */
  openedBy(url) {
    const name = this.nameOf(url);
    if (name === null) return undefined;
    const endings = isWeb(url) ? ["", "index.html", "index.htm", ".html"] : [""];
    return endings.map((ending) => this.named(name + ending)).find(Boolean);
  }

  urlOf(name) {
    return new URL(
      name
        .split("/")
        .map((part) => part.replace(/[%#?:\\]/g, encodeURIComponent))
        .join("/"),
      this.root,
    );
  }

  /** The file that was copied from this address, query and all. */
  exactlyAt(url) {
    const key = keyOf(url);
    if (this.aliases.has(key)) return this.named(this.aliases.get(key));
    return this.find(this.byAddress.get(url.host + decoded(folderOf(url.pathname))), "at " + key);
  }

  /** The file that a static server would answer with. */
  at(url) {
    const path = url.pathname;
    const stem = path.replace(/(\/index)?\.html?$|\/$/, "");
    const isPage = stem !== path || !/\.[a-z]\w*$/i.test(path);
    const spellings = isPage ? [stem + "/", stem + "/index.html", stem + ".html", stem] : [];
    for (const each of [path + url.search, path + plainly(url).search, path, ...spellings]) {
      const file = this.exactlyAt(new URL(url.origin + each));
      if (file) return file;
    }
  }

  /** The addresses that a path in the mirror would stand for, going by the files nearest to it. */
  addressesOf(name, query) {
    for (let path = folderOf(name); ; path = folderOf(path.slice(0, -1))) {
      const rest = "./" + name.slice(path.length).replace(/[%#?\\]/g, encodeURIComponent) + query;
      if (this.byPath.has(path)) return this.byPath.get(path).map((folder) => new URL(rest, folder.address));
      if (!path) return [];
    }
  }
}

/** What references mean to one page, whether a script built them from the file's address or the original one. */
class Addresses {
  constructor(files, answers, page, base) {
    Object.assign(this, { files, answers, page });
    this.declaredBase = base && new URL(base);
    this.here = page.url;
    /** The links and forms in the page that leave the mirror, which only those on a disc do. Known once it is parsed. */
    this.outward = null;
  }

  get base() {
    return this.declaredBase || this.here;
  }

  /** The original `url` of a reference, and the `file` that holds it if any. Null for other kinds of URL. */
  resolve(reference, { written = false } = {}) {
    // In Firefox, `location.origin` on disk is "null".
    reference = reference.replace(/^null(?=\/)/, "");
    const real = parsed(reference, location.href);
    if (!real || !(isWeb(real) || real.protocol === "file:") || this.isOfDisc(real)) return null;
    const isRelative = !parsed(reference);
    // What is written in a page has been made relative to the file. What a script makes up has not.
    const asFile = !/^\s*[/\\]/.test(reference) && this.fileAt(real);
    if (asFile && (written || !isRelative)) return asFile;
    const urls = !isLocal(real) ? [real] : isRelative ? [parsed(reference, this.base)] : this.originalsOf(real);
    if (!urls[0]) return null;
    for (const url of urls) {
      const file = this.files.at(url);
      if (file || this.answers?.knows(url)) return { url, file };
    }
    const [url] = urls;
    return asFile || (url.host === this.here.host && this.fileAt(carried(url, this.here, location))) || { url };
  }

  fileAt(real) {
    const name = this.files.nameOf(real);
    const file = name && this.files.named(name);
    if (!file) return null;
    const url = new URL(file.url);
    return { url: Object.assign(url, { search: real.search || url.search, hash: real.hash }), file };
  }

  originalsOf(real) {
    const name = this.files.nameOf(real);
    const rest = real.search + real.hash;
    const fromTop = new URL(this.here.origin + real.pathname.replace(/^\/[A-Za-z]:(?=\/)/, "") + rest);
    const fromPage = carried(real, location, this.base);
    return [...(name === null ? [] : this.files.addressesOf(name, rest)), fromTop, fromPage];
  }

  /** Where the browser should go for what `resolve` gave. */
  target({ url, file }) {
    if (!file) return url.href;
    return this.files.urlOf(file.name) + (url.search === file.url.search ? "" : url.search) + url.hash;
  }

  /** Whether a URL is one that a disc has put there: its own pages, or a link to another mirror on it. */
  isOfDisc(real) {
    const file = real.href.split(/[?#]/)[0];
    return file.startsWith(new URL("../_disc/", this.files.root)) || !!this.outward?.has(file);
  }

  /** Whether a file that is not listed may be there all the same: a page of our own, or any before `outward` is known. */
  isNeighbour(reference) {
    const real = parsed(reference, location.href);
    if (!isLocal(real)) return false;
    return this.files.nameOf(real)?.startsWith("_w3mir/") ?? this.outward === null;
  }
}
