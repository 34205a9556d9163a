"""Not knowing is never a reason to delete, and what is known is not asked for again."""

import gzip
import os
import signal
import time
from pathlib import Path

import pytest
from support.site import Answer, page, picture, redirect

from w3mirpy.base import limits

NOFOLLOW = '<meta name="robots" content="nofollow">'
OTHERS = [f"other{number}.html" for number in range(8)]
FOR_A_HELPER = "words " * 5000


def sitemap(*paths):
    return "<urlset>" + "".join(f"<url><loc>$SITE/{path}</loc></url>" for path in paths) + "</urlset>"


def index(*paths):
    return (
        "<sitemapindex>" + "".join(f"<sitemap><loc>$SITE/{path}</loc></sitemap>" for path in paths) + "</sitemapindex>"
    )


@pytest.fixture
def site(serve):
    routes = {f"/{name}": page(text=name) for name in (*OTHERS, "leaf.html", "listed.html")}
    routes |= {
        "/": page("hub.html", *OTHERS),
        "/hub.html": page("child.html?n=1"),
        "/child.html?n=1": page("leaf.html"),
    }
    routes |= {"/robots.txt": "Sitemap: /maps.xml\n", "/maps.xml": index("map.xml"), "/map.xml": sitemap("listed.html")}
    return serve(routes)


TROUBLES = {
    "nofollow": {"/hub.html": page("child.html?n=1", head=NOFOLLOW)},
    "nofollow header": {"/hub.html": Answer(page("child.html?n=1", text="2"), headers={"X-Robots-Tag": "none"})},
    "nofollow link": {"/hub.html": page('<a rel="nofollow" href="child.html?n=1">')},
    "robots.txt forbids": {"/robots.txt": "User-agent: *\nDisallow: /hub\nDisallow: /map"},
    "robots.txt refuses": {"/robots.txt": Answer(status=403)},
    "robots.txt loops": {"/robots.txt": redirect("/robots.txt")},
    "robots.txt is a page": {"/robots.txt": page(text="sorry")},
    "page is a bad request": {"/hub.html": Answer(status=400)},
    "page is packed, unlabelled": {"/hub.html": Answer(gzip.compress(page("child.html?n=1").encode()))},
    "page is in an unknown coding": {"/hub.html": Answer(bytes(range(256)), headers={"Content-Encoding": "new"})},
    "page loops": {"/hub.html": redirect("/loop"), "/loop": redirect("/hub.html")},
    "sitemap is a bad request": {"/map.xml": Answer(status=400)},
    "sitemap loops": {"/maps.xml": redirect("/maps.xml")},
    "sitemap is a page": {"/map.xml": page(text="sorry")},
    "new sitemap fails": {"/maps.xml": index("map2.xml"), "/map2.xml": Answer(status=500)},
    "new sitemap refuses": {"/maps.xml": index("map2.xml"), "/map2.xml": Answer(status=403)},
    "start page is missing": {"/": Answer(status=404)},
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_lasting_trouble_removes_nothing(site, mirror, trouble):
    mirror.of(site, "Options: remove, sitemaps", "Retries: 0").w3mir()
    before = set(mirror.files())
    site.routes |= TROUBLES[trouble]
    for _ in range(2):
        assert mirror.w3mir(expect=None).code in (0, 3)
        assert before <= set(mirror.files())
    assert mirror.dangling() == []


def test_what_is_behind_nofollow_is_not_asked_for_and_force_removes_it(site, mirror):
    mirror.of(site, "Options: remove").w3mir()
    site.routes |= TROUBLES["nofollow"]
    site.log.clear()
    mirror.w3mir()
    assert "/child.html?n=1" not in site.asked()
    mirror.w3mir("--force")
    assert "leaf.html" not in mirror.files()


def test_a_page_that_leaves_a_sound_sitemap_is_removed(site, mirror):
    mirror.of(site, "Options: remove, sitemaps").w3mir()
    site.routes["/map.xml"] = sitemap("leaf.html")
    mirror.w3mir()
    assert "listed.html" not in mirror.files()


def test_a_new_page_that_is_too_large_to_read_may_link_to_anything(site, mirror):
    mirror.of(site, "Options: remove").w3mir()
    site.routes["/hub.html"] = page("huge.html")
    site.routes["/huge.html"] = page("child.html?n=1").encode().ljust(limits.PARSED_SIZE + 1)
    for _ in range(2):
        assert "--force removes them" in mirror.w3mir().err
        assert "leaf.html" in mirror.files()


def test_a_page_whose_parser_dies_keeps_its_links_and_is_read_again(site, mirror):
    site.routes["/"] = page("hub.html", *OTHERS, text=FOR_A_HELPER)
    mirror.of(site, "Options: remove").w3mir()

    def kill_helpers(asked):
        for children in Path(f"/proc/{run.pid}/task").glob("*/children"):
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGKILL)
        time.sleep(0.1)
        return changed_hub

    changed_hub = page("child.html?n=1", "new.html", text=FOR_A_HELPER)
    site.routes |= {"/": site.routes["/"] + " ", "/hub.html": kill_helpers, "/new.html": page()}
    run = mirror.start()
    assert b"could not be read" in run.communicate()[1]
    assert "leaf.html" in mirror.files()
    site.routes["/hub.html"] = changed_hub
    mirror.w3mir()
    assert mirror.links("hub.html") == ["child_n%3D1.html?n=1", "new.html"]


