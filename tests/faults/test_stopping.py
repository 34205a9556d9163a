"""A run inside a program can be stopped, and leaves the process as it found it."""

import os
import sys
import threading

import pytest
from support.site import Answer, page

import w3mirpy
from w3mirpy.base import events
from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.jobs.mirror import mirror as run_mirror


def workers():
    """The threads that are not the test server's."""
    return [each for each in threading.enumerate() if "request" not in each.name and "serve" not in each.name]


def test_a_stop_ends_a_stalled_download_and_the_next_run_carries_on(serve_either, mirror):
    stop, released, body = Stop(), threading.Event(), os.urandom(3 << 20)

    def stall(asked):
        head = f'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Length: {len(body)}\r\n\r\n'
        asked.connection.sendall(head.encode() + body[: 2 << 20])
        stop.request()
        released.wait(60)

    site = serve_either({"/": page("film.bin"), "/film.bin": stall})
    config, before = w3mirpy.load_config(mirror.of(site, "Timeout: 1h").root), workers()
    with pytest.raises(StoppedError):
        run_mirror(config, events.Observer(), stop)
    assert workers() == before
    released.set()
    site.routes["/film.bin"] = Answer(body, headers={"ETag": '"1"'})
    assert w3mirpy.mirror(config).fetched == 1
    assert mirror.files()["film.bin"] == body


def test_umask_shapes_the_mirror_and_not_the_process(serve, mirror):
    def settings_of_process():
        mask = os.umask(0o022)
        os.umask(mask)
        return mask, sys.getswitchinterval()

    during = []
    site = serve({"/": page("/d/a.html"), "/d/a.html": lambda asked: during.append(settings_of_process()) or page()})
    before = settings_of_process()
    w3mirpy.mirror(w3mirpy.load_config(mirror.of(site, "Umask: 007", "WARC: warcs", "History: on").root))
    assert during == [before] == [settings_of_process()]
    made = [path for path in mirror.root.rglob("*") if path.name != ".w3mirrc"]
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in made} == {(True, 0o770), (False, 0o660)}


def test_a_run_tells_each_visit_as_an_event(serve, mirror):
    class Collector(events.Observer):
        def emit(self, event):
            if not isinstance(event, events.ProgressEvent | events.FileWritten):
                told.append(event)

    told, site = [], serve({"/": "<a href=gone></a><a href=bad></a>", "/bad": Answer(status=500)})
    run_mirror(w3mirpy.load_config(mirror.of(site, "Retries: 0", "Connections: 1").root), Collector(), Stop())
    assert told == [
        events.DocumentFetched(f"{site.url}/", "index.html", 33),
        events.DeadLink(f"{site.url}/gone", "404 Not Found"),
        events.UrlFailed(f"{site.url}/bad", "500 Internal Server Error", makes_run_partial=True),
    ]
