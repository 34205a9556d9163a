"""Measures `w3mir web` with 200 mirrors on the shelf, one of them large and running. man/web.md has the results.

    python tests/bench/shelf.py [PAGES]

PAGES is 2000, 20000 or 200000 (the default). It needs Linux, and Debian's nginx-light and libnginx-mod-http-echo.
"""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import mean, median, stdev
from typing import NamedTuple

from sites import Nginx
from tools import BIN, first_copy

MIRRORS = 200
TURN_SECONDS = 4
WATCHING = ((0, "/mirrors"), (2, "/mirrors"), *((0.7 * beat, "/mirrors/large") for beat in range(6)))
"""What two open tabs, the list and the mirror's own, ask for in one turn, and at which second."""


class Turn(NamedTuple):
    pages_a_second: float
    run_cpu_a_page: float
    service_cpu_a_second: float


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Bench:
    def __init__(self, shelf):
        self._large = shelf / "large"
        self.service = subprocess.Popen([BIN / "w3mir", "web", "-q", shelf, "--no-open"], stdout=subprocess.PIPE)
        self._url, _, self._token = self.service.stdout.readline().decode().strip().partition("/#token=")
        self._list_seconds = []

    def ask(self, path):
        request = urllib.request.Request(f"{self._url}/api{path}", headers={"Authorization": f"Bearer {self._token}"})
        began = time.perf_counter()
        with urllib.request.urlopen(request) as response:
            answer = json.load(response)
        if path == "/mirrors":
            assert len(answer) == MIRRORS
            self._list_seconds.append(time.perf_counter() - began)

    def _sample(self, run):
        note = json.loads((self._large / ".w3mir/live/note.json").read_text())
        return note["written"], note["tally"]["done"], cpu_seconds(run), cpu_seconds(self.service)

    def _turn(self, run, is_watched):
        """Returns None if the run was not fetching. In a turn that is not watched, the service is frozen."""
        self.service.send_signal(signal.SIGCONT if is_watched else signal.SIGSTOP)
        began, before = time.monotonic(), self._sample(run)
        for second, path in sorted(WATCHING) if is_watched else ():
            time.sleep(max(0, began + second - time.monotonic()))
            self.ask(path)
        time.sleep(max(0, began + TURN_SECONDS - time.monotonic()))
        seconds, pages, run_cpu, service_cpu = (now - then for now, then in zip(self._sample(run), before, strict=True))
        return Turn(pages / seconds, run_cpu / pages, service_cpu / TURN_SECONDS) if pages > 0 else None

    def measure(self, title):
        """Watches one run by turns, so that whatever else the machine does falls on both kinds of turn alike."""
        run, pairs = subprocess.Popen([BIN / "w3mir", "-q"], cwd=self._large), []
        time.sleep(3)
        self._list_seconds.clear()
        for order in itertools.cycle(((True, False), (False, True))):
            turns = {is_watched: self._turn(run, is_watched) for is_watched in order}
            if run.poll() is not None:
                break
            if all(turns.values()):
                pairs.append((turns[True], turns[False]))
        self.service.send_signal(signal.SIGCONT)
        assert run.returncode == 0
        times = sorted(self._list_seconds)
        print(f"{title}: {len(pairs)} pairs of turns, load {os.getloadavg()[1]:.1f}")
        print(f"  the list: median {median(times):.3f} s, 95% {times[len(times) * 19 // 20]:.3f}, most {times[-1]:.3f}")
        if len(pairs) > 1:
            print(f"  watched, the run's pages a second:       {change(pairs, 'pages_a_second')}")
            print(f"  watched, the run's processor time a page: {change(pairs, 'run_cpu_a_page')}")
            print(f"  the service takes {mean(watched.service_cpu_a_second for watched, _ in pairs):.1%} of a core")


def change(pairs, field):
    """The mean difference, and twice its standard error."""
    usual = mean(getattr(alone, field) for _, alone in pairs)
    differences = [(getattr(watched, field) - getattr(alone, field)) / usual for watched, alone in pairs]
    return f"{mean(differences):+.1%} ± {2 * stdev(differences) / len(pairs) ** 0.5:.1%}"


def fill_shelf(shelf, nginx, pages):
    shelf.mkdir()
    first_copy(shelf / "small-1", f"{nginx.fast}/2000/", "Depth: 1", "Every: 30d")
    for number in range(2, MIRRORS):
        shutil.copytree(shelf / "small-1", shelf / f"small-{number}")
    subprocess.run([BIN / "w3mir", "-q", "-C", shelf / "large", "init", f"{nginx.fast}/{pages}/"], check=True)


def main():
    pages = int(sys.argv[1]) if sys.argv[1:] else 200_000
    with tempfile.TemporaryDirectory() as scratch:
        nginx, bench = Nginx(Path(scratch, "nginx")), None
        try:
            fill_shelf(Path(scratch, "shelf"), nginx, pages)
            bench = Bench(Path(scratch, "shelf"))
            bench.measure(f"First copy of {pages:,} pages")
            bench.measure(f"Update of {pages:,} pages")
        finally:
            nginx.close()
            if bench:
                bench.service.kill()


if __name__ == "__main__":
    main()
