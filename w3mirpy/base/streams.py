"""The standard streams as bytes, for the runs that read a list of URLs or write documents there."""

import sys


def read_stdin() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""


def write_stdout(data: bytes) -> None:
    # Text that was printed earlier must come first.
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
