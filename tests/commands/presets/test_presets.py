"""What a preset can say, on a small forum that no shipped preset knows, and how a mirror keeps to its presets."""

import json
import re
import sqlite3

import pytest
from support.covering import covers
from support.places import PROJECT
from support.site import Answer, page, picture

import w3mirpy
from w3mirpy.base.events import Observer
from w3mirpy.config import presets, table
from w3mirpy.jobs.estimate import estimate
from w3mirpy.jobs.init import first_config

PRESET = r"""
Learn: m{href="(?<base>[^"]*/)t\?id=}
Skip: m{^${base}reply}
Keep: m{\?id=logout$}
Skip-Guess: m{\.png$}
Own: m{^/files/}
Same: s{&from=\w+}{}
Name: s{^${base}t\?id=(\w+)$}{threads/$1}
Redirect: s{moved to (\d+)}{t?id=$1}
Gone: m{no such thread}
Replace: s{<widget/>}{<img src="/files/widget.png">}
List: ${base}all
List-More: s{<next at="([^"]*)"}{$1}g
Ignore-Robots-Tags: on
"""
NOFOLLOW = '<meta name="robots" content="noindex,nofollow">'
CGIT = "<meta name='generator' content='cgit v1'/>"


@pytest.fixture
def forum(serve):
    links = "/f/t?id=1&from=top", "reply?to=1", "t?id=2", "t?id=3", "t?id=logout", "<script>'guess.png'</script>"
    return serve(
        {
            "/f/": page(*links, head=NOFOLLOW),
            "/f/t?id=1": page("/files/a.pdf", "<widget/>", text="Grüße"),
            "/f/t?id=2": page(text="moved to 1"),
            "/f/t?id=3": page(text="no such thread"),
            "/f/t?id=logout": page(text="how to leave"),
            "/f/t?id=9": page(text="nothing links here"),
            "/f/all": page('<next at="all?p=2">', head=NOFOLLOW),
            "/f/all?p=2": page("t?id=9"),
            "/f/reply?to=1": page(text="a form"),
            "/files/a.pdf": b"%PDF-1.4",
            "/files/widget.png": picture(),
        }
    )


def with_preset(mirror, site, *lines, text=PRESET, path="/f/"):
    (mirror / "forum.preset").write_text(text)
    return mirror.of(site, "Preset: ./forum.preset", *lines, path=path)


@covers("Preset")
def test_every_kind_of_line(forum, mirror, tmp_path):
    with_preset(mirror, forum, "History: on").w3mir()
    files = mirror.files()
    threads = ["threads/1.html", "threads/9.html", "threads/logout.html"]
    assert list(files) == ["files/a.pdf", "files/widget.png", "forum.preset", "index.html", *threads]
    links = ["threads/1.html", f"{forum.url}/f/reply?to=1", "threads/1.html", f"{forum.url}/f/t?id=3", threads[2]]
    assert mirror.links("index.html") == links
    assert mirror.links("threads/1.html") == ["../files/a.pdf", "../files/widget.png"]
    assert not [path for path in forum.asked() if re.search("reply|guess|from", path)]

    forum.close()
    assert "(preset ./forum.preset:3: Skip:" in mirror.w3mir("explain", f"{forum.url}/f/reply?to=1").out
    assert "-> threads/77.html" in mirror.w3mir("explain", f"{forum.url}/f/t?id=77").out
    (mirror / ".w3mirrc").unlink()
    (mirror / "threads/1.html").unlink()
    mirror.w3mfix()
    mirror.w3mir("verify")
    assert mirror.files() == files
    mirror.w3mir("restore", "1", tmp_path / "then")
    assert (tmp_path / "then/threads/1.html").read_bytes() == files["threads/1.html"]


def test_the_users_rules_come_first_and_an_index_leads_to_the_start_page(forum, mirror):
    forum.routes["/f/t?id=5"] = page("/f/t?id=1", "reply?to=1", "t?id=logout")
    with_preset(mirror, forum, "Fetch: */reply*", "Ignore: *logout", path="/f/t?id=5").w3mir()
    assert "/f/reply?to=1" in forum.asked() and "/f/t?id=logout" not in forum.asked()
    assert mirror.links("index.html") == ["threads/5.html"]


def test_a_preset_that_is_added_later_renames_the_files(forum, mirror):
    mirror.of(forum, "Robot-Rules: off", path="/f/").w3mir()
    assert "t_id=2.html" in mirror.files()
    with_preset(mirror, forum, "Options: remove").w3mir()
    assert [name for name in mirror.files() if name.endswith(".html")] == [
        "index.html",
        *(f"threads/{name}.html" for name in ("1", "9", "logout")),
    ]
    assert mirror.dangling() == []


def test_robots_txt_holds_for_a_list(forum, mirror):
    forum.routes["/robots.txt"] = "User-agent: *\nDisallow: /f/all"
    with_preset(mirror, forum).w3mir()
    assert "/f/all" not in forum.asked() and "threads/1.html" in mirror.files()


