"""All that differs between Linux, macOS and Windows. Whatever only one of them needs is imported late."""

import contextlib
import errno
import os
import signal
import stat
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from socket import socket
    from subprocess import Popen

_AnyPath = str | os.PathLike[str]

IS_WINDOWS = sys.platform == "win32"
PATH_RULES: type[PurePath] = PureWindowsPath if IS_WINDOWS else PurePosixPath
HAS_FILE_MODES = not IS_WINDOWS
NETRC_NAMES = (".netrc", "_netrc") if IS_WINDOWS else (".netrc",)

# Paths

_NO_LENGTH_LIMIT = "\\\\?\\"


def extended(windows_path: str) -> str:
    """Spells an absolute path so that Windows takes it at any length, and as it is: `..` and `aux` are then names."""
    path = windows_path.replace("/", "\\")
    if path.startswith(_NO_LENGTH_LIMIT):
        return path
    return _NO_LENGTH_LIMIT + (f"UNC{path[1:]}" if path.startswith("\\\\") else path)


def deep(path: _AnyPath) -> Path:
    """Returns a spelling of `path` that can be made as long as a mirror's names need. It is not for people to read."""
    return Path(extended(os.path.abspath(path)) if IS_WINDOWS else path)


def below(folder: str, name: str) -> str:
    """As `deep(folder) / name`, for loops over every file. `name` is a POSIX path."""
    return extended(os.path.join(os.path.abspath(folder), "") + name) if IS_WINDOWS else f"{folder}/{name}"


def readable(path: object) -> str:
    """Undoes `extended`, for a message."""
    return str(path).replace(f"{_NO_LENGTH_LIMIT}UNC", "\\").removeprefix(_NO_LENGTH_LIMIT)


def relative(path: _AnyPath, start: _AnyPath = os.curdir) -> Path:
    """Returns the way from `start` to `path`. To another drive there is none, and the whole path is returned."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:
        return Path(os.path.abspath(path))


def name_from_bytes(name: bytes) -> str:
    """As `os.fsdecode`, which on Windows refuses what is not UTF-8."""
    return name.decode(sys.getfilesystemencoding(), "surrogateescape")


def is_link(path: _AnyPath) -> bool:
    """Says whether it is a symbolic link, or a junction, which Windows otherwise passes off as a folder."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError, ValueError):
            return os.lstat(path).st_reparse_tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
    return os.path.islink(path)


# Files

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1, 2)
_IN_USE = "another program has it open, or it is read-only; put that right and try again"


def _patient(action: Callable[..., None]) -> Callable[..., None]:
    """Windows moves and deletes no file that is open, and virus scanners and indexers briefly open every new one."""

    def act(*paths: _AnyPath) -> None:
        for pause in _PAUSES:
            with contextlib.suppress(PermissionError):
                return action(*paths)
            time.sleep(pause)
        try:
            return action(*paths)
        except PermissionError as error:
            raise PermissionError(errno.EACCES, _IN_USE, readable(paths[-1])) from error

    return act if IS_WINDOWS else action


replace: Callable[[_AnyPath, _AnyPath], None] = _patient(os.replace)
rename: Callable[[_AnyPath, _AnyPath], None] = _patient(os.rename)
unlink: Callable[[_AnyPath], None] = _patient(os.unlink)


def sync(descriptor: int) -> None:
    """Returns once the file's bytes would survive a power cut."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the bytes in the drive's cache. Network shares cannot be asked for more.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_closed(paths: Sequence[_AnyPath]) -> None:
    """As `sync`, for files on one drive, whose cache need be emptied only after the last."""
    for number, path in enumerate(paths, 1):
        descriptor = os.open(path, os.O_RDWR if IS_WINDOWS else os.O_RDONLY)
        try:
            if number == len(paths):
                sync(descriptor)
            else:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def attribute(path: Path, name: str) -> bytes:
    """Reads an extended attribute, or on Windows a named stream. Raises OSError if the file or its disk has none."""
    if sys.platform == "win32":
        return Path(f"{path}:{name}").read_bytes()
    elif sys.platform == "darwin":
        import xattr

        return bytes(xattr.getxattr(path, name))
    else:
        return os.getxattr(path, name)


def set_attribute(path: Path, name: str, value: bytes) -> None:
    """Writes what `attribute` reads, and leaves the file's date alone. Raises OSError."""
    if sys.platform == "win32":
        before = path.stat()
        Path(f"{path}:{name}").write_bytes(value)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif sys.platform == "darwin":
        import xattr

        xattr.setxattr(path, name, value)
    else:
        os.setxattr(path, name, value)


# Sockets

