"""The worker threads, which take jobs as each host's pace allows."""

import heapq
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.stop import StoppedError
from w3mirpy.config.settings import RobotRules, Settings
from w3mirpy.crawl.fetch.batcher import Batcher, Report
from w3mirpy.crawl.fetch.bodies import BodyProcessor
from w3mirpy.crawl.fetch.fetcher import Fetcher, ProgressError
from w3mirpy.crawl.fetch.hosts import Host
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.crawl.fetch.reserve import from_reserve
from w3mirpy.crawl.fetch.results import Downloaded, Failed, NotModified, Result, Skipped
from w3mirpy.crawl.fetch.robots import RobotsFiles
from w3mirpy.crawl.fetch.statuses import BusyError
from w3mirpy.crawl.guards.catch_all import CatchAllGuard
from w3mirpy.net.reply import FetchError, RefusedError
from w3mirpy.scope import urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import WORTH_A_HELPER
from w3mirpy.store.objects import Objects

_MOST_WORKERS = 64
_SPARE_WORKERS = 16
"""They keep the connections busy while others wait for a large page's links."""
_MOST_RESULTS = 64
_NEVER = float("inf")


class _Attempt(NamedTuple):
    result: Result | Downloaded | None
    """None if the job is to be done later."""
    asked_host: bool = True


