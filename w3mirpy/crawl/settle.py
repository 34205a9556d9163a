"""Applies a finished pass to the record: replacements, removals and names. The fix pass then makes the files follow."""

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.walk import Walk
from w3mirpy.events import Observer, Tally
from w3mirpy.links import media
from w3mirpy.scope import roles
from w3mirpy.store.held import Change
from w3mirpy.store.names import Claims
from w3mirpy.store.record import FAILED, REDIRECT_LOOP, Doc, Version
from w3mirpy.store.store import Store
from w3mirpy.store.whereabouts import Whereabouts

_HAS_FAILED = 500
_NO_COPY = {"hash": "", "size": 0, "etag": "", "modified": "", "scanned": "", "gone": 0, "found": 0, "dirty": 0}


class Settlement:
    """Commits nothing, so that a pass is applied whole or not at all."""

    def __init__(self, store: Store, walk: Walk, claims: Claims, *, guest: bool) -> None:
        self._store, self._record, self._walk, self._claims, self._guest = store, store.record, walk, claims, guest

    def apply(self, settings: Settings, where: Whereabouts, observer: Observer, tally: Tally) -> None:
        record, walk = self._record, self._walk
        blind = self._note_failures(where)
        for twin in record.twins():
            if (walk.held.get(twin.twin) or twin).hash != (walk.held.get(twin.id) or twin).hash:
                self._store.keep_original(twin)
        for change in walk.held:
            doc = record.get(change.id)
            if walk.has_reached(doc) and doc.reason != REDIRECT_LOOP:
                self._change(doc, change)
        record.mark_found(walk.number, media.PAGES, roles.PAGE, all_seen=not (self._guest or blind))
        if settings.remove and not self._guest:
            for doc in record.where("gone AND hash != '' AND NOT adopted"):
                observer.visited(doc.name or doc.url, "removed")
                tally.removed += 1
                self._drop(doc)
        for doc in record.twins():
            if record.get(doc.twin).hash != doc.hash:
                self._claims.release(doc)
        for doc in record.where("hash != '' AND name = ''"):
            self._claims.give(doc)
        for doc in record.where("name != wanted AND hash != '' AND NOT gone AND NOT twin AND NOT adopted"):
            self._take_plain_name(record.get(doc.id))

    def _note_failures(self, where: Whereabouts) -> bool:
        """Says whether a failure may hide documents, since there are no recorded links to go by.

        A new page is given the benefit of the doubt once, or one broken link would stop all removal for good.
        """
        hides = False
        for doc in self._record.where("walk = ? AND outcome = ? AND hash = ''", self._walk.number, FAILED):
            if predecessor := where.predecessor(doc.url):
                self._record.update(doc.id, target=predecessor.id, moved=1)
                hides = True
            elif not doc.status and doc.roles & (roles.PAGE | roles.SITEMAP) and not doc.is_guess:
                self._record.update(doc.id, status=_HAS_FAILED)
                hides = True
        return hides

    def _drop(self, doc: Doc) -> None:
        self._claims.release(self._record.get(doc.id))
        self._record.update(doc.id, **_NO_COPY, status=doc.status * (doc.status != 200), moved=1)
        self._record.set_links(doc.id, ())

    def _change(self, doc: Doc, change: Change) -> None:
        record, version = self._record, change.version
        record.update(doc.id, listed_then=doc.listed, checked_at=version.fetched)
        if not version.hash:
            if not (self._guest and doc.hash) and version.status != 200:
                record.update(doc.id, status=version.status, target=version.target, fragment=version.fragment, moved=1)
            return
        # Pictures and subtitles may be copied into the pages that use them.
        is_embedded = version.type.startswith("image/") or version.type == "text/vtt"
        moved = doc.moved or doc.target or not doc.hash or is_embedded
        guest = doc.guest if doc.hash else self._guest
        record.update(doc.id, **version._asdict(), adopted=0, gone=0, dirty=1, moved=bool(moved), guest=guest)
        self._walk.held.promote_links(doc.id)
        before = record.get(change.heir_of) if change.heir_of else doc
        if change.heir_of and before.hash and not self._walk.has_reached(before) and not self._guest:
            self._claims.hand_over(before, doc.id)
            self._drop(before)
            record.update(before.id, **Version(301, target=doc.id)._asdict())
        doc = record.get(doc.id)
        if doc.name and before.type != doc.type and (wanted := self._claims.wanted(doc)) != doc.wanted:
            if before.adopted:
                record.update(doc.id, wanted=wanted)
            else:
                self._claims.release(doc)

    def _take_plain_name(self, doc: Doc) -> None:
        """Gives `app.js?v=4` the name `app.js` once `app.js?v=3` is no longer used.

        Likewise `a/` takes over from an `a/index.html` that is gone, and shares with one that is the same again.
        """
        plain = doc.name[: doc.name.rfind("/") + 1] + doc.wanted.rpartition("/")[2]
        if plain == doc.name or doc.twin or self._guest:
            return
        holder = self._claims.holder(plain)
        if not (doc.type in (media.CSS, media.SCRIPT) or (holder and self._claims.is_same_place(holder, doc))):
            return
        leaving = [holder, *self._record.where("twin AND twin = ?", holder.id)] if holder else []
        if holder and holder.hash == doc.hash and self._claims.is_same_place(holder, doc):
            leaving = []
        if all(each.gone for each in leaving) and all(map(self._store.keep_original, [doc, *leaving])):
            for each in [doc, *reversed(leaving)]:
                self._claims.release(self._record.get(each.id))
            for each in [doc, *leaving]:
                self._claims.give(each)
