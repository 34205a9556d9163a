"""Runs that keep no state: one document, batches, standard output, link lists."""

import os
from email.utils import formatdate

import pytest
from support.covering import covers
from support.saving import WAYS
from support.site import Answer, page, picture, redirect

from w3mirpy.config.load import load
from w3mirpy.config.url_list import with_listed


def dated(body, when=1e9):
    """As most servers do, answers 304 to any date that is not older, and then names no date."""

    def answer(asked):
        since = asked.headers["If-Modified-Since"]
        headers = {"Last-Modified": formatdate(when, usegmt=True), "ETag": None}
        return Answer(status=304) if since else Answer(body, headers=headers)

    return answer


def test_one_document_gets_absolute_links_and_is_kept_up_to_date(serve, mirror):
    site = serve({"/d/a.html": dated(page("b.html#x", "/c"))})
    mirror.w3mir(f"{site.url}/d/a.html")
    assert os.listdir(mirror.root) == ["a.html"] and (mirror / "a.html").stat().st_mtime == 1e9
    assert mirror.links("a.html") == [f"{site.url}/d/b.html#x", f"{site.url}/c"]
    assert "1 unchanged" in mirror.w3mir(f"{site.url}/d/a.html").err
    site.routes["/d/a.html"] = "newer"
    mirror.w3mir(f"{site.url}/d/a.html")
    assert mirror.files() == {"a.html": b"newer"}
    site.routes.clear()
    assert "404" in mirror.w3mir(f"{site.url}/d/a.html", expect=1).err
    assert os.listdir(mirror.root) == ["a.html"]


def test_a_page_with_its_requisites_opens_from_disk(serve, mirror):
    site = serve({"/d/a.html": page('<img src="/i/p.png">', "b.html"), "/i/p.png": picture()})
    mirror.w3mir("-e", "Options: requisites", f"{site.url}/d/a.html")
    assert len(mirror.files()) == 2 and not mirror.dangling()
    assert mirror.links("a.html")[0].startswith("_external/")


@covers("-B")
def test_a_batch_has_flat_names_and_untouched_bytes(serve, mirror):
    other = serve({"/real.txt": "real"})
    site = serve({"/m/": page("/x"), "/m/p.txt": dated("m"), "/n/p.txt": dated("n"), "/s.txt?x=a/b": "s"})
    site.routes["/go.txt"] = redirect(f"{other.url}/real.txt")
    asked = [site.url + path for path in site.routes]
    mirror.w3mir("-B", *asked)
    files = mirror.files()
    (second,) = (name for name in files if name.startswith("p~"))
    assert files == {"m-index.html": page("/x").encode(), "p.txt": b"m", second: b"n", "s.txt": b"s", "go.txt": b"real"}
    (mirror / second).unlink()
    mirror.w3mir("-B", *asked)
    assert mirror.files() == files


def test_a_namesake_does_not_pass_for_unchanged(serve, mirror, tmp_path):
    try:
        os.setxattr(tmp_path, "user.test", b"")
    except (OSError, AttributeError):
        pytest.skip("needs extended attributes")
    site = serve({"/m/p.txt": dated("m"), "/n/p.txt": dated("n")})
    for folder in "mn":
        mirror.w3mir(f"{site.url}/{folder}/p.txt")
    assert mirror.files() == {"p.txt": b"n"}


def test_a_site_does_not_choose_which_file_is_replaced(serve, mirror):
    site = serve({"/get?1": Answer("theirs", type="text/plain", headers={"Content-Disposition": "a; filename=my.txt"})})
    (mirror / "my.txt").write_text("mine")
    site.routes["/w3mir.ini"] = Answer("URL: elsewhere", type="text/plain")
    assert "my.txt is left as it is" in mirror.w3mir(f"{site.url}/get?1", f"{site.url}/w3mir.ini").err
    assert [mirror.text(name) for name in ("my.txt", "my~1.txt")] == ["mine", "theirs"]
    assert len(mirror.files()) == 3 and "w3mir.ini" not in mirror.files()