def test_a_new_stylesheet_that_fails_spares_what_the_old_one_used(serve, mirror):
    routes = {"/s.css?v=1": "p{background:url(a.png)}", "/a.png": picture(), "/s.css?v=2": Answer(status=500)}
    site = serve(routes | {"/": page(head='<link rel="stylesheet" href="s.css?v=1">')})
    mirror.of(site, "Options: remove", "Retries: 0").w3mir()
    site.routes["/"] = page(head='<link rel="stylesheet" href="s.css?v=2">')
    mirror.w3mir(expect=3)
    assert "a.png" in mirror.files()


def test_a_first_copy_goes_on_with_the_sitemap_if_the_start_page_is_missing(site, mirror):
    del site.routes["/"]
    said = mirror.of(site, "Options: sitemaps").w3mir(expect=3).err
    assert "404" in said and "sitemap" in said
    assert list(mirror.files()) == ["listed.html"]
    del site.routes["/listed.html"]
    mirror.w3mir(expect=1)


def test_bodies_that_were_held_back_are_not_downloaded_again(site, mirror):
    mirror.of(site, "Options: remove").w3mir()
    before, healthy = mirror.files(), dict(site.routes)
    site.routes |= {f"/{name}": page(text="for sale") for name in OTHERS}
    mirror.w3mir(expect=3)
    site.log.clear()
    mirror.w3mir(expect=3)
    mirror.w3mir("verify")
    assert (site.bodies(), mirror.files()) == ([], before)
    site.routes["/other0.html"] = healthy["/other0.html"]
    mirror.w3mir("--force")
    assert site.bodies() == ["/other0.html"]
    assert [name for name in OTHERS if "for sale" not in mirror.text(name)] == ["other0.html"]


def test_another_config_in_mid_pass_costs_no_second_download(site, serve, mirror):
    mirror.of(site, "Connections: 1").w3mir()
    site.routes |= {f"/{name}": page(text=f"new {name}") for name in OTHERS}
    site.log.clear()
    mirror.w3mir("-e", "Max-Files: 3", expect=3)
    (mirror / "other.rc").write_text(f"URL: {serve({'/': page()}).url}/ elsewhere\nOptions: recurse\n")
    mirror.w3mir("-cfgfile", "other.rc")
    mirror.w3mir()
    assert sorted(site.bodies()) == [f"/{name}" for name in OTHERS]
    assert all("new" in mirror.text(name) for name in OTHERS)