class Scheduler:
    """The thread that owns the record calls `add`, and takes from `results`."""

    def __init__(
        self,
        settings: Settings,
        fetcher: Fetcher,
        bodies: BodyProcessor,
        catch_all: CatchAllGuard,
        objects: Objects,
        robots: RobotsFiles,
        meter: Meter,
        paces: dict[str, float],
        tell: Callable[[str], None],
    ) -> None:
        """`paces` are those that earlier runs learnt. `tell` takes a notice, from any thread."""
        self._settings, self._fetcher, self._bodies, self._robots = settings, fetcher, bodies, robots
        self._catch_all, self._objects = catch_all, objects
        self._meter, self._paces, self._tell = meter, paces, tell
        self._hosts: dict[str, Host] = {}
        self._hosts_with_jobs: dict[str, Host] = {}
        self._retries: list[tuple[float, int, Job]] = []
        self._changed = threading.Condition(threading.Lock())
        self._workers: list[threading.Thread] = []
        self._idle = 0
        self._returning: set[int] = set()
        """The threads that have ended a request and will look for a job at once."""
        self._stopped = False
        self.busy = 0
        """How many jobs workers and the batcher have in hand."""
        self.results: queue.Queue[Report] = queue.Queue(_MOST_RESULTS)
        self._batcher = Batcher(bodies, self._finish)

    def add(self, jobs: list[Job]) -> None:
        with self._changed:
            for job in jobs:
                self._host_for(job).jobs.append(job)
            self._wake_worker()

    def _wake_worker(self) -> None:
        """Has one more worker look for a job, which in turn wakes the next if there is one for that too."""
        if self._idle:
            self._changed.notify()
        elif len(self._workers) < self._useful_workers() and not self._stopped:
            # A daemon, so that a second Ctrl-C can end the process while one is stuck in a name look-up.
            worker = threading.Thread(target=self._work, daemon=True)
            worker.start()
            self._workers.append(worker)

    def _useful_workers(self) -> int:
        requests = sum(min(len(host.jobs) + host.active, host.most_active) for host in self._hosts_with_jobs.values())
        is_serial = self._settings.connections == 1 and requests <= 1
        return 1 if is_serial else min(requests + _SPARE_WORKERS, _MOST_WORKERS)

    def stop(self) -> None:
        """No worker takes another job."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def join(self) -> None:
        """Waits for the workers to end, and drops their results. The caller has aborted whatever they wait for."""
        self.stop()
        self._meter.abandoned.set()
        self._batcher.close()
        for thread in (*self._workers, self._batcher.thread):
            while thread.is_alive():
                while not self.results.empty():
                    self.results.get()
                thread.join(0.01)

    def paces(self) -> dict[str, float]:
        """What the next run should know of the hosts that have asked us to slow down."""
        with self._changed:
            paces = self._paces | {name: host.next_pace for name, host in self._hosts.items()}
        return {name: pace for name, pace in paces.items() if pace}

    def _obeys_robots_txt(self, job: Job) -> bool:
        return self._settings.robot_rules is not RobotRules.OFF and not job.url.startswith("ftp:")

    def _host_for(self, job: Job) -> Host:
        """Also notes that the host has work waiting."""
        name = job.url.split("/", 3)[2]
        if name not in self._hosts:
            pace = self._paces.get(name, 0)
            self._hosts[name] = Host(self._settings, pace, knows_robots=not self._obeys_robots_txt(job))
        self._hosts_with_jobs[name] = self._hosts[name]
        return self._hosts[name]

    def _take(self) -> tuple[Host, Job] | None:
        """Waits for a job that may start. Returns None when the run is ending."""
        with self._changed:
            self._returning.discard(threading.get_ident())
            while not (self._stopped or self._meter.exhausted()):
                now = time.monotonic()
                while self._retries and self._retries[0][0] <= now:
                    job = heapq.heappop(self._retries)[2]
                    self._host_for(job).jobs.append(job)
                soonest = self._retries[0][0] if self._retries else now + 3600
                for name, host in self._hosts_with_jobs.items():
                    if host.ready_at <= now:
                        return host, self._start_next(name, host, now)
                    soonest = min(soonest, host.ready_at)
                self._idle += 1
                self._changed.wait(soonest - now)
                self._idle -= 1
        return None

    def _start_next(self, name: str, host: Host, now: float) -> Job:
        job = host.jobs.popleft()
        host.active, host.free_at = host.active + 1, now + host.pace
        self.busy += 1
        # The host goes to the back, so that hosts take turns.
        del self._hosts_with_jobs[name]
        if host.jobs:
            self._hosts_with_jobs[name] = host
        has_more = self._retries or any(other.ready_at < _NEVER for other in self._hosts_with_jobs.values())
        # Threads that are not needed only take the interpreter from each other.
        if has_more and not self._returning:
            self._wake_worker()
        return job

    def _work(self) -> None:
        while taken := self._take():
            try:
                self._do(*taken)
            except StoppedError:
                self._finish([], 1)
            except BaseException as error:
                self._finish([error], 1)

    def _do(self, host: Host, job: Job) -> None:
        result, asked_host = self._attempt(host, job)
        # With one connection, results come in the order of the requests.
        is_batched = isinstance(result, Downloaded) and self._batcher.wants(result) and self._settings.connections != 1
        with self._changed:
            host.active -= 1
            if asked_host:
                host.free_at = max(host.free_at, time.monotonic() + host.pause)
            if isinstance(result, Downloaded) and result.response.size >= WORTH_A_HELPER and not is_batched:
                # Another worker should use the connection meanwhile.
                self._wake_worker()
            else:
                self._returning.add(threading.get_ident())
        if not isinstance(result, Downloaded):
            self._finish([(job, result)] if result else [], 1)
        elif is_batched:
            self._batcher.add(job, result)
        else:
            self._finish([(job, self._bodies.process(job, result))], 1)

    def _finish(self, reports: Sequence[Report], jobs: int) -> None:
        for report in reports:
            self.results.put(report)
        with self._changed:
            self.busy -= jobs

    def _attempt(self, host: Host, job: Job) -> _Attempt:
        if host.strikes > self._settings.retries and not host.given_up:
            self._probe(host)
        if host.given_up:
            return _Attempt(Failed(host.given_up), asked_host=False)
        began = time.monotonic()
        try:
            if self._obeys_robots_txt(job):
                origin = urls.origin(job.url)
                if not (robots := self._robots.known.get(origin)):
                    self._fetch_robots_txt(host, job, origin)
                    return _Attempt(None)
                applies = self._settings.robot_rules.applies_robots_txt_to(job.resource.discovery.roles)
                if applies and (rule := robots.rule_against(job.url)):
                    return _Attempt(Skipped(Reason.ROBOTS, f"{origin}/{rule}"), asked_host=False)
            return _Attempt(self._visit(host, job))
        except RefusedError as error:
            if error.reason == Reason.TOO_LARGE and not self._settings.max_file_size:
                return _Attempt(Failed(f"{error.reason}: {error.detail}"))
            return _Attempt(Skipped(error.reason, error.detail))
        except StoppedError:
            return _Attempt(None)
        except (FetchError, BusyError) as error:
            return _Attempt(self._retry_or_fail(host, job, error, began))

    def _visit(self, host: Host, job: Job) -> Result | Downloaded:
        try:
            result = self._fetcher.visit(job)
        finally:
            host.at_once = self._fetcher.requests_at_once(job.url)
        host.answered(job.url)
        if isinstance(result, NotModified) and job.reserve:
            return from_reserve(self._objects, result.url, job.reserve)
        if isinstance(result, Downloaded):
            robots = self._robots.known.get(urls.origin(job.url))
            return self._catch_all.instead_of(job, result, host.pause, robots) or result
        return result

    def _fetch_robots_txt(self, host: Host, job: Job, origin: str) -> None:
        """Takes the place of `job`, which is then next in line."""
        robots = self._robots.fetch(origin)
        with self._changed:
            host.answered(origin + "/robots.txt")
            host.knows_robots, host.crawl_delay = True, max(host.crawl_delay, robots.delay)
            self._host_for(job).jobs.appendleft(job)
        if robots.truncated:
            self._tell(
                f"{origin}/robots.txt is over the limit of {limits.ROBOTS_SIZE >> 10} kB; the rest is not obeyed"
            )
        if robots.delay >= 1:
            self._tell(f"{origin} asks for {robots.delay:g} s between requests (Crawl-delay)")

    def _retry_or_fail(self, host: Host, job: Job, error: FetchError | BusyError, began: float) -> Failed | None:
        wait = error.seconds if isinstance(error, BusyError) else None
        transient = isinstance(error, BusyError) or error.transient
        job.failures = 1 if isinstance(error, ProgressError) else job.failures + 1
        if isinstance(error, BusyError) or error.unreachable:
            with self._changed:
                is_news = host.strike(began, time.monotonic(), wait, str(error))
            if wait and wait > limits.LONGEST_HOLD:
                host.given_up = f"{error}: the host asks to be left alone for {wait / 3600:.1f} hours"
            elif not transient:
                host.given_up = str(error)
            elif is_news and wait and wait >= 1:
                self._tell(f"{urls.origin(job.url)} answered {error}; waiting {wait:.0f} s, then going slower")
        if host.given_up or not transient or job.failures > self._settings.retries:
            return Failed(host.given_up or str(error))
        with self._changed:
            due = time.monotonic() + (host.backoff(job.failures) if wait is None else 0)
            heapq.heappush(self._retries, (due, job.number, job))
        return None

    def _probe(self, host: Host) -> None:
        """Tells a host that is down from one on which only some addresses fail."""
        if not host.last_good:
            # There is nothing better to ask for than the next job.
            if host.strikes > self._settings.retries + 1:
                host.given_up = host.trouble
        elif self._fetcher.is_alive(host.last_good):
            host.strikes = 0
        else:
            host.given_up = host.trouble