@covers("-s")
def test_nothing_in_a_mirror_is_overwritten(serve, mirror):
    site = serve({"/": page("/d/"), "/d/": b"<p>\xff\r\n"})
    mirror.w3mir("-r", site.url)
    before, record = mirror.files(), (mirror / ".referers").read_bytes()
    assert mirror.w3mir("-s", "-r", site.url).stdout == before["index.html"] + b"<p>\xff\r\n"
    assert mirror.w3mir("-s", site.url).out == page("/d/").replace('"/d/', f'"{site.url}/d/')
    mirror.w3mir(f"{site.url}/d/")
    assert mirror.files() == before | {"index~1.html": b"<p>\xff\r\n"}
    assert (mirror / ".referers").read_bytes() == record


@covers("-l", "-f", "-I")
def test_links_can_be_listed_and_piped_into_a_batch(serve, mirror):
    site = serve(
        {"/": page("b.txt#x", "mailto:a@example.org", "d/a.txt", "b.txt", "gone"), "/b.txt": "b", "/d/a.txt": "a"}
    )
    listed = mirror.w3mir("-q", "-l", "-f", site.url)
    expected = "$/b.txt#x mailto:a@example.org $/d/a.txt $/b.txt $/gone".replace("$", site.url).split()
    assert (listed.out.splitlines(), listed.err, os.listdir(mirror.root)) == (expected, "", [])
    mirror.w3mir("-I", "-B", stdin=listed.stdout)
    assert mirror.files() == {"a.txt": b"a", "b.txt": b"b"}
    assert mirror.w3mir("-B", "-l", site.url).out.splitlines() == expected


def test_a_list_names_its_bad_lines_and_needs_no_url_argument(serve, mirror):
    site = serve({"/a.txt": "a"})
    ran = mirror.w3mir("-B", "-I", f"{site.url}/dummy", stdin=f"My files\n{site.url}/\n{site.url}/a.txt\n", expect=3)
    assert "standard input:1: expected a URL" in ran.err
    assert list(mirror.files()) == ["a.txt"] and "/dummy" not in site.asked()
    mirror.w3mir("-B", "-I", stdin=f"{site.url}/gone\n", expect=1)


@pytest.mark.parametrize("way", WAYS)
def test_a_list_reads_the_same_however_saved(tmp_path, way):
    text = 'http://h/a b\n# more\n"https://h/bü?x=1"  # why\nh.example/c#top\n<ftp://h/d>\njavascript:void(0)\n'
    settings, problems = with_listed(load(tmp_path, None, ["Options: batch, input-urls"]), WAYS[way](text))
    expected = ["http://h/a%20b", "https://h/b%C3%BC?x=1", "http://h.example/c", "ftp://h/d"]
    assert ([start.url for start in settings.starts], problems) == (expected, [])


@covers("-n")
def test_a_forecast_and_a_link_check_write_nothing(serve, mirror):
    site = serve({"/": page("a.bin", "gone.html"), "/a.bin": b"x" * 5000})
    assert "application/octet-stream" in mirror.w3mir("-n", "-r", site.url).out
    assert "/a.bin" not in site.bodies()
    assert f"{site.url}/gone.html" in mirror.w3mir("-r", "-f", site.url, expect=3).out
    assert mirror.w3mir("-q", "-r", "-f", "-l", site.url, expect=3).out.split() == [
        f"{site.url}/a.bin",
        f"{site.url}/gone.html",
    ]
    assert os.listdir(mirror.root) == []


def test_a_recursive_batch_is_an_untouched_tree(serve, mirror):
    site = serve({"/": page("/d/a.txt"), "/d/a.txt": "a"})
    mirror.w3mir("-B", "-r", site.url)
    assert mirror.files() == {"d/a.txt": b"a", "index.html": page("/d/a.txt").encode()}
