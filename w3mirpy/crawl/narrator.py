"""Turns visits into counts and events."""

import queue

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.job import Result
from w3mirpy.crawl.walk import Walk
from w3mirpy.events import Observer, Tally
from w3mirpy.links import charset
from w3mirpy.links.escapes import decoded, html_unescaped
from w3mirpy.links.model import Scan
from w3mirpy.scope import roles
from w3mirpy.scope.rules import Scope
from w3mirpy.store.record import DEAD, FAILED, FETCHED, REDIRECTED, UNCHANGED, WRONG_GUESS, Doc
from w3mirpy.store.store import Store
from w3mirpy.text import human_size


def spoils_run(doc: Doc, scope: Scope) -> bool:
    """Whether the failure of `doc` makes the run partial. Guesses and other hosts' requisites do not."""
    if doc.is_guess:
        return False
    host = doc.url.split("/", 3)[2]
    return bool(doc.roles & (roles.START | roles.SITEMAP)) or any(
        host == a.prefix.split("/", 3)[2] for a in scope.areas
    )


class Narrator:
    def __init__(self, store: Store, settings: Settings, walk: Walk, observer: Observer) -> None:
        self._store, self._settings, self._walk, self._observer = store, settings, walk, observer
        self.tally = Tally()
        self.notices: queue.SimpleQueue[str] = queue.SimpleQueue()
        """Where other threads leave what they have to say."""

    def progress(self, queued: int, received: int) -> None:
        while not self.notices.empty():
            self._observer.notice(self.notices.get())
        self.tally.queued, self.tally.received = queued, received
        self._observer.progress(self.tally)

    def trouble(self, doc: Doc) -> None:
        """For one that failed or is dead."""
        if doc.is_guess:
            self._observer.visited(doc.url, WRONG_GUESS, routine=True)
        elif doc.outcome == DEAD:
            self.tally.dead += 1
            self._observer.visited(doc.url, f"dead link: {doc.reason}")
        else:
            self.tally.failed += 1
            if not doc.roles & roles.START:
                tell = self._observer.error if spoils_run(doc, self._walk.scope) else self._observer.warning
                tell(f"{doc.url}: {doc.reason}")

    def visit(self, doc: Doc, result: Result) -> None:
        tally, observer = self.tally, self._observer
        tally.done += 1
        subject = doc.url if self._settings.one_off else doc.name or doc.url
        if doc.outcome in (DEAD, FAILED):
            self.trouble(doc)
        elif doc.roles & roles.SITEMAP:
            observer.visited(doc.url, "sitemap", routine=True)
        elif doc.outcome == FETCHED:
            tally.fetched += 1
            observer.visited(subject, human_size(result.version.size))
        elif doc.outcome == UNCHANGED:
            tally.unchanged += not doc.target
            observer.visited(subject, "unchanged", routine=True)
        elif doc.outcome == REDIRECTED:
            observer.visited(doc.url, f"redirects to {result.location}", routine=True)
        else:
            observer.visited(doc.url, "skipped: " + ": ".join(filter(None, (doc.reason, doc.detail))))
        if self._settings.list_urls and doc.outcome in (FETCHED, UNCHANGED):
            self._list(doc, result)

    def _list(self, doc: Doc, result: Result) -> None:
        packed = result.reading.scan if result.reading else self._store.record.packed_scan(doc.id)
        if not (scan := packed and Scan.unpack(packed)):
            return
        data = result.listed or (self._store.original(doc) if doc.outcome == UNCHANGED else None) or b""
        data, found = charset.scannable(data, scan.codec), []
        for link in scan.links:
            if link.role != roles.GUESS and not link.spans:
                found.append((0, link.url + link.fragment))
            for start, end in zip(link.spans[::2], link.spans[1::2], strict=True):
                fragment = decoded(html_unescaped(data[start + link.size : end]), scan.codec)
                found.append((start, link.url + link.fragment + fragment))
        self._observer.listed([url for _, url in sorted(found, key=lambda each: each[0])])
