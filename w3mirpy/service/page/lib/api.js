// Calls the REST API, and keeps the token.

const TOKEN = "w3mir-token";

/** Tells of "locked" when the token is refused, and of "online" and "offline". */
export const connection = new EventTarget();

export class ApiError extends Error {
  constructor(status, errors) {
    super(errors.map((error) => error.message).join("\n"));
    this.status = status;
    this.errors = errors;
  }
}

/** Moves a token from the address bar to this tab's storage. */
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  useToken(location.hash);
  history.replaceState(null, "", "#/");
}

/** `text` is a token, or an address that ends in one. */
export function useToken(text) {
  const [, inAddress] = text.split("#token=");
  sessionStorage.setItem(TOKEN, inAddress ? decodeURIComponent(inAddress) : text);
}

/** Returns the response. Throws ApiError. */
export async function send(method, path, body, headers = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  let response;
  try {
    response = await fetch(`/api${path}`, { method, body, headers: { Authorization: `Bearer ${token}`, ...headers } });
    // The service may also end between a reply's headers and its body.
    await response.clone().arrayBuffer();
  } catch {
    connection.dispatchEvent(new Event("offline"));
    throw new ApiError(0, [{ message: "w3mir is not answering. Start “w3mir web” again." }]);
  }
  connection.dispatchEvent(new Event(response.status === 401 ? "locked" : "online"));
  if (!response.ok) throw new ApiError(response.status, (await response.json()).errors);
  return response;
}

/** Sends and returns JSON. */
export async function call(method, path, data) {
  const response = await send(method, path, JSON.stringify(data));
  return response.status === 204 ? null : response.json();
}

export function get(path, query) {
  return call("GET", query ? `${path}?${new URLSearchParams(query)}` : path);
}

/** The path of a mirror, in the API and after the page's "#". */
export function mirrorPath(name) {
  return `/mirrors/${encodeURIComponent(name.toWellFormed())}`;
}

export function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

/** Calls `step` again and again until `signal` aborts, but not while the tab is hidden or the service is away. */
export async function poll(signal, seconds, step) {
  while (!signal.aborted) {
    await sleep(seconds);
    if (document.hidden || signal.aborted) continue;
    try {
      await step();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    }
  }
}
