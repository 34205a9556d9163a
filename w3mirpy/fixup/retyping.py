"""Corrects what an earlier release took for a page, stylesheet or script because the server called it one."""

from dataclasses import replace

from w3mirpy.links import media
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.format1 import signatures
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store


def is_due(store: Store) -> bool:
    """Tells whether the record may hold copies that another release entered and this one has not fixed."""
    if signature := store.state.files_signature:
        return not signatures.is_of_this_release(signature)
    # No fix pass has said which release made it, so any earlier run may have been another's.
    return store.state.run_number > 1


def _head(store: Store, resource: Resource) -> bytes:
    if path := store.as_served(resource):
        with open(path, "rb") as file:
            return file.read(media.SNIFFED)
    return (store.original(resource) or b"")[: media.SNIFFED]


def retype(store: Store, allocator: NameAllocator) -> None:
    """Gives each such copy its true type, and the name that goes with it. Changes the record alone."""
    for resource in store.queries.copies_of_type(*media.SCANNED_TEXTS):
        response, copy = resource.response, resource.copy
        true_type = media.corrected(response.type, resource.url, _head(store, resource), response.charset)
        if true_type == response.type or not store.keep_original(resource):
            continue
        corrected = replace(response, type=true_type, scanner_id="")
        store.resources.replace_copy(resource.id, corrected, pinned=copy.pinned, adopted=copy.adopted)
        if copy.gone:
            store.resources.mark_gone(resource.id)
        store.links.replace(resource.id, [])
        resource = store.resources.get(resource.id)
        if not copy.adopted and allocator.wanted(resource) != copy.wanted:
            allocator.release(resource)
            allocator.give(resource)
