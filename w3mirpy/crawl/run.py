"""A whole run of w3mir: fetch, decide whether to apply, snapshot, fix."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict

from w3mirpy.config.settings import Settings
from w3mirpy.crawl import closing, session
from w3mirpy.crawl.catch_all import shows_one_page
from w3mirpy.crawl.crawl import Crawl
from w3mirpy.crawl.fetcher import Fetcher
from w3mirpy.crawl.intake import Intake
from w3mirpy.crawl.narrator import Narrator
from w3mirpy.crawl.planner import Dated, Planner
from w3mirpy.crawl.robots import RobotsFiles
from w3mirpy.crawl.safeguard import Safeguard
from w3mirpy.crawl.settle import Settlement
from w3mirpy.crawl.walk import Walk
from w3mirpy.errors import MirrorError
from w3mirpy.events import Observer, Summary
from w3mirpy.fixup import renaming
from w3mirpy.fixup.run import adopt_if_old, start_file, umask
from w3mirpy.fixup.view import View
from w3mirpy.net.client import Client
from w3mirpy.net.guard import Resolver, system_resolver
from w3mirpy.reading import Drafting, Reader
from w3mirpy.scope import urls
from w3mirpy.store import owner
from w3mirpy.store.objects import digest
from w3mirpy.store.store import Store, writing
from w3mirpy.store.whereabouts import Whereabouts
from w3mirpy.text import counted

_SCOPING = (
    *("URL", "Also", "Also-queue", "Queue", "Sitemap", "Apply", "Strip-Query", "Depth", "Robot-Rules"),
    *("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type"),
)


def mirror(settings: Settings, observer: Observer, resolve: Resolver = system_resolver) -> Summary:
    """Raises MirrorError if no work could be done, and ConfigError before anything is requested or written."""
    if settings.sign_key:
        from w3mirpy.archive.signing import check_key

        check_key(settings)
    with (
        contextlib.closing(Client(settings, resolve)) as client,
        umask(settings),
        writing(settings.root, observer.warning) as store,
    ):
        return mirror_into(store, settings, client, observer)


def mirror_into(
    store: Store, settings: Settings, client: Client, observer: Observer, dated: Dated | None = None
) -> Summary:
    with contextlib.closing(Reader(settings)) as reader, _switching_threads_often():
        return _Run(store, settings, reader, observer).run(client, dated)


@contextlib.contextmanager
def _switching_threads_often() -> Iterator[None]:
    """By default a worker whose reply has come waits 5 ms for its turn, and its connection idles meanwhile."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def _signature(settings: Settings) -> str:
    """Differs between configs that would walk the same site differently."""
    entries = [(entry.key, entry.value) for entry in settings.entries if entry.key in _SCOPING]
    flags = settings.recurse, settings.requisites, settings.sitemaps, settings.lowercase, settings.offline
    return digest(ascii((entries, flags)).encode())[:16]


