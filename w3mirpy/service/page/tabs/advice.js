// Says what a mirror's state means, and what to do next.

import { h, whenChanged } from "../lib/dom.js";
import { counted, day } from "../lib/format.js";
import { action, ask, choice, notice, paragraphs } from "../lib/parts.js";

async function applyHeld(mirror) {
  const text = "The site is fetched again, and its pages replace yours, however much has changed.";
  const history = mirror.status.keeps_history
    ? "Your present pages stay in the history."
    : "This mirror keeps no history, so your present pages cannot be had back.";
  if (await ask("Take the site as it is now?", "Apply the changes", h("p", {}, `${text} ${history}`))) {
    await mirror.post("start", { force: true });
  }
}

async function refuseHeld(mirror) {
  const text = h("p", {}, "Your pages stay as they are. If a later update finds the site like this, it asks again.");
  const stop = mirror.status.every ? choice({ name: "stop" }, "Also stop updating this mirror") : null;
  const answer = await ask("Keep your copy?", "Keep my copy", text, stop);
  if (!answer) return;
  if (answer.has("stop")) await mirror.edit({ set: { Every: null } });
  await mirror.post("refuse");
}

function advice(mirror) {
  const { status } = mirror;
  const link = (tab, label) => h("a", { href: `#${mirror.path}/${tab}` }, label);
  const since = status.last_complete ? ` It was last complete on ${day(status.last_complete)}.` : "";
  const problems = paragraphs(status.problems);
  if (status.refused) {
    return notice("plain", "Your copy was kept as it was", h("p", {}, "“Update now” looks at the site again."));
  }
  switch (status.state) {
    case "new":
      return notice("plain", "Nothing has been copied yet", h("p", {}, "Press “Start copying” to begin."));
    case "paused":
      return notice("plain", `Paused, with ${counted(status.queued, "file")} to go`,
        h("p", {}, "“Carry on” goes on from where it stopped, today or any other day."));
    case "complete":
      return notice("good", "The copy is complete",
        h("p", {}, "It works with no network. Open it, ", link("search", "search it"), " or ",
          link("disc", "put it on a disc"), "."));
    case "partial":
      return notice("warn", "Some of the site is missing", problems,
        h("p", {}, link("report", "See what failed and why"), `, or press “Update now” to try again.${since}`));
    case "held":
      return notice("warn", "The site has changed so much that your copy was left alone", problems,
        h("p", {}, "It may be down, parked or behind a login. Look at the site, and then decide."),
        h("div.row", {},
          action("Keep my copy…", () => refuseHeld(mirror)),
          action("Apply the changes…", () => applyHeld(mirror))));
    case "failed":
      return notice("bad", "This mirror could not be updated", problems,
        h("p", {}, `What was copied before is safe.${since} `, link("config", "Check the config"),
          ", and press “Try again”."));
    default:
      return null;
  }
}

export function adviceView(mirror) {
  const element = h("div");
  const show = whenChanged(element, () => advice(mirror));
  mirror.watch((status) => show([status.state, status.refused, status.problems, status.began]));
  return element;
}
