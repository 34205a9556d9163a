// The last resort. If an app replaces the page that was copied with nothing, or with its "not found", the page
// is put back without the app.

function pageGuard() {
  const WATCHED_MS = 15000;
  const PATIENCE_MS = 400;
  const textOf = (node) => node.textContent.replace(/\s+/g, "");
  let kept = null;
  let state = "idle";
  let timer = 0;

  function isLost() {
    const text = document.body ? textOf(document.body) : "";
    const remaining = kept.passages.filter((passage) => text.includes(passage));
    const hasHeading = [...document.querySelectorAll("h1")].some((heading) => textOf(heading) === kept.heading);
    return !hasHeading && remaining.length <= kept.passages.length / 2;
  }

  function restore() {
    if (state !== "watching" || !isLost()) return;
    stop();
    console.warn("w3mir: this page's app did not work in the copy, so the page is shown as it was copied");
    document.body?.remove();
    document.documentElement.append(kept.body);
    document.documentElement.dataset.w3mir = "set-aside";
    document.title = kept.title;
    // What is left of the app must not take the clicks on links.
    addEventListener("click", (event) => event.stopImmediatePropagation(), true);
    document.getElementById(decoded(location.hash.slice(1)))?.scrollIntoView();
  }

  const observer = new MutationObserver(() => {
    timer ||= setTimeout(() => ((timer = 0), restore()), PATIENCE_MS);
  });

  function keep() {
    const heading = document.querySelector("h1");
    if (!heading || !textOf(heading)) return;
    const main = heading.closest("article, main, [role=main]") ?? document.body;
    const passages = [...main.querySelectorAll("p")].slice(0, 20).map(textOf).filter(Boolean);
    kept = { body: document.body.cloneNode(true), title: document.title, heading: textOf(heading), passages };
    // A fragment such as #/guide, or a query, may well ask an app for something else than the copied page.
    if (state === "stopped" || /^#[/!]/.test(location.hash) || location.search) return;
    state = "watching";
    observer.observe(document, { subtree: true, childList: true });
    setTimeout(stop, WATCHED_MS);
    for (const type of ["pointerdown", "keydown", "click", "hashchange"]) addEventListener(type, stop, true);
  }

  function start() {
    if (state !== "idle") return;
    state = "started";
    // Once the app has begun, a heading may be of its making.
    if (document.querySelector("body > :not(script)")) keep();
    else whenParsed(keep);
  }

  function stop() {
    state = "stopped";
    observer.disconnect();
  }

  return { start, stop, hasContent: () => kept !== null };
}
