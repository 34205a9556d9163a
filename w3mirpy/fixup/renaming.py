"""Gives copies their new names after a directive that shapes names has changed."""

from w3mirpy.config.settings import Settings
from w3mirpy.scope.rules import Scope
from w3mirpy.store import former_names
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.format1 import signatures
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store


def is_due(store: Store, settings: Settings, scope: Scope) -> bool:
    return store.state.names_signature != signatures.names_signature(settings, scope)


def mark_done(store: Store, settings: Settings, scope: Scope) -> None:
    store.state.names_signature = signatures.names_signature(settings, scope)


def _is_shown(resource: Resource, scope: Scope) -> bool:
    return scope.shows(resource.url, resource.response.type, resource.discovery.roles)


def rename(store: Store, settings: Settings, scope: Scope) -> None:
    """Changes the record alone. The originals go to the object store, from which the files are made anew."""
    allocator, is_complete = NameAllocator(store, settings, scope), True
    before = store.state.names_signature
    if before:
        former_names.remember(store, before)
    if before and not signatures.has_name_style(before, settings):
        allocator.rebuild()
    for resource in store.queries.copies():
        if resource.copy.pinned or not scope.reaches(resource.url, resource.discovery.roles):
            continue
        wanted = allocator.wanted(resource)
        if wanted == resource.copy.wanted:
            continue
        if store.keep_original(resource):
            allocator.release(store.resources.get(resource.id))
            _make_way(store, allocator, scope, wanted)
        else:
            is_complete = False
    _restore_former_names(store, allocator, settings, scope)
    # What is still in the scope chooses first.
    for resource in store.queries.unnamed_copies():
        if _is_shown(resource, scope):
            allocator.give(resource)
    for resource in store.queries.unnamed_copies():
        allocator.give(resource, "" if scope.area_of(resource.url) else resource.copy.wanted)
    if is_complete:
        mark_done(store, settings, scope)
    else:
        store.state.names_signature = signatures.unfinished_names_signature(settings)


def _restore_former_names(store: Store, allocator: NameAllocator, settings: Settings, scope: Scope) -> None:
    for former in former_names.recall(store, signatures.names_signature(settings, scope)):
        resource = store.resources.find(former.key)
        if resource and resource.has_copy and not resource.copy.name and allocator.wanted(resource) == former.wanted:
            allocator.give(resource, former.name)


def _make_way(store: Store, allocator: NameAllocator, scope: Scope, name: str) -> None:
    """Takes `name` from a copy that has left the scope, and from those that share its file."""
    holder = allocator.holder(name)
    if not holder or holder.copy.pinned or _is_shown(holder, scope):
        return
    while holder and store.keep_original(holder):
        allocator.release(holder)
        store.resources.set_wanted(holder.id, holder.copy.name)
        store.resources.mark_gone(holder.id)
        holder = allocator.holder(name)
