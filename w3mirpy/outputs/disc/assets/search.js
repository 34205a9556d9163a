// The search on the front page. The address keeps what is shown, so that Back returns to it.
"use strict";

(() => {
  const HITS_AT_A_TIME = 20;
  const [form, input, filter, status, list, more, swapped] = "search query mirror status results more swapped"
    .split(" ")
    .map((id) => document.getElementById(id));
  const ownDisc = document.body.dataset;
  let count = HITS_AT_A_TIME;
  let latest = 0;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /** `disc` is the one to put in, or 0 if the hit is on this one. */
  function item(hit, query, disc) {
    const { text, page } = snippets.best(hit, query);
    const path = hit.path.split("/").map(encodeURIComponent).join("/");
    const target = new URL(page > 1 ? `#page=${page}` : hit.ending, "file:///");
    const href = disc ? `_disc/disc-${disc}.html${target.search}#${path}${target.hash}` : path + target.search + target.hash;
    const notes = [hit.path, page > 1 && `page ${page}`, hit.isUnconfirmed && "phrase not confirmed"];
    const where = element("p", { className: "where" }, notes.filter(Boolean).join(", "));
    if (disc) where.prepend(element("strong", { className: "disc" }, `On disc ${disc}`), " ");
    return element(
      "li",
      {},
      element("a", { href, dir: "auto" }, ...snippets.highlighted(hit.title, query)),
      where,
      element("p", { className: "snippet", dir: "auto" }, ...snippets.highlighted(text, query)),
    );
  }

  /** The rest of this page describes the disc that it was read from, and its links lead to that one's files. */
  function noteDisc(contents) {
    const isOther = contents.set !== ownDisc.set || contents.disc !== Number(ownDisc.disc);
    swapped.hidden = !isOther;
    document.querySelectorAll("#summary, article").forEach((each) => (each.hidden = isOther));
  }

  function described(text, { total, isAll }) {
    if (total) return `${isAll ? "" : "At least "}${total.toLocaleString("en")} result${total === 1 ? "" : "s"}`;
    if (!text) return "";
    return `Nothing found for ${/["“]/.test(text) ? text : `“${text}”`}${filter.value ? " in this website" : ""}.`;
  }

  /** Shows the first `count` hits. Returns false if a later search has taken over. */
  async function show() {
    const turn = ++latest;
    const isWanted = () => turn === latest;
    const text = input.value.trim();
    let [message, items, total] = ["", [], 0];
    list.ariaBusy = "true";
    try {
      const contents = await discShards.contents();
      noteDisc(contents);
      const query = new Query(text, contents.rules);
      const discs = discShards.numbers(contents.discs);
      const itemOf = (hit) => item(hit, query, discs[hit.number] === contents.disc ? 0 : discs[hit.number]);
      const onFirst = (hit) => isWanted() && !list.children.length && list.append(itemOf(hit));
      const found = await findHits(query, contents, { folder: filter.value, count, onFirst, isWanted });
      if (isWanted()) [message, items, total] = [described(text, found), found.hits.map(itemOf), found.total];
    } catch (error) {
      message = `The search index cannot be read: ${error.message}. Is the disc in the drive?`;
    }
    if (!isWanted()) return false;
    status.textContent = message;
    list.replaceChildren(...items);
    list.ariaBusy = "false";
    more.hidden = items.length >= total;
    return true;
  }

  /** `place` says which hit was opened, and how far the page was scrolled then. */
  function remember(place = null) {
    const shown = { q: input.value, in: filter.value, n: count > HITS_AT_A_TIME ? count : "" };
    const fragment = new URLSearchParams(Object.entries(shown).filter(([, value]) => value));
    try {
      history.replaceState(place, "", location.href.split(/[?#]/)[0] + (input.value ? `#${fragment}` : ""));
    } catch {
      // Some browsers refuse this for files, or when it is done often.
    }
  }

  function search() {
    count = HITS_AT_A_TIME;
    remember();
    show();
  }

  async function restore() {
    const asked = new URLSearchParams(location.hash.slice(1));
    // A site's own form sends its fields in the query, and names the one with the words.
    const sent = asked.has("field") ? new URLSearchParams(location.search).get(asked.get("field")) : null;
    input.value = sent ?? asked.get("q") ?? input.value;
    if (!filter.hidden) filter.value = asked.get("in") ?? "";
    count = Math.max(Number(asked.get("n")) || 0, HITS_AT_A_TIME);
    if (sent !== null) input.focus();
    const place = history.state;
    if (!input.value || !(await show()) || !place) return;
    list.children[place.opened]?.querySelector("a").focus({ preventScroll: true });
    scrollTo(0, place.scrollY);
  }

  input.addEventListener("input", search);
  filter.addEventListener("change", search);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  more.addEventListener("click", async () => {
    const shown = list.children.length;
    count = shown + HITS_AT_A_TIME;
    remember();
    if (await show()) list.children[shown]?.querySelector("a").focus();
  });
  list.addEventListener("click", ({ target }) => {
    remember({ opened: [...list.children].indexOf(target.closest("li")), scrollY });
  });
  swapped.querySelector("button").addEventListener("click", () => location.reload());
  addEventListener("hashchange", restore);
  addEventListener("pageshow", restore);
})();
