// Shows the screen that the address names.

import { connection, takeToken } from "./lib/api.js";
import { fill, h, setText } from "./lib/dom.js";
import { sentence } from "./lib/format.js";
import { attempt, empty } from "./lib/parts.js";
import { lockedScreen } from "./screens/locked.js";
import { mirrorScreen } from "./screens/mirror.js";
import { shelfScreen } from "./screens/shelf.js";
import { wizardScreen } from "./screens/wizard.js";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
let current = new AbortController();

/** A screen gets a signal that aborts when it is left, and resolves to its element. */
function screenAt(hash) {
  const [, first, name, tab] = hash.split("/");
  if (first === "new") return wizardScreen;
  if (first === "mirrors" && name) return (signal) => mirrorScreen(signal, name, tab);
  return shelfScreen;
}

function missingScreen(error) {
  const back = h("a.button", { href: "#/" }, "See all mirrors");
  return h("div.stack", {}, h("h1", {}, "Not available"), empty("This cannot be shown", sentence(error.message), back));
}

async function show(screen) {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  const put = (element) => {
    if (signal.aborted) return;
    const wasOnTabs = document.activeElement.closest(".tabs");
    fill(main, element);
    const heading = main.querySelector("h1");
    heading.tabIndex = -1;
    document.title = `${heading.textContent} · w3mir`;
    const start = wasOnTabs ? main.querySelector("[aria-current]") : main.querySelector("[autofocus]");
    (start ?? heading).focus();
  };
  await attempt(async () => put(await screen(signal)), (error) => put(missingScreen(error)));
}

function route() {
  document.querySelector("#toasts :not(.bad)")?.remove();
  takeToken();
  show(screenAt(location.hash));
}

connection.addEventListener("locked", () => show(() => lockedScreen(route)));
connection.addEventListener("online", () => setText(offline, ""));
connection.addEventListener("offline", () => {
  setText(offline, "w3mir is not answering. Copying goes on; start “w3mir web” again to watch it.");
});
addEventListener("hashchange", route);
route();
