// `fetch` and XMLHttpRequest. A page on disk may not read other files but may run them, so each file that scripts
// read has a compressed copy wrapped in a script.

/**
 * Gives `read(reference, {method, headers, body})`: a promise of {url, status, type, headers, bytes}, or of null for
 * what is not the site's. Status 0 stands for no network.
 */
function copyReader(addresses, helper) {
  const setSource = Object.getOwnPropertyDescriptor(HTMLScriptElement.prototype, "src").set;
  const nativeFetch = fetch;
  helper.copy = (type, packed) => (document.currentScript.copy = { type, packed });

  const load = (id) =>
    new Promise((resolve) => {
      const script = document.createElement("script");
      script.onload = script.onerror = () => {
        script.remove();
        resolve(script.copy);
      };
      setSource.call(script, addresses.files.urlOf(`_w3mir/copies/${id}.js`));
      document.documentElement.append(script);
    });

  function unpacked(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  }

  const NOTHING = { status: 404, type: "", headers: {}, bytes: new ArrayBuffer(0) };
  const MOST_REDIRECTS = 20;
  const { answers } = addresses;

  async function answered(url, answer, request, redirects) {
    const { status, headers, renamed } = answer;
    if (headers.location && status >= 300 && status < 400 && redirects < MOST_REDIRECTS) {
      const again = status >= 307 ? request : { headers: request.headers };
      return read(new URL(headers.location, url).href, again, redirects + 1);
    }
    const copy = await load(answer.copy);
    if (!copy) return unanswered(url);
    const type = headers["content-type"] ?? "";
    let bytes = await unpacked(copy.packed);
    if (renamed.length && /script/.test(type)) {
      // JSONP calls the function that the request names.
      const text = renamed.reduce((text, [then, now]) => text.replace(then, now), new TextDecoder().decode(bytes));
      bytes = new TextEncoder().encode(text).buffer;
    }
    return { url: url.href.split("#")[0], name: answer.copy, status, type, headers, bytes };
  }

  // An app may need something to draw the page that a link leads to. Without that, the page's own file is opened.
  const MOMENT_MS = 1000;
  let clicked = null;
  addEventListener(
    "click",
    (event) => {
      const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement && node.href);
      clicked = link && { reference: link.getAttribute("href"), until: performance.now() + MOMENT_MS };
    },
    true,
  );

  function unanswered(url) {
    console.warn(`w3mir: no answer to a request for ${url} was recorded`);
    const next = performance.now() < clicked?.until && addresses.resolve(clicked.reference, { written: true });
    if (next?.file && next.file.name !== addresses.page.name && /\.html?$/.test(next.file.name)) {
      location.assign(addresses.target(next));
    }
    return { ...NOTHING, url: url.href, status: 0 };
  }

  /** A static server ignores a query, but what answers at a recorded path does not. */
  const standsFor = (file, url) =>
    !answers ||
    addresses.files.exactlyAt(plainly(url)) ||
    (!answers.knows(url) && (!url.search || !/html?$/.test(file.name)));

  async function read(reference, request = {}, redirects = 0) {
    const { method = "GET" } = request;
    const { url, file } = addresses.resolve(reference) ?? {};
    const answer = url && answers?.find(url, request);
    if (answer) return answered(url, answer, request, redirects);
    if (!url || (!file && !answers && url.host !== addresses.here.host)) return null;
    const reply = { ...NOTHING, url: url.href.split("#")[0], name: file?.name };
    const isRead = method === "GET" || method === "HEAD";
    if (answers && !(isRead && file && standsFor(file, url)))
      return isRead && answers.isMissing(url) ? reply : unanswered(url);
    if (method === "HEAD") return { ...reply, status: file ? 200 : 404 };
    if (method !== "GET") return { ...reply, status: 405 };
    const copy = file?.copy && (await load(file.copy));
    if (copy) return { ...reply, status: 200, type: copy.type, bytes: await unpacked(copy.packed) };
    if (file && isWeb(location)) {
      const hosted = await nativeFetch(addresses.files.urlOf(file.name));
      const type = hosted.headers.get("Content-Type") ?? "";
      return { ...reply, status: hosted.status, type, bytes: await hosted.arrayBuffer() };
    }
    console.warn(`w3mir: ${url} ${file ? "cannot be read by a script from disk" : "is not in this copy"}`);
    return answers ? unanswered(url) : reply;
  }
  return read;
}

