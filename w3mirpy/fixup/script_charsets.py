"""Names a script's encoding in the tag that loads it, where a header did. The script itself stays as served."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from w3mirpy.base import limits
from w3mirpy.fixup.links import Destination
from w3mirpy.links import charset, media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Scan, Use
from w3mirpy.store.store import Store


def script_tags(scan: Scan) -> Iterator[tuple[Link, int]]:
    """Yields the link of each `<script>` tag, and where the tag can take an attribute."""
    for link in scan.links:
        if link.edits and link.use is Use.PLAIN:
            yield from ((link, start) for start, end, text in link.edits if start == end and not text)


class ScriptCharsets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.needed_by = lru_cache(1024)(self._needed_by)

    def _needed_by(self, resource_id: int) -> str:
        """Returns the encoding that only its header gave a script, or "" if there is none or any will do."""
        resource = self._store.resources.get(resource_id)
        response = resource.response
        if response.type != media.SCRIPT or not response.charset or response.size > limits.PARSED_SIZE:
            return ""
        name = charset.standard_name(response.charset)
        is_plain = (
            charset.codec_of(name) not in charset.NOT_ASCII_BASED and (self._store.original(resource) or b"").isascii()
        )
        return "" if is_plain else name

    def edits(
        self, scan: Scan, find: Callable[[Link], Destination | None], is_declared: Callable[[], bool]
    ) -> Iterator[Edit]:
        """Yields the edits to a page. `is_declared` tells whether it states the encoding that it lends its scripts."""
        for link, at in script_tags(scan):
            name = self.needed_by(to.id) if (to := find(link)) else ""
            if name and (charset.codec_of(name) != scan.codec or not is_declared()):
                yield at, at, escaped(f' charset="{name}"', link.syntax[1:])