_WINSOCK_BASE = 10000
_WINSOCK_WORDS = {
    10013: "Permission denied",
    10048: "Address already in use",
    10049: "Cannot assign requested address",
    10050: "Network is down",
    10051: "Network is unreachable",
    10053: "Software caused connection abort",
    10054: "Connection reset by peer",
    10060: "Connection timed out",
    10061: "Connection refused",
    10065: "No route to host",
}


def socket_words(number: int) -> str:
    """Describes a socket's error in English, as a record must. Windows would use its user's language, or nothing."""
    if number in _WINSOCK_WORDS:
        return _WINSOCK_WORDS[number]
    return errno.errorcode.get(number, f"error {number}") if IS_WINDOWS else os.strerror(number)


def socket_cause(error: OSError) -> str:
    """As `socket_words`, for any error. Empty if it has no words of its own."""
    if error.errno and error.errno > _WINSOCK_BASE:
        return socket_words(error.errno)
    return error.strerror or ""


def wake_reader(connection: "socket") -> None:
    """Ends the wait of another thread on a socket that has been shut down. Only Windows needs more for that."""
    if IS_WINDOWS:
        from socket import close

        close(connection.detach())


# Signals and processes

if sys.platform == "win32":
    KEYBOARD_SIGNALS = STOP_SIGNALS = (signal.SIGINT, signal.SIGBREAK)
else:
    KEYBOARD_SIGNALS, STOP_SIGNALS = (signal.SIGINT,), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def apart(*, outlives_terminal: bool) -> dict[str, Any]:
    """Returns the arguments of `Popen` for a child that no Ctrl-C for this process reaches."""
    if sys.platform == "win32":
        from subprocess import CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW

        return {"creationflags": CREATE_NO_WINDOW if outlives_terminal else CREATE_NEW_PROCESS_GROUP}
    else:
        return {"start_new_session": True}


def interrupt(child: "Popen[bytes]") -> None:
    """Stops a child as Ctrl-C would. It was started `apart`, and not to outlive the terminal."""
    if sys.platform == "win32":
        # This goes through the console. Without one the child is killed, which a run survives too.
        # Python 3.11 reports that failure as a SystemError.
        with contextlib.suppress(OSError, SystemError):
            return child.send_signal(signal.CTRL_BREAK_EVENT)
    return child.terminate()


def widen_pipe(pipe: IO[bytes], size: int) -> None:
    """Lets a pipe hold `size` bytes, where that can be chosen."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError, ValueError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)


def end_after(seconds: int) -> None:
    """Ends this process then, even if it is stuck in C code. 0 takes that back."""
    if sys.platform == "win32":
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.alarm(seconds)


def limit_memory(size: int) -> None:
    """Makes this process fail once it takes more than `size` bytes."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    else:
        import threading

        threading.Thread(target=_end_when_larger, args=(size,), daemon=True).start()


def _end_when_larger(size: int) -> None:
    import psutil

    process = psutil.Process()
    while process.memory_info().rss <= size:
        time.sleep(0.05)
    os._exit(1)


def is_root() -> bool:
    if sys.platform == "win32":
        return False
    else:
        return os.geteuid() == 0


# Other programs

_MAC_BROWSERS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_BROWSERS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)


def usual_browsers() -> list[str]:
    """Returns where installers put browsers that are not on the PATH."""
    if sys.platform == "darwin":
        folders = ("/Applications", os.path.expanduser("~/Applications"))
        return [f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_BROWSERS for folder in folders]
    elif sys.platform == "win32":
        roots = list(filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"))))
        return [str(Path(root, program)) for program in _WINDOWS_BROWSERS for root in roots]
    else:
        return []


def find_program(name: str) -> str | None:
    """As `shutil.which`, which on Windows looks in the current folder first. A site may have filled that."""
    from shutil import which

    if not IS_WINDOWS:
        return which(name)
    places = (os.path.join(folder, name + ending) for folder in os.get_exec_path() for ending in (".exe", ""))
    return next((place for place in places if os.path.isabs(place) and os.path.isfile(place)), None)


# The terminal


def prepare_command() -> None:
    """Changes what holds for the whole process, so only a command may call it. Its standard streams are open."""
    if sys.platform == "win32":
        import io

        import colorama

        # As `find_program`, for the programs that libraries start.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
        colorama.just_fix_windows_console()


def is_terminal(stream: IO[str]) -> bool:
    """As `isatty`, which on Windows holds for NUL too."""
    try:
        return stream.isatty() and (not IS_WINDOWS or bool(os.get_terminal_size(stream.fileno())))
    except OSError:
        return False


def is_closed_pipe(error: OSError) -> bool:
    """Says whether a write to a standard stream failed because its reader has gone."""
    return isinstance(error, BrokenPipeError) or (IS_WINDOWS and error.errno == errno.EINVAL)