class _Run:
    def __init__(self, store: Store, settings: Settings, reader: Reader, observer: Observer) -> None:
        self._store, self._settings, self._reader, self._observer = store, settings, reader, observer
        self._began = time.time()
        self._guest = owner.is_guest(store, settings)
        self._keeps_files = settings.disposition != "forget" and not settings.forecast
        self._shaping = (self._guest and owner.recorded(store)) or settings
        """Whose rules decide where links lead."""
        self._problems: list[str] = []

    def run(self, client: Client, dated: Dated | None) -> Summary:
        store, settings, observer = self._store, self._settings, self._observer
        where = self._prepare()
        walk = Walk(store, settings, where.scope, _signature(settings))
        if walk.resumed:
            observer.notice("carrying on where the last run ended")
        narrator = Narrator(store, settings, walk, observer)
        intake = Intake(store, settings, walk, where, self._reader, observer, guest=self._guest)
        with session.fetching(store, settings, client, self._reader, narrator.notices.put) as fetcher:
            planner = Planner(store, settings, walk, dated, self._drafting)
            crawl = Crawl(store, settings, fetcher, walk, planner, intake, narrator)
            crawl.run()
            objection = "" if crawl.no_start or crawl.cut_by else self._objection(walk, where, fetcher, crawl.robots)
        narrator.progress(walk.frontier.size, fetcher.meter.received)
        if crawl.no_start:
            walk.finish()
            self._problems += crawl.no_start
            self._note(narrator, 1)
            raise MirrorError("\n".join(crawl.no_start))
        if crawl.cut_by:
            self._problem(
                f"stopped by {crawl.cut_by} with {walk.frontier.size:,} still queued; the next run carries on"
            )
        else:
            self._conclude(walk, where, intake, narrator, objection)
        failures = closing.count_failures(store, walk, observer)
        if failures > narrator.tally.failed:
            observer.error(f"{failures - narrator.tally.failed:,} failed in an earlier run of this pass")
        if settings.history is not None and not settings.one_off:
            from w3mirpy.archive.history import take_snapshot

            self._problem(take_snapshot(settings, store, observer, partial=bool(failures or self._problems)))
        if self._keeps_files:
            self._show(is_failure_told=bool(failures or self._problems))
        closing.advise(store, settings, walk, observer)
        if settings.list_nonmirrored:
            closing.list_nonmirrored(store, walk)
        return self._note(narrator, 3 if failures or self._problems else 0)

    def _prepare(self) -> Whereabouts:
        store, settings = self._store, self._settings
        adopt_if_old(store, settings, self._observer)
        where = Whereabouts(store, settings.scope)
        if self._guest:
            self._observer.notice("this is not the mirror's own config, so the run only adds; --force makes it so")
            return where
        owner.remember(store, settings)
        where.save()
        if not store.db.get("naming") and not next(store.record.copies(), None):
            store.db.set("naming", renaming.signature(settings, where.with_former))
        elif settings.fix:
            # New documents must claim their names among the new names of the old ones.
            view = View(store, settings, self._reader, self._observer)
            if view.must_rename():
                view.fix()
        return where

    def _drafting(self) -> Drafting | None:
        if self._guest or self._observer.wants_documents:
            return None
        return View(self._store, self._settings, self._reader, self._observer).drafting()

    def _problem(self, message: str) -> None:
        if message:
            self._problems.append(message)
            self._observer.error(message)

    def _objection(self, walk: Walk, where: Whereabouts, fetcher: Fetcher, robots: RobotsFiles) -> str:
        store, settings = self._store, self._settings
        if settings.force or not (applied := store.db.get("applied")):
            return ""
        safeguard = Safeguard(store, settings, walk, where.with_former, guest=self._guest)
        starts = filter(None, (store.record.find(urls.identity(start.url)) for start in settings.starts))
        probes = (shows_one_page(store, walk, fetcher, robots, start) for start in starts)
        return safeguard.objection(edited=applied != _signature(settings)) or next(filter(None, probes), "")

    def _conclude(self, walk: Walk, where: Whereabouts, intake: Intake, narrator: Narrator, objection: str) -> None:
        store, settings = self._store, self._settings
        if objection:
            self._problem(
                f"changes were held back, and nothing was replaced or removed: {objection}."
                " If the site really is like that now, run w3mir --force"
            )
        else:
            Settlement(store, walk, intake.claims, guest=self._guest).apply(
                settings, where, self._observer, narrator.tally
            )
            store.db.set("applied", (self._guest and store.db.get("applied")) or _signature(settings))
        had_changes = len(walk.held)
        walk.finish()
        if had_changes and not (objection or self._guest):
            store.record.forget_unused()
        store.commit()

    def _show(self, *, is_failure_told: bool) -> None:
        view = View(self._store, self._shaping, self._reader, self._observer)
        if self._settings.fix:
            view.fix()
        else:
            view.leave_as_served()
            self._observer.notice("Fixup is off, so files are as served; run w3mfix to make their links work from disk")
        if (lacking := view.lost + view.missing) and not is_failure_told and not self._guest:
            self._problem(f"{counted(lacking, 'file')} could not be made; the next run asks the site again")

    def _note(self, narrator: Narrator, exit_code: int) -> Summary:
        """Records the run for `w3mir report`."""
        tally, seconds = narrator.tally, round(time.time() - self._began, 2)
        facts = {"began": int(self._began), "seconds": seconds, "exit": exit_code, "problems": self._problems}
        self._store.db.set("last_run", asdict(tally) | facts)
        self._store.commit()
        counts = tally.fetched, tally.unchanged, tally.removed, tally.failed, tally.dead, tally.received
        return Summary(exit_code, *counts, start_file(self._store, self._settings))
