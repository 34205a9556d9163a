"""Gives documents their new names after a directive that shapes names has changed."""

from w3mirpy.config.settings import Settings
from w3mirpy.scope import roles
from w3mirpy.scope.rules import Scope
from w3mirpy.store.names import Claims
from w3mirpy.store.store import Store


def signature(settings: Settings, scope: Scope) -> list[object]:
    areas = [[area.key, area.directory] for area in scope.areas]
    rewrites = [rewrite.expression.text for rewrite in scope.rewrites]
    return [settings.names, settings.index_name, settings.lowercase, scope.requisites, areas, rewrites]


def is_due(store: Store, settings: Settings, scope: Scope) -> bool:
    return bool(store.db.get("naming") != signature(settings, scope))


def rename(store: Store, settings: Settings, scope: Scope) -> None:
    """Changes the record alone. The originals go to the object store, from which the files are made anew."""
    record, claims, complete = store.record, Claims(store, settings, scope), True
    if (store.db.get("naming") or [settings.names])[0] != settings.names:
        claims.rebuild()
    for doc in record.where("hash != '' AND NOT guest"):
        belongs = scope.area_of(doc.url) or (scope.requisites and doc.roles & (roles.REQUISITE | roles.GUESS))
        if not belongs or (wanted := claims.wanted(doc)) == doc.wanted:
            continue
        if not store.keep_original(doc):
            complete = False
            continue
        claims.release(record.get(doc.id))
        # A document that has left the scope makes way.
        holder = claims.holder(wanted)
        if holder and not holder.guest and not scope.shows(holder.url, holder.type, holder.roles):
            while holder and store.keep_original(holder):
                claims.release(holder)
                record.update(holder.id, wanted=holder.name, gone=1)
                holder = claims.holder(wanted)
    for doc in record.where("hash != '' AND name = ''"):
        if scope.shows(doc.url, doc.type, doc.roles):
            claims.give(doc)
    for doc in record.where("hash != '' AND name = ''"):
        claims.give(doc, "" if scope.area_of(doc.url) else doc.wanted)
    store.db.set("naming", signature(settings, scope) if complete else [settings.names])
