"""The main job: a config, one run, a folder that works from disk."""

import gzip
import os
import shutil
import sqlite3
import subprocess

import pytest
from support.commands import Mirror, command, environment
from support.site import Answer, page, picture, redirect

STYLE = '<link rel="stylesheet" href="/docs/style.css?v=3">'


@pytest.fixture
def manual(serve):
    return serve(
        {
            "/docs/": page("guide", "old.html#part", "/blog/", "gone.html", '<img src="/img/logo.png">', head=STYLE),
            "/docs/index.html": lambda asked: asked.site.routes["/docs/"],
            "/docs/guide": redirect("/docs/guide/"),
            "/docs/guide/": page("../index.html", "$SITE/docs/new.html", "film.mp4", "mailto:a@example.org", "#top"),
            "/docs/guide/film.mp4": b"film",
            "/docs/old.html": redirect("new.html"),
            "/docs/new.html": page("./", text="new"),
            "/docs/style.css?v=3": "p { background: url('/docs/back.png') }",
            "/docs/back.png": picture(1),
            "/img/logo.png": picture(2),
            "/blog/": page(),
        }
    )


def test_mirrors_what_lies_below_the_start_and_makes_its_links_local(manual, mirror):
    ran = mirror.of(manual, path="/docs/").w3mir()
    names = ["back.png", "guide/film.mp4", "guide/index.html", "index.html", "new.html", "style.css"]
    assert list(mirror.files()) == names
    outside = [f"{manual.url}{path}" for path in ("/blog/", "/docs/gone.html", "/img/logo.png")]
    assert mirror.links("index.html") == ["style.css", "guide/index.html", "new.html#part", *outside]
    assert mirror.links("guide/index.html") == [
        "../index.html",
        "../new.html",
        "film.mp4",
        "mailto:a@example.org",
        "#top",
    ]
    assert mirror.text("style.css") == "p { background: url('back.png') }"
    assert all(path.startswith("/docs/") for path in manual.asked())
    assert len(manual.asked()) == len(set(manual.asked()))
    assert "open index.html" in ran.err
    assert "add the line  Options: requisites" in ran.err
    assert ran.out == ""


def test_a_page_keeps_every_byte_but_its_links(serve, mirror):
    text = "<!DOCTYPE html>\r\n<P>1 < 2 <A  title='a>b' HREF = {} >x</a><!-- <a href=/no> -->\r\n\xe9"
    site = serve({"/": Answer(text.format("/a/").encode("latin-1")), "/a/": page()})
    mirror.of(site).w3mir()
    assert mirror.files()["index.html"] == text.format("a/index.html").encode("latin-1")


def test_also_brings_in_another_folder_and_rules_narrow_the_scope(manual, mirror):
    lines = [f"URL: {manual.url}/docs/ manual", f"Also: {manual.url}/img/ pictures", "Options: recurse"]
    mirror.configure(*lines, r"Fetch-RE: m/back\.png$/", "Fetch: logo", "Ignore: *.png", "Ignore-RE: m{MP4$}i").w3mir()
    names = ["back.png", "guide/index.html", "index.html", "new.html", "style.css"]
    assert list(mirror.files()) == [*(f"manual/{name}" for name in names), "pictures/logo.png"]
    assert "../pictures/logo.png" in mirror.links("manual/index.html")
    assert f"{manual.url}/docs/guide/film.mp4" in mirror.links("manual/guide/index.html")


def test_a_single_file(manual, mirror):
    mirror.configure(f"URL: {manual.url}/docs/old.html").w3mir()
    assert manual.asked() == ["/docs/old.html", "/docs/new.html"]
    assert mirror.links("new.html") == [f"{manual.url}/docs/"]


def test_w3mfix_is_a_pass_of_its_own_that_follows_the_config_without_the_network(manual, mirror, tmp_path):
    ran = mirror.of(manual, "Fixup: off", path="/docs/").w3mir()
    assert "run w3mfix" in ran.err
    assert "guide" in mirror.links("index.html")
    manual.close()
    moved = Mirror(shutil.move(mirror.root, tmp_path / "elsewhere"))
    moved.w3mfix()
    fixed = moved.files()
    assert moved.dangling() == []
    assert "nothing to do" in moved.w3mfix().err

    moved.configure(
        f"URL: {manual.url}/docs/ sub", "Options: recurse", "Ignore: *.mp4", "Index-name: start.html"
    ).w3mfix()
    assert {"sub/start.html", "sub/guide/start.html", "sub/back.png"} <= set(moved.files())
    assert not (moved / "index.html").exists()
    assert f"{manual.url}/docs/guide/film.mp4" in moved.links("sub/guide/start.html")
    assert moved.dangling() == []

    moved.of(manual, path="/docs/").w3mfix()
    assert moved.files() == fixed


def test_w3mfix_needs_no_config_file(manual, mirror):
    mirror.w3mir("-r", "-e", "Fixup: off", f"{manual.url}/docs/")
    mirror.w3mfix()
    assert "guide/index.html" in mirror.links("index.html")


def test_a_changed_folder_moves_the_files_and_fetches_nothing_again(manual, mirror):
    mirror.of(manual, path="/docs/").w3mir()
    before = mirror.files()
    manual.log.clear()
    mirror.of(manual, path="/docs/ sub").w3mir()
    assert mirror.files() == {f"sub/{name}": data for name, data in before.items()}
    assert manual.bodies() == []


def test_a_wider_scope_renames_the_files_below_it(manual, mirror):
    mirror.of(manual, path="/docs/guide/").w3mir()
    mirror.of(manual, path="/docs/").w3mir()
    assert {"index.html", "guide/index.html", "guide/film.mp4"} <= set(mirror.files())
    assert "film.mp4" not in mirror.files()
    assert mirror.dangling() == []


