"""The local name that a document would like. `names.Claims` settles who gets it."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote_to_bytes

from w3mirpy.config.settings import Settings
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope

EXTERNAL, OURS = "_external", "_w3mir"
LISTING = "_listing.html"
"""The file name in the record of a folder listing that we made up, which must leave a real index its name."""

_UNPORTABLE = re.compile('[<>:"/\\\\|?*;\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff\U00010000-\U0010ffff]')
_UNUSABLE = re.compile("[/\x00-\x1f\x7f-\x9f]")
_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³])(?= *(?:\.|$))")
_SHORT_ALIAS = re.compile(r"(?i)(?:git|w3mir[rc]?|refere)~\d")
"""What Windows also calls `.git`, the config and the state."""
_INVISIBLE = "\u200c\u200d\u200e\u200f\u206a\u206b\u206c\u206d\u206e\u206f\ufeff"
"""HFS+ ignores these in a name."""
_VERSION = re.compile(r"(?i)(?:(?:v|ver|version|rev|t|ts|hash|_)=[-\w.]++|[0-9a-f.]++)")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_SERVER_SIDE = frozenset("php php3 php4 php5 phtml asp aspx ashx jsp cgi cfm do action".split())
_NEEDS_EXTENSION = (media.HTML, media.XHTML, media.CSS, media.SCRIPT, media.SVG, media.PDF)
_SHOWN_AS_TEXT = ("", media.TEXT, media.CSS, media.SCRIPT, media.JSON, "text/vtt", "text/csv")
_SUFFIX_ROOM = 12


def decoded(text: str) -> str:
    """Percent-decoded. Bytes that are not UTF-8 stay as their escapes."""
    if "%" not in text:
        return text
    text = unquote_to_bytes(text).decode(errors="surrogateescape")
    return _NOT_UTF8.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", text)


def fold(path: str) -> str:
    """Equal for names that Windows or macOS would take for one."""
    if path.isascii():
        return path.lower()
    visible = re.sub(f"[{_INVISIBLE}]", "", path)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", visible).casefold().upper().casefold())


def tag(text: str, length: int = 6) -> str:
    return "~" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def says_its_type(name: str) -> bool:
    return media.extension_of(name) not in ("", *_SERVER_SIDE)


def _cut(text: str, size: int) -> str:
    return text.encode()[: max(size, 1)].decode(errors="ignore") or "_"


def _with_extension(name: str, media_type: str, has_query: bool) -> str:
    """`name` with an extension under which a browser opens this type from disk."""
    known, extension = media.EXTENSIONS.get(media_type), media.extension_of(name)
    if known and extension in known:
        return name
    implied = media.by_extension(name)
    tells_nothing = extension in _SERVER_SIDE or not extension
    if media_type in (media.XML, *media.FEEDS) or (not known and media_type.endswith("+xml") and tells_nothing):
        return (
            name
            if implied in (media.XML, *media.FEEDS) or (media_type == media.XML and implied in media.XMLS)
            else f"{name}.xml"
        )
    if media_type == media.TEXT or (not known and media_type.startswith("text/")):
        misleads = implied not in _SHOWN_AS_TEXT or extension in _SERVER_SIDE or (has_query and not extension)
        return f"{name}.txt" if misleads else name
    if not known:
        return f"{name}.json" if media_type.endswith("+json") and tells_nothing else name
    misleads = media_type in _NEEDS_EXTENSION or tells_nothing or implied in (*media.SCANNED, media.TEXT)
    return f"{name}.{known[0]}" if misleads else name


class Naming:
    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._settings, self.scope = settings, scope
        self.portable = settings.names == "portable"
        self._longest_name, self._longest_path = (64, 200) if self.portable else (255, 1000)

    def fold(self, path: str) -> str:
        return fold(path) if self.portable else path

    def clean(self, segment: str, suffix: str = "") -> str:
        """One legal file or folder name, with `suffix` before its extension."""
        name = (_UNPORTABLE if self.portable else _UNUSABLE).sub("_", segment) or "_"
        if name.lstrip(_INVISIBLE)[:1] in ".":
            name = "_" + name.removeprefix(".")
        if self.portable:
            name = name[:-1] + "_" if name[-1] in ". " else name
            name = "_" + name if _DEVICE.match(name) or _SHORT_ALIAS.match(name) else name
        if not suffix and len(name.encode()) <= self._longest_name:
            return name
        extension = media.extension_of(name)
        ending = name[name.rfind(".") :] if extension and len(extension.encode()) <= 12 else ""
        ending, stem = (suffix or tag(segment)) + ending, name.removesuffix(ending)
        return _cut(stem, self._longest_name - len(ending.encode())) + ending

    def _place(self, url: str) -> tuple[list[str], str]:
        """The folders that the scope gives `url`, and the rest of it."""
        rewritten = self.scope.rewritten(url)
        _, host, path, query = urls.split(rewritten)
        rest = path + "?" * bool(query) + query
        if self._settings.flat:
            last = path.rstrip("/").rpartition("/")[2] or host
            return [], f"{last}-{self._settings.index_name}" if path.endswith("/") else last
        area = self.scope.area_of(url)
        if not area:
            return [EXTERNAL, host], rest[1:]
        below = rest.split("/", urls.split(area.prefix)[2].count("/"))
        is_folder_itself = urls.identity(rewritten) + "/" == area.key
        return area.directory.split("/") if area.directory else [], "" if is_folder_itself else below[-1]

    def wanted(self, url: str, media_type: str, filename: str = "", *, with_query: bool = False) -> str:
        """`with_query` asks for the name of a script or stylesheet whose plain name is taken."""
        top, rest = self._place(url)
        path, _, query = rest.partition("?")
        *folders, name = map(decoded, path.split("/"))
        extension = media.extension_of(name)
        if filename == LISTING or (filename and media_type not in media.PAGES and (query or not says_its_type(name))):
            name, query = filename, ""
        # From disk a query is ignored, so a script that asks for `a.png?v=2` gets `a.png`.
        is_version = media_type in (media.CSS, media.SCRIPT) or (
            media_type not in media.PAGES and _VERSION.fullmatch(query)
        )
        if media.by_extension(name) == media_type and is_version and not with_query:
            query = ""
        index = self._settings.index_name
        if not name:
            name = index if media_type == media.HTML or "." not in index else index.rpartition(".")[0]
            extension = media.extension_of(name)
        if query:
            keeps = bool(extension) and extension not in _SERVER_SIDE
            ending = name[name.rfind(".") :] if keeps else ""
            name = f"{name.removesuffix(ending)}_{decoded(query).replace('/', '_')}{ending}"
        if name != index or media_type != media.HTML:
            name = _with_extension(name, media_type, bool(query))
        if self._settings.lowercase:
            folders, name = [folder.lower() for folder in folders], name.lower()
        if not top and folders and fold(self.clean(folders[0])) in (EXTERNAL, OURS):
            folders[0] += tag(folders[0])
        return self._fitted([self.clean(folder) for folder in (*top, *folders)], self.clean(name))

    def _fitted(self, folders: list[str], name: str) -> str:
        """The path, with its deepest folders merged into one if it would be too long."""
        path = "/".join([*folders, name])
        if len(path) <= self._longest_path - _SUFFIX_ROOM:
            return path
        merged = tag("/".join(folders), 10)
        while folders and len("/".join([*folders, merged, name])) > self._longest_path - 3 * _SUFFIX_ROOM:
            folders.pop()
        return "/".join([*folders, merged, name])
