// The page that asks for another disc. A link gives the file's path after the #, and its query as this page's own.
"use strict";

(() => {
  const WATCH_MS = 2000;
  const { set, disc } = document.body.dataset;
  const wanted = Number(disc);
  const [next, status, back] = ["next", "status", "back"].map((id) => document.getElementById(id));
  const [path, ...fragment] = location.hash.slice(1).split("#");
  const target = [`../${path || "index.html"}${location.search}`, ...fragment].join("#");

  /** The number of the disc that is in the drive, or 0 if it is none of this set. */
  async function inDrive() {
    const contents = await discShards.contents().catch(() => null);
    return contents?.set === set ? contents.disc : 0;
  }

  const described = (number) => (number ? `Disc ${number} is in the drive.` : "No disc of this set is in the drive.");

  let present = 0;

  /** Goes on only with that disc in the drive, since the browser would find no file. */
  async function withDisc(number, go) {
    present = await inDrive();
    if (present === number) go();
    else status.textContent = `${described(present)} Put in disc ${number} first.`;
  }

  async function start() {
    present = await inDrive();
    if (!history.state) {
      // The link was on a page of the disc that has been taken out since.
      if (present === wanted) return location.replace(target);
      const cameFrom = history.length > 1 ? present : 0;
      history.replaceState({ cameFrom, stepsBack: 1 }, "");
      // With a second entry, the browser's Back comes here first, and not to a page of a disc that has been taken out.
      if (cameFrom) history.pushState({ cameFrom, stepsBack: 2 }, "");
    }
    const { cameFrom } = history.state;
    const goBack = () => withDisc(cameFrom, () => history.go(-history.state.stepsBack));
    status.textContent = described(present);
    back.textContent = `Back to the page on disc ${cameFrom}`;
    back.hidden = !cameFrom;
    back.addEventListener("click", goBack);
    addEventListener("popstate", ({ state }) => state?.stepsBack === 1 && goBack());
    setInterval(async () => {
      const now = document.hidden ? present : await inDrive();
      if (now !== present) status.textContent = described((present = now));
    }, WATCH_MS);
  }

  const link = Object.assign(document.createElement("a"), { href: target });
  link.textContent = decodeURIComponent(path) || "the front page";
  link.addEventListener("click", (event) => {
    event.preventDefault();
    withDisc(wanted, () => location.assign(target));
  });
  next.replaceChildren("Then open ", link, " on it.");
  start();
})();
