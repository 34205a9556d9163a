"""Snapshots, and the commands that read them."""

import hashlib
import json
import os
import shutil
import subprocess
from datetime import date, timedelta

import pytest
from support.commands import Mirror, command, environment
from support.site import Answer, Site, page, picture, redirect

LINKS = ("terms.html", "token.html", "same.html", "links.html", "moved", '<img src="/logo.png">')
TERMS = "<h1>Terms</h1><p>Returns within <b>{}</b> days.</p><p>Caf\xe9 rules apply.\x1b[2J</p>"


def version(days, extra, token, colour):
    return {
        "/": page(*LINKS, extra, head='<link rel="stylesheet" href="/s.css">'),
        "/terms.html": Answer(TERMS.format(days).encode("latin-1"), type="text/html; charset=iso-8859-1"),
        "/token.html": page(f'<input type="hidden" value="{token}"><a href="/?PHPSESSID={token}">home</a>'),
        "/links.html": page(f'<a href="http://elsewhere.invalid/{token}">partner</a>'),
        "/same.html": page(text="same"),
        "/moved": redirect("/same.html#top"),
        "/logo.png": picture(colour),
        "/s.css": "p { background: url(/logo.png) }",
        f"/{extra}": page(text=extra),
    }


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A mirror with two snapshots and an idle run after them, whose site is no more."""
    site, mirror = Site(version(30, "old.html", "a", 1)), Mirror(tmp_path_factory.mktemp("shop"))
    mirror.of(site, "History: on", "Request-Header: X-Key: hush").w3mir()
    mirror.first_files, mirror.url = mirror.files(), site.url
    site.routes = version(14, "new.html", "b", 2)
    mirror.w3mir()
    mirror.w3mir()
    site.close()
    return mirror


def items(mirror, number):
    lines = mirror.text(f".w3mir/snapshots/{number}/manifest").partition("\n\n")[2].splitlines()
    return {(item := json.loads(line))["url"].split("/", 3)[3]: item for line in lines}


def changes(mirror, *arguments):
    return [(line[0], line.split("/", 3)[3]) for line in mirror.w3mir("diff", *arguments).out.splitlines()]


def test_each_run_that_changed_something_is_a_snapshot(shop):
    first, second = shop.w3mir("snapshots").out.splitlines()
    assert first.startswith("1  ") and first.endswith("9 URLs; 9 added, 0 changed, 0 gone")
    assert second.endswith("9 URLs; 1 added, 5 changed, 1 gone")
    described = shop.w3mir("snapshots", "1").out
    assert "  History: on" in described and "hush" not in described


def test_a_manifest_has_the_bytes_as_served_what_is_gone_and_the_one_before(shop):
    assert items(shop, 1)["s.css"]["sha256"] == hashlib.sha256(b"p { background: url(/logo.png) }").hexdigest()
    assert items(shop, 2)["old.html"]["gone"] and (shop / "old.html").exists()
    before = hashlib.sha256((shop / ".w3mir/snapshots/1/manifest").read_bytes()).hexdigest()
    assert f"Previous-SHA256: {before}\n" in shop.text(".w3mir/snapshots/2/manifest")


def test_diff_lists_what_a_reader_would_notice(shop):
    noticed = [("M", ""), ("M", "links.html"), ("M", "logo.png"), ("A", "new.html"), ("M", "terms.html")]
    assert changes(shop) == [*noticed, ("D", "old.html")]
    assert changes(shop, "1", date.today() + timedelta(1), "--all") == [
        *noticed,
        ("M", "token.html"),
        ("D", "old.html"),
    ]
    assert ("D", "new.html") in changes(shop, "latest", "1")


def test_diff_shows_the_change_in_text_and_links(shop):
    assert shop.w3mir("diff", "--url", f"{shop.url}/terms.html").out.splitlines()[2:] == [
        "  Terms",
        "- Returns within 30 days.",
        "+ Returns within 14 days.",
        "  Café rules apply.\\x1b[2J",
    ]
    assert shop.w3mir("diff", "--url", "links.html").out.splitlines()[2:] == [
        "- link: http://elsewhere.invalid/a",
        "+ link: http://elsewhere.invalid/b",
    ]
    assert "--all" in shop.w3mir("diff", "--url", "token.html").err
    assert 'value="b"' in shop.w3mir("diff", "--url", "token.html", "--all").out


def test_a_terminal_has_the_changed_words_marked(shop):
    screen, device = pytest.importorskip("pty").openpty()
    arguments = [command("w3mir"), "diff", "--url", "terms.html"]
    subprocess.run(arguments, cwd=shop.root, stdout=device, env=environment(TERM="xterm", NO_COLOR=""), check=True)
    os.close(device)
    with open(screen, "rb", buffering=0) as shown:
        assert b"+ Returns within \x1b[7m14\x1b[27m days." in shown.read(4096)


def test_a_restored_snapshot_is_the_mirror_as_it_was(shop, tmp_path):
    shop.w3mir("restore", "1", tmp_path / "then")
    then = Mirror(tmp_path / "then")
    assert then.files() == shop.first_files and not then.dangling()
    assert "nothing to do" in then.w3mfix().err
    then.w3mir("verify")
    then.w3mir("disc", tmp_path / "disc")
    shop.w3mir("restore", "latest", tmp_path / "now")
    assert Mirror(tmp_path / "now").files() == {name: data for name, data in shop.files().items() if name != "old.html"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("diff 3", "there is no snapshot 3; there are 1 to 2"),
        ("diff 2001-02-03", "no snapshot on or before 2001-02-03"),
        ("restore 2026-13-01 new", "name one by its number"),
        ("restore 1 .", "is not empty"),
        ("diff --url nowhere.html", "neither snapshot has nowhere.html"),
    ],
)
def test_a_wrong_snapshot_or_target_is_a_clear_error(shop, arguments, cause):
    before = shop.files()
    assert cause in shop.w3mir(*arguments.split(), expect=1).err
    assert shop.files() == before and not (shop / "new").exists()


def test_a_restore_that_fails_leaves_nothing(shop, tmp_path):
    copy = Mirror(shutil.copytree(shop.root, tmp_path / "copy"))
    next(copy.root.glob(f".w3mir/objects/*/{items(shop, 1)['logo.png']['sha256']}*")).unlink()
    assert "logo.png is missing" in copy.w3mir("restore", "1", "then", expect=1).err
    assert not (copy / "then").exists()


def test_a_partial_run_is_marked_and_takes_nothing_for_gone(serve, mirror):
    site = serve({"/": page("a", "b"), "/a": page("c"), "/b": page(text="1"), "/c": page(text="c")})
    mirror.of(site, "History: on", "Retries: 0").w3mir()
    site.routes |= {"/a": Answer(status=503), "/b": page(text="2")}
    mirror.w3mir(expect=3)
    assert [line.endswith("partial") for line in mirror.w3mir("snapshots").out.splitlines()] == [False, True]
    assert changes(mirror) == [("M", "b")]


def test_history_follows_a_site_to_a_new_address(serve, mirror):
    routes = {"/": page("a", "b", "c"), "/a": page(text="a"), "/b": page(text="b"), "/c": page(text="c")}
    mirror.of(serve(routes), "History: on").w3mir()
    mirror.of(serve(routes | {"/b": page(text="changed")}), "History: on").w3mir()
    assert changes(mirror) == [("M", "b")]
    assert "+ changed" in mirror.w3mir("diff", "--url", "b.html").out
