"""Makes any wished-for path one that the file systems we promise can hold."""

import hashlib
import re
import unicodedata

from w3mirpy.base import platform
from w3mirpy.base.patterns import lazy
from w3mirpy.config.settings import NameStyle
from w3mirpy.links import media

_UNPORTABLE = lazy('[<>:"/\\\\|?*;\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff\U00010000-\U0010ffff]')
_UNUSABLE = lazy("[/\x00-\x1f\x7f-\x9f]")
_UNUSABLE_ON_WINDOWS = lazy('[<>:"/\\\\|?*\x00-\x1f\x7f-\x9f]')
_DEVICE = lazy(r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³])(?= *(?:\.|$))")
_SHORT_ALIAS = lazy(r"(?i)(?:git|w3mir[rc]?|refere)~\d")
"""What Windows also calls `.git`, the config and the state."""
_INVISIBLE = "\u200c\u200d\u200e\u200f\u206a\u206b\u206c\u206d\u206e\u206f\ufeff"
"""HFS+ ignores these in a name."""
_SUFFIX_ROOM = 12
"""Characters kept free in a path, for what tells namesakes apart."""
_LONGEST_EXTENSION = 12


def fold(path: str) -> str:
    """Equal for names that Windows or macOS would take for one."""
    if path.isascii():
        return path.lower()
    visible = re.sub(f"[{_INVISIBLE}]", "", path)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", visible).casefold().upper().casefold())


def tag(text: str, length: int = 6) -> str:
    """A suffix that tells a name from its namesakes, and is the same in every run."""
    return "~" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def _cut(text: str, size: int) -> str:
    return text.encode()[: max(size, 1)].decode(errors="ignore") or "_"


class Cleaner:
    def __init__(self, style: NameStyle, *, on_windows: bool = platform.IS_WINDOWS) -> None:
        self._portable = style is NameStyle.PORTABLE
        self._suits_windows = self._portable or on_windows
        native = _UNUSABLE_ON_WINDOWS if on_windows else _UNUSABLE
        self._forbidden = _UNPORTABLE if self._portable else native
        self._longest_name, self._longest_path = (64, 200) if self._portable else (255, 1000)

    def fold(self, path: str) -> str:
        """Equal for the names that count as one in this style."""
        return fold(path) if self._portable else path

    def segment(self, segment: str, suffix: str = "") -> str:
        """One legal file or folder name, with `suffix` before its extension."""
        name = self._forbidden.sub("_", segment) or "_"
        if name.lstrip(_INVISIBLE)[:1] in ("", "."):
            name = "_" + name.removeprefix(".")
        if self._suits_windows and name[-1] in ". ":
            name = name[:-1] + "_"
        if self._suits_windows and (_DEVICE.match(name) or _SHORT_ALIAS.match(name)):
            name = "_" + name
        if not suffix and len(name.encode()) <= self._longest_name:
            return name
        extension = media.extension_of(name)
        ending = name[name.rfind(".") :] if extension and len(extension.encode()) <= _LONGEST_EXTENSION else ""
        stem = name.removesuffix(ending)
        ending = (suffix or tag(segment)) + ending
        return _cut(stem, self._longest_name - len(ending.encode())) + ending

    def path(self, folders: list[str], name: str) -> str:
        """A legal path, with its deepest folders merged into one if it would be too long."""
        folders, name = [self.segment(folder) for folder in folders], self.segment(name)
        path = "/".join([*folders, name])
        if len(path) <= self._longest_path - _SUFFIX_ROOM:
            return path
        merged = tag("/".join(folders), 10)
        while folders and len("/".join([*folders, merged, name])) > self._longest_path - 3 * _SUFFIX_ROOM:
            folders.pop()
        return "/".join([*folders, merged, name])
