"""A mirror that release 2.0.0 left in mid-pass is read and finished. support/mid_pass.py says how it was made."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from support.mid_pass import LARGE, SENT_BEFORE_THE_STOP, SITE, second_edition, through

ARCHIVE = Path(__file__).parents[1] / "released" / "format-1-mid-pass.tar.gz"

LINKS_AT_THE_END = {
    "index.html": [
        *("index.html", "guide.html"),
        *("notes/same.html", "notes/changed.html", "notes/deleted.html", "notes/new-name.html", "notes/failing.html"),
        *(f"{SITE}/v2/all.zip", f"{SITE}/v2/private.html", f"{SITE}/shop/"),
        *("logo.png", "new.html", "hopeful.html", "large.bin", "last.html"),
    ],
    "guide.html": ["index.html"],
    "listed.html": ["index.html"],
    "new.html": ["guide.html", "last.html"],
    "hopeful.html": [f"{SITE}/v2/never.html"],
    "last.html": ["new.html"],
    "notes/same.html": ["new-name.html", "deleted.html"],
    "notes/changed.html": ["same.html"],
    "notes/new-name.html": [],
    "notes/failing.html": [],
    "notes/deleted.html": [],
    "notes/renamed.html": [],
    "extra/index.html": ["more.html"],
    "extra/more.html": ["index.html"],
}
FORMER_START_PAGE = "index~41599b.html"
"""/v1/ now redirects, so its copy is gone from the site, and has made way for that of /v2/."""


@pytest.fixture
def stopped(mirror):
    with tarfile.open(ARCHIVE) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (mirror / member.name).parent.mkdir(parents=True, exist_ok=True)
            (mirror / member.name).write_bytes(tar.extractfile(member).read())
    return mirror


@pytest.fixture
def site(serve):
    return serve(second_edition())


def resume(mirror, site, *flags):
    """The mirror ends as partial, since failing.html had failed before the stop."""
    return mirror.w3mir(*flags, env=through(site), expect=3)


def answers(site):
    """The path and status of each request, robots.txt aside."""
    return sorted((each.path.removeprefix(SITE), each.status) for each in site.log if each.path != f"{SITE}/robots.txt")


def test_the_archive_holds_every_kind_of_unfinished_work(stopped):
    with closing(sqlite3.connect(stopped / ".referers")) as db:

        def paths(condition):
            return sorted(url.removeprefix(SITE) for (url,) in db.execute(f"SELECT url FROM urls WHERE {condition}"))

        def held(condition):
            return paths(f"id IN (SELECT id FROM held WHERE {condition})")

        assert held("status = 200 AND NOT heir_of") == ["/notes/changed.html"]
        assert held("status = 404") == ["/notes/deleted.html"]
        assert held("target") == ["/notes/renamed.html", "/v1/"]
        assert held("heir_of") == ["/v2/", "/v2/guide.html", "/v2/index.html"]
        assert paths("dirty = 2") == ["/v2/hopeful.html", "/v2/new.html"]
        assert paths("guest") == ["/extra/", "/extra/more.html"]
        assert paths("twin") == ["/v1/index.html"]
        assert paths("outcome = 'excluded'") == ["/shop/", "/v1/all.zip", "/v2/all.zip"]
        assert paths("reason = 'robots.txt'") == ["/v1/private.html", "/v2/private.html"]
        assert paths("outcome = 'failed'") == ["/notes/failing.html"]
        assert paths("key LIKE 'sitemap:%'") == ["/sitemap.xml"]
        meta = dict(db.execute("SELECT key, value FROM meta"))
    assert "null" not in (meta["unfinished"], meta["drafts"])
    assert f'"former": ["{SITE}/v1/"]' in meta["areas"]
    assert sorted(path.suffix for path in (stopped / ".w3mir/partial").iterdir()) == ["", ".json"]


def test_it_asks_only_for_what_was_left(stopped, site):
    assert "carrying on where the last run ended" in resume(stopped, site).err
    assert answers(site) == [
        ("/notes/new-name.html", 200),
        ("/v2/large.bin", 206),
        ("/v2/last.html", 200),
        ("/v2/listed.html", 200),
        ("/v2/logo.png", 200),
        ("/v2/never.html", 404),
    ]
    assert [each.sent for each in site.log if each.status == 206] == [len(LARGE) - SENT_BEFORE_THE_STOP]


def test_it_ends_with_the_right_files_and_links(stopped, site):
    assert "<p>changed 1</p>" in stopped.text("notes/changed.html")
    assert stopped.links("hopeful.html") == ["never.html"]
    resume(stopped, site)

    files = stopped.files()
    assert set(files) == {*LINKS_AT_THE_END, "logo.png", "large.bin", FORMER_START_PAGE}
    assert {name: stopped.links(name) for name in LINKS_AT_THE_END} == LINKS_AT_THE_END
    assert files["large.bin"] == LARGE
    for name, text in {
        "index.html": "start 2",
        "guide.html": "guide 2",
        "listed.html": "listed 2",
        "notes/changed.html": "changed 2",
        "notes/new-name.html": "renamed 2",
        "notes/failing.html": "failing 1",
    }.items():
        assert f"<p>{text}</p>" in stopped.text(name)
    assert not stopped.dangling()
    assert not (stopped / ".w3mir/displaced").exists()
    assert not list((stopped / ".w3mir/partial").iterdir())
    stopped.w3mir("verify")


def test_the_next_pass_fetches_no_body_again_and_removes_what_is_gone(stopped, site):
    resume(stopped, site)
    site.log.clear()
    site.routes[f"{SITE}/notes/failing.html"] = "mended"
    stopped.w3mir("-e", "Options: remove", env=through(site))
    assert site.bodies() == [f"{SITE}/notes/failing.html"]
    gone = {"notes/deleted.html", "notes/renamed.html", "extra/index.html", "extra/more.html"}
    assert set(stopped.files()) == {*LINKS_AT_THE_END, "logo.png", "large.bin"} - gone
    stopped.w3mir("verify")


def test_w3mfix_mends_the_pre_rendered_pages_and_leaves_the_pass_to_be_finished(stopped, site):
    stopped.w3mfix()
    assert f"{SITE}/v2/last.html" in stopped.links("new.html")
    assert "<p>changed 1</p>" in stopped.text("notes/changed.html")
    stopped.w3mir("verify")

    resume(stopped, site)
    assert len(answers(site)) == 6
    assert {name: stopped.links(name) for name in LINKS_AT_THE_END} == LINKS_AT_THE_END


def test_report_reads_it(stopped, site):
    assert "the last pass is not finished" in stopped.w3mir("report").err
    report = stopped.report()
    assert report["urls"] == [f"{SITE}/v1/", f"{SITE}/notes/"]
    assert (report["exit"], report["fetched"], report["received"]) == (0, 2, 247)
    assert [(each["url"], each["reason"], each["dead"]) for each in report["failed"]] == [
        (f"{SITE}/notes/failing.html", "500 Internal Server Error", False),
        (f"{SITE}/notes/deleted.html", "404 Not Found", True),
    ]
    assert {each["url"]: each["reason"] for each in report["skipped"]} == {
        f"{SITE}/shop/": "outside the scope",
        f"{SITE}/v2/all.zip": "ignored by a rule",
        f"{SITE}/v2/private.html": "robots.txt",
    }
    assert [each["kept_out"] for each in report["robots"]] == [[f"{SITE}/v2/private.html"]]

    resume(stopped, site)
    report = stopped.report()
    assert (report["exit"], report["fetched"]) == (3, 5)
    gone = ["extra/index.html", "extra/more.html", FORMER_START_PAGE, "notes/deleted.html", "notes/renamed.html"]
    assert report["gone"] == gone


def test_explain_reads_it(stopped, site):
    def explain(path):
        return stopped.w3mir("explain", SITE + path, env=through(site)).out

    assert "-> new.html" in explain("/v2/new.html")
    assert "last time: 500 Internal Server Error" in explain("/notes/failing.html")
    assert "refused by robots.txt" in explain("/v2/private.html")
    assert not site.log


def test_referers_reads_it(stopped, site):
    def referers(*arguments):
        return stopped.w3mir("referers", *arguments).out.replace(SITE, "").splitlines()

    assert referers(f"{SITE}/notes/deleted.html") == ["/notes/deleted.html <- /notes/same.html /v1/ /v1/index.html"]
    assert referers("--redirects") == []

    resume(stopped, site)
    assert referers(f"{SITE}/v2/new.html") == ["/v2/new.html <- /v2/ /v2/index.html /v2/last.html"]
    moves = {"/v1/ -> /v2/", "/v1/guide.html -> /v2/guide.html", "/notes/renamed.html -> /notes/new-name.html"}
    assert moves <= set(referers("--redirects"))
