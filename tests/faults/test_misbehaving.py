"""A catalogue of servers that misbehave. None may damage a copy, and each is named in the report."""

import gzip
import random
import socket
import struct
import threading
import time

import pytest
import zstandard
from support.pdfs import make_pdf, uri
from support.site import Answer, page, redirect

from w3mirpy.base import limits
from w3mirpy.base.events import Observer
from w3mirpy.base.stop import Stop
from w3mirpy.config.load import load
from w3mirpy.jobs.mirror import mirror as run_mirror

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
BIG = random.Random(1).randbytes(3 << 20)


def raw(*pieces, pause=0.0, endless=b""):
    def answer(asked):
        for piece in pieces:
            asked.connection.sendall(piece)
        for _ in range(300 if endless else 0):
            asked.connection.sendall(endless)
            time.sleep(0.03)
        time.sleep(pause)

    return answer


def reset(asked):
    asked.connection.sendall(OK + b"Content-Length: 999\r\n\r\nhalf")
    asked.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    asked.connection.close()


def coded(body, coding):
    return Answer(body, headers={"Content-Encoding": coding})


CLOUDFLARE = "<html><title>Just a moment...</title><script>window._cf_chl_opt = {}</script>"
CATALOGUE = {
    "short": (Answer("x" * 100, cut_after=10), "cut short"),
    "no-last-chunk": (raw(OK + b"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"), "cut short"),
    "bad-chunk": (raw(OK + b"Transfer-Encoding: chunked\r\n\r\nzz\r\nabc\r\n"), "cut short"),
    "cut-gzip": (coded(gzip.compress(BIG[:5000])[:2000], "gzip"), "cut short"),
    "false-gzip": (coded(b"<p>plain text after all", "gzip"), "damaged"),
    "cut-brotli": (coded(b"\x0b\x01\x80abc", "br"), "cut short"),
    "compress": (coded(b"\x1f\x9d\x90abc", "compress"), "not asked for"),
    "two-lengths": (raw(OK + b"Content-Length: 5\r\nContent-Length: 2\r\n\r\nwhole"), "two different lengths"),
    "reset": (reset, ""),
    "hang-up": (raw(), "connection failed"),
    "stall": (raw(OK + b"Content-Length: 99\r\n\r\nhalf", pause=3), "timed out"),
    "trickle": (raw(OK + b"\r\n", endless=b"."), "trickles"),
    "trickling-header": (raw(OK + b"X: ", endless=b"."), "trickles"),
    "huge-header": (raw(OK + b"X: " + b"y" * 400_000), "over the limit"),
    "not-http": (raw(b"SSH-2.0-hello\r\n"), "does not speak HTTP"),
    "500": (Answer("oops", 500), "500"),
    "503": (Answer("later", 503), "503"),
    "408": (Answer("slow", 408), "408"),
    "401": (Answer("who?", 401), "401"),
    "403": (Answer("no", 403), "403"),
    "unasked-part": (Answer("part", 206, headers={"Content-Range": "bytes 5-8/99"}), "not asked for"),
    "bad-location": (redirect("http://[oops/"), "malformed"),
    "cloudflare-200": (CLOUDFLARE, "Cloudflare"),
    "cloudflare-403": (Answer("wait", 403, headers={"cf-mitigated": "challenge"}), "Cloudflare"),
    "anubis": ('<title>Oh</title><script id="anubis_challenge" type="application/json">{}</script>', "Anubis"),
}


def test_no_failure_replaces_a_good_copy(serve_either, mirror):
    names = [f"/{name}.html" for name in (*CATALOGUE, *range(30))]
    site = serve_either({name: page(text=name) for name in names} | {"/": page(*names)})
    mirror.of(site, "Options: remove", "Timeout: 1s", "Retries: 1", "Connections: 8").w3mir()
    before = mirror.files()
    site.routes |= {f"/{name}.html": answer for name, (answer, _) in CATALOGUE.items()}
    site.log.clear()
    mirror.w3mir(expect=3)
    assert mirror.files() == before
    failed = {each["url"].rpartition("/")[2].removesuffix(".html"): each for each in mirror.report()["failed"]}
    assert set(failed) == set(CATALOGUE)
    for name, (_, cause) in CATALOGUE.items():
        assert cause in failed[name]["reason"], name
        assert failed[name]["referers"] == [f"{site.url}/"]
    assert [site.asked().count(f"/{name}.html") for name in ("500", "short", "cloudflare-200")] == [2, 2, 1]


