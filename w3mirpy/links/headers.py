"""A page's `Link` and `Refresh` headers, as the tags that say the same. A file on disk has no headers."""

import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from w3mirpy.links import vocabulary
from w3mirpy.links.engine import compiled
from w3mirpy.links.model import Header

_LINK = compiled(r"""<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]++|\\.)*+"?)*+)""")
_PARAMETER = compiled(r""";\s*+([-\w*]++)\s*+(?:=\s*+(?:"((?:[^"\\]++|\\.)*+)"?|([^;\s]*+)))?""")
_HAS_ADDRESS = re.compile(r"\s*+[\d.]++[\s;,]++\S")
_SHOWN = frozenset((b"stylesheet", b"icon"))
_HEEDED = vocabulary.DISPLAY_RELATIONS | vocabulary.EDIT_RELATIONS


def _tag(name: str, attributes: dict[str, str]) -> str:
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<{name}{written}/>"


def _in_ascii(value: str) -> str:
    return quote(value, bytes(range(32, 127)), "latin-1", "replace")


def _link_tags(value: str, relations: frozenset[bytes]) -> Iterator[str]:
    for target, rest in _LINK.findall(value):
        # Of two parameters with one name, the first counts.
        parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
        if relations & set(parameters.get("rel", "").lower().encode().split()) and "anchor" not in parameters:
            kept = {name: parameters[name] for name in ("rel", "media", "title") if name in parameters}
            yield _tag("link", kept | {"href": target})


def _tags(headers: Iterable[Header], relations: frozenset[bytes]) -> Iterator[str]:
    for name, value in headers:
        if name == "link":
            yield from _link_tags(_in_ascii(value), relations)
        elif name == "refresh" and _HAS_ADDRESS.match(value):
            yield _tag("meta", {"http-equiv": "refresh", "content": _in_ascii(value)})


def with_links(headers: Iterable[Header]) -> list[Header]:
    """Returns those of a reply's headers that `all_tags` makes anything of."""
    return [header for header in headers if header[0] in ("link", "refresh") and all_tags([header])]


def all_tags(headers: Iterable[Header]) -> bytes:
    """Returns a tag for each requisite and each link that acts, and for a refresh that leads to an address."""
    return "".join(_tags(headers, _HEEDED)).encode()


def shown_tags(headers: Iterable[Header]) -> bytes:
    """Returns those of `all_tags` without which the copy would look or behave otherwise."""
    return "".join(_tags(headers, _SHOWN)).encode()
