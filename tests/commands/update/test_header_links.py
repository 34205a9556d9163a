"""Only a page's scan keeps its `Link` headers, and a 304 does not bring them back, so no way round may lose them."""

import contextlib
import sqlite3

import pytest
from support.site import Answer, page

OTHERS = [f"other{number}.html" for number in range(3)]


def styled(text):
    return Answer(page(text=text), headers={"Link": "<s.css>; rel=stylesheet"})


@pytest.fixture
def site(serve, mirror):
    routes = {f"/{name}": page(text=name) for name in OTHERS}
    site = serve(routes | {"/": page("a.html", *OTHERS), "/a.html": styled("old"), "/s.css": "p{color:red}"})
    mirror.of(site, "Options: remove").w3mir()
    return site


def assert_styled(mirror):
    assert "s.css" in mirror.files() and mirror.links("a.html") == ["s.css"]


def test_after_being_held_back(site, mirror):
    site.routes |= {"/": page("a.html"), "/a.html": styled("new")}
    mirror.w3mir(expect=3)
    mirror.w3mir("--force")
    assert "new" in mirror.text("a.html")
    assert_styled(mirror)


def test_after_the_parser_died(site, mirror, runner):
    site.routes["/a.html"] = styled("new ".ljust(20_000))
    runner.w3mir(mirror, fault="helpers die")
    assert "new" in mirror.text("a.html") and "s.css" in mirror.files()
    mirror.w3mir()
    assert_styled(mirror)


def test_after_the_scan_was_damaged(site, mirror):
    with contextlib.closing(sqlite3.connect(mirror / ".referers")) as record, record:
        record.execute("UPDATE scans SET scan = x'00' WHERE id = (SELECT id FROM urls WHERE name = 'a.html')")
    mirror.w3mir("verify", expect=1)
    mirror.w3mir()
    assert_styled(mirror)
    mirror.w3mir("verify")
