"""Text for people: safe on a terminal, and read back however it was saved."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from w3mirpy.base import limits
from w3mirpy.base.patterns import lazy

_UNPRINTABLE = lazy("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_USERINFO = lazy(r"(?<=://)[^/\s]*@")


def printable(text: str) -> str:
    """Spells out control codes, so that a site cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def without_userinfo(text: str) -> str:
    return _USERINFO.sub("", text)


def human_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TB"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def saved_encoding(data: bytes) -> str:
    """The codec of a file as an editor saved it. It decodes a byte order mark as a character."""
    if data.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if data.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    if data[1:4:2] == b"\0\0" or data[0:3:2] == b"\0\0":
        return "utf-16-le" if data[0] else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def saved_lines(data: bytes) -> list[str]:
    """The lines of a file as an editor saved it. Raises ValueError if it is not text."""
    text = data.decode(saved_encoding(data), "replace")
    text = text.replace("\ufeff", "").rstrip("\x1a")
    if re.search("[\x00-\x08\x0e-\x1f]", text):
        raise ValueError("this is a binary file, not text")
    return re.split("\r*\n|\r", text)


def read_small_text(path: Path) -> list[str]:
    """Returns the lines of a text file of a config's size. Raises ValueError, naming the cause, for any other."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_SIZE + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if len(data) > limits.CONFIG_SIZE:
        raise ValueError("is larger than 10 MB, the limit for a config")
    return saved_lines(data)


def shortened(lines: list[str], most: int) -> Iterator[str]:
    """Yields the first `most` lines, and then one that counts the rest."""
    yield from lines[:most]
    if len(lines) > most:
        yield f"and {len(lines) - most:,} more"


def as_sent(text: str) -> str:
    """Returns the UTF-8 bytes of `text` as Latin-1, which is how headers and FTP commands are written."""
    return text.encode(errors="surrogateescape").decode("latin-1")
