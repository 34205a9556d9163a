"""What the documents of w3mir 1.0.10 show still works, and what went wrong there does not."""

import pytest
from support.site import Answer, page, redirect

from w3mirpy.config.load import load

U = "Options: recurse ; URL: http://h/~janl/ ; "


@pytest.mark.parametrize(
    ("config", "fetched", "skipped"),
    [
        (
            "Options: recurse ; URL: http://h/ep/ ep ; Also: http://h/imagery/ imagery ; Fixup: run",
            "ep/a imagery/b",
            "c",
        ),
        ("Option: recurse ; URL: http://h/~janl/ math/janl ; Also: http://h/a/ a/b ; Also: http://i/ c/d", "a/x", "b"),
        (U + "Also-quene: http://h/drift/ math/drift ; Quene: http://h/drift/foo.html", "drift/a", "~annen/"),
        ("Options: recurse ; URL: http://name1/ . ; Also: http://h/ .", "a", ""),
        (U + "Ignore: *.wav ; Ignore: *-cgi ; Ignore: *.map", "~janl/a.html", "~janl/a.wav ~janl/x-cgi/a ~janl/a.map"),
        (U + "Ignore: /ts/", "~janl/its/", "~janl/a/ts/b"),
        (U + "Ignore: http://h/~janl/ts/", "~janl/a/ts/", "~janl/ts/a"),
        (U + "Ignore: /*/*/*/*/*/*/", "~janl/a/b/c", "~janl/a/b/c/d"),
        (U + "Fetch: *.html ; Fetch: *.mpg ; Ignore: *", "~janl/a.html ~janl/a.mpg", "~janl/a.mp3"),
        (U + "Ignore-RE: m/.gif$/i", "~janl/a.gif.html", "~janl/A.GIF"),
        (
            U + r"Fetch-RE: m/foobar.cgi\b/ ; Fetch-RE: m/\.jp(e)?g$/ ; Ignore: *",
            "~janl/foobar.cgi?a ~janl/a.jpg",
            "~janl/a",
        ),
        (U + "Ignore: *.gif  ", "", "~janl/a.gif"),
        (U + "Disable-headers: referer, user ; Fixup: off ; Robot-Rules: off ; Pause: 0 ; Umask: 077", "~janl/a", ""),
        (U + "Fetch-options: remove, only-nonexistent, no-newline-conv, list", "~janl/a", ""),
        (U + "File-Disposition: forget ; HTTP-Proxy: p:1 ; Proxy-Options: refresh, no-pragma", "~janl/a", ""),
        (U + r"Apply: s~/foo/~/\~janl/~i", "FOO/a", "bar/a"),
    ],
    ids=lambda value: value[-24:],
)
def test_configs_of_the_old_documents(tmp_path, config, fetched, skipped):
    (tmp_path / ".w3mirc").write_text(config.replace(" ; ", "\n"))
    scope = load(tmp_path).scope
    assert [path for path in f"{fetched} {skipped}".split() if scope.judge(f"http://h/{path}").fetch] == fetched.split()


def test_a_depth_rule_that_rejects_the_start_url_says_so(mirror):
    mirror.configure("Options: recurse", "URL: http://h/d/", "Ignore-RE: m~/.*/.*/.*/~")
    assert mirror.w3mir(expect=2).err.startswith(".w3mirrc:3: Ignore-RE: m~/.*/.*/.*/~: inconsistent configuration")


