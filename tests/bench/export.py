"""What exports cost:  python tests/bench/export.py MIRROR ENDING...

Prints the time, and the peak of resident memory summed over all processes. man/export.md has the results.
"""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

import psutil


def resident(process):
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total


def processor_time():
    return os.times().children_user + os.times().children_system


mirror, *endings = sys.argv[1:]
for ending in endings:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, f"out.{ending}")
        started, used, peak = time.monotonic(), processor_time(), 0
        process = psutil.Popen([Path(sys.executable).with_name("w3mir"), "export", "-q", out, mirror])
        while process.poll() is None:
            peak = max(peak, resident(process))
            time.sleep(0.2)
        times = f"{time.monotonic() - started:.0f} s, {processor_time() - used:.0f} s of CPU"
        print(f"{ending}: {times}, {peak >> 20} MB of memory, a file of {out.stat().st_size >> 20} MB", flush=True)