def test_part_of_a_list_removes_nothing(forum, mirror):
    with_preset(mirror, forum, "Options: remove", "Retries: 0").w3mir()
    forum.routes["/f/all"] = "<html><body>"
    assert "cut short" in mirror.w3mir(expect=3).err
    assert "threads/9.html" in mirror.files()


def test_auto_is_decided_once(serve, mirror):
    site = serve({"/": page("r/patch/"), "/r/patch/": "text"})
    assert "preset" not in mirror.of(site, "Preset: auto").w3mir().err
    assert site.asked() == ["/", "/r/patch/"]
    site.routes["/"] = page("r/patch/", head=CGIT)
    assert "preset" not in mirror.w3mir().err
    assert "using the preset cgit" in mirror.w3mir("--force").err
    site.routes["/"] = page("r/patch/", text="no more generator")
    site.log.clear()
    mirror.w3mir()
    assert site.asked() == ["/"]
    assert "(preset cgit:" in mirror.w3mir("explain", f"{site.url}/r/patch/").out
    w3mirpy.fix(w3mirpy.load_config(mirror.root))
    assert mirror.links("index.html") == [f"{site.url}/r/patch/"]


def test_a_mirror_keeps_the_preset_of_an_earlier_release(serve, mirror):
    site = serve({"/": page("r/new/", head=CGIT), "/r/new/": "text"})
    mirror.of(site, "Preset: auto").w3mir()
    with sqlite3.connect(mirror / ".referers") as record:
        stored = json.loads(record.execute("SELECT value FROM meta WHERE key = 'presets'").fetchone()[0])
        stored["shipped"]["cgit"].append(["Skip", "m{/new/}", "preset cgit:99", ""])
        record.execute("UPDATE meta SET value = ? WHERE key = 'presets'", (json.dumps(stored),))
    record.close()
    site.log.clear()
    assert "this release has another preset cgit" in mirror.w3mir().err
    assert "/r/new/" not in site.asked()
    assert "another preset" not in mirror.w3mir("--force").err
    assert "/r/new/" in site.asked()


def test_forecasts_use_presets_and_single_documents_do_not(serve, mirror):
    site = serve({"/": page("r/patch/", "r/tree/", head=CGIT), "/r/patch/": "text", "/r/tree/": "text"})
    assert estimate(first_config(site.url + "/"), Observer()).files == 2
    assert "\n2 files" in mirror.of(site, "Preset: auto").w3mir("-n").out
    assert mirror.of(site, "Preset: cgit").w3mir("-s", f"{site.url}/r/patch/", "-e", "Depth: 0").out == "text"


def test_a_site_that_moves_keeps_its_names(forum, serve, mirror):
    with_preset(mirror, forum, "Options: remove").w3mir()
    names = list(mirror.files())
    with_preset(mirror, serve(forum.routes), "Options: remove").w3mir()
    assert list(mirror.files()) == names
    assert mirror.dangling() == []


@pytest.mark.parametrize(
    ("line", "text", "problem"),
    [
        ("mediawik", "", ".w3mirrc:4: Preset: unknown preset 'mediawik'; did you mean 'mediawiki'?"),
        ("none cgit", "", "none cannot stand beside"),
        ("./absent", "", ".w3mirrc:4: Preset: ./absent cannot be read"),
        ("./p", "\nSkp: m/a/", "preset ./p:2: unknown directive 'Skp'; did you mean 'Skip'?"),
        ("./p", "URL: http://example.org/", "preset ./p:1: URL belongs in the config"),
        ("./p", "Learn: m/(?<base>.)/\nSkip: m/${bse}/", "preset ./p:2: Skip: no Learn or Set line gives ${bse}"),
        ("./p", "Learn: m/(?<base>.)/\nName: s/(${base}//", "preset ./p:2: Name: bad regular expression"),
        ("./p", "List: //elsewhere/all", "preset ./p:1: List: expected a path on the site"),
    ],
)
def test_mistakes(forum, mirror, line, text, problem):
    (mirror / "p").write_text(text)
    assert problem in mirror.of(forum, f"Preset: {line}").w3mir(expect=2).err
    assert forum.log == []


def test_a_start_page_cannot_send_a_list_to_another_host(serve, mirror):
    other = serve({}, host="127.0.0.2")
    site = serve({"/f/": page("/f/t?id=1"), "/f/all": Answer(page(f'<next at="{other.url}/all">'))})
    with_preset(mirror, site).w3mir()
    assert "/f/all" in site.asked() and other.log == []


def test_shipped_presets_are_data_and_the_manual_has_every_kind_of_line():
    code = "".join(path.read_text() for path in (PROJECT / "w3mirpy").rglob("*.py"))
    manual = (PROJECT / "man/presets.md").read_text()
    for name in presets.shipped_names():
        assert presets.with_stand_ins(presets.read(name))
        assert name not in code.lower()
    assert sorted(re.findall(r"(?m)^\| `([\w-]+): ", manual)) == sorted(each.name for each in table.PRESET_DIRECTIVES)
