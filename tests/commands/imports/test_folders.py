"""Folders that real wget and HTTrack wrote become the mirror that a fresh run makes."""

import os
import shutil
import signal
from urllib.parse import unquote

import pytest
from support.commands import Mirror
from support.other_tools import SECONDS, dated, fingerprint, handbook, httrack, wget
from support.site import Answer, page, picture, redirect

slow = pytest.mark.slow


@pytest.fixture
def site(serve):
    return handbook(serve)


@pytest.fixture
def fresh(site, tmp_path):
    fresh = Mirror(tmp_path / "fresh")
    fresh.w3mir("init", site.url + "/docs/")
    fresh.w3mir()
    return fresh.files()


def imported(mirror, site, source, *words, **options):
    before = fingerprint(source)
    site.log.clear()
    ran = mirror.w3mir("import", source, *words, **options)
    assert (site.log, fingerprint(source)) == ([], before)
    return ran


def assert_update_gives(fresh, mirror, site):
    site.log.clear()
    mirror.w3mir()
    assert mirror.files() == fresh
    assert not [path for path in site.bodies() if path.endswith((".bin", ".png"))]
    mirror.w3mir("verify")


@pytest.mark.parametrize(
    "flags", ["-mpHkKE", *(pytest.param(each, marks=slow) for each in ("-mpH", "-mpHE", "-mpHkK"))]
)
def test_wget_with_originals_gives_the_same_bytes_and_dates(mirror, site, fresh, tmp_path, flags):
    source = wget(tmp_path / "old", site.url + "/docs/", flags)
    imported(mirror, site, source)
    assert f"URL: {site.url}/docs/\n" in mirror.text(".w3mirrc")
    assert mirror.files() == fresh
    assert {(mirror / name).stat().st_mtime for name in fresh if not name.startswith("_w3mir")} == {SECONDS}
    assert_update_gives(fresh, mirror, site)


@pytest.mark.parametrize(
    "flags", ["-mpHkE", *(pytest.param(each, marks=slow) for each in ("-mpHk", "-mpHkE --restrict-file-names=windows"))]
)
def test_converted_links_are_led_back(mirror, site, fresh, tmp_path, flags):
    imported(mirror, site, wget(tmp_path / "old", site.url + "/docs/", *flags.split()))
    assert list(mirror.files()) == list(fresh)
    pages = [name for name in fresh if name.endswith(".html")]
    for name in pages:
        assert list(map(unquote, mirror.links(name))) == list(map(unquote, Mirror(tmp_path / "fresh").links(name)))
    assert_update_gives(fresh, mirror, site)


@slow
@pytest.mark.parametrize("ending", ["", "/", "/index.html"])
def test_the_first_update_corrects_guessed_addresses_in_place(mirror, serve, tmp_path, ending):
    names = [f"/{name}{ending}" for name in ("one", "two", "three", "four")]
    site = serve(dated({"/": page(*names), **{name: page("/", *names, text=name) for name in names}}))
    imported(mirror, site, wget(tmp_path / "old", site.url + "/", "-mkE"))
    before = list(mirror.files())
    mirror.w3mir()
    assert list(mirror.files()) == before
    assert sorted(set(site.asked()) - {"/sitemap.xml"}) == sorted(site.routes)