/** Also runs in workers, from its source text, so it uses nothing else of the helper. */
function answerRequests(read) {
  const nativeFetch = fetch;
  const statusText = (reply) => ({ 200: "OK", 404: "Not Found", 405: "Method Not Allowed" })[reply.status] ?? "";
  const headersOf = (reply) =>
    new Headers({ ...reply.headers, "content-type": reply.type, "content-length": reply.bytes.byteLength });

  const described = async (method, headers, body) => ({
    method: method.toUpperCase(),
    headers: Object.fromEntries(new Headers(headers)),
    body: body == null || body instanceof ReadableStream ? "" : await new Response(body).text(),
  });

  self.fetch = async function fetch(resource, options) {
    const request = resource instanceof Request ? resource : { url: String(resource), method: "GET" };
    const body = options?.body ?? (/^(GET|HEAD)$/.test(request.method) ? null : await request.clone().text());
    const asked = await described(options?.method ?? request.method, options?.headers ?? request.headers, body);
    const reply = await read(request.url, asked);
    if (!reply) return nativeFetch(resource, options);
    (options?.signal ?? request.signal)?.throwIfAborted();
    if (!reply.status) throw new TypeError("Failed to fetch");
    const bytes = [204, 205, 304].includes(reply.status) ? null : reply.bytes;
    const response = new Response(bytes, {
      status: reply.status,
      statusText: statusText(reply),
      headers: headersOf(reply),
    });
    return Object.defineProperty(response, "url", { value: reply.url });
  };

  // The request is opened again on a Blob, so that events, response types and decoding are the browser's own.
  const { open, send, abort, setRequestHeader } = XMLHttpRequest.prototype;
  const pending = new WeakMap();
  Object.assign(XMLHttpRequest.prototype, {
    open(method, url, ...rest) {
      for (const name of ["status", "statusText", "responseURL", "getResponseHeader", "getAllResponseHeaders"]) {
        delete this[name];
      }
      pending.delete(this);
      if (rest.length && !rest[0]) return open.call(this, method, url, ...rest);
      pending.set(this, { method, url: String(url), headers: [] });
      open.call(this, method, new URL(url, location.href), ...rest);
    },
    setRequestHeader(name, value) {
      setRequestHeader.call(this, name, value);
      pending.get(this)?.headers.push([name, value]);
    },
    abort() {
      pending.delete(this);
      abort.call(this);
    },
    send(body) {
      const request = pending.get(this);
      if (!request) return send.call(this, body);
      described(request.method, request.headers, /^(GET|HEAD)$/i.test(request.method) ? null : body)
        .then((asked) => read(request.url, asked))
        .then((reply) => {
          if (pending.get(this) !== request) return;
          if (reply) answer(this, reply);
          else send.call(this, body);
        });
    },
  });

  function answer(request, reply) {
    const blob = URL.createObjectURL(new Blob([reply.bytes], { type: reply.type }));
    const revoke = () => URL.revokeObjectURL(blob);
    // A Blob that is gone fails as the network would.
    if (reply.status) request.addEventListener("loadend", revoke, { once: true });
    else revoke();
    open.call(request, "GET", blob);
    const headers = headersOf(reply);
    const shown = {
      status: reply.status,
      statusText: statusText(reply),
      responseURL: reply.url,
      getResponseHeader: (name) => headers.get(name),
      getAllResponseHeaders: () => [...headers].map(([name, value]) => `${name}: ${value}\r\n`).join(""),
    };
    for (const name in shown) Object.defineProperty(request, name, { value: shown[name], configurable: true });
    send.call(request);
  }
}
