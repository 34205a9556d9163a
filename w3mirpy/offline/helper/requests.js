// `fetch` and XMLHttpRequest. A page on disk may not read other files but may run them, so each file that scripts
// read has a compressed copy wrapped in a script.

/** Gives `read(reference)`: a promise of {url, status, type, bytes}, or of null for what is not the site's. */
function copyReader(addresses, helper) {
  const setSource = Object.getOwnPropertyDescriptor(HTMLScriptElement.prototype, "src").set;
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

  return async function read(reference, method = "GET") {
    const { url, file } = addresses.resolve(reference) ?? {};
    if (!url || (!file && url.host !== addresses.here.host)) return null;
    const reply = { url: url.href.split("#")[0], name: file?.name, status: 404, type: "", bytes: new ArrayBuffer(0) };
    if (method === "HEAD") return { ...reply, status: file ? 200 : 404 };
    if (method !== "GET") return { ...reply, status: 405 };
    const copy = file?.copy && (await load(file.copy));
    if (copy) return { ...reply, status: 200, type: copy.type, bytes: await unpacked(copy.packed) };
    console.warn(`w3mir: ${url} ${file ? "cannot be read by a script from disk" : "is not in this copy"}`);
    return reply;
  };
}

/** Also runs in workers, from its source text, so it uses nothing else of the helper. */
function answerRequests(read) {
  const nativeFetch = fetch;
  const statusText = (reply) => ({ 200: "OK", 404: "Not Found", 405: "Method Not Allowed" })[reply.status];

  self.fetch = async function fetch(resource, options) {
    const request = resource instanceof Request ? resource : { url: String(resource), method: "GET" };
    const reply = await read(request.url, (options?.method ?? request.method).toUpperCase());
    if (!reply) return nativeFetch(resource, options);
    (options?.signal ?? request.signal)?.throwIfAborted();
    const headers = { "Content-Type": reply.type, "Content-Length": reply.bytes.byteLength };
    const response = new Response(reply.bytes, { status: reply.status, statusText: statusText(reply), headers });
    return Object.defineProperty(response, "url", { value: reply.url });
  };

  // The request is opened again on a Blob, so that events, response types and decoding are the browser's own.
  const { open, send, abort } = XMLHttpRequest.prototype;
  const pending = new WeakMap();
  Object.assign(XMLHttpRequest.prototype, {
    open(method, url, ...rest) {
      for (const name of ["status", "statusText", "responseURL"]) delete this[name];
      pending.delete(this);
      if (rest.length && !rest[0]) return open.call(this, method, url, ...rest);
      pending.set(this, { method: method.toUpperCase(), url: String(url) });
      open.call(this, method, new URL(url, location.href), ...rest);
    },
    abort() {
      pending.delete(this);
      abort.call(this);
    },
    send(body) {
      const request = pending.get(this);
      if (!request) return send.call(this, body);
      read(request.url, request.method).then((reply) => {
        if (pending.get(this) !== request) return;
        if (!reply) return send.call(this, body);
        const blob = URL.createObjectURL(new Blob([reply.bytes], { type: reply.type }));
        this.addEventListener("loadend", () => URL.revokeObjectURL(blob), { once: true });
        open.call(this, "GET", blob);
        const shown = { status: reply.status, statusText: statusText(reply), responseURL: reply.url };
        for (const name in shown) Object.defineProperty(this, name, { value: shown[name], configurable: true });
        send.call(this);
      });
    },
  });
}
