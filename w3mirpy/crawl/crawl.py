"""The loop that owns the database: it feeds the workers from the queue and records what they bring back."""

import contextlib
import queue
import signal
import threading
from collections.abc import Iterator

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetcher import Fetcher
from w3mirpy.crawl.intake import Intake
from w3mirpy.crawl.job import Job, Result
from w3mirpy.crawl.narrator import Narrator
from w3mirpy.crawl.planner import Planner
from w3mirpy.crawl.robots import RobotsFiles
from w3mirpy.crawl.scheduler import Scheduler
from w3mirpy.crawl.starts import why_none_started
from w3mirpy.crawl.substitutes import doubt_about_redirect
from w3mirpy.crawl.walk import Walk
from w3mirpy.scope import roles, urls
from w3mirpy.store import frontier
from w3mirpy.store.record import DEAD, FAILED, QUEUED, REDIRECT_LOOP, REDIRECTED
from w3mirpy.store.store import Store

_WINDOW = 400
"""How many jobs the workers may have before them."""
_GRACE_SECONDS = 2


class Crawl:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        fetcher: Fetcher,
        walk: Walk,
        planner: Planner,
        intake: Intake,
        narrator: Narrator,
    ) -> None:
        self._store, self._settings, self._fetcher, self._meter = store, settings, fetcher, fetcher.meter
        self._walk, self._planner, self._intake, self._narrator = walk, planner, intake, narrator
        self.robots = RobotsFiles(fetcher.client, settings.agent, store.db.get("robots", {}))
        self._scheduler = Scheduler(settings, fetcher, self.robots, store.db.get("paces", {}), narrator.notices.put)
        self._under_way: set[int] = set()
        self._interrupted = False
        self.cut_by = ""
        """The budget that ended the run before the pass was done."""
        self.no_start: list[str] = []

    def run(self) -> None:
        """Raises KeyboardInterrupt, with everything so far recorded, if it was interrupted."""
        try:
            with self._deferring_interrupts():
                self._all_ranks()
        finally:
            self._scheduler.stop()
            self._meter.abandoned.set()
        self._store.db.set("robots", self.robots.to_record())
        self._store.db.set("paces", self._scheduler.paces())
        self._store.commit()
        if self._interrupted:
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def _deferring_interrupts(self) -> Iterator[None]:
        """Lets the first Ctrl-C wait for a moment at which the record is consistent."""

        def note(number: int, frame: object) -> None:
            if self._interrupted:
                raise KeyboardInterrupt
            self._interrupted = True

        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        ours = [number for number in numbers if signal.getsignal(number) is signal.default_int_handler]
        ours = ours if threading.current_thread() is threading.main_thread() else []
        for number in ours:
            signal.signal(number, note)
        try:
            yield
        finally:
            for number in ours:
                signal.signal(number, signal.default_int_handler)

    def _all_ranks(self) -> None:
        if not self._visit(frontier.STARTS):
            return
        if self._intake.scope_moved:
            self._walk.restart()
            if not self._drain(frontier.STARTS):
                return
        self.no_start = why_none_started(self._store, self._settings, self._walk)
        if self.no_start:
            return
        self._add_sitemaps()
        is_done = self._drain(frontier.SITEMAPS) and self._visit(frontier.REST)
        while is_done and not self._settings.force and self._refuse_doubtful_redirects():
            is_done = self._visit(frontier.REST)
        if is_done:
            failed = self._store.record.where("walk = ? AND outcome = ?", self._walk.number, FAILED)
            self._fetcher.partials.clear(doc.key for doc in failed)

    def _refuse_doubtful_redirects(self) -> bool:
        """Such a document keeps its copy and its recorded links. Says whether there was one."""
        record, walk, found = self._store.record, self._walk, False
        for change in walk.held:
            doc = record.get(change.id)
            is_redirect = doc.outcome == REDIRECTED and doc.walk == walk.number and not doc.roles & roles.START
            if is_redirect and (doubt := doubt_about_redirect(walk, doc)):
                walk.held.drop(doc.id)
                record.update(doc.id, outcome=doubt[0], reason=doubt[1])
                self._intake.expand(doc := record.get(doc.id))
                self._narrator.trouble(doc)
                found = True
        return found

    def _add_sitemaps(self) -> None:
        for url in self._settings.sitemap_urls:
            self._walk.add_sitemap(url)
        declared: set[str] = set()
        for area in self._walk.scope.areas if self._settings.sitemaps else ():
            if area.primary and area.declared not in declared and not area.prefix.startswith("ftp:"):
                declared.add(area.declared)
                named = []
                for reference in self.robots.last_seen(urls.origin(area.prefix)).sitemaps:
                    with contextlib.suppress(ValueError):
                        named.append(urls.join(urls.origin(area.prefix) + "/", reference))
                for url in named:
                    if url.startswith(urls.SCHEMES):
                        self._walk.add_sitemap(urls.clean(url))
                if not named:
                    self._walk.add_sitemap(area.prefix + "sitemap.xml", roles.GUESS)

    def _visit(self, rank: int) -> bool:
        """As `_drain`, but asks once more for redirects that come back on themselves: one may have set a cookie."""
        record, walk = self._store.record, self._walk
        for last_try in (False, True):
            if not self._drain(rank):
                return False
            redirects = record.where("walk = ? AND outcome = ?", walk.number, REDIRECTED)
            in_turn = (doc for doc in redirects if rank != frontier.STARTS or doc.roles & roles.START)
            for doc in [doc for doc in in_turn if not walk.end_of(doc)]:
                if last_try:
                    record.update(doc.id, outcome=DEAD, reason=REDIRECT_LOOP)
                    self._narrator.trouble(record.get(doc.id))
                else:
                    record.update(doc.id, checked=0, outcome=QUEUED)
                    walk.held.drop(doc.id)
                    walk.frontier.add(doc.id, rank)
        return True

    def _drain(self, rank: int) -> bool:
        """Visits everything of this rank. Returns False if the run must end first."""
        tally, scheduler = self._narrator.tally, self._scheduler
        while not self._interrupted:
            files_left = (self._settings.max_files or 1 << 62) - tally.fetched
            spent = self._meter.spent or "Max-Files" * (files_left <= 0)
            room = min(_WINDOW, files_left) - len(self._under_way)
            is_hungry = not spent and (room > _WINDOW // 4 or files_left < _WINDOW)
            fed = is_hungry and room > 0 and self._feed(rank, min(room, 100))
            if not (fed or self._under_way or (spent and self._walk.frontier.has(rank))):
                return True
            # A run that has got nothing done waits for its download, or no run would ever get past that one.
            is_idle = not scheduler.busy or (self._meter.overtime > _GRACE_SECONDS and tally.done)
            if spent and is_idle and scheduler.results.empty():
                self.cut_by = spent
                return False
            self._collect(0 if fed else 0.05)
            self._store.commit_if_due()
            self._narrator.progress(self._walk.frontier.size, self._meter.received)
        self._scheduler.stop()
        self._collect(0)
        return False

    def _feed(self, rank: int, most: int) -> bool:
        entries, jobs = self._walk.frontier.take(rank, most), []
        for number, doc_id in entries:
            doc = self._store.record.get(doc_id)
            if doc_id in self._under_way or doc.checked == self._walk.pass_number:
                if doc_id not in self._under_way:
                    self._intake.expand(doc)
                self._walk.frontier.done(number)
            elif isinstance(planned := self._planner.plan(number, doc), Job):
                self._under_way.add(doc_id)
                jobs.append(planned)
            else:
                self._record(planned)
        if jobs:
            self._scheduler.add(jobs)
        return bool(entries)

    def _collect(self, wait: float) -> None:
        """Records what has arrived, but not so much at once that the workers run dry or a commit is late."""
        with contextlib.suppress(queue.Empty):
            for index in range(32):
                result = (
                    self._scheduler.results.get(timeout=wait)
                    if wait and not index
                    else self._scheduler.results.get_nowait()
                )
                if isinstance(result, BaseException):
                    raise result
                self._under_way.discard(result.job.doc.id)
                self._record(result)
                self._store.commit_if_due()

    def _record(self, result: Result) -> None:
        doc = self._intake.take(result)
        self._walk.frontier.done(result.job.number)
        self._planner.dead_ends.note(doc, result)
        self._narrator.visit(doc, result)
