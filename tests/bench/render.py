"""Measures `Options: render` on Debian's Python manual. man/scripted-sites.md has the results.

    python tests/bench/render.py [FOLDER]

FOLDER, such as `c-api/`, limits it to a part of the manual. It needs Linux, a Chromium, and Debian's python3.11-doc,
nginx-light and libnginx-mod-http-echo.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from sites import Nginx
from tools import BIN


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: list[float]
    """Once a second, the proportional set size of the run and all its processes."""
    started_browser: bool


def measured(folder):
    began, cpu, megabytes, names = time.perf_counter(), {}, [], set()
    run = psutil.Popen([BIN / "w3mir", "-q"], cwd=folder)
    while True:
        size = 0
        for process in [run, *run.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                size += process.memory_full_info().pss
                cpu[process.pid] = sum(process.cpu_times()[:2])
                names.add(process.name())
        megabytes.append(size / 2**20)
        with contextlib.suppress(psutil.TimeoutExpired):
            if run.wait(1):
                raise subprocess.CalledProcessError(run.returncode, "w3mir")
            return Run(time.perf_counter() - began, sum(cpu.values()), megabytes, any("chrom" in n for n in names))


def main(part=""):
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Nginx(Path(scratch, "nginx"))) as nginx:
        folder = Path(scratch, "mirror")
        folder.mkdir()
        config = f"URL: {nginx.fast}/python/{part}\nAlso: {nginx.fast}/python/_static/ static\n"
        (folder / ".w3mirrc").write_text(config + "Options: recurse, render\nFixup: run, offline\n")
        first = measured(folder)
        pages = len(list(folder.glob("_w3mir/renderings/*")))
        print(f"{pages} pages in {first.seconds:.0f} s")
        print(f"a page: {first.seconds / pages:.3f} s, and {first.cpu / pages:.3f} s of processor time")
        step = len(first.megabytes) / 4
        quarters = [first.megabytes[int(number * step) : int((number + 1) * step)] for number in range(4)]
        print("peak memory in each quarter of the run:", ", ".join(f"{max(each):.0f} MB" for each in quarters))
        update = measured(folder)
        print(f"a quiet update: {update.seconds:.1f} s, {'with' if update.started_browser else 'without'} a browser")


if __name__ == "__main__":
    main(*sys.argv[1:])
