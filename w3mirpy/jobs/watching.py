"""Inspects the same mirrors again and again, at little cost for those in which nothing has changed."""

import copy
import os
import time
from pathlib import Path
from typing import NamedTuple

from w3mirpy.jobs.status import Inspection, inspect, judge_age
from w3mirpy.jobs.status_model import State

_COARSEST_CLOCK_SECONDS = 2
"""Two changes of a file that are closer together than this may leave it with one and the same time."""


class _Remembered(NamedTuple):
    mirror: Inspection
    times: list[float]


def _change_time(path: Path) -> float:
    try:
        stat = os.stat(path)
    except OSError:
        return 0
    return max(stat.st_mtime, stat.st_ctime)


def _change_times(mirror: Inspection) -> list[float]:
    return [_change_time(path) for path in mirror.sources]


class Watcher:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._remembered: dict[Path, _Remembered] = {}

    def inspect(self, folder: Path) -> Inspection:
        """Returns what `jobs.status.inspect` would. The caller may change its status."""
        remembered = self._remembered.get(folder)
        is_unchanged = remembered and _change_times(remembered.mirror) == remembered.times
        mirror = copy.copy(remembered.mirror if remembered and is_unchanged else self._inspect_anew(folder))
        mirror.status = copy.copy(mirror.status)
        judge_age(mirror)
        return mirror

    def _inspect_anew(self, folder: Path) -> Inspection:
        settled = time.time() - _COARSEST_CLOCK_SECONDS
        mirror = inspect(folder)
        times = _change_times(mirror)
        # A run can be killed without a trace in any file, and it is not known which files a wrong config includes.
        if mirror.status.state is State.RUNNING or mirror.has_wrong_config or max(times) > settled:
            self._remembered.pop(folder, None)
        else:
            self._remembered[folder] = _Remembered(mirror, times)
        return mirror
