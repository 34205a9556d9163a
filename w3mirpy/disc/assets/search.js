// Searches the index in search/, with no server. Its shards are scripts that call discSearch.receive().
"use strict";

const discSearch = (() => {
  const FOLDER = new URL("search/", document.currentScript.src);
  const HITS_AT_A_TIME = 20;
  const MOST_SHARDS_A_WORD = 24;
  const PREFIX_WORTH = 0.6;

  // Shards

  const shards = new Map();
  const awaited = new Map();

  async function unpacked(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  function shard(name) {
    if (!shards.has(name)) {
      const text = new Promise((resolve, reject) => {
        const script = document.createElement("script");
        awaited.set(name, resolve);
        script.src = new URL(`${name}.js`, FOLDER);
        // A sound shard has called receive() by the time it has loaded.
        script.onload = script.onerror = () => reject(new Error(`${name}.js is missing or damaged`));
        document.head.append(script);
      });
      shards.set(name, text.then(unpacked));
    }
    return shards.get(name);
  }

  function numbers(digits) {
    const found = [];
    for (let at = 0, value = 0, scale = 1; at < digits.length; at++) {
      const digit = digits.charCodeAt(at) - 35;
      value += (digit % 45) * scale;
      scale *= 45;
      if (digit < 45) {
        found.push(value);
        [value, scale] = [0, 1];
      }
    }
    return found;
  }

  // Words

  function folder(rules) {
    const accents = new RegExp(rules.accents, "gu");
    const letters = new RegExp(`[${Object.keys(rules.letters).join("")}]`, "gu");
    return (text) =>
      text.normalize("NFKD").toLowerCase().replace(accents, "").replace(letters, (letter) => rules.letters[letter])
        .normalize("NFC");
  }

  // What to look up, and what to highlight.
  function parsed(query, rules) {
    const fold = folder(rules);
    const terms = new Set();
    const marks = [];
    for (const word of fold(query).match(new RegExp(rules.word, "gu")) ?? []) {
      word.split(new RegExp(rules.unspaced, "u")).forEach((piece, place) => {
        const characters = [...piece];
        const unspaced = place % 2 === 1;
        if (!/[^_]/.test(piece)) return;
        if (unspaced && characters.length > 1) {
          characters.slice(1).forEach((character, at) => terms.add(characters[at] + character));
        } else {
          terms.add(characters.slice(0, rules.longest).join(""));
        }
        marks.push(new RegExp(unspaced ? piece : `(?<![0-9a-z\\u0370-\\u06ff])${piece}`, "gu"));
      });
    }
    return { terms: [...terms], marks, fold };
  }

  // Ranking

  // The documents that hold a term which starts with `word`, each with its best score.
  async function matches(word, contents) {
    const names = contents.terms.flatMap((first, at) => {
      const next = contents.terms[at + 1];
      return (first <= word ? next === undefined || next > word : first.startsWith(word)) ? [`w${at}`] : [];
    });
    // Too many words start with any one letter for that to mean much.
    const wanted = /^[a-z0-9]$/.test(word) ? (term) => term === word : (term) => term.startsWith(word);
    const found = new Map();
    for (const [terms, gaps, weights] of await Promise.all(names.slice(0, MOST_SHARDS_A_WORD).map(shard))) {
      terms.forEach((term, row) => {
        if (!wanted(term)) return;
        const worth = term === word ? 1 : PREFIX_WORTH * Math.sqrt(word.length / term.length);
        const rowWeights = numbers(weights[row]);
        let number = 0;
        numbers(gaps[row]).forEach((gap, at) => {
          number += gap;
          const best = found.get(number) ?? { score: 0, titled: false };
          best.score = Math.max(best.score, worth * rowWeights[at]);
          best.titled ||= rowWeights[at] >= contents.inTitle;
          found.set(number, best);
        });
      });
    }
    return found;
  }

  // The numbers of the documents that hold every word: those with all of them in the title first.
  async function ranked(terms, contents) {
    const each = await Promise.all(terms.map((word) => matches(word, contents)));
    const total = contents.documents.at(-1);
    const hits = [];
    for (const number of each[0].keys()) {
      if (!each.every((found) => found.has(number))) continue;
      const score = each.reduce((sum, found) => sum + found.get(number).score * Math.log(1 + total / found.size), 0);
      hits.push({ number, score, titled: each.every((found) => found.get(number).titled) });
    }
    hits.sort((a, b) => b.titled - a.titled || b.score - a.score || a.number - b.number);
    return hits.map((hit) => hit.number);
  }

  // Showing. A site's text only ever goes into text nodes.

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function highlighted(text, query) {
    const clusters = text.match(/\P{M}[\p{M}\uff9e\uff9f]*|\p{M}+/gu) ?? [];
    const folds = clusters.map(query.fold);
    const owners = folds.flatMap((fold, at) => Array(fold.length).fill(at));
    const marked = new Set();
    for (const mark of query.marks) {
      for (const match of folds.join("").matchAll(mark)) {
        owners.slice(match.index, match.index + match[0].length).forEach((at) => marked.add(at));
      }
    }
    const runs = [];
    clusters.forEach((cluster, at) => {
      if (runs.at(-1)?.marked !== marked.has(at)) runs.push({ marked: marked.has(at), text: "" });
      runs.at(-1).text += cluster;
    });
    return runs.map((run) => (run.marked ? element("mark", {}, run.text) : run.text));
  }

  // The first excerpt with the most words of the query.
  function snippet(excerpts, query) {
    let best = { count: -1, text: "", page: 1 };
    let page = 1;
    for (const text of excerpts) {
      if (typeof text === "number") {
        page = text;
        continue;
      }
      const folded = query.fold(text);
      const count = query.marks.filter((mark) => folded.search(mark) >= 0).length;
      if (count > best.count) best = { count, text, page };
      if (count === query.marks.length) break;
    }
    return best;
  }

  async function hit(number, query, contents) {
    const place = contents.documents.findLastIndex((first) => first <= number);
    const [path, title, excerpts] = (await shard(`d${place}`))[number - contents.documents[place]];
    const { text, page } = snippet(excerpts, query);
    const href = path.split("/").map(encodeURIComponent).join("/") + (page > 1 ? `#page=${page}` : "");
    return element(
      "li",
      {},
      element("a", { href, dir: "auto" }, ...highlighted(title, query)),
      element("p", { className: "where" }, page > 1 ? `${path}, page ${page}` : path),
      element("p", { className: "snippet", dir: "auto" }, ...highlighted(text, query)),
    );
  }

  const [form, input, status, list, more] = ["search", "query", "status", "results", "more"].map((id) =>
    document.getElementById(id),
  );
  let latest = 0;

  async function show(count) {
    const turn = ++latest;
    const text = input.value.trim();
    let [message, items, left] = ["", [], 0];
    list.ariaBusy = "true";
    try {
      const contents = await shard("contents");
      const query = parsed(text, contents.rules);
      const found = query.terms.length ? await ranked(query.terms, contents) : [];
      if (turn !== latest) return;
      if (found.length && !list.children.length) {
        // A drive takes a while to find each shard, so the best hit does not wait for the others.
        const best = await hit(found[0], query, contents);
        if (turn !== latest) return;
        list.append(best);
      }
      items = await Promise.all(found.slice(0, count).map((number) => hit(number, query, contents)));
      left = found.length - items.length;
      if (found.length) message = `${found.length.toLocaleString("en")} result${found.length === 1 ? "" : "s"}`;
      else if (text) message = `Nothing found for “${text}”.`;
    } catch (error) {
      message = `The search index cannot be read: ${error.message}.`;
    }
    if (turn !== latest) return;
    status.textContent = message;
    list.replaceChildren(...items);
    list.ariaBusy = "false";
    more.hidden = !left;
  }

  function search() {
    // The address keeps the query, so that Back returns to these results.
    const fragment = input.value ? `#${new URLSearchParams({ q: input.value })}` : "";
    try {
      history.replaceState(null, "", location.href.split("#")[0] + fragment);
    } catch {
      // Some browsers refuse this for files, or when it is done often.
    }
    show(HITS_AT_A_TIME);
  }

  function restore() {
    input.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? input.value;
    if (input.value) show(HITS_AT_A_TIME);
  }

  input.addEventListener("input", search);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  more.addEventListener("click", () => show(list.children.length + HITS_AT_A_TIME));
  addEventListener("hashchange", restore);
  restore();

  return { receive: (name, text) => awaited.get(name)?.(text) };
})();
