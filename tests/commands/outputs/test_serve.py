"""`w3mir serve`, after the sites are gone."""

import random
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from support.commands import Mirror, command, environment
from support.site import Answer, Site, page, picture, redirect

VIDEO = random.Random(1).randbytes(600_000)
PLAIN = page("/docs/list?page=1", "list?page=2", "/docs/old", "/docs/away", "film.mp4", "caf%C3%A9.html", "/outside")
CHECKSUM = 'integrity="sha256-aaaa"'


@contextmanager
def serving(mirror):
    options = {"cwd": mirror.root, "env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([command("w3mir"), "serve", "--port", "0"], text=True, **options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            assert "Traceback" not in (errors := process.stderr.read()), errors


def ask(url, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    other = Site({"/css/s.css": "p { background: url(/i.png) } b { background: url(../i.png) }", "/i.png": picture()})
    head = f'<link rel="stylesheet" href="{other.url}/css/s.css"><link rel="stylesheet" href="own.css" {CHECKSUM}>'
    site = Site(
        {
            "/docs/": page("plain.html", "$SITE/docs/list?page=1#top", "based.html", "list", head=head),
            "/docs/own.css": "p { background: url($SITE/docs/i.png) }",
            "/docs/i.png": picture(),
            "/docs/plain.html": PLAIN,
            "/docs/based.html": page("plain.html", head='<base href="$SITE/docs/"><script src="app.js?v=3"></script>'),
            "/docs/app.js?v=3": "1",
            **{f"/docs/list{query}": page(text=query) for query in ("", "?page=1", "?page=2")},
            "/docs/old": redirect("/docs/list?page=2#end", 308),
            "/docs/away": redirect("/outside", 302),
            "/docs/film.mp4": VIDEO,
            "/docs/café.html": Answer(b"<p>caf\xe9", type="text/html; charset=iso-8859-1"),
        }
    )
    mirror = Mirror(tmp_path_factory.mktemp("served")).of(site, "Options: requisites", path="/docs/")
    mirror.w3mir()
    site.close()
    other.close()
    (mirror / "notes.txt").write_text("private")
    with serving(mirror) as url:
        yield SimpleNamespace(url=url, site=site.url, external=f"/_external/127.0.0.1:{other.port}", mirror=mirror)


def test_originals_are_at_their_paths_with_their_types(served):
    assert served.url.startswith("http://127.0.0.1:") and served.url.endswith("/docs/")
    assert ask(served.url, "/docs/plain.html").body == PLAIN.encode()
    assert ask(served.url, "/docs/list?page=2").body == page(text="?page=2").encode()
    reply = ask(served.url, "/docs/caf%c3%a9.html")
    assert (reply.body, reply.headers["Content-Type"]) == (b"<p>caf\xe9", "text/html; charset=iso-8859-1")
    assert ask(served.url, "/docs/caf%C3%A9.html", If_None_Match=reply.headers["ETag"]).status == 304


def test_redirects_are_replayed(served):
    for path, status, location in (
        ("/docs/old", 308, "/docs/list?page=2#end"),
        ("/docs/away", 302, f"{served.site}/outside"),
        ("/docs", 302, "/docs/"),
        ("/", 302, "/docs/"),
    ):
        reply = ask(served.url, path)
        assert (reply.status, reply.headers["Location"]) == (status, location)


def test_a_query_that_a_script_adds_is_ignored_unless_queries_choose_the_page(served):
    paths = ("/docs/plain.html?q=word", "/docs/app.js", "/docs/index.html", "/docs/list?page=3")
    assert [ask(served.url, path).status for path in paths] == [200, 200, 200, 404]


def test_links_between_mirrored_documents_stay_inside(served):
    front = ask(served.url, "/docs/").body.decode()
    assert 'href="/docs/list?page=1#top"' in front and f'href="{served.external}/css/s.css"' in front
    assert ask(served.url, "/docs/own.css").body == b"p { background: url(/docs/i.png) }" and CHECKSUM not in front
    sheet = ask(served.url, f"{served.external}/css/s.css").body.decode()
    assert sheet == f"p {{ background: url({served.external}/i.png) }} b {{ background: url(../i.png) }}"
    assert b'<base href="/docs/">' in ask(served.url, "/docs/based.html").body
    by_script = ask(served.url, "/i.png", Referer=f"http://127.0.0.1{served.external}/css/s.css")
    assert ask(served.url, by_script.headers["Location"]).body == picture()


@pytest.mark.parametrize(
    ("wanted", "status", "part"),
    [
        ("bytes=10-19", 206, slice(10, 20)),
        ("bytes=300000-", 206, slice(300_000, None)),
        ("bytes=-5", 206, slice(-5, None)),
        ("bytes=599999-700000", 206, slice(-1, None)),
        ("bytes=600000-", 416, slice(0)),
        ("bytes=0-1,5-6", 200, slice(None)),
    ],
)
def test_byte_ranges(served, wanted, status, part):
    reply = ask(served.url, "/docs/film.mp4", Range=wanted)
    assert (reply.status, reply.body) == (status, VIDEO[part])
    if status == 206:
        assert reply.headers["Content-Range"] == f"bytes {range(600_000)[part][0]}-{range(600_000)[part][-1]}/600000"


def test_nothing_but_documents_is_served(served):
    for path in (
        "/.referers",
        "/.w3mirrc",
        "/docs/.w3mirrc",
        "/.w3mir/lock",
        "/docs/notes.txt",
        "/docs/%2e%2e/../x",
        "//x",
    ):
        assert ask(served.url, path).status == 404, path
    assert b"<script>" not in ask(served.url, "/<script>?'\"<script>").body
    assert ask(served.url, "/_external/[/").status == 400
    assert ask(served.url, "/docs/", "PUT").status == 405
    head = ask(served.url, "/docs/film.mp4", "HEAD")
    assert (head.headers["Content-Length"], head.body) == ("600000", b"")


def test_a_foreign_host_is_refused(served):
    hosts = ("localhost:8000", "example.invalid", "127.0.0.1.example.invalid", "")
    assert [ask(served.url, "/docs/", Host=host).status for host in hosts] == [200, 403, 403, 403]


def test_a_port_or_folder_that_will_not_do_is_a_clear_error(served, mirror):
    assert "cannot listen" in served.mirror.w3mir("serve", "--port", urlsplit(served.url).port, expect=1).err
    assert "expected a number" in served.mirror.w3mir("serve", "--port", "web", expect=2).err
    assert "no mirror" in mirror.w3mir("serve", expect=1).err


def test_an_update_shows_while_serving(serve, mirror):
    site = serve({"/": page(text="before")})
    mirror.of(site).w3mir()
    with serving(mirror) as url:
        assert b"before" in ask(url, "/").body
        site.routes["/"] = page(text="after")
        mirror.w3mir()
        assert b"after" in ask(url, "/").body
