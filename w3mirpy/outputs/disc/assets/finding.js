// Finds the documents that answer a query, best first.
"use strict";

const findHits = (() => {
  const { shard, numbers, ascending } = discShards;
  const MOST_SHARDS_A_WORD = 24;
  const PREFIX_WORTH = 0.6;
  const CHECKED_AT_A_TIME = 20;
  const ALWAYS_CHECKED = 200;

  /** The documents that hold `word`, or unless it `isWhole` a term that starts with it, each with its best score. */
  async function matches(word, isWhole, contents) {
    const names = contents.terms.flatMap((first, at) => {
      const next = contents.terms[at + 1];
      return (first <= word ? next === undefined || next > word : !isWhole && first.startsWith(word)) ? [`w${at}`] : [];
    });
    const found = new Map();
    for (const [terms, gaps, weights] of await Promise.all(names.slice(0, MOST_SHARDS_A_WORD).map(shard))) {
      terms.forEach((term, row) => {
        if (isWhole ? term !== word : !term.startsWith(word)) return;
        const worth = term === word ? 1 : PREFIX_WORTH * Math.sqrt(word.length / term.length);
        const rowWeights = numbers(weights[row]);
        ascending(gaps[row]).forEach((number, at) => {
          const best = found.get(number) ?? { score: 0, titled: false };
          best.score = Math.max(best.score, worth * rowWeights[at]);
          best.titled ||= rowWeights[at] >= contents.inTitle;
          found.set(number, best);
        });
      });
    }
    return found;
  }

  /** The numbers of the documents that hold every term: those with all of them in the title first. */
  async function ranked(query, contents) {
    const each = await Promise.all([...query.terms].map(([word, isWhole]) => matches(word, isWhole, contents)));
    const total = contents.documents.at(-1);
    const hits = [];
    for (const number of each[0]?.keys() ?? []) {
      if (!each.every((found) => found.has(number))) continue;
      const score = each.reduce((sum, found) => sum + found.get(number).score * Math.log(1 + total / found.size), 0);
      hits.push({ number, score, titled: each.every((found) => found.get(number).titled) });
    }
    hits.sort((a, b) => b.titled - a.titled || b.score - a.score || a.number - b.number);
    return hits.map((hit) => hit.number);
  }

  /** A row of texts.py. */
  async function documentAt(number, contents) {
    const place = contents.documents.findLastIndex((first) => first <= number);
    const [path, ending, title, pages, pairFilter] = (await shard(`d${place}`))[number - contents.documents[place]];
    return { number, path, ending, title, pages, pairFilter };
  }

  function crc32(text) {
    let crc = ~0;
    for (const byte of new TextEncoder().encode(text)) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc >>> 0;
  }

  function passes([values, digits], words) {
    const present = new Set(ascending(digits));
    return !values || words.slice(1).every((word, at) => present.has(crc32(`${words[at]} ${word}`) % values));
  }

  /** The document as a hit, or null if it lacks a phrase. Without all of its text, a hit may be unconfirmed. */
  function checked(found, query) {
    if (!query.phrases.length) return found;
    // Excerpts that follow each other here need not do so in the document.
    const texts = found.pairFilter ? found.pages.join("\n").split("\n") : [found.pages.join("\n")];
    const spelled = [found.title, ...texts].map((text) => ` ${query.phraseWords(text).join(" ")} `);
    const unseen = query.phrases.filter(({ words }) => !spelled.some((text) => text.includes(` ${words.join(" ")} `)));
    if (!unseen.length) return found;
    const isLikely = found.pairFilter && unseen.every(({ words }) => passes(found.pairFilter, words));
    return isLikely ? { ...found, isUnconfirmed: true } : null;
  }

  /**
   * Returns the first `count` hits, and the `total`. That is a lower bound unless `isAll`: a phrase is looked for in
   * the text of each document, so only as far as is needed. `folder` names one mirror, or is empty.
   * `onFirst` is given the best hit as soon as it is known, and `isWanted` says whether to go on.
   */
  return async function findHits(query, contents, { folder, count, onFirst, isWanted }) {
    const [, first, end] = contents.mirrors.find(([each]) => each === folder) ?? [];
    const candidates = (await ranked(query, contents)).filter((number) => !folder || (first <= number && number < end));
    const hasPhrases = query.phrases.length > 0;
    const hits = [];
    let next = 0;
    const isEnough = () => (hasPhrases ? hits.length > count && next >= ALWAYS_CHECKED : hits.length >= count);
    while (next < candidates.length && !isEnough() && isWanted()) {
      // A drive takes a while to find each shard, so the best hit does not wait for the others.
      const most = next === 0 ? 1 : hasPhrases ? CHECKED_AT_A_TIME : count - next;
      const batch = candidates.slice(next, next + most);
      const documents = await Promise.all(batch.map((number) => documentAt(number, contents)));
      hits.push(...documents.map((each) => checked(each, query)).filter(Boolean));
      if (next === 0 && hits.length) onFirst(hits[0]);
      next += batch.length;
    }
    const total = hasPhrases ? hits.length : candidates.length;
    return { hits: hits.slice(0, count), total, isAll: !hasPhrases || next === candidates.length };
  };
})();
