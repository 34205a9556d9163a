"""Readers beside an update, and streams and disks that fail a command."""

import contextlib
import os
import sqlite3
import subprocess
import threading
import time

import pytest
from support.commands import command, environment
from support.faults import limit_file_size
from support.site import page

from w3mirpy.base.errors import OvertakenError
from w3mirpy.base.events import Observer
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.jobs.referers import referers
from w3mirpy.jobs.verify import verify
from w3mirpy.store.store import reading

ROUTES = {"/": page("/a.html", "b.html"), "/a.html": page("/"), "/b.html": page("/")}


def is_at_rest(mirror):
    names = [path.name for path in mirror.root.glob(".referers*")]
    return names == [".referers"] and (mirror / ".referers").read_bytes()[18] == 1


def test_no_reader_stops_an_update_or_its_record_coming_to_rest(serve, mirror):
    def open_record():
        address = f"file:{mirror.root}/.referers?mode=ro"
        others.append(sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False))
        others[-1].execute("BEGIN").execute("SELECT count(*) FROM urls").fetchall()

    def opening_page(asked):
        open_record()
        return page(text="news")

    others, site = [], serve(ROUTES)
    mirror.of(site).w3mir()
    paused = referers(MirrorPlace(mirror.root))
    next(paused)
    open_record()
    site.routes = ROUTES | {"/a.html": opening_page}
    mirror.w3mir()
    assert len(list(paused)) == 2
    for other in others:
        other.close()
    assert is_at_rest(mirror) and "news" in mirror.text("a.html")
    mirror.w3mir("verify")


def test_polling_and_runs_do_not_fail_each_other(serve, mirror, runner):
    def poll():
        while not done.wait(0.005):
            with reading(mirror.root, brief=True) as store:
                seen.add(store.state.run_number)

    mirror.of(serve(ROUTES)).w3mir()
    seen, done = set(), threading.Event()
    poller = threading.Thread(target=poll)
    poller.start()
    codes = [runner.w3mir(mirror) for _ in range(6)]
    is_still_polling = poller.is_alive()
    done.set()
    poller.join()
    assert codes == [(0, "")] * 6 and is_still_polling and len(seen) > 1
    assert is_at_rest(mirror)


def test_a_verify_that_is_overtaken_names_the_update(serve, mirror):
    site = serve(ROUTES | {"/a.html": page("/", '<img src="http://127.0.0.1:1/a.png">')})
    mirror.of(site).w3mir()
    remarks = verify(MirrorPlace(mirror.root), Observer()).remarks
    assert next(remarks).kind == "network"
    site.routes = ROUTES | {"/b.html": page(text="news")}
    mirror.w3mir()
    with pytest.raises(OvertakenError, match="an update"):
        next(remarks)


def test_verify_says_that_a_run_was_stopped(serve, mirror):
    over = threading.Event()
    site = serve(ROUTES | {"/a.html": page("/b.html"), "/b.html": lambda asked: over.wait(60) and page()})
    running = mirror.of(site).start()
    while len(mirror.files()) < 2:
        time.sleep(0.05)
    assert "an update" in mirror.w3mir("verify", expect=1).err
    running.kill()
    running.communicate()
    over.set()
    assert [line.partition(":")[0] for line in mirror.w3mir("verify", expect=3).out.splitlines()] == ["unfinished"]


def test_closed_streams_change_no_verdict(serve, mirror):
    def in_shell(line, **streams):
        line = f"'{command('w3mir')}' {line}"
        return subprocess.run(line, shell=True, cwd=mirror.root, env=environment(), **streams).returncode

    site = serve(ROUTES)
    mirror.of(site)
    assert in_shell("<&- >&- 2>&-") == 0
    assert in_shell(f"-s {site.url}/ >&- 2>&-") == 1
    (mirror / "a.html").unlink()
    unread, closed_pipe = os.pipe()
    os.close(unread)
    with contextlib.closing(open(closed_pipe, "wb")) as pipe:
        assert (in_shell("verify", stdout=pipe), in_shell("referers", stdout=pipe)) == (1, 0)


def test_a_report_is_whole_and_replaces_nothing_of_the_mirror(serve, mirror):
    def small_disk():
        limit_file_size(100)

    mirror.of(serve(ROUTES)).w3mir()
    mirror.w3mir("report", "--html", "report.html")
    (mirror / "link.html").symlink_to("a.html")
    before, names = mirror.files(), set(os.listdir(mirror.root))
    assert "report.html" in mirror.w3mir("report", "--html", "report.html", expect=1, preexec_fn=small_disk).err
    for name in ("a.html", "link.html", ".referers", ".w3mirrc", ".w3mir/lock"):
        assert "part of the mirror" in mirror.w3mir("report", "--html", name, expect=1).err
    assert (mirror.files(), set(os.listdir(mirror.root))) == (before, names)
