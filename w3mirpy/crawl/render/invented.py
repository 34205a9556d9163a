"""Finds the times and random numbers in a request: what a script made up, and did not get from the site."""

import base64
import binascii
import re
import time
from datetime import datetime

_NEAR_SECONDS = 300
_MOST_KEPT = 64 << 20
_DATE_AS_TEXT = r"[A-Z][a-z]{2}[ +][A-Z][a-z]{2}[ +]\d\d[ +]\d{4}[ +][\d:]{8}[ +]GMT[-+]\d{4}(?:[ +]\([^()]*\))?"
_WORD = re.compile(rf"\\u[0-9a-fA-F]{{4}}|\\.|({_DATE_AS_TEXT}|[A-Za-z0-9]++(?:[-.:_][A-Za-z0-9]++)*+)")
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d|\d\d?:\d\d:\d\d|{_DATE_AS_TEXT}")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{5,}")
_CACHE_BUSTER = re.compile(
    r"""(?i)[?&{,]"?(?:_+|r|rnd|rand|random|nonce|cb|no_?cache|(?:cache_?)?bust\w*)(?:=|":"?)\Z"""
)
_EPOCH = re.compile(r"(\d{10})(?:\d{3}|\d{6})?(?:\.\d+)?")
_FRACTION = re.compile(r"0\.\d{8,}")


def is_now(word: str) -> bool:
    """Whether `word` spells the present moment."""
    if epoch := _EPOCH.fullmatch(word):
        return abs(int(epoch[1]) - time.time()) < _NEAR_SECONDS
    try:
        return "T" in word and abs(datetime.fromisoformat(word).timestamp() - time.time()) < _NEAR_SECONDS
    except (ValueError, OverflowError):
        return False


def _is_encoded_text(word: str) -> bool:
    """Scripts work out ids and cursors in base 64, and those are not random."""
    try:
        decoded = base64.urlsafe_b64decode(word + "==")
    except binascii.Error:
        return False
    return len(word) >= 8 and decoded.isascii() and decoded.decode().isprintable()


class Sources:
    """The texts that one page has been given."""

    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._room = _MOST_KEPT
        self._found: set[str] = set()

    def add(self, text: bytes) -> None:
        if len(text) <= self._room:
            self._room -= len(text)
            self._texts.append(text)

    def _has(self, word: str) -> bool:
        if word not in self._found:
            plain = word.encode()
            # A short number stands within many longer ones, and a script may have changed a word's case.
            pattern = rb"(?<!\d)%s(?!\d)" % plain if word.isdigit() else rb"(?i)" + re.escape(plain)
            holders = [text for text in self._texts if plain in text]
            if any(re.search(pattern, text) for text in holders or ([] if word.isdigit() else self._texts)):
                self._found.add(word)
        return word in self._found

    def _is_invented(self, word: str, before: str) -> bool:
        if _CACHE_BUSTER.search(before) and word[0].isdigit() and len(word) < 5:
            return True
        if _DATE.match(word):
            return not self._has(word)
        runs = _LONG_RUN.findall(word)
        return not (all(map(self._has, runs)) or _is_encoded_text(word))

    def pieces(self, text: str, start: int) -> list[str]:
        """Cuts `text` so that every second piece is invented. Nothing before `start` is."""
        pieces: list[str] = []
        end = 0
        for match in _WORD.finditer(text, start):
            if match[1] and self._is_invented(match[1], text[max(match.start() - 20, 0) : match.start()]):
                pieces += text[end : match.start()], match[1]
                end = match.end()
        return [*pieces, text[end:]]

    def without_cache_busters(self, url: str) -> str:
        """Drops the parameters that hold the present time or a random fraction. `plainly` in the helper does too."""
        path, _, query = url.partition("?")
        kept = []
        for parameter in query.split("&"):
            value = parameter.rpartition("=")[2]
            if not (is_now(value) or _FRACTION.fullmatch(value)) or self._has(value):
                kept.append(parameter)
        return f"{path}?{'&'.join(kept)}" if query and kept else path
