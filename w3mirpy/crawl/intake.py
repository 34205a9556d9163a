"""Enters a visit's result in the record. What is new goes into the mirror; what would replace something is held."""

import time
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.crawl import starts
from w3mirpy.crawl.job import Result
from w3mirpy.crawl.substitutes import doubt_about_body
from w3mirpy.crawl.walk import Walk
from w3mirpy.dates import moment
from w3mirpy.events import Document, Observer
from w3mirpy.links import media
from w3mirpy.links.model import Scan
from w3mirpy.reading import Reader
from w3mirpy.scope import roles, rules, urls
from w3mirpy.store import objects
from w3mirpy.store.names import Claims
from w3mirpy.store.record import (
    DEAD,
    DRAFTED,
    EXCLUDED,
    FAILED,
    FETCHED,
    REDIRECTED,
    SITEMAP_KEY,
    SKIPPED,
    UNCHANGED,
    WRONG_GUESS,
    Doc,
    Version,
)
from w3mirpy.store.store import Store
from w3mirpy.store.whereabouts import Whereabouts

Links = list[tuple[int, int]]


class Intake:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        walk: Walk,
        where: Whereabouts,
        reader: Reader,
        observer: Observer,
        *,
        guest: bool,
    ) -> None:
        self._store, self._record, self._settings = store, store.record, settings
        self._walk, self._where, self._reader, self._observer = walk, where, reader, observer
        self.claims = Claims(store, settings, where.with_former)
        self._is_update = bool(store.db.get("applied"))
        self._guest = guest
        self.scope_moved = False

    def take(self, result: Result) -> Doc:
        """Returns the document as it now stands."""
        doc = self._record.get(result.job.doc.id)
        if doc.roles & roles.START and not self._settings.flat:
            self._follow_start(doc, result)
        changes: dict[str, object] = {}
        links = None
        if doc.roles & roles.SITEMAP:
            self._sitemap(doc, result, changes)
        elif result.outcome == FETCHED:
            links = self._body(doc, result, changes)
        elif result.outcome == UNCHANGED:
            self._confirm(doc, result, changes)
        elif result.outcome == REDIRECTED:
            target = self._settings.scope.stripped(result.location)
            self._absence(
                doc, result.version._replace(target=self._record.id_of(urls.identity(target), target)), changes
            )
        elif result.outcome == DEAD and result.version.status in (404, 410):
            self._absence(doc, result.version, changes)
        if result.url and result.url != doc.url and not self._settings.flat:
            changes["url"] = result.url
        if result.url and result.outcome != FAILED:
            changes = {"checked_at": int(time.time()), "listed_then": doc.listed} | changes
        changes |= {"checked": self._walk.pass_number, "outcome": result.outcome}
        changes |= {"reason": result.reason, "detail": result.detail}
        self._record.update(doc.id, **changes)
        doc = doc._replace(**changes)  # type: ignore[arg-type]
        self.expand(doc, links)
        return doc

    def expand(self, doc: Doc, links: Links | None = None) -> None:
        if doc.outcome == EXCLUDED and (doc.reason != rules.IGNORED_TYPE or doc.type not in media.PAGES):
            return
        if links is None:
            self._reader.refresh(self._store, doc, self._walk.scope)
        self._walk.expand(doc, links)

    def _follow_start(self, doc: Doc, result: Result) -> None:
        if result.outcome not in (FETCHED, UNCHANGED, REDIRECTED) or not result.url:
            return
        declared, prefix = starts.area_after(self._store, self._settings, doc, result.location or result.url)
        if prefix is None:
            result.outcome = FAILED
            result.reason = (
                f"it redirects to {result.location}, outside the scope. If the site has moved, change the URL"
            )
        elif prefix and result.outcome != REDIRECTED and self._where.move(declared, prefix):
            cause = f"{declared} leads to {result.url}, so " * (declared != result.url)
            self._observer.notice(f"{cause}the scope is {prefix}")
            self._walk.scope, self.scope_moved = self._where.scope, True
            self.claims.naming.scope = self._where.with_former
            if not self._guest:
                self._where.save()

    def _hold(self, doc: Doc, version: Version, changes: dict[str, object], heir_of: int = 0) -> None:
        self._walk.held.put(doc.id, version, heir_of)
        # If the change is never applied, the next pass must not take the sitemap's word that it was.
        changes |= {"checked_at": 0, "listed_then": ""}

    def _absence(self, doc: Doc, version: Version, changes: dict[str, object]) -> None:
        """A redirect, or the word that there is no such document."""
        if (doc.status, doc.target, doc.fragment) == (version.status, version.target, version.fragment):
            return
        if doc.hash or doc.target:
            self._hold(doc, version, changes)
        else:
            changes |= version._asdict() | {"moved": int(bool(version.target))}

    def _confirm(self, doc: Doc, result: Result, changes: dict[str, object]) -> None:
        if result.version.hash:
            changes |= {"etag": result.version.etag, "modified": result.version.modified}
        if result.url and doc.hash and (doc.status != 200 or doc.gone):
            changes |= {"status": 200, "target": 0, "fragment": "", "gone": 0, "moved": 1}
        if rule := self._walk.scope.rule_against_type(doc.type) if doc.type else None:
            result.outcome, result.reason, result.detail = EXCLUDED, rules.IGNORED_TYPE, str(rule)

    def _body(self, doc: Doc, result: Result, changes: dict[str, object]) -> Links | None:
        version, temporary, reading = result.version, str(result.body), result.reading
        is_guess = doc.roles & ~roles.HINT == roles.GUESS
        if is_guess and version.type in media.PAGES and media.expected_at(doc.url) not in media.PAGES:
            objects.discard(temporary)
            result.outcome, result.reason = SKIPPED, WRONG_GUESS
            return None
        if not self._settings.force and (doubt := doubt_about_body(doc, version)):
            objects.discard(temporary)
            result.outcome, result.reason = FAILED, doubt
            return None
        for problem in reading.problems[:5] if reading else ():
            self._observer.warning(f"{doc.url}: {problem}")
        if self._observer.wants_documents:
            self._announce(doc, result, temporary)
        source, rule = doc.id, self._walk.scope.rule_against_type(version.type)
        if rule:
            objects.discard(temporary)
            result.outcome, result.reason, result.detail = EXCLUDED, rules.IGNORED_TYPE, str(rule)
            if doc.hash:
                self._hold(doc, version._replace(hash=""), changes)
                source = -doc.id
            else:
                changes |= version._replace(hash="")._asdict()
        elif not self._place(doc._replace(**version._asdict()), doc, result, changes):
            self._store.objects.put_file(version.hash, temporary, move=True)
            predecessor = None if doc.hash else self._where.predecessor(doc.url)
            self._hold(doc, version, changes, predecessor.id if predecessor else 0)
            source = -doc.id
        if not reading and source > 0 and not doc.scanned:
            return []
        return self._record.set_links(source, reading.edges if reading else (), reading.scan if reading else b"")

    def _place(self, new: Doc, old: Doc, result: Result, changes: dict[str, object]) -> bool:
        """Puts a document in the mirror at once if that takes nothing away."""
        if old.hash or old.target or self._where.predecessor(new.url):
            return False
        wanted = self.claims.wanted(new)
        if old.name or (self._is_update and self.claims.holder(wanted)):
            return False
        name, twin = self.claims.claim(new, wanted)
        temporary, draft = str(result.body), result.reading.draft if result.reading else None
        if twin or self._settings.disposition == "forget" or self._settings.forecast:
            objects.discard(temporary)
        else:
            self._store.tree.put(
                name, temporary, (draft and draft.hash) or new.hash, new.id, new.hash, moment(new.modified)
            )
        changes |= {field: getattr(new, field) for field in Version._fields}
        changes |= {"name": name, "wanted": wanted, "twin": twin, "guest": int(self._guest), "moved": 1}
        changes["dirty"] = DRAFTED if draft and draft.name == name else 1
        return True

    def _announce(self, doc: Doc, result: Result, temporary: str) -> None:
        scan = Scan.unpack(result.reading.scan) if result.reading else None
        links = dict.fromkeys(link.url for link in scan.links if link.role != roles.GUESS) if scan else {}
        version = result.version
        self._observer.document(Document(doc.url, version.type, version.size, tuple(links), Path(temporary).read_bytes))

    def _sitemap(self, doc: Doc, result: Result, changes: dict[str, object]) -> None:
        if result.outcome not in (FETCHED, DEAD):
            return
        edges = {}
        for listing in result.listings:
            url = self._settings.scope.stripped(listing.url)
            key = SITEMAP_KEY * listing.is_sitemap + urls.identity(url)
            edges[key] = key, url, roles.SITEMAP if listing.is_sitemap else roles.PAGE | roles.LISTED
            self._record.update(self._record.id_of(key, url), listed=listing.lastmod)
        self._record.set_links(doc.id, edges.values())
        changes |= result.version._asdict()
        root = urls.origin(doc.url) + "/sitemap.xml"
        if doc.roles & roles.GUESS and not edges:
            self._walk.add_sitemap(root, roles.GUESS)