@slow
def test_unlinked_documents_stay_until_the_site_drops_them(mirror, site, tmp_path):
    site.routes |= dated({"/docs/attic/lost.html": page("/docs/a.html", "lost.png", text="zeppelin")})
    site.routes |= dated({"/docs/attic/lost.png": picture(5), "/docs/logout.php?id=1": page(text="bye")})
    source = wget(tmp_path / "old", site.url + "/docs/", "-m", "-np")
    for path in ("attic/lost.html", "attic/lost.png", "logout.php?id=1"):
        wget(source, f"{site.url}/docs/{path}", "-x")
    imported(mirror, site, source)
    assert mirror.links("attic/lost.html") == ["../a.html", "lost.png"]
    mirror.w3mir("verify")
    mirror.w3mir("disc", tmp_path / "disc")
    assert len(list((tmp_path / "disc").rglob("lost.*"))) == 2
    mirror.w3mir("-e", "Options: remove")
    assert {"attic/lost.html", "attic/lost.png", "logout.php_id=1.html"} <= set(mirror.files())
    assert "/docs/logout.php?id=1" not in site.asked()
    del site.routes["/docs/attic/lost.png"]
    mirror.w3mir("-e", "Options: remove")
    assert [name for name in mirror.files() if name.startswith("attic")] == ["attic/lost.html"]


@slow
@pytest.mark.parametrize("flags", ["-nH", "-nH --cut-dirs=1"])
def test_a_folder_without_hosts_needs_the_address(mirror, site, tmp_path, flags):
    source = wget(tmp_path / "old", site.url + "/docs/", "-mk", "-np", *flags.split())
    assert "Give the start address" in imported(mirror, site, source, expect=2).err
    assert os.listdir(mirror.root) == []
    imported(mirror, site, source, site.url + "/docs/")
    assert {"index.html", "sub/index.html", "list.php_p=2.html", "big.bin"} <= set(mirror.files())
    assert mirror.dangling() == []


@slow
def test_a_name_that_looks_like_a_host_does_not_overrule_the_address(mirror, site, tmp_path):
    source = wget(tmp_path / "manual.old", site.url + "/docs/", "-m", "-np", "-nH", "--cut-dirs=1")
    (source / "jquery.ui").mkdir()
    (source / "jquery.ui" / "theme.css").write_text("p {}")
    imported(mirror, site, source, site.url + "/docs/")
    assert {"index.html", "a.html", "jquery.ui/theme.css"} <= set(mirror.files())


@slow
def test_an_import_that_was_interrupted_is_carried_on(mirror, tmp_path):
    source = tmp_path / "site.invalid"
    source.mkdir()
    for number in range(1500):
        (source / f"{number}.html").write_text(page(f"{number // 2}.html", text=number))
    with mirror.start("import", str(source)) as run:
        next(line for line in run.stderr if b".html: " in line)
        run.send_signal(signal.SIGINT)
        run.communicate()
    assert run.returncode == 130
    mirror.w3mir("import", source)
    assert len([name for name in mirror.files() if name.endswith(".html")]) == 1500
    mirror.w3mir("verify")


@slow
def test_the_folder_of_one_host_under_a_config_of_ones_own(mirror, site, tmp_path):
    source = wget(tmp_path / "old", site.url + "/docs/", "-mpHkE") / site.url.removeprefix("http://")
    mirror.of(site, "Layout: by-kind", "Ignore: *.bin", "Pause: 60", path="/docs/")
    assert "left out 3 documents" in imported(mirror, site, source).err
    assert {"pages/a.html", "images/p.png", "index.html"} <= set(mirror.files())
    assert mirror.dangling() == []


@slow
def test_only_the_accepted_files_and_no_start_page(mirror, site, tmp_path):
    source = wget(tmp_path / "old", site.url + "/docs/", "-r", "-np", "-A", "bin")
    imported(mirror, site, source)
    assert mirror.files()["big.bin"] == site.routes["/docs/big.bin"].body
    mirror.w3mir("verify")
    mirror.w3mir("disc", tmp_path / "disc")


@slow
def test_a_page_that_wget_reached_through_a_redirect_keeps_its_links(mirror, serve, tmp_path):

    routes = {"/": page("/old.html"), "/old.html": redirect("/new/"), "/new/": page("x.html"), "/new/x.html": page()}
    site = serve(dated(routes))
    imported(mirror, site, wget(tmp_path / "old", site.url + "/", "-mkK"))
    assert mirror.links("old.html") == ["new/x.html"]


