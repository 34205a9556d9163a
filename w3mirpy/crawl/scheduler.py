"""Worker threads, which take jobs as each host's manners allow, and try again after a failure."""

import heapq
import queue
import threading
import time
from collections.abc import Callable

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetcher import Fetcher, ProgressError
from w3mirpy.crawl.hosts import Host
from w3mirpy.crawl.job import BusyError, Job, Result, StoppedError
from w3mirpy.crawl.robots import RobotsFiles
from w3mirpy.net.reply import FetchError, RefusedError
from w3mirpy.scope import roles, rules, urls
from w3mirpy.store.record import EXCLUDED, FAILED, FETCHED, ROBOTS, SKIPPED, TOO_LARGE

_MOST_WORKERS = 64
_SPARE_WORKERS = 16
"""They keep the connections busy while others wait for a large page's links."""
_MOST_RESULTS = 64
_LARGE = 16 << 10


class Scheduler:
    def __init__(
        self,
        settings: Settings,
        fetcher: Fetcher,
        robots: RobotsFiles,
        paces: dict[str, float],
        tell: Callable[[str], None],
    ) -> None:
        self._settings, self._fetcher, self._robots, self._paces = settings, fetcher, robots, paces
        self._meter, self._tell = fetcher.meter, tell
        self._hosts: dict[str, Host] = {}
        self._waiting: dict[str, Host] = {}
        self._retries: list[tuple[float, int, Job]] = []
        self._changed = threading.Condition(threading.Lock())
        self._workers = 0
        self._stopped = False
        self.busy = 0
        """How many jobs workers have in hand."""
        self.results: queue.Queue[Result | BaseException] = queue.Queue(_MOST_RESULTS)

    def add(self, jobs: list[Job]) -> None:
        with self._changed:
            for job in jobs:
                self._host_for(job).jobs.append(job)
            wanted = sum(
                min(len(host.jobs) + host.active, self._settings.connections) for host in self._waiting.values()
            )
            while self._workers < min(wanted + _SPARE_WORKERS * (wanted > 1), _MOST_WORKERS):
                self._workers += 1
                threading.Thread(target=self._work, daemon=True).start()
            self._changed.notify(sum(host.ready_at < float("inf") for host in self._waiting.values()))

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def paces(self) -> dict[str, float]:
        with self._changed:
            paces = self._paces | {name: host.next_pace for name, host in self._hosts.items()}
        return {name: pace for name, pace in paces.items() if pace}

    def _host_for(self, job: Job) -> Host:
        """Also notes that the host has work waiting."""
        name = job.url.split("/", 3)[2]
        if name not in self._hosts:
            greeted = self._settings.robot_rules == "off" or job.url.startswith("ftp:")
            self._hosts[name] = Host(self._settings, self._paces.get(name, 0), greeted=greeted)
        self._waiting[name] = self._hosts[name]
        return self._hosts[name]

    def _take(self) -> tuple[Host, Job] | None:
        with self._changed:
            while not (self._stopped or self._meter.spent):
                now = time.monotonic()
                while self._retries and self._retries[0][0] <= now:
                    job = heapq.heappop(self._retries)[2]
                    self._host_for(job).jobs.append(job)
                soonest = self._retries[0][0] if self._retries else now + 3600
                for name, host in self._waiting.items():
                    if host.ready_at <= now:
                        job = host.jobs.popleft()
                        host.active, host.free_at = host.active + 1, now + host.pace
                        self.busy += 1
                        del self._waiting[name]
                        if host.jobs:
                            self._waiting[name] = host
                        if any(other.ready_at < float("inf") for other in self._waiting.values()) or self._retries:
                            self._changed.notify()
                        return host, job
                    soonest = min(soonest, host.ready_at)
                self._changed.wait(soonest - now)
        return None

    def _work(self) -> None:
        while taken := self._take():
            host, job = taken
            try:
                result, asked = self._attempt(host, job)
                with self._changed:
                    host.active -= 1
                    if asked:
                        host.free_at = max(host.free_at, time.monotonic() + host.pause)
                    if result and result.version.size > _LARGE:
                        self._changed.notify()
                if result and result.outcome == FETCHED and result.version.hash:
                    self._fetcher.digest(result)
                if result:
                    self._deliver(result)
            except BaseException as error:
                self._deliver(error)
            with self._changed:
                self.busy -= 1

    def _deliver(self, result: Result | BaseException) -> None:
        while not self._meter.abandoned.is_set():
            try:
                return self.results.put(result, timeout=1)
            except queue.Full:
                continue
        return None

    def _attempt(self, host: Host, job: Job) -> tuple[Result | None, bool]:
        """The result, or None if the job is to be done later; and whether the host was asked anything."""
        if host.strikes > self._settings.retries and not host.given_up:
            self._probe(host)
        if host.given_up:
            return Result(job, FAILED, reason=host.given_up), False
        began = time.monotonic()
        try:
            if self._settings.robot_rules != "off" and not job.url.startswith("ftp:"):
                origin = urls.origin(job.url)
                if not (robots := self._robots.known.get(origin)):
                    self._greet(host, job, origin)
                    return None, True
                exempt = self._settings.robot_rules == "pages-only" and job.doc.roles & (roles.REQUISITE | roles.GUESS)
                if not exempt and (rule := robots.rule_against(job.url)):
                    return Result(job, SKIPPED, reason=ROBOTS, detail=f"{origin}/{rule}"), False
            result = self._fetcher.visit(job)
            host.answered(job.url)
            return result, True
        except RefusedError as error:
            if error.reason == TOO_LARGE and not self._settings.max_file_size:
                return Result(job, FAILED, reason=f"{error.reason}: {error.detail}"), True
            outcome = EXCLUDED if error.reason == rules.IGNORED_TYPE else SKIPPED
            return Result(job, outcome, reason=error.reason, detail=error.detail), True
        except StoppedError:
            return None, True
        except (FetchError, BusyError) as error:
            return self._failed(host, job, error, began), True

    def _greet(self, host: Host, job: Job, origin: str) -> None:
        robots = self._robots.fetch(origin)
        with self._changed:
            host.answered(origin + "/robots.txt")
            host.greeted, host.delay = True, max(host.delay, robots.delay)
            self._host_for(job).jobs.appendleft(job)
        if robots.delay >= 1:
            self._tell(f"{origin} asks for {robots.delay:g} s between requests (Crawl-delay)")

    def _failed(self, host: Host, job: Job, error: FetchError | BusyError, began: float) -> Result | None:
        hold = error.seconds if isinstance(error, BusyError) else None
        transient = isinstance(error, BusyError) or error.transient
        job.failures = 1 if isinstance(error, ProgressError) else job.failures + 1
        if isinstance(error, BusyError) or error.unreachable:
            with self._changed:
                is_news = host.strike(began, time.monotonic(), hold, str(error))
            if hold and hold > limits.LONGEST_HOLD:
                host.given_up = f"{error}: the host asks to be left alone for {hold / 3600:.1f} hours"
            elif not transient:
                host.given_up = str(error)
            elif is_news and hold and hold >= 1:
                self._tell(f"{urls.origin(job.url)} answered {error}; waiting {hold:.0f} s, then going slower")
        if host.given_up or not transient or job.failures > self._settings.retries:
            return Result(job, FAILED, reason=host.given_up or str(error))
        with self._changed:
            due = time.monotonic() + (host.backoff(job.failures) if hold is None else 0)
            heapq.heappush(self._retries, (due, job.number, job))
        return None

    def _probe(self, host: Host) -> None:
        """Tells a host that is down from one on which only some addresses fail."""
        if not host.last_good:
            # There is nothing better to ask for than the next job.
            host.given_up = host.trouble * (host.strikes > self._settings.retries + 1)
        elif self._fetcher.is_alive(host.last_good):
            host.strikes = 0
        else:
            host.given_up = host.trouble
