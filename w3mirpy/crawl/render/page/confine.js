// Runs before any script of a page. It keeps the page where it is, and makes one visit like the next.

const listen = EventTarget.prototype.addEventListener;
// A page may give these names to things of its own.
const { URL, navigation, performance, setTimeout: later, requestAnimationFrame: atNextFrame } = window;
/** Where scripts tried to go, and the forms that they tried to send, since the last look. */
const attempts = { addresses: [], forms: [] };

function confine() {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
  const noteAddress = (reference) => {
    const url = reference && URL.parse(reference, document.baseURI);
    if (url) attempts.addresses.push(url.href);
  };
  Object.assign(window, { alert() {}, print() {}, close() {}, confirm: () => false, prompt: () => null });
  window.open = (reference) => (noteAddress(reference), null);

  const noteForm = (form) => {
    const method = (form.getAttribute("method") ?? "get").toUpperCase();
    const url = URL.parse(form.getAttribute("action") ?? "", document.baseURI);
    if (url) attempts.forms.push(`${method} ${url}`);
  };
  HTMLFormElement.prototype.submit = function () {
    noteForm(this);
  };
  const refuse = (event) => (event.preventDefault(), event.stopImmediatePropagation());
  listen.call(window, "submit", (event) => (noteForm(event.target), refuse(event)), true);

  // What a page sends as it is left would seem to come from the next one.
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
    listen.call(window, type, (event) => event.stopImmediatePropagation(), true);
  }

  const nativeFetch = fetch;
  window.fetch = function fetch(resource, options) {
    const method = options?.method ?? resource?.method ?? "GET";
    if (!(options?.keepalive ?? resource?.keepalive) || /^(get|head)$/i.test(method)) return nativeFetch(...arguments);
    const beacon = new Request(resource, { ...options, mode: "cors", keepalive: false });
    beacon.headers.set("x-w3mir-beacon", "1");
    return nativeFetch(beacon);
  };

  if (window !== top) return;
  let hasNavigationRouter = false;
  navigation.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument) return;
    if (!event.formData) noteAddress(event.destination.url);
    // Such a router may still keep the step within the page. If it does not, the request is answered with nothing.
    if (!hasNavigationRouter) event.preventDefault();
  });
  navigation.addEventListener = function (type, ...rest) {
    hasNavigationRouter ||= type === "navigate";
    listen.call(this, type, ...rest);
  };
  try {
    window.name = "";
    sessionStorage.clear();
  } catch {
    // An empty tab has no storage.
  }
}

/** The same numbers in each run lead to the same requests. */
function seedRandomness() {
  let state = 0x2545f491;
  const next = () => ((state ^= state << 13), (state ^= state >>> 17), (state ^= state << 5), state >>> 0);
  Math.random = () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53;
  crypto.getRandomValues = (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.forEach((_, index) => (bytes[index] = next()));
    return array;
  };
  if (!crypto.randomUUID) return;
  crypto.randomUUID = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (next() % 16).toString(16));
}