@slow
def test_refusals_write_nothing(mirror, site, tmp_path):
    source = wget(tmp_path / "old", site.url + "/docs/", "-m")
    (tmp_path / "notes.txt").write_text("no archive")
    assert "there is no file" in mirror.w3mir("import", "nothing", expect=2).err
    assert "neither a WARC" in mirror.w3mir("import", tmp_path / "notes.txt", expect=2).err
    assert "no document in" in imported(mirror, site, source, site.url + "/elsewhere/", expect=2).err
    assert "no document in" in imported(mirror, site, source, "http://site.invalid/docs/", expect=2).err
    assert "Name a new folder" in imported(Mirror(source), site, source, expect=2).err
    assert os.listdir(mirror.root) == []
    imported(mirror, site, source)
    before = mirror.files()
    assert "a mirror already" in imported(mirror, site, source, expect=1).err
    assert mirror.files() == before


@slow
def test_a_source_inside_the_mirror_is_not_written_to_and_no_symlink_is_followed(mirror, site, tmp_path):
    source = wget(mirror / "sub", site.url + "/docs/", "-m", "-np")
    (tmp_path / "private.txt").write_text("not of the site")
    next(source.glob("*/docs")).joinpath("leak.txt").symlink_to(tmp_path / "private.txt")
    assert "leak.txt: it is no plain file" in imported(mirror, site, source, expect=3).err
    assert not (mirror / "leak.txt").exists()
    assert all(name.startswith("sub/") for name, _ in mirror.dangling())


@slow
def test_httrack(mirror, site, fresh, tmp_path):
    """One test, since HTTrack takes a second for each file."""
    source = httrack(tmp_path / "old", site.url + "/docs/", "+*/static/*")
    imported(mirror, site, source)
    assert mirror.files() == fresh
    assert (mirror / "a.html").stat().st_mtime == SECONDS

    cut = shutil.copytree(source, tmp_path / "cut")
    cache = cut / "hts-cache" / "new.zip"
    os.truncate(cache, cache.stat().st_size // 3)
    after_cut = Mirror(tmp_path / "after-cut")
    assert "new.zip, at byte" in imported(after_cut, site, cut, expect=3).err
    assert set(fresh) <= set(after_cut.files())
    assert after_cut.dangling() == []

    lacking = shutil.copytree(source, tmp_path / "lacking")
    next(lacking.rglob("p.png")).unlink()
    os.truncate(next(lacking.rglob("big.bin")), 10)
    ran = imported(Mirror(tmp_path / "after-loss"), site, lacking, expect=3)
    assert "p.png: HTTrack's cache lists it" in ran.err and "it has 10 of 160,000 bytes" in ran.err

    shutil.rmtree(source / "hts-cache")
    (source / "hts-log.txt").unlink()
    bare = Mirror(tmp_path / "bare")
    imported(bare, site, source)
    # Without the cache, nothing tells the saved error page from a document.
    assert set(bare.files()) == {*fresh, "gone.html"}
    assert not [name for name, data in bare.files().items() if b"HTTrack" in data]
    assert bare.links("sub/index.html") == mirror.links("sub/index.html")

    assert_update_gives(fresh, mirror, site)
    assert site.bodies() in ([], ["/robots.txt"])


@slow
@pytest.mark.parametrize("error_type", ["text/html", "text/plain"])
def test_the_error_messages_that_httrack_saves_are_no_documents(mirror, serve, tmp_path, error_type):
    site = serve({"/": page("pretty", "list.php?p=1", "folder/index.html", '<img src="no.png">')})
    site.otherwise = Answer(page(text="no such page"), 404, error_type)
    source = httrack(tmp_path / "old", site.url + "/")
    assert next(source.rglob("pretty*"), None)
    imported(mirror, site, source)
    assert [name for name in mirror.files() if not name.startswith("_w3mir")] == ["index.html"]
