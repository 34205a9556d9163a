"""Rewrites the two things that the helper cannot replace at run time: `import` and `location`.

Every change hands a value to a function that gives it back untouched unless the helper runs, so
a rewritten script means the same anywhere else, whatever its variables are called.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property

from w3mirpy.links.engine import compiled
from w3mirpy.links.model import Edit
from w3mirpy.links.scripts.lexer import code_of, last_before

MARK = "w3mir-import:"
"""Put before each specifier of a module, where the helper finds and replaces it."""
_FUNCTIONS = (
    "\nfunction w3mir$(x){return globalThis.__w3mir?__w3mir.seen(x):x}"
    "\nfunction w3mir$meta(x,from){return globalThis.__w3mir?__w3mir.meta(from):x}"
    "\nfunction w3mir$import(load,from,...x){return globalThis.__w3mir?__w3mir.load(load,from,...x):load(...x)}\n"
)

# Each pattern starts with a literal and only then looks behind, which lets the engine skip ahead.
_IMPORT, _EXPORT = rb"""import(?<![\w$.#"']import)""", rb"""export(?<![\w$.#"']export)"""
_CLAUSE = rb"(?:\s*+(?:[\w$\x80-\xff]++|[,*]|\{[^{}]*+\})){1,5}?\s*+from"
_STATIC_IMPORT = compiled(rb"""%s(?![\w$])(?:%s)??\s*+(["'])""" % (_IMPORT, _CLAUSE))
_EXPORT_FROM = compiled(rb"""%s\s*+(?=[*{])%s\s*+(["'])""" % (_EXPORT, _CLAUSE))
_EXPORTS = compiled(rb"%s(?:\s*+[{*]|\s++(?:default|const|let|var|function|class|async)\b)" % _EXPORT)
_META = compiled(rb"%s\.meta\b" % _IMPORT)
_DYNAMIC_IMPORT = compiled(rb"""import(?<![\w$#]import)\s*+\((?!\s*+\)|[^()"'`]{0,200}+\)[ \t]*+\{)""")
_BUNDLERS = (b"webpackChunk", b"webpackJsonp", b"rspackChunk", b"TURBOPACK", b"parcelRequire")
_READS_ADDRESS = (b"location", b"document.URL", b"baseURI", b"currentScript")
_LOADERS = (b"fetch(", b"XMLHttpRequest", b".ajax(", b"$.get(")
_PARSERS = (b"parseFromString", b"createHTMLDocument", b"createContextualFragment", b"responseXML", b"htmlToText")
_SMALL, _LARGE = 20_000, 200_000
_ONE_VALUE = compiled(rb"""(?:var )?[\w.]++ ?[=(](?:[^"'`/()]*+"(?:[^"\\]++|\\.)*+")*+[^"'`/()]*+\)?;?\s*+""")

_PARTS = rb"location|href|origin|protocol|host|hostname|pathname|baseURI|documentURI|URL"
# Strings are blank by now, so any attribute of three letters passes for `src`.
_PART_READ = compiled(rb"""\.(?:(?:%s|src)(?![\w$])|getAttribute(?=\(["'`]   ["'`]\)))""" % _PARTS)
_BARE_LOCATION = compiled(rb"location(?<![\w$]location)(?![\w$])")
_UNPACKED = compiled(rb"\}\s*+=\s*+([A-Za-z_$][\w$.]*+)(?=\s*+[,;)}])")
_UNPACKS_PART = compiled(rb"(?<![\w$.])(?:%s)\s*+[:,}]" % _PARTS)
_USED_WHOLE = compiled(rb"(?:[=+]|\$\{|(?:URL|String)\((?:[^()]*,)?)\s*\Z")
_NAMES_BACKWARDS = compiled(rb"[\w$\x80-\xff]++(?:\.[\w$\x80-\xff]++)*+")
_NOT_A_VALUE = compiled(rb"\d|(?:super|import|new)(?![\w$])")
_AFTER_NEW = compiled(rb"(?<![\w$.])new\Z")
_LOOK_BACK = 200


class Script:
    """A script file or the text of a `<script>` element."""

    def __init__(self, data: bytes, *, module: bool = False, rendered: bool = False) -> None:
        """A `rendered` script must ask for just what it asked for at the site's address, or no answer is found."""
        self.data = data
        self._declared_module, self._rendered = module, rendered

    @cached_property
    def code(self) -> bytes | None:
        """The script as `lexer.code_of` gives it."""
        return code_of(self.data)

    @cached_property
    def is_index(self) -> bool:
        """Whether it is one large value, such as a search index, which is not worth a closer look."""
        return len(self.data) > _LARGE and bool(_ONE_VALUE.fullmatch(self.data))

    def _has(self, *patterns: re.Pattern[bytes]) -> bool:
        if self.is_index:
            return False
        return any(pattern.search(self.data) and pattern.search(self.code or self.data) for pattern in patterns)

    @cached_property
    def is_module(self) -> bool:
        """Whether it is declared to be a module, or uses what only a module may."""
        return self._declared_module or self._has(_STATIC_IMPORT, _EXPORTS, _META)

    @cached_property
    def is_router(self) -> bool:
        """Whether it chooses what to show by the address."""
        return all(word in self.data for word in (b"pushState", b"popstate", b"pathname")) and not self.is_index

    @cached_property
    def needs_address(self) -> bool:
        """Whether it must see the original address. Other scripts are left to see the file's."""
        if self._rendered and any(word in self.data for word in _READS_ADDRESS) and self.code and not self.is_index:
            return True
        return self.is_router or self.is_module or any(word in self.data for word in _BUNDLERS)

    @property
    def reads_pages(self) -> bool:
        """Whether it seems to load pages and take them apart, as a search does for its summaries."""
        data = self.data
        parsers = _PARSERS if len(data) > _SMALL else (*_PARSERS, b"innerHTML", b".html(")
        # jQuery can do both, but does neither by itself.
        is_jquery = b"parseHTML" in data and b"ajaxPrefilter" in data
        return any(word in data for word in _LOADERS) and any(word in data for word in parsers) and not is_jquery

    @property
    def unreadable(self) -> bool:
        """Whether it needs rewriting, but cannot be told apart into code and strings."""
        return self.needs_address and self.code is None

    def _specifiers(self) -> Iterator[tuple[int, int]]:
        if not self.is_module or not self.code:
            return
        code = self.code
        for match in (*_STATIC_IMPORT.finditer(code), *_EXPORT_FROM.finditer(code)):
            yield match.end(), code.index(match[1], match.end())

    def imports(self) -> list[str]:
        """Returns the specifiers of a module's static imports, which it cannot start without."""
        return [self.data[start:end].decode(errors="replace") for start, end in self._specifiers()]

    def edits(self, name: str) -> list[Edit]:
        """Returns the edits that let it run from disk. `name` is its path in the mirror, or "" within a page."""
        if not self.needs_address and not self._has(_DYNAMIC_IMPORT):
            return []
        code = self.code
        if not code:
            return []
        origin = json.dumps(name).replace("<", "\\u003c")
        edits = [
            (*match.span(), f"w3mir$import((x,y)=>import(x,y),{origin},")
            for match in _DYNAMIC_IMPORT.finditer(code)
            if not _is_member(code, match.start())
        ]
        edits += [(*match.span(), f"w3mir$meta(import.meta,{origin})") for match in _META.finditer(code)]
        if self.needs_address:
            for start, end in set(_address_holders(code)):
                edits += (start, start, "w3mir$("), (end, end, ")")
        if edits:
            edits.append((len(code), len(code), _FUNCTIONS))
        return edits

    def module_edits(self, name: str) -> list[Edit]:
        """As `edits`, for a module that the helper will link."""
        return [*self.edits(name), *((start, start, MARK) for start, _ in self._specifiers())]


def _is_member(code: bytes, start: int) -> bool:
    end = last_before(code, start)
    return code.endswith((b".", b"#"), 0, end) and not code.endswith(b"...", 0, end)


def _address_holders(code: bytes) -> Iterator[tuple[int, int]]:
    """The spans of names such as `window` or `a.link`, of which a part of an address is asked."""
    spans = []
    for match in _PART_READ.finditer(code):
        end = match.start()
        if code.endswith(b"?", 0, end):
            end -= 1
        names = _NAMES_BACKWARDS.match(code[max(end - _LOOK_BACK, 0) : end][::-1])
        if names and len(names[0]) < _LOOK_BACK - 1 and not code.endswith(b".location", 0, end):
            spans.append((end - len(names[0]), end))
    for match in _BARE_LOCATION.finditer(code):
        start, end = match.span()
        after = code[end : end + 20].lstrip()
        ends_value = after.startswith((b")", b",", b";", b"}", b"+")) and not after.startswith((b"++", b"+="))
        if after.startswith(b".") or (ends_value and _USED_WHOLE.search(code, max(start - 60, 0), start)):
            spans.append((start, end))
    for match in _UNPACKED.finditer(code):
        if _UNPACKS_PART.search(code, max(match.start() - _LOOK_BACK, 0), match.start() + 1):
            spans.append(match.span(1))
    for start, end in spans:
        before = last_before(code, start)
        constructed = _AFTER_NEW.search(code, max(before - 4, 0), before)
        if not (constructed or _is_member(code, start) or _NOT_A_VALUE.match(code, start)):
            yield start, end
