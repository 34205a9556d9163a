// What a tab without the right token sees.

import { useToken } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, form } from "../lib/parts.js";

export function lockedScreen(retry) {
  const input = h("input", { type: "password", required: true, autofocus: true, pattern: "\\s*[!-~]+\\s*" });
  const label = field("Address or token", input, ".grow");
  const unlock = () => {
    useToken(input.value.trim());
    retry();
  };
  return h("div.stack", {},
    h("h1", {}, "This tab needs the token"),
    h("section.card.stack", {},
      h("p", {},
        "When ", h("code", {}, "w3mir web"), " starts, it prints an address that ends in a token, and opens it. ",
        "Go back to that tab, or paste the address here. After a new start, use the new address."),
      form(".row.ends", unlock, label, h("button.primary", {}, "Unlock"))));
}
