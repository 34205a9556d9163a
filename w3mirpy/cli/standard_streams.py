"""Standard streams that are closed, or whose reader goes away."""

import io
import os
import sys
from typing import Any

from w3mirpy.base import platform


class _Output(io.FileIO):
    """Raises BrokenPipeError once nobody reads it, whatever the system calls that."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if platform.is_closed_pipe(error):
                raise BrokenPipeError(*error.args) from None
            raise


class _Unheard(_Output):
    """Drops what nobody reads any more."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def prepare(*, output_is_the_work: bool) -> None:
    """Makes all three streams usable.

    If `output_is_the_work`, writing to a standard output that nobody reads raises OSError. Otherwise the command goes
    on unheard, so that its exit code is still its verdict.
    """
    # A closed descriptor must be filled, or the next file that is opened would get what is meant for the stream.
    if sys.stdin is None:
        sys.stdin = _null_device(os.O_RDONLY, "r")
    if sys.stdout is None:
        sys.stdout = _null_device(os.O_RDONLY if output_is_the_work else os.O_WRONLY, "w")
    if sys.stderr is None:
        sys.stderr = _null_device(os.O_WRONLY, "w")
    platform.prepare_command()
    if (platform.IS_WINDOWS or not output_is_the_work) and not platform.is_terminal(sys.stdout):
        raw = (_Output if output_is_the_work else _Unheard)(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding, newline="\n")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _null_device(access: int, mode: str) -> Any:
    descriptor = os.open(os.devnull, access)
    os.set_inheritable(descriptor, True)
    return open(descriptor, mode, encoding="utf-8", errors="backslashreplace", newline="\n", closefd=False)
