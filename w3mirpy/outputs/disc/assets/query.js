// Reads what was typed, by the rules of words.py, which come with the index.
"use strict";

class Query {
  static QUOTED = /["“”„«»]([^"“”„«»]*)["“”„«»]/gu;

  constructor(text, rules) {
    this.rules = rules;
    this.accents = new RegExp(rules.accents, "gu");
    this.letters = new RegExp(`[${Object.keys(rules.letters).join("")}]`, "gu");
    this.word = new RegExp(rules.word, "gu");
    this.unspaced = new RegExp(rules.unspaced, "gu");
    /** Each term to look up, and whether it must be a whole word. */
    this.terms = new Map();
    /** For each word and each phrase, the pattern that finds it in folded text. */
    this.marks = [];
    /** The `words` of each phrase, its own `mark`, and the `wordMarks` for where it is not found. */
    this.phrases = [];

    this.marks.push(...this.addTerms(text.replace(Query.QUOTED, " "), false));
    for (const [, quoted] of text.matchAll(Query.QUOTED)) {
      const wordMarks = this.addTerms(quoted, true);
      const words = this.phraseWords(quoted);
      if (words.length > 1) this.phrases.push({ words, wordMarks, mark: this.markOf(words.join("[^\\p{L}\\p{N}]*"), true) });
      else this.marks.push(...wordMarks);
    }
  }

  fold(text) {
    const plain = text.normalize("NFKD").toLowerCase().replace(this.accents, "");
    return plain.replace(this.letters, (letter) => this.rules.letters[letter]).normalize("NFC");
  }

  phraseWords(text) {
    const spaced = this.fold(text).replace(this.unspaced, (run) => ` ${[...run].join(" ")} `);
    return spaced.replaceAll("_", " ").match(this.word) ?? [];
  }

  markOf(pattern, isWhole) {
    const spacedLetter = "[0-9a-z\\u0370-\\u06ff]";
    // There is no edge between two letters of a script that has spaces.
    const edge = `(?!(?<=${spacedLetter})${spacedLetter})`;
    return new RegExp(edge + pattern + (isWhole ? edge : ""), "gu");
  }

  /** Adds the terms of a text, and returns the mark of each of its words. */
  addTerms(text, isWhole) {
    const marks = [];
    for (const word of this.fold(text).match(this.word) ?? []) {
      word.split(this.unspaced).forEach((piece, place) => {
        const characters = [...piece];
        if (!/[^_]/.test(piece)) return;
        if (place % 2 === 0) {
          // Too many words start with any one letter for that to mean much.
          this.terms.set(characters.slice(0, this.rules.longest).join(""), isWhole || /^[a-z0-9]$/.test(piece));
        } else if (characters.length === 1) {
          this.terms.set(piece, false);
        } else {
          characters.slice(1).forEach((character, at) => this.terms.set(characters[at] + character, false));
        }
        marks.push(this.markOf(piece, isWhole));
      });
    }
    return marks;
  }
}
