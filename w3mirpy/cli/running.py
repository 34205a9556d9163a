"""Runs one command, and makes an exit code of its end."""

import contextlib
import gc
import importlib
import keyword
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.base.stop import StoppedError
from w3mirpy.cli import arguments, standard_streams
from w3mirpy.cli.main import COMMANDS, version_line
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config.settings import Verbosity


def module_of(command: str) -> ModuleType:
    return importlib.import_module(f"w3mirpy.cli.{command}{'_' if keyword.iskeyword(command) else ''}")


def _command(program: str, name: str, argv: Sequence[str], terminal: Terminal) -> int:
    module = module_of(name)
    gc.freeze()
    # The work makes many small objects and few cycles, so looking for those often is wasted time.
    gc.set_threshold(50_000)
    gc.enable()
    flags = (*module.FLAGS, *(flag for flag in arguments.COMMON if flag not in module.FLAGS))
    found = arguments.parse(argv, flags)
    if "v" in found.options:
        print(version_line(program))
        sys.stdout.flush()
        return 0
    if "h" in found.options:
        print(f"usage: {module.USAGE}\n\nflags:\n{arguments.flag_help(flags)}")
        if name == "mirror":
            print("\ncommands:", *(f"  {each:<22}{text}" for each, text in COMMANDS.items()), sep="\n")
        print(f"\nThe manual: man {program}, man w3mirrc")
        return 0
    for line in found.directives:
        if line in ("Verbosity: quiet", "Verbosity: chatty"):
            terminal.verbosity = Verbosity(line.removeprefix("Verbosity: "))
    for warning in found.warnings:
        terminal.warning(warning)
    code: int = module.run(found, terminal)
    sys.stdout.flush()
    return code


def run(program: str, name: str, argv: Sequence[str]) -> NoReturn:
    standard_streams.prepare(output_is_the_work=name == "mirror")
    terminal = Terminal(program)
    for number in platform.STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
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
    except StoppedError:
        code = 130
        terminal.error("paused on request; the next run carries on")
    except BrokenPipeError:
        code = 1
    except OSError as error:
        code = 1
        cause = error.strerror or str(error)
        terminal.error(f"{platform.readable(error.filename)}: {cause}" if error.filename else cause)
    terminal.clear()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    # Everything is closed by now. Threads that still wait on a silent server must not hold up the exit.
    os._exit(code)
