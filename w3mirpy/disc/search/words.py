"""What counts as a word. The patterns go into the index, so the browser reads a query by the same rules."""

import unicodedata
from collections import Counter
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
_LETTERS = str.maketrans(LETTERS)


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", plain.translate(_LETTERS))


def _terms(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for word in _WORD.findall(folded(chunk)):
        for index, piece in enumerate(_UNSPACED.split(word)):
            if index % 2:
                # The last character stands alone, so that any one character is the start of some term.
                found += (piece[at : at + 2] for at in range(len(piece)))
            elif piece.strip("_"):
                parts = piece.split("_") if "_" in piece else ()
                found += (each[:LONGEST] for each in (piece, *parts) if each)
    return tuple(found)


_remembered_terms = lru_cache(1 << 15)(_terms)


def terms(text: str) -> list[str]:
    return [term for chunk in text.split() for term in (_remembered_terms if len(chunk) < 40 else _terms)(chunk)]


def shares(text: str) -> dict[str, float]:
    """How much of a short text each of its terms makes up. A part of `snake_case` is worth less than the whole."""
    found = terms(text)
    if "_" not in text:
        return dict.fromkeys(found, 1 / max(1, len(found)))
    parts = Counter(part for term in found if "_" in term for part in term.split("_") if part)
    wholes = Counter(found) - parts
    return {term: 1 / (max(1, wholes.total()) + 2 * (term not in wholes)) for term in found}
