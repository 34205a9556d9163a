"""Runs w3mir with a fault at a chosen point. As a program it forks for each run, which spares the start-up."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading

SIGKILL = 9
"""Windows has no name for it."""
KILLED = -SIGKILL


def limit_file_size(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _is_write(event, arguments):
    if event == "open":
        return (
            isinstance(arguments[0], str)
            and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            and "__pycache__" not in arguments[0]
        )
    return event in ("os.rename", "os.link", "os.mkdir", "os.remove", "os.rmdir", "os.utime")


def _arm(fault, at):
    writes = itertools.count()

    def hook(event, arguments):
        if _is_write(event, arguments) and next(writes) == at:
            os.write(2, b"(fault)\n")
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))

    if fault in ("kill", "fail"):
        sys.addaudithook(hook)
    elif fault == "kill after":
        threading.Timer(at, os.kill, (os.getpid(), signal.SIGKILL)).start()
    elif fault == "helpers die":
        sys.executable = shutil.which("false")
    elif fault == "largest file":
        limit_file_size(at)


def _serve():
    import w3mirpy.cli.mirror
    import w3mirpy.fixup.renderer
    import w3mirpy.jobs.mirror
    import w3mirpy.links.scan
    import w3mirpy.links.visible  # noqa: F401 - loaded once here rather than in each run
    from w3mirpy.cli.main import w3mir

    for line in sys.stdin:
        root, fault, at, *flags = json.loads(line)
        with tempfile.TemporaryFile() as said:
            if not (child := os.fork()):
                os.dup2(said.fileno(), 1)
                os.dup2(said.fileno(), 2)
                sys.argv[1:] = ["-C", root, "-q", *flags]
                _arm(fault, at)
                w3mir()
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            said.seek(0)
            print(json.dumps([code, said.read().decode()]), flush=True)


class Runner:
    def __init__(self, env):
        pipe = subprocess.PIPE
        # -P keeps this folder's site.py from hiding Python's own.
        self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True, env=env)

    def w3mir(self, mirror, *flags, fault="", at=0):
        """The exit code and the messages. `at` counts writes, seconds or bytes, as the fault has it."""
        print(json.dumps([str(mirror.root), fault, at, *flags]), file=self._process.stdin, flush=True)
        code, said = json.loads(self._process.stdout.readline())
        assert "Traceback" not in said, said
        return code, said

    def close(self):
        self._process.communicate()


if __name__ == "__main__":
    _serve()
