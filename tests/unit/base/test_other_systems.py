"""The rules of Windows and macOS, as far as any system can test them. `tests/wine/` has the rest."""

import ast
import ntpath
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.places import PROJECT

from w3mirpy.base import platform
from w3mirpy.base.dates import http_date
from w3mirpy.config.settings import NameStyle
from w3mirpy.config.values import check_directory
from w3mirpy.store.cleaning import Cleaner
from w3mirpy.store.database import connect, uri_of


def is_allowed(directory, rules, may_leave=False):
    try:
        check_directory(directory, may_leave=may_leave, rules=rules)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize(
    ("directory", "on_posix", "on_windows"),
    [
        *((each, True, True) for each in ("images", "a/b", "a..b", "host_80/c:/x")),
        *((each, False, False) for each in ("..", "a/../../b", "/etc", "//server/share", ".git", "a/.W3MIR/b")),
        *((each, True, False) for each in ("..\\b", "host/..\\..", "C:/b", "C:b", "\\b", "\\\\s\\share", "a\\.git")),
    ],
)
def test_which_directories_lie_inside_a_mirror(directory, on_posix, on_windows):
    assert (is_allowed(directory, PurePosixPath), is_allowed(directory, PureWindowsPath)) == (on_posix, on_windows)


@pytest.mark.parametrize("rules", [PurePosixPath, PureWindowsPath])
def test_a_directory_that_may_leave_still_keeps_out_of_the_state(rules):
    assert is_allowed("D:/mirrors", rules, may_leave=True) and is_allowed("../b", rules, may_leave=True)
    assert not is_allowed("../.git/hooks", rules, may_leave=True)


PIECES = st.sampled_from(["a", ".", "..", " ", "\\", "/", ":", "C:", "?", "*", '"', "nul", "COM1", "GIT~1", ";", "😀"])
SEGMENTS = st.lists(st.lists(PIECES, max_size=4).map("".join), min_size=1, max_size=4)


@settings(derandomize=True, database=None, deadline=None)
@given(SEGMENTS, st.sampled_from(NameStyle))
def test_windows_reads_every_name_as_it_is_meant(segments, style):
    name = Cleaner(style, on_windows=True).path(segments[:-1], segments[-1])
    parts = PureWindowsPath(ntpath.normpath(ntpath.join("D:\\mirror", name))).parts
    assert parts[:2] == ("D:\\", "mirror") and len(parts[2:]) == len(segments)
    for part in parts[2:]:
        assert part[-1] not in ". " and not set(part) & set(':?*"')
        assert part.partition(".")[0].strip().lower() not in ("nul", "com1")


def test_native_names_keep_what_the_system_allows():
    assert Cleaner(NameStyle.NATIVE, on_windows=False).segment("a:b;😀.") == "a:b;😀."
    assert Cleaner(NameStyle.NATIVE, on_windows=True).segment("a:b;😀.") == "a_b;😀_"


@pytest.mark.parametrize(
    ("path", "extended"), [(r"C:\m\a/b", r"\\?\C:\m\a\b"), (r"\\server\share\a/b", r"\\?\UNC\server\share\a\b")]
)
def test_paths_without_a_length_limit(path, extended):
    assert platform.extended(path) == platform.extended(extended) == extended
    assert platform.readable(extended) == ntpath.normpath(path)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/m/a?#%"), "file:///m/a%3F%23%25"),
        (PureWindowsPath(r"C:\m\a #"), "file:///C:/m/a%20%23"),
        (PureWindowsPath(r"\\server\share\m"), "file:////server/share/m"),
    ],
)
def test_sqlite_addresses_have_no_host(path, uri):
    assert uri_of(path) == uri


def test_sqlite_opens_the_file_that_is_named(tmp_path):
    with closing(connect(tmp_path / "a #%41 é", "mode=rwc", 0)) as connection:
        connection.execute("PRAGMA user_version = 7")
    with closing(sqlite3.connect(tmp_path / "a #%41 é")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (7,)


def test_a_sockets_error_is_recorded_in_english():
    assert (
        platform.socket_cause(OSError(10061, "Es konnte keine Verbindung hergestellt werden")) == "Connection refused"
    )


def test_a_date_before_1970():
    assert http_date(-86400 * 365) == "Wed, 01 Jan 1969 00:00:00 GMT"


def test_where_memory_cannot_be_capped_it_is_watched():
    script = "from w3mirpy.base.platform import *; import sys, time; sys.platform = 'other'; limit_memory(60 << 20)"
    script = (
        f"import psutil; {script}; time.sleep(0.2); print('small', flush=True); b = b'x' * (80 << 20); time.sleep(30)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (1, "small\n", "")


def lacking_arguments(call):
    """What a call that reads or writes a text file leaves to the system."""
    name = getattr(call.func, "id", getattr(call.func, "attr", ""))
    texts = [each.value for each in call.args if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    named = {each.arg for each in call.keywords}
    is_file = name == "open" and (isinstance(call.func, ast.Name) or named & {"encoding", "errors"} or not call.args)
    if name == "read_text":
        return set() if texts else {"encoding"} - named
    if name == "write_text" or (is_file and {"w", "x", "a"} & set(texts)):
        return {"encoding", "newline"} - named
    return {"encoding"} - named if is_file and not any("b" in text for text in texts) else set()


def test_no_text_file_depends_on_the_system():
    found = [
        f"{path}:{node.lineno}: {lacking_arguments(node)}"
        for path in (PROJECT / "w3mirpy").rglob("*.py")
        if b"open(" in (source := path.read_bytes()) or b"_text(" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and lacking_arguments(node)
    ]
    assert not found
