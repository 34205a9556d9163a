"""Follows the redirects that the record has."""

from collections.abc import Iterator
from pathlib import Path

from w3mirpy.base import limits
from w3mirpy.config.settings import Settings
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store


def redirect_chain(store: Store, resource: Resource, *, newest: bool = False) -> Iterator[Resource]:
    """Yields `resource`, and each one that it redirects to in turn. With `newest`, held responses count.

    A chain is cut one step past the limit on redirects, so the last resource of a loop still has a target.
    """
    for _ in range(limits.REDIRECTS + 2):
        yield resource
        response = store.held.newest_response(resource) if newest else resource.response
        if not response.target:
            return
        resource = store.resources.get(response.target)


def start_file(store: Store, settings: Settings) -> Path | None:
    """The file that a reader opens first: that of the first start URL that has one."""
    for start in settings.starts:
        if resource := store.resources.at(start.url):
            *_, end = redirect_chain(store, resource)
            if end.has_copy and end.copy.name:
                return store.root / end.copy.name
    return None
