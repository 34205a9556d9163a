"""How many requests one HTTP/2 server is sent at once."""

import threading
from statistics import median_high

from w3mirpy.config.settings import DEFAULT_CONNECTIONS

MOST_STREAMS = 16
_SLOWER = 1.5
_JITTER_SECONDS = 0.03
_CALM_ROUNDS = 8
_FORGETTING = 1.05


class Allowance:
    """Starts with as many as HTTP/1.1 would send, and doubles that after each round of prompt replies.

    A round has as many replies as are allowed at once. Once the server has slowed down or refused, the allowance
    grows only by one, after several calm rounds. It is safe to share between threads.
    """

    def __init__(self, connections: int | None) -> None:
        """`connections` is the config's limit, if it has one."""
        self._most = min(connections or MOST_STREAMS, MOST_STREAMS)
        self._modest = min(self._most, DEFAULT_CONNECTIONS)
        self.streams = self._most if connections else self._modest
        self._round: list[float] = []
        self._usual_seconds = float("inf")
        self._calm_rounds = 0
        self._is_wary = False
        self._lock = threading.Lock()

    def answered(self, seconds: float) -> None:
        """Notes how long a reply's headers took."""
        with self._lock:
            self._round.append(seconds)
            if len(self._round) >= max(self.streams, self._modest):
                self._end_round(median_high(self._round))
                self._round.clear()

    def _end_round(self, seconds: float) -> None:
        if seconds <= self._usual_seconds * _SLOWER + _JITTER_SECONDS:
            self._usual_seconds = min(self._usual_seconds, seconds)
            self._grow()
        elif self.streams > self._modest:
            self._cut_to(max(self.streams // 2, self._modest))
        else:
            # So few requests are not the cause. This part of the site may just be slower.
            self._usual_seconds *= _FORGETTING

    def _grow(self) -> None:
        self._calm_rounds += 1
        if not self._is_wary:
            self.streams = min(2 * self.streams, self._most)
        elif self._calm_rounds >= _CALM_ROUNDS:
            self.streams, self._calm_rounds = min(self.streams + 1, self._most), 0

    def refused(self, among: int) -> None:
        """The server turned a request down, which was one of `among` under way."""
        with self._lock:
            self._cut_to(max(min(among - 1, self._modest), 1))

    def _cut_to(self, streams: int) -> None:
        self.streams = min(self.streams, streams)
        self._is_wary, self._calm_rounds = True, 0
