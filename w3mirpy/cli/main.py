"""The two programs: which command runs, and how its end becomes an exit code.

A command is a module of this package with USAGE, FLAGS and `run(arguments, terminal) -> int`.
"""

import contextlib
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from w3mirpy.cli import arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.errors import ConfigError, MirrorError
from w3mirpy.version import __version__

COMMANDS = {
    "init": "write a .w3mirrc for a URL",
    "explain": "say whether a URL would be fetched, and which line decides",
    "referers": "print the link graph",
    "report": "describe the last run",
    "verify": "check a mirror or disc against its checksums, and its links",
    "disc": "make a disc image with a front page and search",
    "serve": "serve the mirror on 127.0.0.1",
    "snapshots": "list the snapshots",
    "diff": "show what changed between snapshots",
    "restore": "write a snapshot to a new folder",
}


def _command(program: str, name: str, argv: Sequence[str], terminal: Terminal) -> int:
    if list(argv) in (["-v"], ["--version"]):
        print(f"{program} {__version__} (w3mirpy, Python {sys.version.split()[0]})")
        return 0
    module = importlib.import_module(f"w3mirpy.cli.{name}")
    flags = (*module.FLAGS, *(flag for flag in arguments.COMMON if flag not in module.FLAGS))
    found = arguments.parse(argv, flags)
    if "v" in found.options:
        return _command(program, name, ["-v"], terminal)
    if "h" in found.options:
        print(f"usage: {module.USAGE}\n\nflags:\n{arguments.flag_help(flags)}")
        if name == "mirror":
            print("\ncommands:", *(f"  {each:<22}{text}" for each, text in COMMANDS.items()), sep="\n")
        print(f"\nThe manual: man {program}, man w3mirrc")
        return 0
    for line in found.directives:
        if line in ("Verbosity: quiet", "Verbosity: chatty"):
            terminal.verbosity = line.split()[1]
    code: int = module.run(found, terminal)
    sys.stdout.flush()
    return code


def _run(program: str, name: str, argv: Sequence[str]) -> NoReturn:
    terminal = Terminal(program)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for each in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, each) and signal.getsignal(getattr(signal, each)) == signal.SIG_DFL:
            signal.signal(getattr(signal, each), signal.default_int_handler)
    try:
        code = _command(program, name, argv, terminal)
    except ConfigError as error:
        code = 2
        terminal.problems(error.problems)
    except MirrorError as error:
        code = 1
        for line in str(error).split("\n"):
            terminal.error(line)
    except KeyboardInterrupt:
        code = 130
        terminal.error("interrupted")
    except BrokenPipeError:
        code = 0 if name != "mirror" else 1
    except OSError as error:
        code = 1
        terminal.error(": ".join(filter(None, (str(error.filename or ""), error.strerror or str(error)))))
    terminal.clear()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    # Everything is closed by now. Threads that still wait on a silent server must not hold up the exit.
    os._exit(code)


def w3mir() -> NoReturn:
    argv = sys.argv[1:]
    index = arguments.first_word(argv)
    _run("w3mir", argv.pop(index) if index is not None and argv[index] in COMMANDS else "mirror", argv)


def w3mfix() -> NoReturn:
    _run("w3mfix", "fix", sys.argv[1:])
