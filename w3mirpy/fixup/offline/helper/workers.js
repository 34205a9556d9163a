// Workers, which a page on disk can only start from a Blob.

/** The first code in each worker. It runs from its source text, and is handed the functions that it shares. */
function workerStart({ url, scripts, isModule }, answerRequests, moduleLinker) {
  const nativeImport = importScripts;
  const blobOf = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const { port1: page, port2 } = new MessageChannel();
  postMessage(null, [port2]);
  Object.defineProperty(self, "location", { value: new URL(url) });

  const waiting = [];
  page.onmessage = ({ data: [number, reply] }) => {
    waiting[number](reply);
    delete waiting[number];
  };
  const read = (reference, request) =>
    new Promise((resolve) => {
      page.postMessage({ number: waiting.push(resolve) - 1, read: new URL(reference, url).href, request });
    });
  answerRequests(read);

  self.__w3mir = { seen: (value) => value };
  const link = moduleLinker(__w3mir, { read, addressOf: () => url, importMap: () => [], addImports() {} });

  // importScripts cannot wait for a file, so the page fetches it and starts the worker afresh.
  self.importScripts = (...references) => {
    const urls = references.map((reference) => new URL(reference, url).href);
    const missing = urls.filter((each) => /^(https?|file):/.test(each) && !(each in scripts));
    if (missing.length) {
      page.postMessage({ missing });
      self.postMessage = () => {};
      addEventListener("error", (event) => event.preventDefault());
      addEventListener("unhandledrejection", (event) => event.preventDefault());
      close();
      throw new Error("restarting");
    }
    for (const each of urls) {
      if (scripts[each] === false) throw new DOMException(`${each} is not in this copy`, "NetworkError");
      nativeImport(typeof scripts[each] === "string" ? blobOf(scripts[each]) : each);
    }
  };

  if (!isModule) return importScripts(url);
  const early = [];
  const hold = (event) => (event.stopImmediatePropagation(), early.push(event));
  addEventListener("message", hold);
  link(url)
    .then((blob) => import(blob))
    .then(() => {
      removeEventListener("message", hold);
      for (const { data, ports } of early) dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
    }, reportError);
}

function answerWorkers(addresses, read) {
  const NativeWorker = Worker;
  const REMEMBERED_MESSAGES = 100;

  window.Worker = class Worker extends EventTarget {
    #setup;
    #options;
    #worker = null;
    #ended = false;
    #inbox = []; // to send again after a restart
    #answers = 0;

    constructor(reference, options = {}) {
      const found = addresses.resolve(String(reference));
      if (!found?.file) return new NativeWorker(reference, options);
      super();
      this.#setup = { url: found.url.href, scripts: {}, isModule: options.type === "module" };
      this.#options = { name: options.name };
      for (const type of ["message", "messageerror", "error"]) {
        this["on" + type] = null;
        this.addEventListener(type, (event) => this["on" + type]?.(event));
      }
      this.#start(this.#setup.isModule ? [] : [this.#setup.url]);
    }

    async #start(missing) {
      this.#worker?.terminate();
      this.#worker = null;
      for (const url of missing) {
        const reply = await read(url);
        this.#setup.scripts[url] = reply && reply.status === 200 && new TextDecoder().decode(reply.bytes);
      }
      if (this.#ended) return;
      const source = `(${workerStart})(${JSON.stringify(this.#setup)}, ${answerRequests}, ${moduleLinker})`;
      const blob = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      const worker = (this.#worker = new NativeWorker(blob, this.#options));
      let answers = 0;
      worker.onerror = ({ message, lineno, colno }) =>
        this.dispatchEvent(new ErrorEvent("error", { message, lineno, colno, filename: this.#setup.url }));
      worker.onmessage = ({ ports: [port] }) => {
        URL.revokeObjectURL(blob);
        port.onmessage = async ({ data }) => {
          if (data.missing) this.#start(data.missing);
          else port.postMessage([data.number, await read(data.read, data.request)]);
        };
        worker.onmessage = ({ data, ports }) => {
          if (++answers <= this.#answers) return;
          this.#answers = answers;
          this.dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
        };
      };
      for (const message of this.#inbox) worker.postMessage(...message);
      this.#inbox = this.#inbox.filter(([, transferred]) => !transferred.length);
    }

    postMessage(message, options) {
      const transfer = (Array.isArray(options) ? options : options?.transfer) ?? [];
      // Buffers are copied instead, so that they can be sent again.
      const moved = transfer.filter((item) => !(item instanceof ArrayBuffer));
      if (!this.#worker || (!moved.length && this.#inbox.length < REMEMBERED_MESSAGES)) {
        this.#inbox.push([moved.length ? message : structuredClone(message), moved]);
      }
      this.#worker?.postMessage(message, moved);
    }

    terminate() {
      this.#ended = true;
      this.#worker?.terminate();
    }
  };
}
