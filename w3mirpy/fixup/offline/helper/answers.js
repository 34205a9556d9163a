// What the site answered when `Options: render` opened its pages.

class Answers {
  /** Stands where the recorded request had a time or a random number. */
  static ANY = '([^&"/?,]*)';

  #byHost = new Map();
  #missing;
  #routes;

  constructor({ answers, missing, routes }) {
    this.#routes = new Set(routes.map((address) => keyOf(new URL(address))));
    this.#missing = new Set(missing.map((address) => keyOf(new URL(address))));
    for (const [method, [address, ...rest], asked, status, headers, copy] of answers) {
      const pieces = [address.replace(/^https?:\/\//, ""), ...rest];
      const host = pieces[0].split("/")[0];
      if (!this.#byHost.has(host)) this.#byHost.set(host, []);
      this.#byHost.get(host).push({ method, pieces, text: pieces.join(""), asked, status, headers, copy });
    }
  }

  /** Whether the site said that it has no such file. */
  isMissing(url) {
    return this.#missing.has(keyOf(plainly(url)));
  }

  /** Whether an app showed a page here, though the server has none. */
  isRoute(url) {
    return this.#routes.has(keyOf(url));
  }

  /** Whether something was recorded at this path. */
  knows(url) {
    const path = url.host + decoded(url.pathname);
    const isAt = ({ text }) => text.startsWith(path) && "?\n".includes(text[path.length]);
    return this.isMissing(url) || (this.#byHost.get(url.host) ?? []).some(isAt);
  }

  /** The answer to a request. Its `renamed` pairs each recorded random piece with what stands there now. */
  find(url, { method = "GET", headers = {}, body = "" } = {}) {
    const text = `${keyOf(url)}\n${body}`;
    const varies = (answer) => ["range", ...(answer.headers.vary ?? "").toLowerCase().split(/\s*,\s*/)];
    const isSame = (answer, name) => (answer.asked[name] ?? "*/*") === (headers[name] ?? "*/*");
    // Credentials differ from visit to visit, and a copy has only one visitor's answers.
    const counts = (name) => !/auth|token|[cx]srf|session|secret|key|nonce|cache-control|pragma/.test(name);
    const fitting = (this.#byHost.get(url.host) ?? []).filter(
      (answer) =>
        answer.method === method &&
        text.startsWith(answer.pieces[0]) &&
        varies(answer).every((name) => !counts(name) || isSame(answer, name)),
    );
    // Many a server goes by a header without saying so.
    const differences = (answer) =>
      Object.keys({ ...answer.asked, ...headers }).filter((name) => !isSame(answer, name));
    const nearest = (answers) => answers.sort((a, b) => differences(a).length - differences(b).length)[0];
    const exact = nearest(fitting.filter((answer) => answer.text === text));
    if (exact) return { ...exact, renamed: [] };
    const alike = nearest(fitting.filter((answer) => Answers.#pattern(answer).test(text)));
    if (!alike) return null;
    const [, ...now] = alike.pattern.exec(text);
    return { ...alike, renamed: now.map((piece, index) => [alike.pieces[2 * index + 1], piece]) };
  }

  static #pattern(answer) {
    const literal = (piece) => piece.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
    const parts = answer.pieces.map((piece, index) => (index % 2 ? Answers.ANY : literal(piece)));
    return (answer.pattern ??= new RegExp(`^${parts.join("")}$`));
  }
}