@pytest.mark.parametrize("padding", [0, 20_000])
def test_pages_rewritten_as_they_arrive_end_as_w3mfix_would_make_them(serve, tmp_path, padding):
    targets = {"/plain.html": page(), "/folder": redirect("/folder/"), "/folder/": page(), "/A.html": page(text="A")}
    targets |= {"/a.html": page(), "/photo.php": Answer(picture(), type="image/png"), "/q.html?x=1": page()}
    links = [*targets, "/dead.html", "/logout", "//127.0.0.2:9/"]
    pages = {f"/from/{number}.html": page(link, text="x" * padding) for number, link in enumerate(links)}
    site = serve(targets | pages | {"/": page(*pages)})
    early, late = (Mirror(tmp_path / name).of(site, "Connections: 1") for name in ("early", "late"))
    early.w3mir()
    late.w3mir("-e", "Fixup: off")
    late.w3mfix()
    assert early.files() == late.files()
    assert early.dangling() == []


def test_bodies_are_unzipped_and_connections_kept(serve, mirror):
    names = [f"/{number}.html" for number in range(40)]
    site = serve({name: Answer(gzip.compress(b"<p>zipped"), headers={"Content-Encoding": "gzip"}) for name in names})
    site.routes["/"] = page(*names)
    mirror.of(site).w3mir()
    assert mirror.text("39.html") == "<p>zipped"
    assert len(site.connections) <= 4


def test_a_damaged_pdf_and_a_malformed_link_are_reported_and_the_run_goes_on(serve, mirror):
    site = serve({"/": page("bad.pdf", "http://[oops/", "a.html"), "/bad.pdf": b"%PDF-1.4 torn", "/a.html": page()})
    ran = mirror.of(site).w3mir()
    assert "bad.pdf: damaged" in ran.err
    assert "malformed link: http://[oops/" in ran.err
    assert list(mirror.files()) == ["a.html", "bad.pdf", "index.html"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Optoins: recurse"], ".w3mirrc:2: unknown directive 'Optoins'"),
        (["Ignore: /docs/"], ".w3mirrc:2: Ignore: /docs/: inconsistent configuration"),
    ],
)
def test_a_wrong_config_stops_before_any_request_or_write(manual, mirror, lines, message):
    ran = mirror.configure(f"URL: {manual.url}/docs/", *lines).w3mir(expect=2)
    assert ran.err.startswith(message)
    assert manual.log == []
    assert os.listdir(mirror.root) == [".w3mirrc"]


def test_the_command_line_explains_itself(mirror):
    assert "w3mir init" in mirror.w3mir(expect=2).err
    assert "did you mean 'verify'" in mirror.w3mir("verfy", expect=2).err
    assert "-p needs a value" in mirror.w3mir("-p", expect=2).err
    assert "-cfgfile" in mirror.w3mir("-h").out
    assert mirror.w3mir("-v").out.startswith("w3mir 2.")
    assert os.listdir(mirror.root) == []


def test_quiet_says_nothing_when_all_is_well(manual, mirror):
    assert mirror.of(manual, path="/docs/").w3mir("-q").err == ""


def test_a_terminal_gets_a_live_line(manual, mirror):
    ours, theirs = pytest.importorskip("pty").openpty()
    mirror.of(manual, path="/docs/")
    subprocess.run([command("w3mir")], cwd=mirror.root, stderr=theirs, env=environment(TERM="xterm"), check=True)
    shown = os.read(ours, 100_000).decode()
    os.close(ours)
    os.close(theirs)
    assert all(word in shown for word in ("\r[", "done,", "queued,", "/s,", "failed"))
    assert "new.html:" not in shown


def test_the_record_is_one_file_at_rest_and_a_newer_one_is_refused_untouched(manual, mirror):
    mirror.of(manual, path="/docs/").w3mir()
    assert sorted(path.name for path in mirror.root.glob(".*")) == [".referers", ".w3mir", ".w3mirrc"]
    record = sqlite3.connect(mirror / ".referers")
    assert record.execute("PRAGMA user_version").fetchone() == (1,)
    assert record.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    record.execute("PRAGMA user_version = 2")
    record.close()
    before = {path: path.stat().st_mtime_ns for path in mirror.root.rglob("*")}
    for ran in (mirror.w3mir(expect=1), mirror.w3mfix(expect=1), mirror.w3mir("report", expect=1)):
        assert "newer release" in ran.err
    assert {path: path.stat().st_mtime_ns for path in mirror.root.rglob("*")} == before


@pytest.mark.parametrize(
    ("start", "target"), [("/docs", "/docs/"), ("/latest/", "/docs/"), ("/docs/start", "/docs/")], ids=str
)
def test_the_scope_follows_a_start_url_that_redirects(manual, mirror, start, target):
    manual.routes[start] = redirect(target)
    mirror.of(manual, path=start).w3mir()
    assert {"index.html", "new.html", "guide/index.html"} <= set(mirror.files())
    assert "/blog/" not in manual.asked()
    before = mirror.files()
    assert "nothing to do" in mirror.w3mfix().err
    mirror.w3mir()
    assert mirror.files() == before


def test_a_start_url_that_leads_elsewhere_stops_the_run(manual, mirror):
    manual.routes["/docs/"] = redirect("/login")
    assert f"{manual.url}/login" in mirror.of(manual, path="/docs/").w3mir(expect=1).err
    assert manual.asked() == ["/docs/"]
