"""`w3mir status`, `w3mir all` and `Every`."""

import json
import shutil
import signal
import subprocess
import sys
import threading

from support.commands import Mirror
from support.covering import covers
from support.service import Stall, until
from support.site import Answer, page


def statuses(shelf):
    return {each["name"]: each for each in json.loads(shelf.w3mir("status", "--json").stdout)}


def states(shelf):
    return {name: status["state"] for name, status in statuses(shelf).items()}


@covers("Every")
def test_all_updates_each_mirror_and_status_tells_how_each_ended(shelf, serve):
    good = serve({"/": page("a.html", "b.html"), "/a.html": page(text="a"), "/b.html": page(text="b")})
    flaky = serve({"/": page("a.html"), "/a.html": Answer(status=500)})
    Mirror(shelf / "good").of(good, "Every: 1d")
    Mirror(shelf / "cut").of(good, "Max-Files: 2")
    Mirror(shelf / "flaky").of(flaky, "Retries: 0", "Every: 0.1s")
    Mirror(shelf / "wrong").configure("URL: http://localhost/", "Evry: 1d")
    (shelf / "no mirror").mkdir()
    assert states(shelf) == {"cut": "new", "flaky": "new", "good": "new", "wrong": "failed"}
    assert not (shelf / "good/.w3mir").exists()

    ran = shelf.w3mir("all", expect=2)
    assert "wrong: .w3mirrc:2: unknown directive 'Evry'; did you mean 'Every'?" in ran.err
    found = statuses(shelf)
    assert {name: (each["state"], each["due"]) for name, each in found.items()} == {
        "cut": ("partial", True),
        "flaky": ("partial", True),
        "good": ("complete", False),
        "wrong": ("failed", False),
    }
    assert [found["good"][key] for key in ("url", "fetched", "queued", "files")] == [good.url + "/", 3, 0, 3]
    assert found["good"]["finished"] == found["good"]["last_complete"] is not None
    assert (found["cut"]["queued"], found["flaky"]["failed"], found["flaky"]["last_complete"]) == (1, 1, None)
    assert [row.split()[0] for row in shelf.w3mir("status").out.splitlines()] == [
        *("name", "cut", "flaky", "wrong", "good")
    ]

    # A mirror of an earlier release has no note from its run.
    shutil.rmtree(shelf / "good/.w3mir/live")
    (alone,) = json.loads(shelf.w3mir("status", "good", "--json").stdout)
    assert (alone["state"], alone["fetched"], alone["finished"]) == ("complete", 3, found["good"]["finished"])

    good.log.clear()
    flaky.routes["/"] = Answer(status=404)
    shelf.w3mir("all", "--due", "-q", expect=1)
    assert good.asked() == ["/b.html"]
    assert states(shelf) == {"cut": "complete", "flaky": "failed", "good": "complete", "wrong": "failed"}
    assert "404" in statuses(shelf)["flaky"]["problems"][0]


def test_all_runs_two_at_once_but_never_on_one_host(shelf, serve):
    meeting, order = threading.Barrier(2, timeout=30), []

    def first(asked):
        meeting.wait()
        order.append("first")
        return page()

    def other(asked):
        meeting.wait()
        return page()

    def second(asked):
        order.append(states(shelf)["a"])
        return page()

    shared, apart = serve({"/a/": first, "/b/": second}), serve({"/": other})
    Mirror(shelf / "a").of(shared, path="/a/")
    Mirror(shelf / "b").of(shared, path="/b/")
    Mirror(shelf / "c").of(apart)
    assert "3 mirrors complete" in shelf.w3mir("all").err
    assert order == ["first", "complete"]


def test_an_interrupted_or_killed_run_shows_as_paused(shelf, serve):
    stall = Stall()
    site = serve({"/": page("big.bin"), "/big.bin": stall})
    mirror = Mirror(shelf / "one").of(site)
    expected = [{"url": f"{site.url}/big.bin", "bytes": 1000, "size": 4000, "type": "application/octet-stream"}]
    for process, number, code in (
        (lambda: shelf.start("all"), signal.SIGINT, 130),
        (mirror.start, signal.SIGKILL, -signal.SIGKILL),
    ):
        with process() as running:
            until(lambda: statuses(shelf)["one"]["active"] == expected)
            assert "locked" in shelf.w3mir("all", expect=1).err
            running.send_signal(number)
            assert running.wait() == code
        status = statuses(shelf)["one"]
        assert (status["state"], status["queued"], status["active"], status["due"]) == ("paused", 1, [], True)
    stall.release()
    shelf.w3mir("all", "--due")
    assert len(mirror.files()["big.bin"]) == 4000


def test_wrong_usage_is_refused(shelf):
    assert "is not a folder" in shelf.w3mir("status", "nowhere", expect=2).err
    assert "there is no mirror in" in shelf.w3mir("all", expect=2).err
    assert "--jobs: must be more than 0" in shelf.w3mir("all", "--jobs", "0", expect=2).err
    assert "is a mirror" in Mirror(shelf / "one").configure("URL: localhost").w3mir("web", expect=2).err
    without_extra = "import sys; sys.modules['fastapi'] = None; from w3mirpy.cli.main import w3mir; w3mir()"
    ran = subprocess.run([sys.executable, "-c", without_extra, "web"], cwd=shelf.root, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "pip install 'w3mirpy[web]'" in ran.stderr
