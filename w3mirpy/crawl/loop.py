"""The loop that owns the record: it feeds the workers from the queue, and records what they bring back."""

import contextlib
import queue

from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.emitter import EventEmitter
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.meter import Budget
from w3mirpy.crawl.fetch.results import Fetched, Result
from w3mirpy.crawl.fetch.session import Session
from w3mirpy.crawl.guards.traps import TrapGuard
from w3mirpy.crawl.planner import Planner
from w3mirpy.crawl.presets import PresetChooser
from w3mirpy.crawl.update.recorder import ResultRecorder
from w3mirpy.store.frontier import QueueEntry, Rank
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import discard
from w3mirpy.store.store import Store

_WINDOW = 400
"""How many jobs the workers may have before them."""
_BATCH = 100
_MOST_RECORDED_AT_ONCE = 32
"""More would let the workers run dry."""
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2


class BudgetError(Exception):
    """A budget has ended the run before its pass was done."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget


class Loop:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        session: Session,
        planner: Planner,
        recorder: ResultRecorder,
        traps: TrapGuard,
        presets: PresetChooser,
        emitter: EventEmitter,
        stop: Stop,
    ) -> None:
        self._store, self._settings, self._stop = store, settings, stop
        self._scheduler, self._meter = session.scheduler, session.meter
        self._planner, self._recorder, self._traps, self._emitter = planner, recorder, traps, emitter
        self._presets = presets
        self._pass_number = store.state.pass_number
        self._under_way: set[int] = set()

    def drain(self, rank: Rank) -> None:
        """Visits everything of this rank. Raises BudgetError or StoppedError, with all results so far entered."""
        while not self._stop.requested:
            exhausted = self.exhausted()
            has_fed = not exhausted and self._feed(rank)
            has_work_left = has_fed or self._under_way or (exhausted and self._store.frontier.has(rank))
            if not has_work_left:
                return
            if exhausted and self._is_done_waiting():
                raise BudgetError(exhausted)
            self._catch_up(wait=0 if has_fed else _POLL_SECONDS)
        self._scheduler.stop()
        self._collect(wait=0)
        self._stop.check()

    def turn(self, rank: Rank) -> None:
        """One round of `drain`, for a caller that does its own waiting."""
        if not self.exhausted():
            self._feed(rank)
        self._catch_up(wait=0)

    def exhausted(self) -> Budget | None:
        return self._meter.exhausted(files=self._emitter.tally.fetched)

    def _catch_up(self, *, wait: float) -> None:
        self._collect(wait=wait)
        self._store.commit_if_due()
        self._emitter.progress(self._meter.received)

    def _is_done_waiting(self) -> bool:
        """Whether a run whose budget is used up should wait no longer for the workers."""
        # A run that has got nothing done waits for its download, or no run would ever get past that one.
        has_waited_enough = self._meter.is_overtime(_GRACE_SECONDS) and self._emitter.tally.done > 0
        return (not self._scheduler.busy or has_waited_enough) and self._scheduler.results.empty()

    def _room(self) -> int:
        """How many more jobs the workers should get now."""
        if self._settings.max_files:
            files_left = self._settings.max_files - self._emitter.tally.fetched
            if files_left < _WINDOW:
                return min(files_left - len(self._under_way), _BATCH)
        return _BATCH if _WINDOW - len(self._under_way) > _BATCH else 0

    def _feed(self, rank: Rank) -> bool:
        """Takes entries from the queue, and says whether there were any."""
        room = self._room()
        entries = self._store.frontier.take(rank, room) if room > 0 else []
        jobs = []
        for entry in entries:
            if resource := self.to_visit(entry):
                job, result = self._planner.plan(entry, resource)
                if result:
                    self.record(job, result)
                else:
                    self._under_way.add(resource.id)
                    jobs.append(job)
        if jobs:
            self._scheduler.add(jobs)
        return bool(entries)

    def to_visit(self, entry: QueueEntry) -> Resource | None:
        """The entry's resource. If that needs no visit, the entry is dealt with and the result is None."""
        resource = self._store.resources.get(entry.resource_id)
        if resource.id not in self._under_way:
            if resource.last_check.pass_number != self._pass_number:
                return resource
            self._recorder.expand(resource)
        self._store.frontier.done(entry.number)
        return None

    def _collect(self, *, wait: float) -> None:
        """Records what has arrived, waiting at most `wait` seconds for the first result."""
        with contextlib.suppress(queue.Empty):
            for _ in range(_MOST_RECORDED_AT_ONCE):
                arrived = self._scheduler.results.get(block=wait > 0, timeout=wait)
                wait = 0
                if isinstance(arrived, BaseException):
                    raise arrived
                job, result = arrived
                self._under_way.discard(job.resource.id)
                self.record(job, result)
                self._store.commit_if_due()

    def record(self, job: Job, result: Result) -> None:
        if isinstance(result, Fetched) and self._presets.look_at_new(job.resource, result):
            # Its links were read without the presets. It stays in the queue, until that is made anew.
            discard(result.file.path)
            return
        resource = self._recorder.record(job.resource.id, result)
        self._store.frontier.done(job.number)
        if job.prerendering:
            job.prerendering.learn(resource, result.links if isinstance(result, Fetched) else None)
        self._traps.learn(resource, result)
        self._emitter.visited(resource, result)
