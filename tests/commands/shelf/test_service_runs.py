"""Runs, as the REST API starts and steers them."""

import pytest
from support.commands import Mirror
from support.service import Stall, until
from support.site import Answer, page


def downloading(count):
    return lambda status: len(status["active"]) == count and status["queued"] == count


def test_a_run_is_made_paused_and_resumed_and_outlives_the_service(shelf, web, serve):
    stall = Stall()
    site = serve({"/": page("a.html", "big.bin"), "/a.html": page(), "/big.bin": stall})
    service = web()
    made = service.call("POST", "/mirrors", {"name": "docs", "url": site.url}, expect=201).json
    assert (made["state"], made["url"], made["finished"]) == ("new", site.url + "/", None)
    service.call("POST", "/mirrors", {"name": "docs", "url": site.url}, expect=409)
    service.call("POST", "/mirrors/docs/pause", expect=409)
    service.call("GET", "/mirrors/docs/report", expect=409)

    assert service.call("POST", "/mirrors/docs/start", expect=202).json["state"] == "running"
    service.call("POST", "/mirrors/docs/start", expect=409)
    service.when("docs", lambda status: downloading(1)(status) and status["fetched"] == 2)
    service.call("POST", "/mirrors/docs/pause", expect=202)
    assert service.when("docs", "paused")["queued"] == 1

    service.call("POST", "/mirrors/docs/start", expect=202)
    service.process.kill()
    again = web()
    again.when("docs", downloading(1))
    stall.release()
    again.when("docs", "complete")
    assert site.asked().count("/a.html") == 1
    assert again.get("/mirrors/docs/report") == Mirror(shelf / "docs").report()


def test_a_terminals_run_can_be_steered_and_a_skip_takes_nothing_away(shelf, web, serve):
    pages = {f"/{name}.html": page(text=name) for name in ("a", "b", "c", "behind")}
    site = serve({"/": page("a.html", "b.html", "c.html", "behind.html", "old.bin"), "/old.bin": b"old", **pages})
    mirror = Mirror(shelf / "docs").of(site, "Options: remove", "Timeout: 100s")
    mirror.w3mir()
    before = mirror.files()
    # The only way to behind.html is now a page that never comes.
    site.routes["/"] = page("a.html", "b.html", "c.html", "new.html", "old.bin")
    site.routes |= {"/new.html": Stall(first=None), "/old.bin": Stall()}
    service = web()

    with mirror.start() as running:
        service.when("docs", downloading(2))
        service.call("POST", "/mirrors/docs/pause", expect=202)
        assert running.wait() == 130
    with mirror.start() as running:
        for download in service.when("docs", downloading(2))["active"]:
            service.call("POST", "/mirrors/docs/skip", {"url": download["url"]}, expect=202)
        assert running.wait(30) == 0
    after = mirror.files()
    assert (after.keys(), after["old.bin"]) == (before.keys(), b"old")
    skipped = {each["url"] for each in mirror.report()["skipped"] if each["reason"] == "skipped on request"}
    assert skipped == {f"{site.url}/new.html", f"{site.url}/old.bin"}

    site.routes |= {"/new.html": page("behind.html"), "/old.bin": b"new"}
    mirror.w3mir()
    assert mirror.files()["old.bin"] == b"new"


@pytest.mark.slow
def test_held_changes_are_refused_or_applied(shelf, web, serve):
    site = serve({"/": page("a.html", "b.html", "c.html"), **{f"/{name}.html": page(text=name) for name in "abc"}})
    mirror = Mirror(shelf / "docs").of(site, "Options: remove")
    mirror.w3mir()
    before = mirror.files()
    service = web()
    service.call("POST", "/mirrors/docs/refuse", expect=409)
    site.routes = {"/": page(text="for sale")}
    mirror.w3mir(expect=3)
    assert service.when("docs", "held")["needs_attention"]

    refused = service.call("POST", "/mirrors/docs/refuse").json
    assert (refused["state"], refused["refused"], refused["needs_attention"]) == ("partial", True, False)
    assert mirror.files() == before

    service.call("POST", "/mirrors/docs/start", expect=202)
    service.when("docs", "held")
    service.call("POST", "/mirrors/docs/start", {"force": True}, expect=202)
    service.when("docs", "complete")
    assert list(mirror.files()) == ["index.html"]


@pytest.mark.slow
def test_the_service_runs_what_is_due_and_no_more(shelf, web, serve):
    often, rarely, broken = serve({"/": page()}), serve({"/": page()}), serve({"/": Answer(status=404)})
    slow = serve({"/": page("big.bin"), "/big.bin": Stall()})
    cut = serve({"/": page("a.html"), "/a.html": page()})
    Mirror(shelf / "often").of(often, "Every: 1s")
    Mirror(shelf / "never").of(rarely)
    Mirror(shelf / "broken").of(broken, "Every: 1d")
    Mirror(shelf / "cut").of(cut, "Every: 1d", "Max-Files: 1")
    Mirror(shelf / "slow").of(slow, "Every: 1s")
    Mirror(shelf / "secret").of(rarely, "Every: 1d", "Request-Header: X-Token: ${W3MIR_TOKEN}")
    service = web(W3MIR_TOKEN="sesame")

    service.when("slow", downloading(1))
    service.call("POST", "/mirrors/slow/pause", expect=202)
    assert "W3MIR_TOKEN is not set" in service.when("secret", "failed")["problems"][0]
    service.when("broken", "failed")
    service.when("cut", "partial")
    seen = len(often.asked())
    until(lambda: len(often.asked()) > seen + 2)
    assert (rarely.log, broken.asked(), cut.asked(), slow.asked()) == ([], ["/"], ["/"], ["/", "/big.bin"])

    # By now the service only remembers the mirrors that rest, and must still notice an edit in the terminal.
    Mirror(shelf / "never").of(rarely, "Every: 30d")
    service.when("never", "complete")
