"""Where a document belongs in the mirror, before its path is cleaned and before anyone else's claim is looked at."""

from typing import NamedTuple, Protocol
from urllib.parse import unquote_to_bytes

from w3mirpy.base.patterns import lazy
from w3mirpy.config.settings import Settings
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope

EXTERNAL, OURS = "_external", "_w3mir"
"""The folders for what comes from outside the scope, and for what we generate."""
FRONT_PAGE = "index.html"
"""What a mirror with `Layout` lines always has at its top."""
LISTING = "_listing.html"
"""The offered file name of a folder listing that we made up, which must leave a real index its name."""

_VERSION = lazy(r"(?i)(?:(?:v|ver|version|rev|t|ts|hash|_)=[-\w.]++|[0-9a-f.]++)")
_NOT_UTF8 = lazy("[\udc80-\udcff]")
_SERVER_SIDE = frozenset("php php3 php4 php5 phtml asp aspx ashx jsp cgi cfm do action".split())
_NEEDS_EXTENSION = (media.HTML, media.XHTML, media.CSS, media.SCRIPT, media.SVG, media.PDF, media.PLAYLIST)
_SEGMENT_EXTENSIONS = {
    media.TRANSPORT_STREAM: ("ts", "m2ts", "mts", "m2t", "mpg", "mpeg", "mpegts"),
    "video/iso.segment": ("m4s", "mp4", "m4a", "m4v"),
    "audio/aac": ("aac", "m4a"),
}
"""A player needs these on a playlist's segments. They are not in `media.EXTENSIONS`, as `ts` is TypeScript's too."""
_SHOWN_AS_TEXT = ("", media.TEXT, media.CSS, media.SCRIPT, media.JSON, "text/vtt", "text/csv")


class Placement(NamedTuple):
    top: list[str]
    """The folders that the config chose."""
    folders: list[str]
    """The folders below those, which the site chose."""
    name: str


class Layout(Protocol):
    def place(self, url: str, media_type: str, offered_name: str, *, with_query: bool) -> Placement:
        """`with_query` asks for the name of a script or stylesheet whose plain name is taken."""


def decoded(text: str) -> str:
    """Percent-decoded. Bytes that are not UTF-8 stay as their escapes."""
    if "%" not in text:
        return text
    text = unquote_to_bytes(text).decode(errors="surrogateescape")
    return _NOT_UTF8.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", text)


def says_its_type(name: str) -> bool:
    return media.extension_of(name) not in ("", *_SERVER_SIDE)


def with_extension(name: str, media_type: str, has_query: bool) -> str:
    """`name` with an extension under which a browser opens this type from disk."""
    known, extension = media.EXTENSIONS.get(media_type), media.extension_of(name)
    if known and extension in known:
        return name
    if endings := _SEGMENT_EXTENSIONS.get(media_type):
        return name if extension in endings else f"{name}.{endings[0]}"
    implied = media.by_extension(name)
    tells_nothing = not says_its_type(name)
    if media_type in (media.XML, *media.FEEDS) or (not known and media_type.endswith("+xml") and tells_nothing):
        opens_as_xml = implied in (media.XML, *media.FEEDS) or (media_type == media.XML and implied in media.XMLS)
        return name if opens_as_xml else f"{name}.xml"
    if media_type == media.TEXT or (not known and media_type.startswith("text/")):
        misleads = implied not in _SHOWN_AS_TEXT or extension in _SERVER_SIDE or (has_query and not extension)
        return f"{name}.txt" if misleads else name
    if not known:
        return f"{name}.json" if media_type.endswith("+json") and tells_nothing else name
    misleads = media_type in _NEEDS_EXTENSION or tells_nothing or implied in (*media.SCANNED, media.TEXT)
    return f"{name}.{known[0]}" if misleads else name


def _with_query(name: str, query: str) -> str:
    """`name` with the query put in before its extension."""
    ending = name[name.rfind(".") :] if says_its_type(name) else ""
    return f"{name.removesuffix(ending)}_{decoded(query).replace('/', '_')}{ending}"


class SiteLayout:
    """The site's own folders: a document's path below its area, under that area's directory."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._settings, self._scope = settings, scope

    def place(self, url: str, media_type: str, offered_name: str, *, with_query: bool) -> Placement:
        top, rest = self._split(url)
        path, _, query = rest.partition("?")
        *folders, name = map(decoded, path.split("/"))
        is_download = media_type not in media.PAGES and (query or not says_its_type(name))
        if offered_name == LISTING or (offered_name and is_download):
            name, query = offered_name, ""
        # From disk a query is ignored, so a script that asks for `a.png?v=2` gets `a.png`.
        is_version = media_type in (media.CSS, media.SCRIPT) or (
            media_type not in media.PAGES and _VERSION.fullmatch(query)
        )
        if media.by_extension(name) == media_type and is_version and not with_query:
            query = ""
        index = self._settings.index_name
        if not name:
            name = index if media_type == media.HTML or "." not in index else index.rpartition(".")[0]
        if query:
            name = _with_query(name, query)
        if name != index or media_type != media.HTML:
            name = with_extension(name, media_type, bool(query))
        return Placement(top, folders, name)

    def _split(self, url: str) -> tuple[list[str], str]:
        """The folders that the scope gives `url`, and the rest of it."""
        rewritten = self._scope.rewritten(url)
        _, host, path, query = urls.split(rewritten)
        if self._settings.flat:
            last = path.rstrip("/").rpartition("/")[2] or host
            return [], f"{last}-{self._settings.index_name}" if path.endswith("/") else last
        rest = f"{path}?{query}" if query else path
        area = self._scope.area_of(url)
        if not area:
            return [EXTERNAL, host], rest[1:]
        top = area.directory.split("/") if area.directory else []
        if (chosen := self._scope.preset.local_path(rewritten)) is not None:
            if not chosen.startswith("/"):
                return top, chosen
            rest = chosen
        if urls.identity(rewritten) + "/" == area.key:
            return top, ""
        if self._scope.preset.own and not urls.identity(rewritten).startswith(area.key):
            return top, rest[1:]
        area_depth = urls.split(area.prefix)[2].count("/")
        return top, rest.split("/", area_depth)[-1]
