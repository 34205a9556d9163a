"""The two programs, and which command runs.

A command is a module of this package with USAGE, FLAGS and `run(arguments, terminal) -> int`, which parses,
calls the module of the same name in `w3mirpy.jobs`, prints what that returns, and returns the exit code.
"""

import contextlib
import gc
import os
import sys
from typing import NoReturn

from w3mirpy.base.version import __version__

COMMANDS = {
    "init": "write a .w3mirrc for a URL",
    "import": "make a mirror from a WARC file, or from a folder of wget or HTTrack",
    "explain": "say whether a URL would be fetched, and which line decides",
    "referers": "print the link graph",
    "report": "describe the last run",
    "verify": "check a mirror or disc against its checksums, and its links",
    "disc": "make a disc image with a front page and search",
    "export": "write a .zim for Kiwix, a .wacz for web archives, or .jsonl for analysers",
    "serve": "serve the mirror on 127.0.0.1",
    "snapshots": "list the snapshots",
    "diff": "show what changed between snapshots",
    "restore": "write a snapshot to a new folder",
    "status": "say how a mirror stands, or each in a folder of mirrors",
    "all": "update each mirror in a folder of mirrors",
    "web": "serve a page and a REST API for a folder of mirrors",
}


def version_line(program: str) -> str:
    return f"{program} {__version__} (w3mirpy, Python {sys.version.split()[0]})"


def _begin(program: str) -> None:
    """Comes before nearly all imports. If `-v` cannot print here, the usual way says why not."""
    if sys.argv[1:] in (["-v"], ["--version"]) and sys.stdout:
        with contextlib.suppress(OSError):
            print(version_line(program), flush=True)
            os._exit(0)
    # Imports make many objects and no garbage. `running` turns the collector on again.
    gc.disable()


def w3mir() -> NoReturn:
    """Runs the command that the first word names, or else makes or updates the mirror."""
    _begin("w3mir")
    from w3mirpy.cli import arguments, running

    argv = sys.argv[1:]
    index = arguments.first_word(argv)
    name = "mirror"
    if index is not None and argv[index] in COMMANDS:
        name = argv.pop(index)
    running.run("w3mir", name, argv)


def w3mfix() -> NoReturn:
    """Runs the fix pass."""
    _begin("w3mfix")
    from w3mirpy.cli import running

    running.run("w3mfix", "fix", sys.argv[1:])
