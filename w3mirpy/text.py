"""Text for people: safe on a terminal, and read back however it was saved."""

import codecs
import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")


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


def saved_lines(data: bytes) -> list[str]:
    """The lines of a file as an editor saved it. Raises ValueError if it is not text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif data[1:4:2] == b"\0\0" or data[0:3:2] == b"\0\0":
        text = data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    text = text.replace("\ufeff", "").rstrip("\x1a")
    if re.search("[\x00-\x08\x0e-\x1f]", text):
        raise ValueError("this is a binary file, not text")
    return re.split("\r*\n|\r", text)
