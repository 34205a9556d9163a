"""One run's share of a pass: visits what is left of it, and if that finishes it, applies it or holds it back."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from w3mirpy.base.events import DownloadsBegan, Observer
from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.config.settings import Settings
from w3mirpy.crawl import starts
from w3mirpy.crawl.emitter import EventEmitter
from w3mirpy.crawl.fetch.meter import Budget
from w3mirpy.crawl.fetch.results import NO_DOCUMENT_BEFORE
from w3mirpy.crawl.fetch.session import Session, fetching
from w3mirpy.crawl.guards.mass_loss import MassLossGuard
from w3mirpy.crawl.guards.parking import shows_one_page
from w3mirpy.crawl.guards.suspect_changes import doubt_about_redirect
from w3mirpy.crawl.guards.traps import TrapGuard
from w3mirpy.crawl.loop import BudgetError, Loop
from w3mirpy.crawl.planner import FileDate, Planner
from w3mirpy.crawl.presets import PresetChooser
from w3mirpy.crawl.traversal import SavedDocuments, Traversal
from w3mirpy.crawl.trust import ChangeLists
from w3mirpy.crawl.update.apply import PassApplier
from w3mirpy.crawl.update.recorder import ResultRecorder
from w3mirpy.net.client import Client
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import LinkExtractor, Prerendering
from w3mirpy.store.format1.signatures import scope_signature
from w3mirpy.store.frontier import Rank
from w3mirpy.store.model import CURRENT_OUTCOMES, Outcome, Resource
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.resources import Conclusion
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store

if TYPE_CHECKING:
    from w3mirpy.crawl.render.stage import RenderStage


@dataclass(frozen=True)
class Applied:
    """The pass is finished, and the record has its changes."""


@dataclass(frozen=True)
class HeldBack:
    """The pass is finished, but it looks like a disaster on the site, so nothing was replaced or removed."""

    objection: str


@dataclass(frozen=True)
class CutShort:
    """The next run carries on with the pass."""

    budget: Budget


@dataclass(frozen=True)
class NotStarted:
    """No start URL could be fetched."""

    causes: list[str]


Ending = Applied | HeldBack | CutShort | NotStarted


class Crawl:
    """Prints nothing, and writes no file but those of new documents."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        scope_history: ScopeHistory,
        observer: Observer,
        on_site_found: Callable[[Settings], None],
        *,
        add_only: bool,
        saved: SavedDocuments | None = None,
    ) -> None:
        """`on_site_found` is called when the site has answered, before any document is entered under some settings.

        `saved` makes it an import, which also takes what no link leads to, and can do without a start page.
        """
        self._saved = saved
        self._on_site_found = cache(lambda: on_site_found(self.settings))
        self.start_failures: list[str] = []
        """If no start URL could be fetched, why not. A sitemap may have made up for them."""
        self._store, self._scope_history = store, scope_history
        self._observer, self._add_only = observer, add_only
        self.traversal = Traversal(store, settings, scope_history.fetch_scope)
        self._presets = PresetChooser(store, settings, self.traversal, observer, add_only=add_only)
        self._change_lists = ChangeLists(store, settings, self.traversal, observer)
        self._emitter = EventEmitter(store, settings, self.traversal, observer)
        self.tally = self._emitter.tally
        self._asked_twice: set[int] = set()
        self._must_ask: set[int] = set()
        self._render_stage: RenderStage | None = None
        self._extractor = LinkExtractor(settings)
        self._recorder = ResultRecorder(
            store,
            settings,
            self.traversal,
            scope_history,
            self._extractor,
            self._change_lists,
            observer,
            self._on_site_found,
            add_only=add_only,
        )

    @property
    def settings(self) -> Settings:
        """The start page may change them, by the presets that it calls for."""
        return self._presets.settings

    def run(
        self,
        client: Client,
        stop: Stop,
        file_date: FileDate | None,
        make_prerender: Callable[[Settings], Prerendering | None],
    ) -> Ending:
        """Raises StoppedError or KeyboardInterrupt, with everything so far committed. No worker is left running."""
        store, settings = self._store, self.settings
        if self.traversal.resumed:
            self._observer.notice("carrying on where the last run ended")
        with (
            stop.calling(client.abort),
            fetching(store, settings, client, self._extractor, self._emitter.notices.put) as session,
        ):
            self._observer.emit(DownloadsBegan(session.meter.transfers))
            traps = TrapGuard(store.resources)
            planner = Planner(
                store,
                settings,
                self.traversal,
                traps,
                self._change_lists,
                self._must_ask,
                file_date,
                lambda: make_prerender(self.settings),
            )
            loop = Loop(store, settings, session, planner, self._recorder, traps, self._presets, self._emitter, stop)
            with stop.on_interrupt(), contextlib.ExitStack() as stack:
                if settings.uses_browser:
                    from w3mirpy.crawl.render.stage import RenderStage

                    tell = self._emitter.notices.put
                    stage = RenderStage(store, settings, self.traversal, session, planner, loop, stop, tell)
                    self._render_stage = stack.enter_context(contextlib.closing(stage))
                try:
                    early_ending = self._visit_all(loop, session)
                except BudgetError as error:
                    early_ending = CutShort(error.budget)
                except StoppedError:
                    self._save(session)
                    raise
                self._save(session)
            ending = early_ending or self._judge(session)
        self._emitter.progress(session.meter.received)
        if not isinstance(ending, CutShort):
            self._finish_pass(ending)
        return ending

    def _save(self, session: Session) -> None:
        self._store.state.robots_files = dict(session.robots.files)
        self._store.state.paces = session.scheduler.paces()
        self._store.commit()

    def _visit_all(self, loop: Loop, session: Session) -> CutShort | NotStarted | None:
        self._visit(loop, Rank.STARTS)
        self._presets.look_at_stored()
        if self._presets.has_changed:
            self._take_new_presets()
            self._visit(loop, Rank.STARTS)
        if self._recorder.scope_moved:
            self.traversal.restart()
            loop.drain(Rank.STARTS)
        store, traversal = self._store, self.traversal
        self.start_failures = [] if self._saved else starts.why_none_started(store, self.settings)
        if self.start_failures and self._recorder.start_left_scope:
            return NotStarted(self.start_failures)
        self._read_lists(loop, session)
        if self.start_failures:
            if not starts.has_listed_page(store, traversal, Outcome.QUEUED, *CURRENT_OUTCOMES):
                return NotStarted(self.start_failures)
            self._keep_start_pages()
        self._on_site_found()
        if not self.settings.force and starts.are_sitemaps_in_doubt(store, traversal):
            traversal.add_formerly_listed()
        self._visit(loop, Rank.REST)
        while self._saved and traversal.add_saved(self._saved()):
            self._visit(loop, Rank.REST)
        while not self.settings.force and self._refuse_doubtful_redirects():
            self._visit(loop, Rank.REST)
        if self.start_failures and not starts.has_listed_page(store, traversal, *CURRENT_OUTCOMES):
            return NotStarted(self.start_failures)
        failed = self._store.queries.with_outcome(self.traversal.number, Outcome.FAILED)
        session.partials.clear(resource.key for resource in failed)
        return None

    def _take_new_presets(self) -> None:
        self._scope_history.use_rules_of(self.settings.scope)
        self._extractor.use_settings(self.settings)
        self._recorder.allocator.use_scope(self._scope_history.link_scope)
        self.traversal.use_settings(self.settings, self._scope_history.fetch_scope)
        self._on_site_found.cache_clear()

    def _read_lists(self, loop: Loop, session: Session) -> None:
        """Feeds come before sitemaps, which need not be asked for if the feeds are trusted."""
        trusts_feeds = self.settings.trust_changes and bool(self.traversal.scope.preset.feeds)
        if trusts_feeds:
            starts.add_feeds(self.traversal)
            loop.drain(Rank.SITEMAPS)
            self._change_lists.weigh(is_scope_edited=self._is_scope_edited())
        starts.add_sitemaps(self.traversal, self.settings, session.robots)
        loop.drain(Rank.SITEMAPS)
        if self.settings.trust_changes and not trusts_feeds:
            self._change_lists.weigh(is_scope_edited=self._is_scope_edited())

    def _is_scope_edited(self) -> bool:
        return self._store.state.applied_scope != scope_signature(self.settings)

    def _keep_start_pages(self) -> None:
        """A site without a start page is in trouble, so the copy of that stays, with what it links to."""
        for change in self._store.held:
            resource = self._store.resources.get(change.resource_id)
            if resource.is_start and self.traversal.has_reached(resource):
                self._store.held.drop(resource.id)
                self._recorder.expand(resource)

    def _visit(self, loop: Loop, rank: Rank) -> None:
        """Drains a rank. Redirects that come back on themselves are asked once more: one may have set a cookie."""
        self._drain(loop, rank)
        while endless := self._endless_redirects(rank):
            for resource in endless:
                self._store.held.drop(resource.id)
                if resource.id in self._asked_twice:
                    self._recorder.expand(self._overrule(resource, Conclusion(Outcome.DEAD, Reason.REDIRECT_LOOP)))
                else:
                    self._asked_twice.add(resource.id)
                    self._queue_again(resource, rank)
            self._drain(loop, rank)

    def _drain(self, loop: Loop, rank: Rank) -> None:
        """Visits all of a rank, and what its redirects lead to if that went unasked."""
        self._fetch_and_render(loop, rank)
        while rank is Rank.REST and self._queue_unasked_redirect_targets():
            self._fetch_and_render(loop, rank)

    def _fetch_and_render(self, loop: Loop, rank: Rank) -> None:
        """Pages are rendered when all that their markup names has come, and may then lead to more."""
        loop.drain(rank)
        while rank is Rank.REST and self._render_stage and self._store.frontier.has(Rank.RENDERINGS):
            self._render_stage.drain()
            loop.drain(rank)

    def _endless_redirects(self, rank: Rank) -> list[Resource]:
        redirects = self._store.queries.with_outcome(self.traversal.number, Outcome.REDIRECTED)
        of_rank = (each for each in redirects if rank is not Rank.STARTS or each.is_start)
        return [each for each in of_rank if not self.traversal.end_of(each)]

    def _overrule(self, resource: Resource, conclusion: Conclusion) -> Resource:
        """Records that a visit was trouble after all."""
        self._store.resources.record_visit(resource.id, self.traversal.pass_number, conclusion)
        resource = self._store.resources.get(resource.id)
        self._emitter.trouble(resource)
        return resource

    def _queue_again(self, resource: Resource, rank: Rank) -> None:
        self._store.resources.ask_again(resource.id)
        self._store.frontier.add(resource.id, rank)

    def _held_redirects(self) -> Iterator[Resource]:
        for change in self._store.held:
            resource = self._store.resources.get(change.resource_id)
            if resource.last_check.outcome is Outcome.REDIRECTED and self.traversal.has_reached(resource):
                yield resource

    def _queue_unasked_redirect_targets(self) -> bool:
        """Queues the unasked addresses that held redirects lead to, and says whether there were any.

        A file may have moved to an address that had no document before.
        """
        found = False
        for resource in self._held_redirects():
            for step in redirect_chain(self._store, resource, newest=True):
                went_unasked = step.last_check.detail == NO_DOCUMENT_BEFORE and self.traversal.has_reached(step)
                if went_unasked and step.id not in self._must_ask:
                    self._must_ask.add(step.id)
                    self._queue_again(step, Rank.REST)
                    found = True
        return found

    def _refuse_doubtful_redirects(self) -> bool:
        """Such a resource keeps its copy, and its recorded links are queued. Says whether there was one."""
        found = False
        for resource in self._held_redirects():
            if resource.is_start:
                continue
            if doubt := doubt_about_redirect(self._store, self.traversal, resource):
                self._store.held.drop(resource.id)
                self._recorder.expand(self._overrule(resource, doubt))
                found = True
        return found

    def _judge(self, session: Session) -> Applied | HeldBack:
        store, settings = self._store, self.settings
        if settings.force or store.state.applied_scope is None:
            return Applied()
        guard = MassLossGuard(store, settings, self.traversal, self._scope_history.link_scope, add_only=self._add_only)
        if objection := guard.objection(is_scope_edited=self._is_scope_edited()):
            return HeldBack(objection)
        for start in settings.starts:
            resource = store.resources.at(start.url)
            if resource and (objection := shows_one_page(store, self.traversal, session, resource)):
                return HeldBack(objection)
        return Applied()

    def _finish_pass(self, ending: Ending) -> None:
        store, traversal = self._store, self.traversal
        had_changes = len(store.held) > 0
        if isinstance(ending, Applied):
            allocator = self._recorder.allocator
            applier = PassApplier(
                store,
                self.settings,
                traversal,
                self._scope_history,
                allocator,
                self._observer,
                add_only=self._add_only,
            )
            self.tally.removed = applier.apply(is_full_pass=not self._change_lists.are_trusted)
            if not self._add_only or store.state.applied_scope is None:
                store.state.applied_scope = scope_signature(self.settings)
            if not self._add_only:
                store.held.clear_reserve()
        traversal.finish()
        if isinstance(ending, Applied) and had_changes and not self._add_only:
            store.resources.forget_unused(traversal.number)
        store.commit()
