"""Pages are rewritten as they arrive, on guesses. The files must be those that the fix pass alone would make."""

import sqlite3
from contextlib import closing

import pytest
from support.commands import Mirror
from support.site import page

PAGES = [f"{number}.html" for number in range(60)]


@pytest.fixture
def site(serve):
    """Every page names `dead.html`. Together they are large enough for the last to be read in a helper."""
    routes = {f"/{name}": page("/dead.html", "/0.html", text=name * 700) for name in PAGES}
    return serve(routes | {"/": page(*PAGES[:5], "dead.html", *PAGES[5:])})


def fixed_afterwards(site, folder):
    other = Mirror(folder).of(site, "Fixup: off")
    other.w3mir()
    other.of(site).w3mfix()
    return other.files()


def test_a_dead_link_in_every_page_does_not_have_them_all_made_twice(site, mirror, tmp_path_factory):
    ran = mirror.of(site, "Connections: 1", "Pause: 0.005").w3mir("-c")
    assert mirror.links("59.html") == [f"{site.url}/dead.html", "0.html"]
    assert "59.html: written" not in ran.err
    assert "w3mir: 1.html: written" in ran.err
    assert mirror.files() == fixed_afterwards(site, tmp_path_factory.mktemp("other"))


def test_pages_that_were_under_way_when_the_link_died(site, mirror, tmp_path_factory):
    mirror.of(site).w3mir()
    assert mirror.files() == fixed_afterwards(site, tmp_path_factory.mktemp("other"))
    assert {tuple(mirror.links(name)) for name in PAGES} == {(f"{site.url}/dead.html", "0.html")}


@pytest.mark.slow
def test_a_link_that_comes_alive_before_the_guesses_are_checked(site, mirror):
    mirror.of(site, "Connections: 1", "Pause: 0.005")
    fixing = "from w3mirpy.jobs import mirror; import os; mirror.MirrorRun._make_files = lambda *a, **k: os._exit(9)"
    mirror.run("python", "-c", f"{fixing}; from w3mirpy.cli.main import w3mir; w3mir()", expect=9)
    with closing(sqlite3.connect(mirror / ".referers")) as record:
        stored = record.execute("SELECT value FROM meta WHERE key = 'drafts_absent'").fetchone()
    assert stored == (f'["{site.url}/dead.html"]',)
    site.routes["/dead.html"] = "alive"
    mirror.w3mir()
    assert {tuple(mirror.links(name)) for name in PAGES} == {("dead.html", "0.html")}
