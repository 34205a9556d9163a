"""Puts into a document what a browser refuses to load from another file on disk."""

import base64
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from w3mirpy.base import limits
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import charset, media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Use
from w3mirpy.links.rewriting import quoted_fragment
from w3mirpy.scope import urls
from w3mirpy.store.store import Store

if TYPE_CHECKING:
    from w3mirpy.fixup.sprites import Sprite

_DEEPEST_SPRITE = 4


class Inliner:
    def __init__(self, store: Store, destinations: Destinations) -> None:
        self._store, self._destinations = store, destinations
        self._sprite = lru_cache(4)(self._read_sprite)
        self._data_url = lru_cache(32)(self._read_data_url)
        self._room = 0
        """How many more bytes the present document may take."""

    def edits(self, name: str, links: list[Link]) -> Iterator[tuple[Link, list[Edit]]]:
        """Each of the links in the file `name` that can be inlined, and the edits that do it."""
        self._room = limits.INLINED_SIZE
        for link in links:
            if not (to := self._destinations.of(link.url)) or self._room <= 0:
                continue
            spans = list(zip(link.spans[::2], link.spans[1::2], strict=True))
            fragment = to.fragment or quoted_fragment(link.fragment)
            edits: list[Edit] = []
            if to.name == name:
                edits = [(*span, escaped(fragment, link.syntax)) for span in spans if fragment]
            elif link.use is Use.SPRITE:
                for span, (at, _, _) in zip(spans, link.edits, strict=True):
                    if copy := self._icon(to.id, fragment, f"w3mir{span[0]}-", 0):
                        # Only the layers around the whole tag apply to markup put beside it.
                        edits += (at, at, escaped(copy[0], link.syntax[1:])), (*span, escaped(copy[1], link.syntax))
            elif (url := self._data_url(to.id)) and len(url) * len(spans) <= self._room:
                self._room -= len(url) * len(spans)
                text = escaped(url + fragment, link.syntax)
                edits = [(*span, text) for span in spans]
            if edits:
                yield link, edits

    def _read_data_url(self, resource_id: int) -> str:
        resource = self._store.resources.get(resource_id)
        response = resource.response
        if response.type in media.PAGES or response.size > limits.EMBEDDED_SIZE:
            return ""
        if (data := self._store.original(resource)) is None:
            return ""
        label = f";charset={response.charset}" if response.charset else ""
        return f"data:{response.type}{label};base64,{base64.b64encode(data).decode()}"

    def _read_sprite(self, resource_id: int) -> "tuple[str, Sprite] | None":
        from w3mirpy.fixup.sprites import Sprite

        resource = self._store.resources.get(resource_id)
        response = resource.response
        if response.type not in media.XMLS or response.size > limits.SPRITE_SIZE:
            return None
        if (data := self._store.original(resource)) is None:
            return None
        self._room -= response.size
        try:
            return resource.url, Sprite(charset.text_of(data, response.type, response.charset))
        except ValueError:
            return None

    def _icon(self, resource_id: int, fragment: str, prefix: str, depth: int) -> tuple[str, str] | None:
        """The markup that defines an icon, and the reference to it.

        Each use gets its own copy: one in a hidden or removed part of the page would not serve the others.
        """
        if self._room <= 0 or depth > _DEEPEST_SPRITE or not (found := self._sprite(resource_id)):
            return None
        (base, sprite), nested = found, list[str]()

        def outside(element: str, reference: str) -> str:
            try:
                url, mark, rest = urls.join(base, reference).partition("#")
            except ValueError:
                return ""
            if not url.startswith(urls.SCHEMES):
                return reference if url.startswith("data:image/") else ""
            to = self._destinations.of(url) if self._room > 0 else None
            if (
                to
                and element == "use"
                and (icon := self._icon(to.id, mark + rest, f"{prefix}{len(nested)}-", depth + 1))
            ):
                nested.append(icon[0])
                return icon[1]
            embedded = self._data_url(to.id) if to and element != "a" else ""
            self._room -= len(embedded)
            return (embedded or url) + mark + rest

        markup = sprite.copy(unquote(fragment[1:]), prefix, outside, self._room)
        self._room -= len(markup)
        return "".join([*nested, markup]), f"#{prefix}{fragment[1:]}"
