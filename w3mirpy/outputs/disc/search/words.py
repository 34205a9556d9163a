"""What counts as a word. The patterns go into the index, so the browser reads a query by the same rules."""

import itertools
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import regex

ACCENTS = "[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200b-\u200d\u2060\ufe00-\ufe0f]"
LETTERS = dict(zip("ßæœøđðłþıς", ("ss", "ae", "oe", "o", "d", "d", "l", "th", "i", "σ"), strict=True))
"""Those that Unicode does not take apart."""
WORD = r"[\p{L}\p{N}\p{M}_]+"
UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U00020000-\U0003ffff]+)"
)
"""Scripts that put no space between words. They are indexed as overlapping pairs of characters."""
LONGEST = 40
RULES = {"accents": ACCENTS, "letters": LETTERS, "word": WORD, "unspaced": UNSPACED, "longest": LONGEST}

_ACCENTS, _WORD, _UNSPACED = map(regex.compile, (ACCENTS, WORD, UNSPACED))
_SLICE = re.compile(r"(?s).{1,500000}\S{0,1000}")
"""Long text is taken in slices, as its words would take many times its size."""
_PUNCTUATION = string.punctuation.replace("_", "").encode()
_PLAIN_ASCII = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION)).lower()
_PLAIN_TERM = re.compile(rf"[a-z0-9]{{1,{LONGEST}}}")
_LETTERS = str.maketrans(LETTERS)


def folded(text: str) -> str:
    """Returns the text in lower case and without accents, as it is compared."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", plain.translate(_LETTERS))


def _terms(chunk: str) -> tuple[str, ...]:
    if _PLAIN_TERM.fullmatch(chunk):
        return (chunk,)
    found: list[str] = []
    for word in _WORD.findall(folded(chunk)):
        for index, piece in enumerate(_UNSPACED.split(word)):
            is_unspaced = index % 2 == 1
            if is_unspaced:
                # The last character stands alone, so that any one character is the start of some term.
                found += (piece[at : at + 2] for at in range(len(piece)))
            elif piece.strip("_"):
                parts = piece.split("_") if "_" in piece else ()
                found += (each[:LONGEST] for each in (piece, *parts) if each)
    return tuple(found)


_remembered_terms = lru_cache(1 << 15)(_terms)


def _chunks(text: str) -> list[str]:
    """Splits at white space and at ASCII's punctuation, and lowers ASCII's letters. Most chunks are then terms."""
    return text.encode(errors="replace").translate(_PLAIN_ASCII).decode().split()


def terms(text: str) -> list[str]:
    """Returns the terms under which the text is indexed, in order and with repeats."""
    found: list[str] = []
    for chunk in _chunks(text):
        found += _remembered_terms(chunk) if len(chunk) < LONGEST else _terms(chunk)
    return found


def term_counts(text: str, most: int) -> Counter[str]:
    """Returns how often each term occurs. It stops soon after it has met `most` distinct ones."""
    counts = Counter[str]()
    for piece in _SLICE.finditer(text):
        chunks = Counter(_chunks(piece[0]))
        unusual = {chunk: chunks.pop(chunk) for chunk in list(itertools.filterfalse(_PLAIN_TERM.fullmatch, chunks))}
        counts.update(chunks)
        for chunk, count in unusual.items():
            for term in _remembered_terms(chunk) if len(chunk) < LONGEST else _terms(chunk):
                counts[term] = counts.get(term, 0) + count
        if len(counts) >= most:
            break
    return counts


def phrase_words(text: str) -> Iterator[str]:
    """Yields the words as a phrase counts them: `_` parts them, and in unspaced scripts each character is one."""
    for piece in _SLICE.finditer(text):
        yield from _WORD.findall(_UNSPACED.sub(_spaced, folded(piece[0]).replace("_", " ")))


def _spaced(run: "regex.Match[str]") -> str:
    return f" {' '.join(run[0])} "


def shares(text: str) -> dict[str, float]:
    """Returns how much of a short text each of its terms makes up.

    A part of `snake_case` is worth less than the whole.
    """
    found = terms(text)
    if "_" not in text:
        return dict.fromkeys(found, 1 / max(1, len(found)))
    parts = Counter(part for term in found if "_" in term for part in term.split("_") if part)
    wholes = Counter(found) - parts
    count = max(1, wholes.total())
    return {term: 1 / count if term in wholes else 1 / (count + 2) for term in found}
