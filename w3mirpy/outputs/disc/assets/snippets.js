// Chooses the piece of a document that a hit shows, and marks the words in it. A site's text only goes into text nodes.
"use strict";

const snippets = (() => {
  const PIECE = /[^\n]{1,110}(?:\s|$)|[^\n]{1,110}/gu;
  const LENGTH = 150;

  const isIn = (folded, mark) => folded.search(mark) >= 0;

  /** The text as strings and `mark` elements. */
  function highlighted(text, query) {
    const clusters = text.match(/\P{M}[\p{M}\uff9e\uff9f]*|\p{M}+/gu) ?? [];
    const folds = clusters.map((cluster) => query.fold(cluster));
    const owners = folds.flatMap((fold, at) => Array(fold.length).fill(at));
    const folded = folds.join("");
    const ofPhrases = query.phrases.flatMap(({ mark, wordMarks }) => (isIn(folded, mark) ? [mark] : wordMarks));
    const marked = new Set();
    for (const mark of [...query.marks, ...ofPhrases]) {
      for (const match of folded.matchAll(mark)) {
        owners.slice(match.index, match.index + match[0].length).forEach((at) => marked.add(at));
      }
    }
    const runs = [];
    clusters.forEach((cluster, at) => {
      if (runs.at(-1)?.marked !== marked.has(at)) runs.push({ marked: marked.has(at), text: "" });
      runs.at(-1).text += cluster;
    });
    return runs.map(({ marked, text }) =>
      marked ? Object.assign(document.createElement("mark"), { textContent: text }) : text,
    );
  }

  /** The text from piece `start` on, as far as a snippet goes. `gap` stands for a line break. */
  function passage(pieces, start, gap) {
    let [text, end] = ["", start];
    while (end < pieces.length && text.length < LENGTH) text += pieces[end++];
    const before = start > 0 && !pieces[start - 1].endsWith("\n") ? "… " : "";
    const after = end < pieces.length && !text.endsWith("\n") ? " …" : "";
    return before + text.trim().replaceAll("\n", gap) + after;
  }

  /** The first passage with the most of the query, and its `page`, from 1. With none of it, that is the opening. */
  function best({ title, pages, pairFilter }, query) {
    const words = [...query.marks, ...query.phrases.flatMap((phrase) => phrase.wordMarks)];
    const wanted = [...words, ...query.phrases.map((phrase) => phrase.mark)];
    let found = { count: -1, text: "", page: 1 };
    for (const [place, page] of pages.entries()) {
      const pieces = page.match(PIECE) ?? [];
      // A hit shows its title already, so its snippet need not begin with it.
      while (place === 0 && pieces.length > 1 && title.includes(pieces[0].trim())) pieces.shift();
      for (const [start, piece] of pieces.entries()) {
        const foldedPiece = query.fold(piece);
        const hasWord = words.some((mark) => isIn(foldedPiece, mark));
        if (found.text && !hasWord) continue;
        const text = passage(pieces, start, pairFilter ? " … " : " ");
        const folded = query.fold(text);
        const count = hasWord ? wanted.filter((mark) => isIn(folded, mark)).length : 0;
        if (count > found.count) found = { count, text, page: place + 1 };
        if (count === wanted.length) return found;
      }
    }
    return found;
  }

  return { highlighted, best };
})();