def test_odd_but_harmless_replies_are_taken(serve_either, mirror):
    tries = iter([Answer(status=500), Answer("x" * 99, cut_after=5), "third time"])
    routes = {
        "/zstd.html": coded(zstandard.compress(b"zstd"), "zstd"),
        "/hints.html": raw(b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nhints"),
        "/closes.html": Answer("closes", headers={"Content-Length": None}),
        "/empty.html": "",
        "/wait.html": Answer("please wait", headers={"Refresh": "0; url=closes.html"}),
        "/flaky.html": lambda asked: next(tries),
        "/about.html": "Cloudflare sets <code>window._cf_chl_opt = {}</code> and Anubis uses anubis_challenge",
        "/a.tar.gz": coded(gzip.compress(b"tar", mtime=0), "gzip"),
    }
    mirror.of(serve_either(routes | {"/": page(*routes)})).w3mir()
    expected = {"zstd.html": b"zstd", "hints.html": b"hints", "closes.html": b"closes", "empty.html": b""}
    expected |= {"flaky.html": b"third time", "a.tar.gz": gzip.compress(b"tar", mtime=0)}
    assert expected.items() <= mirror.files().items()
    assert "about.html" in mirror.files()
    assert mirror.links("index.html").count("closes.html") == 2


def test_what_is_only_reported(serve_either, mirror):
    routes = {
        "/radio": raw(b"ICY 200 OK\r\nContent-Type: audio/mpeg\r\n\r\n", endless=b"x" * 999),
        "/music": raw(b"HTTP/1.1 200 OK\r\nContent-Type: audio/mpeg\r\n\r\n", endless=b"x" * 999),
        "/camera": raw(b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=a\r\n\r\n", endless=b"x"),
        "/bomb.html": coded(gzip.compress(bytes(20 << 20)), "gzip"),
        "/large.bin": BIG,
        "/loop": redirect("/loop"),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
        "/to-disk": redirect("file:///etc/hostname"),
        "/" + "x" * 9000: page(),
    }
    site = serve_either(routes | {"/": page(*routes, "/on/0")})
    site.otherwise = lambda asked: redirect(f"/on/{int(asked.path[4:]) + 1}") if asked.path[1] == "o" else ""
    mirror.of(site, "Max-File-Size: 1M", "Timeout: 1s").w3mir()
    assert list(mirror.files()) == ["index.html"]
    report = mirror.report()
    reasons = {each["url"][len(site.url) :][:12]: each["reason"] for each in report["failed"] + report["skipped"]}
    assert "never fetched" in reasons["/to-disk"]
    assert {reasons[path] for path in ("/radio", "/music", "/camera")} == {"live stream"}
    assert {reasons[path] for path in ("/bomb.html", "/large.bin")} == {"too large"}
    assert {reasons[path] for path in ("/loop", "/ping", "/on/21")} == {"redirect loop"}
    assert reasons["/xxxxxxxxxxx"] == "address too long"


def test_a_redirect_that_sets_a_cookie_and_comes_back_is_no_loop(serve_either, mirror):
    site = serve_either({"/set": Answer(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})})
    site.routes["/"] = lambda asked: page(text="in") if asked.headers["Cookie"] else redirect("/set", 302)
    for _ in range(2):
        mirror.of(site, "Options: remove").w3mir()
        assert "<p>in</p>" in mirror.text("index.html")


def test_a_cut_download_resumes_in_the_same_run_and_in_the_next(serve_either, mirror):
    site = serve_either({"/": page("big.bin"), "/big.bin": Answer(BIG, cut_after=1_200_000)})
    mirror.of(site, "Retries: 0").w3mir(expect=3)
    assert list(mirror.files()) == ["index.html"]
    mirror.of(site, "Retries: 1").w3mir()
    assert mirror.files()["big.bin"] == BIG
    parts = [asked for asked in site.log if asked.path == "/big.bin"]
    assert [asked.headers["Range"] for asked in parts] == [None, "bytes=1200000-", "bytes=2400000-"]
    assert sum(asked.sent for asked in parts) == len(BIG)


@pytest.mark.parametrize("trouble", ["changed", "wrong part", "no ranges"])
def test_a_download_that_cannot_be_continued_starts_again(serve_either, mirror, trouble):
    other = BIG[::-1]
    second = {
        "changed": other,
        "wrong part": Answer(BIG[100:], 206, headers={"Content-Range": f"bytes 100-{len(BIG) - 1}/{len(BIG)}"}),
        "no ranges": Answer(other, headers={"Accept-Ranges": None}),
    }
    answers = iter([Answer(BIG, cut_after=2_000_000), second[trouble], other])
    mirror.of(serve_either({"/": page("big.bin"), "/big.bin": lambda asked: next(answers)})).w3mir()
    assert mirror.files()["big.bin"] == other


def test_a_pdf_that_hangs_its_parser_is_kept_but_not_read(serve, mirror, monkeypatch):
    monkeypatch.setattr(limits, "PDF_SECONDS", 1)
    slow = make_pdf(uri("behind.html"), catalog="/Heavy 5 0 R", more=["[" + ("[" + "1 " * 10_000 + "]") * 400 + "]"])
    site = serve({"/": page("slow.pdf"), "/slow.pdf": slow})
    told = []
    observer = Observer()
    observer.emit = told.append
    assert run_mirror(load(mirror.of(site).root), observer, Stop()).exit_code == 0
    assert mirror.files()["slow.pdf"] == slow
    assert any("took too long or too much memory" in getattr(event, "text", "") for event in told)


def test_a_dead_host_costs_a_few_requests(serve_either, mirror):
    site = serve_either({"/robots.txt": "", "/": page(*(f"{number}.html" for number in range(200)))})

    def die(asked):
        site.routes = {}
        threading.Event().wait(2)

    site.otherwise = die
    mirror.of(site, "Timeout: 0.2s", "Retries: 2").w3mir(expect=3)
    assert len(site.log) < 20
    assert len(mirror.report()["failed"]) == 200


@pytest.mark.parametrize(
    "trouble", [raw(pause=2), Answer(status=503, headers={"Retry-After": "0"})], ids=["silent", "503"]
)
def test_a_few_bad_pages_do_not_condemn_their_host(serve_either, mirror, trouble):
    good = {f"/{number}.html": page() for number in range(10)}
    site = serve_either(good | {"/": page(*(f"silent{number}" for number in range(5)), *good), "/robots.txt": ""})
    site.otherwise = trouble
    mirror.of(site, "Timeout: 0.5s", "Retries: 0").w3mir(expect=3)
    assert len(mirror.files()) == 11


def test_a_site_cannot_write_outside_the_mirror_or_over_its_state(serve, mirror, tmp_path):
    paths = ["/%2e%2e%2fout.txt", "/..%5cout.txt", f"/{tmp_path}/out.txt", "/.w3mirrc", "/.git/config", "/W3MIR.INI"]
    paths += ["/.w3mir/lock", "/.referers", "/link/out.txt", "/get?x", "/rules", "/_w3mir/x.txt", "/a%00b.txt"]
    site = serve({"/": page(*(f"$SITE{path}" for path in paths))})
    site.otherwise = Answer("theirs", type="text/plain")
    site.routes["/get?x"] = Answer("theirs", type="text/plain", headers={"Content-Disposition": 'a; filename="../o"'})
    (tmp_path / "outside").mkdir()
    (mirror / "link").symlink_to(tmp_path / "outside")
    (mirror / "rules").write_text("Depth: 5")
    mirror.of(site, "Include: rules").w3mir()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mirror", "outside"]
    assert list((tmp_path / "outside").iterdir()) == []
    assert sorted(path.name for path in mirror.root.glob(".*")) == [".referers", ".w3mir", ".w3mirrc"]
    assert list(mirror.files().values()).count(b"theirs") == len(paths)
    assert mirror.text("rules") == "Depth: 5"
    assert not {"w3mir.ini", "_w3mir/x.txt"} & {name.lower() for name in mirror.files()}


def test_a_site_cannot_send_control_codes_to_the_terminal(serve, mirror):
    codes = "\x1b[2J\x9b\x07"
    site = serve({"/": page("%1b[2J%c2%9b.html", f"http://[{codes}", "r"), "/r": redirect(f"x:{codes}")})
    site.routes |= {"/%1b[2J%c2%9b.html": page(), "/robots.txt": f"# {codes}"}
    mirror.of(site)
    said = [
        mirror.w3mir("-c", "-l", "-d", "1"),
        *(mirror.w3mir("report", *form) for form in ((), ["--json"], ["--log"])),
    ]
    assert not any(code in ran.out + ran.err for ran in said for code in "\x1b\x9b\x07")


def test_a_public_site_cannot_steer_us_to_a_private_address(serve, mirror):
    inside = serve({"/secret.png": "secret"}, host="127.0.0.2")
    pictures = [f"http://{host}:{inside.port}/secret.png" for host in ("127.0.0.2", "innocent.test")]
    site = serve(
        {"/": page(*(f'<img src="{url}">' for url in (*pictures, "hop.png"))), "/hop.png": redirect(pictures[0] + "?")}
    )
    # The site's name resolves for the one connection to it and never again, so the guard cannot tell it is local.
    unasked = ["public.test"]

    def resolve(host):
        if host != "public.test":
            return ["127.0.0.2"]
        if not unasked:
            raise socket.gaierror
        unasked.clear()
        return ["127.0.0.1"]

    lines = [f"URL: http://public.test:{site.port}/", "Options: recurse, requisites", "Connections: 1", "Retries: 0"]
    run_mirror(load(mirror.configure(*lines).root), Observer(), Stop(), resolve)
    assert inside.log == []
    assert {each["reason"] for each in mirror.report()["skipped"]} == {"private address"}