def test_a_changed_page_of_an_ignored_type_is_downloaded_once(serve, mirror):
    site = serve({"/": page("a.txt"), "/a.txt": "a", "/b.txt": "b"})
    mirror.of(site).w3mir()
    site.routes["/"] = page("a.txt", "b.txt")
    mirror.of(site, "Ignore-Type: text/html").w3mir()
    site.log.clear()
    mirror.w3mir()
    assert (site.bodies(), sorted(site.asked())) == ([], ["/", "/a.txt", "/b.txt"])
    mirror.of(site).w3mir()
    assert mirror.links("index.html") == ["a.txt", "b.txt"]


def test_a_mistyped_url_renames_nothing(serve, mirror):
    site = serve({"/d/": page("sub/a.html"), "/d/sub/a.html": page()})
    mirror.of(site, path="/d/").w3mir()
    before = mirror.files()
    mirror.of(site, path="/d/sub/").w3mir(expect=1)
    assert mirror.files() == before


def test_an_edited_file_that_is_spared_is_not_counted_as_removed(site, mirror):
    mirror.of(site, "Options: remove").w3mir()
    (mirror / "other0.html").write_text("mine")
    del site.routes["/other0.html"], site.routes["/other1.html"]
    mirror.w3mir()
    assert (mirror.report()["removed"], mirror.text("other0.html")) == (1, "mine")


@pytest.mark.parametrize("otherwise", [Answer(status=404), Answer(page(text="no such page"), type="text/html")])
def test_wrong_guesses_are_asked_for_again_only_when_the_script_changes(serve, mirror, otherwise):
    site = serve({"/": page('<script src="a.js"></script>'), "/a.js": 'icons = ["a.png", "b.png"]'})
    site.otherwise = otherwise
    mirror.of(site).w3mir()
    site.log.clear()
    assert "a.png" not in mirror.w3mir().err
    assert site.asked() == ["/", "/a.js"]
    site.routes |= {"/a.js": site.routes["/a.js"] + ";", "/a.png": picture()}
    mirror.w3mir()
    assert "a.png" in mirror.files()


def test_an_error_of_an_ignored_type_removes_nothing(site, mirror):
    mirror.of(site, "Options: remove", "Ignore-Type: application/json").w3mir()
    before = mirror.files()
    site.routes["/hub.html"] = Answer('{"error": 1}', type="application/json")
    mirror.w3mir(expect=3)
    assert mirror.files() == before
    mirror.w3mir("--force")
    assert "hub.html" not in mirror.files()


def test_a_bad_request_does_not_pass_for_the_version_that_a_sitemap_dates(site, mirror):
    def dated(day):
        return f"<urlset><url><loc>$SITE/listed.html</loc><lastmod>2020-01-0{day}</lastmod></url></urlset>"

    site.routes["/map.xml"] = dated(1)
    mirror.of(site, "Options: trust-sitemap").w3mir()
    site.routes |= {"/map.xml": dated(2), "/listed.html": Answer(status=400)}
    mirror.w3mir()
    site.routes["/listed.html"] = page(text="second edition")
    mirror.w3mir()
    assert "second edition" in mirror.text("listed.html")


def test_a_site_that_answers_anything_adds_no_pages_when_its_start_page_changes(serve, mirror):
    site = serve({"/a.html": page(text="a")})
    site.otherwise = page("a.html", "sub/dead.html", text="first")
    mirror.of(site).w3mir()
    before = list(mirror.files())
    site.otherwise = page("a.html", "sub/dead.html", text="second")
    mirror.w3mir()
    assert list(mirror.files()) == before == ["a.html", "index.html"]


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("hub.php", Answer("")),
        ("wiki/Hub", Answer("Database error", type="text/plain")),
        ("hub?id=1", Answer(gzip.compress(b"packed"))),
    ],
)
def test_a_page_is_doubted_though_its_address_names_no_type(site, mirror, path, answer):
    site.routes |= {"/": page(path, *OTHERS), f"/{path}": page("/leaf.html")}
    mirror.of(site, "Options: remove").w3mir()
    before = mirror.files()
    site.routes[f"/{path}"] = answer
    mirror.w3mir(expect=3)
    assert mirror.files() == before
