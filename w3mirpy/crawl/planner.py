"""Decides whether a queued URL needs a request, and with which headers."""

import time
from collections.abc import Callable
from email.utils import formatdate
from functools import cache

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.dead_ends import DeadEnds
from w3mirpy.crawl.job import Job, Result
from w3mirpy.crawl.robots import conditions
from w3mirpy.crawl.statuses import status_text
from w3mirpy.crawl.walk import Walk
from w3mirpy.links import media
from w3mirpy.reading import Drafting, neighbours_of
from w3mirpy.scope import roles, urls
from w3mirpy.store.record import DEAD, FETCHED, REDIRECTED, UNCHANGED, Doc
from w3mirpy.store.store import Store

TRUSTED_FOR = 7 * 86400
"""Under `trust-sitemap`, how long a file that no sitemap dates goes unasked."""

Dated = Callable[[str], float | None]
"""For a one-off: the date of the file that a URL would be saved as, if there is one."""


class Planner:
    def __init__(
        self, store: Store, settings: Settings, walk: Walk, dated: Dated | None, drafting: Callable[[], Drafting | None]
    ) -> None:
        """`drafting` is called once the start URLs have settled where the scope is."""
        self._drafting = cache(drafting)
        self._store, self._settings, self._walk, self._dated = store, settings, walk, dated
        self.dead_ends = DeadEnds(store.record)
        self._referer: Doc | None = None

    def plan(self, number: int, doc: Doc) -> Job | Result:
        """The request to make, or the result if none is needed."""
        settings, scope = self._settings, self._walk.scope
        if not (self._referer and self._referer.id == doc.via):
            self._referer = self._store.record.get(doc.via) if doc.via else None
        job = Job(number, doc, scope.request_url(doc.url), {}, has_original=self._store.has_original(doc))
        usable = job.has_original and not doc.target
        date = self._dated(doc.url) if self._dated else None
        if (settings.only_nonexistent and (usable or date)) or self._is_trusted(doc, usable):
            is_dead = doc.status in (404, 410)
            return Result(job, DEAD, reason=status_text(doc.status)) if is_dead else Result(job, UNCHANGED)
        against = self.dead_ends.objection(doc, self._referer)
        if against and not doc.hash and not scope.judge(doc.url, doc.roles, doc.depth).insisted:
            return Result(job, against[0], reason=against[1], detail=against[2])
        keeps_no_body = doc.roles & roles.SITEMAP or scope.rule_against_type(doc.type)
        if settings.no_date_check or doc.adopted:
            pass
        elif job.has_original or (keeps_no_body and not doc.hash and doc.status == 200):
            job.headers = conditions(doc.etag, doc.modified)
        elif date:
            job.headers = conditions("", formatdate(date, usegmt=True))
        if referer := self._referer_for(job.url):
            job.headers["Referer"] = referer
        if doc.roles & (roles.REQUISITE | roles.GUESS) or settings.offline:
            job.neighbours = neighbours_of(self._store, doc, scope)
        if not (doc.hash or doc.roles & roles.START):
            job.drafting = self._drafting()
        return job

    def _referer_for(self, url: str) -> str:
        """The page's address for its own origin, and only its origin for others, as a browser sends it."""
        referer = self._referer
        while referer and referer.outcome == REDIRECTED and referer.via and referer.via < referer.id:
            referer = self._store.record.get(referer.via)
        if not self._settings.send_referer:
            return ""
        if not referer or referer.outcome == REDIRECTED:
            return self._settings.initial_referer
        if referer.url.startswith("https:") and not url.startswith("https:"):
            return ""
        return referer.url if urls.origin(referer.url) == urls.origin(url) else urls.origin(referer.url) + "/"

    def _is_trusted(self, doc: Doc, usable: bool) -> bool:
        """Whether, going by the sitemap, nothing can have happened to `doc`."""
        if not self._settings.trust_sitemap or self._settings.no_date_check or doc.adopted:
            return False
        if (
            doc.roles & (roles.START | roles.SITEMAP)
            or (doc.hash and not usable)
            or not (doc.checked_at and doc.status)
        ):
            return False
        if doc.listed and doc.roles & roles.LISTED:
            return usable and doc.listed == doc.listed_then
        if doc.type in media.PAGES and doc.hash and not doc.twin:
            return False
        if doc.twin and self._store.record.get(doc.twin).outcome != UNCHANGED:
            return False
        has_changed_referer = self._referer and self._referer.outcome == FETCHED
        return time.time() - doc.checked_at < TRUSTED_FOR and not has_changed_referer
