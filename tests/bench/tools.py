"""How each mirrorer is run, and what is measured of a run."""

import os
import resource
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
_WGET = ["-q", "-m", "-p", "-k", "-E", "-np"]
PEERS = {
    "wget": lambda url: ["wget", *_WGET, url],
    "wget2": lambda url: ["wget2", *_WGET, "--max-threads=4", url],
    "HTTrack": lambda url: ["httrack", url, "-O", ".", "-q", "-Q", "-c4", "-%c0", "-A0", "--disable-security-limits"],
}


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of the process's resident memory, plus that of each helper process that it started."""


def _peaks(pid):
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        peaks = {pid: int(status.partition("VmHWM:")[2].split()[0])}
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= _peaks(int(child))
    except (OSError, IndexError):
        return {}
    return peaks


def timed(command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began, peaks = time.perf_counter(), {}
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.2)[0]:
        peaks |= _peaks(process.pid)
    seconds = time.perf_counter() - began
    os.close(ended)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and Path(command[0]).name in ("w3mir", "w3mfix"):
        raise SystemExit(f"{command} ended with {process.returncode}")
    # A child's figure starts at the size of its parent, so a smaller one is known only from the samples.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        peaks[process.pid] = usage.ru_maxrss
    return Run(seconds, usage.ru_utime + usage.ru_stime, sum(peaks.values()) / 1024)


def emptied(folder):
    """Also lets the disk catch up, so that one run does not pay for the last."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()
    return folder


def first_copy(folder, url, *lines, programs=BIN):
    """A run of w3mir with these config lines."""
    (emptied(folder) / ".w3mirrc").write_text("\n".join([f"URL: {url}", "Options: recurse", *lines]))
    return timed([programs / "w3mir", "-q"], folder)


def pages_in(folder, top):
    """The pages of a copy, by their path below the site's folder `top`."""
    paths = (os.path.join(above, name) for above, _, names in os.walk(folder) for name in names)
    return {path[len(str(folder)) :].split(f"/{top}/", 1)[-1].lstrip("/") for path in paths if path.endswith(".html")}
