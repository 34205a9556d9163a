"""What a page, script or index may load, beyond the plain file names that `guesses` finds."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence

from w3mirpy.base import limits
from w3mirpy.links import media
from w3mirpy.links.engine import compiled
from w3mirpy.links.scripts import recipes
from w3mirpy.links.scripts.chunks import chunk_names, public_path
from w3mirpy.links.scripts.guesses import file_names
from w3mirpy.links.scripts.pages import script_elements
from w3mirpy.links.scripts.script import Script
from w3mirpy.links.tags import attributes_in, keyword_of, value_of
from w3mirpy.scope import urls

VERSION = 1
"""Raised when the same bytes would give other addresses."""

_KINDS = {media.HTML: "page", media.SCRIPT: "script", media.JSON: "json"}
_MOST_ABOVE = 4
_AFTER_HEAD = 8000
_PATH = rb"[-\w./@%~]{1,300}+"
_QUERY = rb"(?:\?[-\w=&.%]{0,200}+)?+"
_DATA = compiled(r"[^/.]\.(?:csv|tsv|ya?ml|toml|geojson|topojson|ndjson|bin|dat|data|gz|cjs|glb|gltf)$")
_LITERAL = compiled(rb"""(["'`])(%s)\1""" % _PATH)
_TAIL = compiled(rb"""(?:\+\s?["']|\})/?([\w@]%s)["'`]""" % _PATH)
_LOADED = compiled(r"[^/.]\.(?:m?js|json|wasm|css)(?:\?|$)")
_LOADER = compiled(
    rb"""(?:fetch|getJSON|Worker|importScripts|import)\(\s*+["'`](%s%s)["'`]\s*+\)""" % (_PATH, _QUERY)
    + rb"""|open\(\s*+["'](?:GET|get)["'],\s*+["'`](%s%s)["'`]\s*+[,)]""" % (_PATH, _QUERY)
)
_LINK = compiled(rb"<link(\s[^<>]*+)")
_ROUTE = compiled(rb"""path["']?:\s?["'`](/[-\w./%%]{1,300}+)["'`]""")


def _kind(url: str, media_type: str) -> str:
    is_markdown = media_type not in media.PAGES and url.partition("?")[0].endswith(".md")
    return "markdown" if is_markdown else _KINDS.get(media_type, "other")


def reads(url: str, media_type: str) -> bool:
    """Tells whether `discover` can find anything in such a file."""
    kind = _kind(url, media_type)
    return kind != "other" or any(recipes.applying(kind, url))


class _Places:
    """The folders that a name in a file may be relative to."""

    def __init__(self, url: str, neighbours: Sequence[str]) -> None:
        self.url = url
        self.own = urls.folder(url)
        self.page = urls.folder(neighbours[0]) if neighbours else self.own
        self.top = urls.folder(neighbours[-1]) if neighbours else self.own
        ends = [slash.end() for slash in re.finditer("/", self.own)][2:]
        above = [self.own[:end] for end in ends[-_MOST_ABOVE:]]
        # A site's files are not looked for above the scope, unless the script itself is there.
        self.above = [folder for folder in above if folder.startswith(self.top) or not url.startswith(self.top)]

    def beside_file_and_page(self, name: str) -> list[str]:
        """Returns `name` as the file itself would mean it, and as its page would."""
        if name.startswith("/"):
            return [name]
        return [self.own + name, self.page + name]

    def overlapping(self, name: str) -> list[str]:
        """Places a name whose first folder is one of the file's own. The result is empty for any other name.

        `assets/b.js`, named in `/site/assets/a.js`, is below `/site/`.
        """
        before, found, _ = self.own.rpartition(f"/{name.partition('/')[0]}/")
        return [f"{before}/{name}"] if found and before.count("/") >= 2 else []


def _in_script(script: Script, places: _Places) -> Iterator[str]:
    data = script.data
    usual = dict.fromkeys((places.own, places.page, places.top))
    yield from (name for name in script.imports() if name.startswith((".", "/", "http:", "https:")))
    for match in _LOADER.finditer(data):
        name = (match[1] or match[2]).decode()
        yield name
        if not match[0].startswith(b"import") and not name.startswith("/"):
            yield places.page + name
    for name in {match[2].decode() for match in _LITERAL.finditer(data) if b"." in match[2]}:
        if _DATA.search(name):
            yield from places.beside_file_and_page(name)
        elif _LOADED.search(name) and name[0] not in "./" and "/" in name:
            folders = places.above if ".json" in name else []
            yield from places.overlapping(name) or [folder + name for folder in folders]
    for name in {tail.decode() for tail in _TAIL.findall(data)}:
        if _LOADED.search(name) or _DATA.search(name):
            yield from places.overlapping(name) or [folder + name for folder in usual]
    if names := list(itertools.islice(chunk_names(data), limits.GUESSES)):
        prefix = public_path(data)
        for name in names:
            if prefix.startswith(("/", "http")):
                yield prefix + name
            else:
                yield from places.overlapping(name) or [name]
    if script.is_router:
        routes = (urls.origin(places.top) + path.decode() for path in _ROUTE.findall(data))
        yield from (route for route in routes if route.startswith(places.top))


def _in_page(data: bytes, places: _Places) -> Iterator[str]:
    """Names the page's modules too, since only what scripts may ask for gets a copy that they can read."""
    elements = list(script_elements(data))
    if any(element.is_module for element in elements):
        for link in _LINK.finditer(data):
            attributes = attributes_in(data, *link.span(1))
            if keyword_of(attributes, b"rel") == b"modulepreload":
                yield value_of(attributes, b"href").decode(errors="replace")
    for element in elements:
        if source := value_of(element.attributes, b"src"):
            if element.is_module:
                yield source.decode(errors="replace").strip()
        elif element.runs:
            yield from _in_script(Script(element.text, module=element.is_module), places)


def _in_json(data: bytes, places: _Places) -> Iterator[str]:
    for name in file_names(data):
        if not name.startswith(("http:", "https:", "//")):
            yield from dict.fromkeys(places.beside_file_and_page(name))


def discover(data: bytes, url: str, media_type: str, neighbours: Sequence[str]) -> list[str]:
    """Returns the absolute URLs that the file may load at run time, sorted. They are guesses.

    `neighbours` are the page that loads the file and the top of the scope.
    """
    kind = _kind(url, media_type)
    places = _Places(url, (url, *neighbours[1:]) if kind == "page" else neighbours)
    head = data[: max(data.find(b"</head>"), 0) + _AFTER_HEAD] if kind == "page" else data
    found = [recipes.references(head, url, kind, {"top": [places.top], "page": [places.page], "above": places.above})]
    if kind == "page":
        found.append(_in_page(data, places))
    elif kind == "script" and not (script := Script(data)).is_index:
        found.append(_in_script(script, places))
    elif kind == "json":
        found.append(_in_json(data, places))
    addresses = set()
    for reference in dict.fromkeys(itertools.islice(itertools.chain(*found), limits.GUESSES)):
        with contextlib.suppress(ValueError):
            addresses.add(urls.join(url, reference).partition("#")[0])
    return sorted(address for address in addresses if address.startswith(("http://", "https://")) and address != url)
