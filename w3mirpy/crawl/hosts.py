"""How hard one host may be pressed: its connections, its pace, and when to give it up."""

from collections import deque
from dataclasses import dataclass, field

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.job import Job

_FIRST_PACE = 0.05
_SLOWEST_PACE = 30


@dataclass
class Host:
    settings: Settings
    pace: float
    """Seconds between the starts of requests, learnt from the host's complaints."""
    jobs: deque[Job] = field(default_factory=deque)
    active: int = 0
    greeted: bool = False
    """Its robots.txt is known, and with it any `Crawl-delay`."""
    delay: float = 0
    free_at: float = 0
    held_until: float = 0
    complained: bool = False
    strikes: int = 0
    """Rounds of requests in a row that found it down or busy."""
    struck_at: float = 0
    trouble: str = ""
    last_good: str = ""
    given_up: str = ""

    @property
    def pause(self) -> float:
        return max(self.settings.pause, self.delay)

    @property
    def ready_at(self) -> float:
        """When the next request may start. Infinity if one must end first."""
        if self.given_up:
            return 0
        one_at_a_time = self.pause or not self.greeted or self.strikes > 1
        if self.active >= (1 if one_at_a_time else self.settings.connections):
            return float("inf")
        return max(self.free_at, self.held_until)

    def backoff(self, failures: int) -> float:
        return float(min(self.settings.retry_pause * 2 ** min(failures - 1, 30), limits.LONGEST_HOLD))

    def answered(self, url: str) -> None:
        self.strikes, self.last_good = 0, url

    def strike(self, began: float, now: float, hold: float | None, trouble: str) -> bool:
        """It was unreachable, or asked for a `hold`. Requests that were under way together count once."""
        if hold is not None:
            self.held_until = max(self.held_until, now + hold)
        if began < self.struck_at:
            return False
        self.strikes, self.struck_at, self.trouble = self.strikes + 1, now, trouble
        if hold is not None:
            self.complained, self.pace = True, min(max(2 * self.pace, _FIRST_PACE), _SLOWEST_PACE)
        elif 1 < self.strikes <= self.settings.retries:
            self.held_until = max(self.held_until, now + self.backoff(self.strikes))
        return True

    @property
    def next_pace(self) -> float:
        """The pace for the next run, which eases after a run without complaint."""
        return self.pace if self.complained else self.pace / 2 if self.pace >= _FIRST_PACE else 0
