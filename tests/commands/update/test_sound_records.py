"""`verify` must find no fault in what a run has left, least of all in the record, which it says to throw away."""

import contextlib
import sqlite3

from support.commands import Mirror
from support.site import page, redirect


def test_a_redirect_that_adds_a_stripped_parameter(serve, mirror, tmp_path):
    site = serve({"/": page("a.html?n=1"), "/a.html?n=1": redirect("a.html?n=1&v=2"), "/a.html?n=1&v=2": page()})
    mirror.of(site, "Strip-Query: v", "History: on").w3mir()
    mirror.w3mir("verify")
    mirror.w3mir("restore", "1", tmp_path / "restored")
    assert Mirror(tmp_path / "restored").links("index.html") == mirror.links("index.html")
    # Release 2.0.0 recorded the address with the parameter.
    with contextlib.closing(sqlite3.connect(mirror / ".referers")) as record, record:
        record.execute("UPDATE urls SET url = url || '&v=2' WHERE url LIKE '%n=1'")
    mirror.w3mir("verify")


def test_a_body_in_reserve_whose_address_is_forgotten(serve, mirror):
    routes = {"/": page("a.html", "b.html"), "/a.html": redirect("/b.html"), "/b.html": page(text="b")}
    site = serve(routes)
    mirror.of(site, "Connections: 1").w3mir()
    site.routes["/a.html"] = page(text="a page again")
    mirror.w3mir("-e", "Max-Files: 1", expect=3)
    site.routes["/new/"] = page(text="elsewhere")
    mirror.of(site, "Options: remove", path="/new/").w3mir("--force")
    mirror.w3mir("verify")


def test_a_menu_that_was_left_as_served(serve, mirror):
    menu = '<select><option value=" /a.html"><option value="/b.html"></select>'
    site = serve({"/": page(menu, '<a rel="next" href="/b.html">'), "/a.html": page(), "/b.html": page(text="b")})
    mirror.of(site, "Fixup: off").w3mir()
    said = mirror.w3mir("verify", expect=1).out
    assert "dangling: /b.html" in said and "a.html" not in said
