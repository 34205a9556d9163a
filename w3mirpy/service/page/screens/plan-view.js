// Shows a plan and its forecast in plain words, with the choices that narrow or widen it.

import { fill, h } from "../lib/dom.js";
import { address, counted, size } from "../lib/format.js";
import { card, choice } from "../lib/parts.js";
import { ignoreFolder } from "../lib/rules.js";

const HEAVY_KINDS = {
  pictures: ["Pictures", "Ignore-Type: image/*"],
  PDFs: ["PDF documents", "Ignore-Type: application/pdf"],
  "audio and video": ["Audio and video", "Ignore-Type: audio/* video/*"],
};

function inWords(plan) {
  const { url } = plan.request();
  const what = plan.reach === "page"
    ? ["The page at ", h("strong", {}, address(url)), ", with the pictures, styles and scripts that it needs. "]
    : ["Every page and file below ", h("strong", {}, address(plan.reach === "site" ? plan.site : plan.folder)),
      " that links or the site’s own map lead to, with the pictures, styles and scripts that the pages need. "];
  return [what, "Links to anything else will still lead to the internet."];
}

export function scopeView(plan, changed) {
  const words = h("p");
  const reaches = [["page", "Only this page"], ["folder", "This part of the site"], ["site", "The whole site"]];
  const isAtTop = plan.folder === plan.site;
  const radios = (isAtTop ? [reaches[0], ["folder", "The whole site"]] : reaches).map(([reach, label]) => {
    const onchange = () => {
      plan.reach = reach;
      changed();
    };
    return choice({ type: "radio", name: "reach", checked: reach === plan.reach, onchange }, label);
  });
  const group = h("div.row.reaches", { role: "radiogroup", "aria-label": "How much to copy" }, radios);
  return { element: card("What will be copied", group, words), update: () => fill(words, inWords(plan)) };
}

/** Checkboxes that each stand for a config line. One that was changed stays, though the next forecast lacks it. */
function ruleChoices(legend, plan, changed, { lineMeansCopied }) {
  const element = h("fieldset", { hidden: true });
  let offered = new Map();

  function checkbox({ line, label, amount }) {
    const onchange = (event) => {
      if (event.target.checked === lineMeansCopied) plan.rules.add(line);
      else plan.rules.delete(line);
      changed();
    };
    const checked = plan.rules.has(line) === lineMeansCopied;
    return choice({ checked, onchange, value: line }, h("span.grow", {}, label), h("span.faint.number", {}, amount));
  }

  function show(offers) {
    const focused = element.querySelector(":focus")?.value;
    const fresh = new Map(offers.map((offer) => [offer.line, offer]));
    const kept = [...offered].filter(([line]) => plan.rules.has(line) || fresh.has(line));
    offered = new Map([...kept, ...fresh]);
    fill(element, h("legend", {}, legend), [...offered.values()].map(checkbox));
    element.hidden = !offered.size;
    [...element.elements].find((input) => input.value === focused)?.focus();
  }

  return { element, show };
}

function totalInWords(forecast) {
  const amount = `${counted(forecast.files, "file")}, ${size(forecast.bytes)}`;
  const gaps = [];
  if (!forecast.is_whole) {
    gaps.push(`This was a short look, and ${counted(forecast.queued, "more link")} had yet to be followed.`);
  }
  if (forecast.omits_scripts) gaps.push("What the site's scripts fetch is not counted.");
  const total = h("p.total", {}, `${gaps.length ? "More than" : "About"} ${amount}`);
  return [total, ...gaps.map((gap) => h("p.faint", {}, gap))];
}

export function forecastView(plan, changed) {
  const total = h("div", { role: "status" });
  const folders = ruleChoices("Folders to copy", plan, changed, { lineMeansCopied: false });
  const kinds = ruleChoices("Files to copy", plan, changed, { lineMeansCopied: false });
  const outside = ruleChoices("Linked places to copy too", plan, changed, { lineMeansCopied: true });

  function show(forecast) {
    if (!forecast) {
      fill(total, h("p.faint", {}, "The size is not known."));
      return;
    }
    fill(total, totalInWords(forecast));
    folders.show(forecast.folders.map(({ name, bytes }) => (
      { line: ignoreFolder(name), label: new URL(name).pathname, amount: size(bytes) })));
    kinds.show(forecast.kinds.filter(({ name }) => name in HEAVY_KINDS).map(({ name, bytes }) => (
      { line: HEAVY_KINDS[name][1], label: HEAVY_KINDS[name][0], amount: size(bytes) })));
    outside.show(forecast.outside.map(({ also, prefix, links }) => (
      { line: also, label: address(prefix), amount: counted(links, "link") })));
  }

  const wait = () => fill(total, h("p.faint", {}, "Looking at the site. You need not wait for this to start."));
  return { total, parts: h("div.columns", {}, folders.element, kinds.element, outside.element), show, wait };
}
