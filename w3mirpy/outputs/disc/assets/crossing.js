// Leads the links that a page's scripts make, such as the results of its own search, to the page that asks for the
// disc that they are on. Links that stand in the page have been changed already.
(() => {
  "use strict";

  /** For each other disc, its paths between bars. */
  const elsewhere = ELSEWHERE;
  const folder = new URL(".", document.currentScript.src);
  const root = decodeURIComponent(new URL("..", folder).href);
  // The offline helper, which runs after this, changes `open`.
  const { open } = window;
  // Scripts that look for the first script must not find ours.
  document.currentScript.remove();

  /** The address of the page that stands in for `address`, if that is on another disc. */
  function standIn(address) {
    try {
      const url = new URL(address);
      const file = decodeURIComponent(url.href.split(/[?#]/)[0]);
      const path = file.startsWith(root) && file.slice(root.length);
      const disc = path && Object.keys(elsewhere).find((number) => elsewhere[number].includes(`|${path}|`));
      const written = disc && path.split("/").map(encodeURIComponent).join("/");
      return disc ? new URL(`disc-${disc}.html${url.search}#${written}${url.hash}`, folder).href : null;
    } catch {
      return null;
    }
  }

  function follow(event) {
    const link = event.composedPath().find((node) => node.tagName === "A" || node.tagName === "AREA");
    const target = link && !event.defaultPrevented && event.button < 2 && standIn(link.href);
    if (!target) return;
    event.preventDefault();
    const isForNewTab = event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey;
    open.call(window, target, isForNewTab ? "_blank" : link.target || "_self");
  }
  addEventListener("click", follow);
  addEventListener("auxclick", follow);

  // A script may also set `location` itself. Not every browser tells of that.
  window.navigation?.addEventListener("navigate", (event) => {
    const target = event.cancelable && !event.destination.sameDocument && standIn(event.destination.url);
    if (!target) return;
    event.preventDefault();
    location[event.navigationType === "replace" ? "replace" : "assign"](target);
  });
})();
