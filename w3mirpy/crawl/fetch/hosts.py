"""How hard one host may be pressed: its connections, its pace, and when to give it up."""

from collections import deque
from dataclasses import dataclass, field

from w3mirpy.base import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.job import Job

_FIRST_PACE = 0.05
_SLOWEST_PACE = 30


@dataclass
class Host:
    """Times are those of `time.monotonic`, and are given by the caller."""

    settings: Settings
    pace: float
    """Seconds between the starts of requests, learnt from the host's complaints."""
    jobs: deque[Job] = field(default_factory=deque)
    active: int = 0
    """How many requests are under way."""
    at_once: int = 0
    """How many may be, as the client said after the last one. Until then it is 0, and the config decides."""
    knows_robots: bool = False
    """Its robots.txt is known, and with it any `Crawl-delay`."""
    crawl_delay: float = 0
    free_at: float = 0
    """When its pace allows the next request."""
    resting_until: float = 0
    """When the wait ends that it asked for, or that its failures call for."""
    complained: bool = False
    strikes: int = 0
    """Rounds of requests in a row that found it down or busy."""
    struck_at: float = 0
    trouble: str = ""
    """The cause of the last strike."""
    last_good: str = ""
    """The last URL that it answered."""
    given_up: str = ""
    """Why it is asked nothing more in this run."""

    @property
    def pause(self) -> float:
        return max(self.settings.pause, self.crawl_delay)

    @property
    def most_active(self) -> int:
        one_at_a_time = self.pause or not self.knows_robots or self.strikes > 1
        return 1 if one_at_a_time else self.at_once or self.settings.connections_a_host

    @property
    def ready_at(self) -> float:
        """When the next request may start. Infinity if one must end first."""
        if self.given_up:
            return 0
        if self.active >= self.most_active:
            return float("inf")
        return max(self.free_at, self.resting_until)

    def backoff(self, failures: int) -> float:
        return float(min(self.settings.retry_pause * 2 ** min(failures - 1, 30), limits.LONGEST_HOLD))

    def answered(self, url: str) -> None:
        self.strikes, self.last_good = 0, url

    def strike(self, began: float, now: float, wait: float | None, trouble: str) -> bool:
        """Notes that it was unreachable, or asked us to `wait`. Returns whether that counted as a strike.

        Requests that were under way together count once.
        """
        if wait is not None:
            self.resting_until = max(self.resting_until, now + wait)
        if began < self.struck_at:
            return False
        self.strikes, self.struck_at, self.trouble = self.strikes + 1, now, trouble
        if wait is not None:
            self.complained, self.pace = True, min(max(2 * self.pace, _FIRST_PACE), _SLOWEST_PACE)
        elif 1 < self.strikes <= self.settings.retries:
            self.resting_until = max(self.resting_until, now + self.backoff(self.strikes))
        return True

    @property
    def next_pace(self) -> float:
        """The pace for the next run, which eases after a run without complaint."""
        if self.complained:
            return self.pace
        return self.pace / 2 if self.pace >= _FIRST_PACE else 0
