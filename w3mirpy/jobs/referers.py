"""Reads the mirror's link graph."""

from collections.abc import Iterator
from dataclasses import dataclass

from w3mirpy.base.errors import MirrorError
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.scope import made_up, urls
from w3mirpy.store.graph import Referers
from w3mirpy.store.store import Store, reading


@dataclass(frozen=True)
class Redirect:
    """A URL, and where the site sends those who ask for it."""

    url: str
    target: str


def referers(place: MirrorPlace, url: str = "") -> Iterator[Referers]:
    """Yields who links to each URL of the mirror, or only to `url`. Raises MirrorError if that is unknown."""
    with reading(place.root()) as store:
        for each in store.graph.referers(_key_of(store, url)):
            if not made_up.is_rendering(each.url):
                sources = list(dict.fromkeys(map(made_up.shown_url, each.sources)))
                yield Referers(made_up.shown_url(each.url), each.is_start, sources)


def redirects(place: MirrorPlace, url: str = "") -> Iterator[Redirect]:
    """Yields every redirect, or only those from and to `url`. Raises MirrorError if that is unknown."""
    with reading(place.root()) as store:
        key = _key_of(store, url)
        for resource in store.queries.redirects():
            assert resource.response.target
            target = store.resources.get(resource.response.target)
            if not key or key in (resource.key, target.key):
                yield Redirect(resource.url, target.url + resource.response.fragment)


def _key_of(store: Store, url: str) -> str:
    if not url:
        return ""
    key = urls.identity(url)
    if not store.resources.find(key):
        raise MirrorError(f"nothing in the mirror links to {url}")
    return key
