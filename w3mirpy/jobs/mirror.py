"""`w3mir`: crawls, takes a snapshot, and fixes the files."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer, Summary, Tally
from w3mirpy.base.permissions import apply_umask
from w3mirpy.base.stop import Stop
from w3mirpy.base.text import counted
from w3mirpy.config.settings import Disposition, Settings
from w3mirpy.crawl import advice
from w3mirpy.crawl.planner import FileDate
from w3mirpy.crawl.render.system import check_browser
from w3mirpy.crawl.run import Crawl, CutShort, HeldBack, NotStarted
from w3mirpy.crawl.traversal import SavedDocuments
from w3mirpy.fixup import renaming
from w3mirpy.fixup.fixer import fix_files, leave_as_served
from w3mirpy.jobs.live import LiveRun
from w3mirpy.net.auth.keyring import has_login
from w3mirpy.net.client import Client
from w3mirpy.net.guard import Resolver, system_resolver
from w3mirpy.scope import made_up
from w3mirpy.store import owner
from w3mirpy.store.adopt import adopt_if_old
from w3mirpy.store.extractor import Prerendering
from w3mirpy.store.model import Outcome
from w3mirpy.store.native_names import follow_disk
from w3mirpy.store.redirects import start_file
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.state_model import HELD_BACK, LastRun
from w3mirpy.store.store import Store, writing

NOT_MIRRORED = ".notmirrored"
_COMPLETE, _COULD_NOT_WORK, _PARTIAL = 0, 1, 3


def mirror(settings: Settings, observer: Observer, stop: Stop, resolve: Resolver = system_resolver) -> Summary:
    """Makes or updates a mirror.

    Raises ConfigError before anything is requested or written, MirrorError if no work could be done, and StoppedError
    after `stop` was requested. However it ends, its threads and processes have ended before the lock is freed.
    """
    check_browser(settings)
    if settings.sign_key:
        from w3mirpy.outputs.seals.signing import check_key

        check_key(settings)
    with (
        contextlib.closing(Client(settings, resolve)) as client,
        contextlib.closing(LiveRun(settings, observer, stop)) as live,
        writing(settings.root, observer.warning, settings.umask) as store,
        live.showing(store),
    ):
        return MirrorRun(store, settings, live, stop).run(client)


@contextlib.contextmanager
def _recording_traffic(client: Client, settings: Settings) -> Iterator[None]:
    if not settings.warc or settings.forecast:
        yield
        return
    from w3mirpy.outputs.warc.writer import Warc

    with contextlib.closing(Warc(settings)) as warc:
        client.tap = warc.tap
        yield


class Imported(NamedTuple):
    """What an import adds to a run."""

    documents: SavedDocuments
    problems: list[str]
    """What could not be read."""


class MirrorRun:
    """One run, in a store that is already open."""

    def __init__(
        self, store: Store, settings: Settings, observer: Observer, stop: Stop, imported: Imported | None = None
    ) -> None:
        self._imported = imported
        self._store, self._observer, self._stop = store, observer, stop
        self._settings = owner.with_recorded_presets(store, settings)
        self._began = time.time()
        self._add_only = owner.is_add_only(store, settings)
        self._problems: list[str] = []
        store.checks_originals = settings.history is not None or settings.no_date_check

    def run(self, client: Client, file_date: FileDate | None = None) -> Summary:
        store, observer = self._store, self._observer
        saved = self._imported.documents if self._imported else None
        crawl = Crawl(
            store, self._settings, self._prepare(), observer, self._rename_if_due, add_only=self._add_only, saved=saved
        )
        with _recording_traffic(client, self._settings):
            ending = crawl.run(client, self._stop, file_date, self._make_prerender)
        settings = self._settings = crawl.settings
        for problem in self._imported.problems if self._imported else ():
            self._problem(problem)
        match ending:
            case NotStarted(causes):
                self._problems += causes
                self._record_run(crawl.tally, _COULD_NOT_WORK)
                raise MirrorError("\n".join(causes))
            case CutShort(budget):
                self._problem(f"stopped by {budget} with {store.frontier.size:,} still queued; the next run carries on")
            case HeldBack(objection):
                self._problem(
                    f"{HELD_BACK}, and nothing was replaced or removed: {objection}."
                    " If the site really is like that now, run w3mir --force"
                )
        if crawl.start_failures:
            self._problem(f"{'; '.join(crawl.start_failures)}; went on with what the sitemap lists")
        failures = advice.count_failures(store, crawl.traversal, observer)
        if failures > crawl.tally.failed:
            observer.error(f"{failures - crawl.tally.failed:,} failed in an earlier run of this pass")
        if settings.history is not None and not settings.one_off:
            from w3mirpy.outputs.history.taking import take_snapshot

            self._problem(take_snapshot(settings, store, observer, partial=bool(failures or self._problems)))
        if settings.disposition is not Disposition.FORGET and not settings.forecast:
            self._make_files(is_failure_told=bool(failures or self._problems))
        advice.advise(store, settings, crawl.traversal, observer)
        if settings.list_nonmirrored:
            self._list_nonmirrored()
        return self._record_run(crawl.tally, _PARTIAL if failures or self._problems else _COMPLETE)

    def _prepare(self) -> ScopeHistory:
        store, settings = self._store, self._settings
        adopt_if_old(store, settings, self._observer)
        if store.state.snapshot_of_last_run is not None:
            store.state.snapshot_of_last_run = None
            # A run that fails at once has changed nothing either.
            store.commit()
        if has_login(settings):
            store.state.logged_in = True
        scope_history = ScopeHistory(store, settings.scope)
        follow_disk(store, settings, scope_history.link_scope)
        if self._add_only:
            self._observer.notice("this is not the mirror's own config, so the run only adds; --force makes it so")
            return scope_history
        owner.remember(store, settings)
        scope_history.save()
        if store.state.names_signature is None and not next(store.queries.copies(), None):
            renaming.mark_done(store, settings, scope_history.link_scope)
        return scope_history

    def _rename_if_due(self, settings: Settings) -> None:
        """New documents must claim their names among the new names of the old ones.

        This waits for the site to answer, so that a mistyped `URL` line renames nothing.
        """
        store = self._store
        if self._add_only or not settings.fix:
            return
        if renaming.is_due(store, settings, ScopeHistory(store, settings.scope).link_scope):
            fix_files(store, settings, self._observer, self._stop)

    def _make_prerender(self, settings: Settings) -> Prerendering | None:
        if self._add_only or self._observer.wants_documents:
            return None
        from w3mirpy.fixup.prerendering import begin_prerendering

        return begin_prerendering(self._store, settings)

    def _problem(self, message: str) -> None:
        if message:
            self._problems.append(message)
            self._observer.error(message)

    def _make_files(self, *, is_failure_told: bool) -> None:
        settings = self._settings
        if self._add_only:
            # The mirror's own rules decide where links lead.
            settings = owner.recorded(self._store) or settings
        if self._settings.fix:
            fixed = fix_files(self._store, settings, self._observer, self._stop)
        else:
            fixed = leave_as_served(self._store, settings, self._observer, self._stop)
            self._observer.notice("Fixup is off, so files are as served; run w3mfix to make their links work from disk")
        lacking = fixed.lost + fixed.missing
        if lacking and not is_failure_told and not self._add_only:
            self._problem(f"{counted(lacking, 'file')} could not be made; the next run asks the site again")

    def _list_nonmirrored(self) -> None:
        store = self._store
        temporary = store.objects.temporary()
        with open(temporary, "w", encoding="utf-8", errors="replace", newline="\n") as file:
            for resource in store.queries.with_outcome(store.state.traversal_number, Outcome.EXCLUDED, Outcome.SKIPPED):
                if not resource.is_guess and made_up.MARK not in resource.url:
                    file.write(resource.url + "\n")
        apply_umask(temporary, self._settings.umask)
        platform.replace(temporary, store.root / NOT_MIRRORED)

    def _record_run(self, tally: Tally, exit_code: int) -> Summary:
        seconds = round(time.time() - self._began, 2)
        self._store.state.last_run = LastRun(tally, int(self._began), seconds, exit_code, self._problems)
        self._store.commit()
        return Summary(
            exit_code=exit_code,
            fetched=tally.fetched,
            unchanged=tally.unchanged,
            removed=tally.removed,
            failed=tally.failed,
            dead_links=tally.dead,
            bytes_received=tally.received,
            start_file=start_file(self._store, self._settings),
        )
