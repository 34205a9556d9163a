"""Updates that notice only what counts, and ask only for what the site says has changed."""

import itertools
import sqlite3

import pytest
from support.covering import covers
from support.site import Answer, page


def feed(*entries):
    """Each entry is a path and a date."""
    items = "".join(f"<item><link>$SITE{path}</link><pubDate>{date}</pubDate></item>" for path, date in entries)
    return Answer(f"<rss><channel>{items}</channel></rss>", type="application/rss+xml")


def sitemap(**dates):
    entries = (f"<url><loc>$SITE/{name}.html</loc><lastmod>{date}</lastmod></url>" for name, date in dates.items())
    return f"<urlset>{''.join(entries)}</urlset>"


def asked_by_update(site, mirror, **options):
    site.log.clear()
    ran = mirror.w3mir(**options)
    return sorted(site.asked()), ran.err


@covers("Ignore-Change")
def test_a_change_that_is_ignored_makes_no_snapshot(serve, mirror):
    visits, words = itertools.count(), ["alt"]

    def front(asked):
        return Answer(page(text=f"Zähler {next(visits)} {words[0]}").encode("cp1252"), type="text/html; charset=cp1252")

    site = serve({"/": page("/a.html", "b.txt"), "/a.html": front, "/b.txt": lambda asked: f"Zähler {next(visits)}"})
    mirror.of(site, r"Ignore-Change: m/Zähler \d+/", "History: on").w3mir()
    assert len(mirror.w3mir("diff", "--last-run", "--exit-code", expect=1).out.splitlines()) == 3
    before = mirror.files()
    assert "snapshot" not in mirror.w3mir().err
    assert mirror.files() == before
    assert mirror.w3mir("diff", "--last-run", "--exit-code").out == ""
    words[0] = "neu"
    mirror.w3mir()
    assert mirror.w3mir("diff", "--last-run").out == f"M {site.url}/a.html\n"
    mirror.w3mir("diff", "--exit-code", "--url", "b.txt")
    assert "9" in mirror.w3mir("diff", "9", "--exit-code", expect=2).err


@pytest.fixture
def blog(serve, mirror):
    site = serve({"/": page("a.html", "b.html"), "/a.html": page("c.html"), "/b.html": "b", "/c.html": "c"})
    site.routes["/feed"] = feed(("/a.html", "1"), ("/b.html", "1"))
    (mirror / ".preset").write_text("Changes: /feed\nChanged: s/\\?diff$//")
    mirror.of(site, "Preset: ./.preset", "Options: trust-changes, remove", "Retries: 0").w3mir()
    return site


@covers("Options: trust-changes")
def test_only_what_the_feed_names_is_asked_for(blog, mirror):
    assert asked_by_update(blog, mirror)[0] == ["/", "/feed"]
    blog.routes |= {"/a.html": page("new.html"), "/new.html": "new", "/alone.html": "alone"}
    blog.routes["/feed"] = feed(("/a.html?diff", "2"), ("/alone.html", "2"), ("/b.html", "1"))
    assert asked_by_update(blog, mirror)[0] == ["/", "/a.html", "/alone.html", "/feed", "/new.html"]
    assert asked_by_update(blog, mirror)[0] == ["/", "/feed"]
    assert list(mirror.files()) == ["a.html", "alone.html", "b.html", "c.html", "index.html", "new.html"]
    mirror.w3mir("-fa")
    assert "c.html" not in mirror.files()


def test_a_named_page_that_fails_is_asked_for_until_it_comes(blog, mirror):
    blog.routes |= {"/b.html": Answer(status=500), "/feed": feed(("/b.html", "2"), ("/a.html", "1"))}
    mirror.w3mir(expect=3)
    blog.routes["/b.html"] = "second"
    assert asked_by_update(blog, mirror)[0] == ["/", "/b.html", "/feed"]
    assert "second" in mirror.text("b.html")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (feed(("/b.html", "2")), "does not reach back"),
        (feed(), "is empty"),
        (page(text="down for a moment"), "could not be read"),
        (None, "30 days"),
    ],
)
def test_when_the_pass_is_a_full_one(blog, mirror, answer, cause):
    if answer:
        blog.routes["/feed"] = answer
    else:
        with sqlite3.connect(mirror / ".referers") as record:
            older = "json_set(value, '$.began', json_extract(value, '$.began') - 30 * 86400)"
            record.execute(f"UPDATE meta SET value = {older} WHERE key = 'full_pass'")
        record.close()
    asked, said = asked_by_update(blog, mirror)
    assert "/c.html" in asked and cause in said


def test_without_a_feed_the_sitemaps_dates_are_the_list(serve, mirror):
    site = serve({"/": page("a.html", "b.html", "c.html"), "/a.html": "a", "/b.html": "b", "/c.html": "c"})
    mirror.of(site, "Options: trust-changes").w3mir()
    assert "no list of changes" in mirror.w3mir().err
    site.routes["/sitemap.xml"] = sitemap(a="2020-01-01", b="2020-01-01")
    mirror.w3mir()
    site.routes["/sitemap.xml"] = sitemap(a="2020-01-01", b="2020-02-02")
    assert asked_by_update(site, mirror)[0] == ["/", "/b.html", "/sitemap.xml"]