def test_awkward_links_are_asked_for_as_written_and_stay_inside(serve, mirror, tmp_path):
    paths = ["?a=1", "?a=2", "q?0", "q?a=1&b=2", "a;b.txt", ".hid/x..y.html", f"/{tmp_path}/escaped.txt", "a%20b.txt"]
    site = serve({f"/t/{path}": f"is {path}" for path in paths})
    awkward = "1 < 2 and 3 > 2 <i title='a>b'></i><!-- <a href=/t/c> -->"
    links = [f"/t/{path}".replace("&", "&amp;") for path in paths]
    moved = {f"/t/{status}": redirect(f"/t/to{status}.html", status) for status in (303, 307, 308)}
    site.routes |= moved | {f"/t/to{status}.html": "moved" for status in (303, 307, 308)}
    site.routes |= {"/t/a.html": page(*links, *moved, "./", "loop", "gone", text=awkward), "/t/": "top"}
    site.routes["/t/loop"] = redirect("/t/loop")
    mirror.of(site, "Header: <hr>", "Remove-Nomirror: on", "Options: remove", path="/t/a.html .")
    for _ in range(2):
        mirror.w3mir()
        files = mirror.files()
        assert {f"is {path}".encode() for path in paths} | {b"top"} <= set(files.values())
        assert list(files.values()).count(b"moved") == 3 and not (tmp_path / "escaped.txt").exists()
        assert awkward in mirror.text("a.html") and mirror.text("a.html").startswith("<!doctype html>")
        assert not mirror.dangling()
        assert [link for link in mirror.links("a.html") if "://" in link] == [
            f"{site.url}/t/loop",
            f"{site.url}/t/gone",
        ]


def test_removal_takes_what_has_gone_and_nothing_else(serve, mirror):
    stable = [f"{number}.html" for number in range(4)]
    site = serve(dict.fromkeys(("/gone.html", "/x/a.bin", "/y"), Answer(b"\0", type="application/octet-stream")))
    site.routes |= {f"/{name}": name for name in stable} | {"/": page(*stable, "gone.html", "x/a.bin", "y")}
    (mirror / "my.cfg").write_text(f"URL: {site.url} .\nOptions: recurse, remove\nRetries: 0\n")
    (mirror / "notes.txt").write_text("mine")
    mirror.w3mir("-cfgfile", "my.cfg")
    routes, site.routes, site.otherwise = site.routes, {}, Answer(status=500)
    before = mirror.files()
    mirror.w3mir("-cfgfile", "my.cfg", expect=1)
    assert mirror.files() == before
    site.routes = routes | {"/": page(*stable, "gone.html", "x", "y/b.bin"), "/gone.html": Answer(status=404)}
    site.routes |= {"/x": routes["/y"], "/y/b.bin": routes["/y"], "/robots.txt": ""}
    mirror.w3mir("-cfgfile", "my.cfg")
    *_, was_folder, was_file = mirror.links("index.html")
    assert list(mirror.files()) == [*stable, "index.html", "my.cfg", "notes.txt", was_folder, was_file]


def test_w3mfix_follows_a_pruned_or_enlarged_config(serve, mirror):
    site = serve({"/d/": page("a.txt", "/annen/b.txt"), "/d/a.txt": "a", "/annen/": page("b.txt"), "/annen/b.txt": "b"})
    lines = f"Also-queue: {site.url}/annen/ ifi/annen", "Options: no-newline-conv, list-nonmirrored", "Cd: m"
    mirror.of(site, *lines, path="/d/").w3mir()
    mirror.of(site, *lines, "Ignore: *a.t*t", path="/d/")
    assert mirror.w3mfix("-q", "-editref", "a.txt").err == ""
    assert mirror.links("m/index.html") == [f"{site.url}/d/a.txt", "ifi/annen/b.txt"]
    mirror.of(site, *lines, path="/d/").w3mfix("-editref", f"{site.url}/d/a.txt")
    assert mirror.links("m/index.html") == ["a.txt", "ifi/annen/b.txt"]
    assert "did you mean '-editref'" in mirror.w3mfix("-editme", "x", expect=2).err


def test_an_index_name_with_its_rewrite(serve, mirror):
    site = serve({"/": page("d/", "d/index.html", "a.gif"), "/d/": "d", "/d/index.html": "d", "/a.gif": b"GIF89a"})
    mirror.of(
        site, "Index-name: Welcome.html", "Apply: s~/index.html$~/Welcome.html~", r"Apply: s/\.gif$/.fif/"
    ).w3mir()
    assert mirror.links("Welcome.html") == ["d/Welcome.html", "d/Welcome.html", "a.fif"]
