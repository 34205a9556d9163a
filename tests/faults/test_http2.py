"""What only an HTTP/2 server can do: many streams, GOAWAY, refusals and resets."""

import itertools
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from h2.errors import ErrorCodes
from support.covering import covers
from support.site import Answer, page
from support.tls import server_tls
from support.warcs import checked_warcs

from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.config.load import load
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RefusedError, Request

OK = b"HTTP/1.1 200 OK\r\n"
BIG = random.Random(2).randbytes(6 << 20)


def many(count, seconds=0.0):
    """A start page and `count` files, each of which takes a while and holds its own path."""
    paths = [f"/{number}.txt" for number in range(count)]
    return {"/": page(*paths)} | dict.fromkeys(paths, lambda asked: time.sleep(seconds) or asked.path)


def assert_whole(mirror, count):
    texts = {name: body for name, body in mirror.files().items() if name.endswith(".txt")}
    assert texts == {f"{number}.txt": f"/{number}.txt".encode() for number in range(count)}


def versions(site, path=None):
    return [2 if asked.stream else 1 for asked in site.log if path in (None, asked.path)]


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:
        yield lambda site, *lines: stack.enter_context(
            closing(Client(load(tmp_path, None, [f"URL: {site.url}", *lines])))
        )


def fetch(client, url, *arguments, **options):
    with closing(client.open(Request(url, *arguments, **options))) as reply:
        return b"".join(reply.raw)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "robots", "options", "count", "most"),
    [
        ([], "", {}, 80, 16),
        (["Connections: 4"], "", {}, 24, 4),
        (["Connections: 6"], "", {}, 24, 6),
        (["Pause: 0.001"], "", {}, 4, 1),
        ([], "User-agent: *\nCrawl-delay: 0.001", {}, 4, 1),
        ([], "", {"streams": 1}, 6, 1),
    ],
    ids=["default", "four", "six", "pause", "crawl-delay", "one-stream"],
)
def test_how_many_requests_one_connection_carries(serve_http2, mirror, lines, robots, options, count, most):
    site = serve_http2(many(count, 0.2 if most > 1 else 0.03) | {"/robots.txt": robots}, **options)
    mirror.of(site, "Retries: 0", *lines).w3mir()
    assert_whole(mirror, count)
    assert (site.http2.most_at_once, len(site.connections), set(versions(site))) == (most, 1, {2})


@covers("HTTP-Version")
@pytest.mark.parametrize("line", ["HTTP-Version: 1.1", "WARC: .warc"])
def test_what_keeps_to_http1(serve_http2, mirror, line):
    site = serve_http2(many(3))
    mirror.of(site, line).w3mir()
    assert_whole(mirror, 3)
    assert set(versions(site)) == {1}
    assert "WARC" not in line or checked_warcs(mirror / ".warc")


def test_a_server_without_http2_costs_no_connection(serve_http2, serve, connect):
    site = serve({"/": "page"}, tls=server_tls())
    client = connect(site)
    assert [fetch(client, site.url + "/") for _ in range(2)] == [b"page"] * 2
    assert len(site.connections) == 1


@pytest.mark.slow
def test_a_server_that_slows_down_gets_fewer_requests(serve_http2, connect):
    site, one_at_a_time, allowed = serve_http2(), threading.Lock(), []
    site.otherwise = lambda asked: time.sleep(0.02) or "quick"
    client = connect(site)

    def slowly(asked):
        with one_at_a_time:
            time.sleep(0.02)
        return "slow"

    with ThreadPoolExecutor(16) as pool:
        for _ in range(50):
            list(pool.map(lambda _: fetch(client, site.url + "/"), range(32)))
            if client.requests_at_once(site.url + "/") == 16:
                break
        allowed.append(client.requests_at_once(site.url + "/"))
        site.otherwise = slowly
        list(pool.map(lambda _: fetch(client, site.url + "/"), range(48)))
    assert allowed == [16] and client.requests_at_once(site.url + "/") <= 8


def test_refused_streams_are_sent_again_and_fewer_at_once(serve_http2, mirror):
    site = serve_http2(many(30, 0.02), refuses_above=2)
    mirror.of(site, "Retries: 0").w3mir()
    assert_whole(mirror, 30)
    assert 0 < site.http2.refused < 10 and set(versions(site)) == {2}


def test_goaway_lets_taken_requests_finish_and_moves_the_others(serve_http2, mirror):
    def answer(asked):
        if asked.stream.number == 9:
            time.sleep(0.03)
            asked.stream.go_away(last=9)
        time.sleep(0.06)
        return asked.path

    site = serve_http2(many(20) | {f"/{number}.txt": answer for number in range(20)})
    mirror.of(site, "Retries: 0").w3mir()
    assert_whole(mirror, 20)
    taken = [asked.path for asked in site.log if asked.stream.number <= 9]
    assert len(taken) == len(set(taken)) and len(site.connections) > 3


TROUBLES = {
    "reset": lambda stream: stream.reset(ErrorCodes.INTERNAL_ERROR),
    "http1-required": lambda stream: stream.reset(ErrorCodes.HTTP_1_1_REQUIRED),
    "always-refused": lambda stream: stream.reset(ErrorCodes.REFUSED_STREAM),
    "goaway-at-once": lambda stream: stream.go_away(0),
    "goaway-in-error": lambda stream: stream.go_away(0, ErrorCodes.PROTOCOL_ERROR),
    "hang-up": lambda stream: stream.hang_up(),
    "bad-frame": lambda stream: stream.send_raw(b"\0\0\1\0\0\0\0\0\0x"),
    "misdirected": lambda stream: Answer(status=421),
    "bad-header": lambda stream: Answer(headers={"ETag": "a\nInjected: 1"}),
}
UNPROCESSED = ("http1-required", "always-refused", "goaway-at-once", "goaway-in-error", "misdirected")


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_request_that_fails_is_made_again_over_http1(serve_http2, connect, trouble):
    site = serve_http2({"/": lambda asked: TROUBLES[trouble](asked.stream) if asked.stream else "plain"})
    assert fetch(connect(site), site.url + "/") == b"plain"
    assert versions(site)[0] == 2


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_post_is_repeated_only_if_the_server_has_not_acted_on_it(serve_http2, connect, trouble):
    site = serve_http2({"/": lambda asked: TROUBLES[trouble](asked.stream) if asked.stream else asked.body})
    if trouble in UNPROCESSED:
        assert fetch(connect(site), site.url + "/", "POST", body=b"once") == b"once"
    else:
        with pytest.raises(FetchError):
            fetch(connect(site), site.url + "/", "POST", body=b"once")
        assert versions(site) == [2]


@pytest.mark.parametrize(
    ("start", "repeated", "cause"),
    [
        (b"Content-Length: 9\r\n\r\nhalf", None, "cut short"),
        (b"Content-Length: 9\r\n\r\nhalf", b"", "timed out"),
        (b"\r\n", b".", "trickles"),
        (b"X: ", b".", "timed out"),
    ],
    ids=["short", "stall", "trickle", "trickling-header"],
)
def test_a_reply_that_does_not_end_well_is_named(serve_http2, connect, start, repeated, cause):
    def answer(asked):
        asked.connection.sendall(OK + start)
        for _ in range(0 if repeated is None else 100):
            time.sleep(0.02)
            asked.connection.sendall(repeated)

    site = serve_http2({"/": answer})
    with pytest.raises(FetchError, match=cause):
        fetch(connect(site, "Timeout: 0.3s"), site.url + "/")
    assert versions(site) == [2]


def test_one_reset_leaves_the_rest_on_http2_and_three_in_a_row_do_not(serve_http2, connect):
    site = serve_http2({"/good": "good"})
    site.otherwise = lambda asked: asked.stream.reset(ErrorCodes.INTERNAL_ERROR) if asked.stream else "plain"
    client = connect(site)
    for path in ("/a", "/good", "/b", "/c", "/good", "/d", "/e", "/f", "/good"):
        fetch(client, site.url + path)
    assert versions(site, "/good") == [2, 2, 1]


@pytest.mark.parametrize("instead", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b""], ids=["http1", "silent"])
def test_a_server_that_only_claims_http2(serve_http2, mirror, instead):
    site = serve_http2(many(5), instead=instead)
    mirror.of(site, "Retries: 0", "Timeout: 0.5s").w3mir()
    assert_whole(mirror, 5)


@pytest.mark.slow
def test_streams_that_fail_together_become_no_more_than_four_connections(serve_http2, mirror):
    numbers = itertools.count()

    def answer(asked):
        time.sleep(0.05)
        if asked.stream and next(numbers) >= 40:
            return asked.stream.reset(ErrorCodes.INTERNAL_ERROR)
        return asked.path

    site = serve_http2(many(70) | {f"/{number}.txt": answer for number in range(70)})
    mirror.of(site, "Retries: 0").w3mir()
    assert_whole(mirror, 70)
    assert 1 < len(site.connections) <= 1 + 4


def test_a_connection_that_the_server_dropped_is_made_again(serve_http2, connect):
    numbers = itertools.count()
    site = serve_http2({"/": lambda asked: asked.stream.hang_up() if next(numbers) == 1 else "page"})
    client = connect(site)
    assert [fetch(client, site.url + "/") for _ in range(2)] == [b"page"] * 2
    assert versions(site) == [2, 2, 2]


def test_a_body_that_is_reset_resumes_over_http1(serve_http2, mirror):
    site = serve_http2({"/": page("big.bin")})
    site.routes["/big.bin"] = lambda asked: Answer(BIG, cut_after=3_000_000 if asked.stream else None)
    mirror.of(site).w3mir()
    assert mirror.files()["big.bin"] == BIG
    assert (versions(site, "/big.bin"), site.log[-1].headers["Range"]) == ([2, 1], "bytes=3000000-")


def test_bodies_larger_than_the_windows_go_both_ways_past_one_that_nobody_reads(serve_http2, connect):
    site = serve_http2({"/big": BIG, "/echo": lambda asked: asked.body * 20})
    client = connect(site)
    with closing(client.open(Request(site.url + "/big"))):
        assert fetch(client, site.url + "/echo", "POST", body=BIG[:300_000]) == BIG[:300_000] * 20
    assert fetch(client, site.url + "/big") == BIG
    assert (site.http2.cancelled, len(site.connections)) == (["/big"], 1)


def test_one_request_can_be_stopped_alone(serve_http2, connect):
    stop = Stop()
    site = serve_http2({"/": "page", "/stall": lambda asked: stop.request() or asked.connection.recv(1)})
    client = connect(site, "Timeout: 60")
    with pytest.raises(StoppedError):
        fetch(client, site.url + "/stall", stop=stop)
    assert fetch(client, site.url + "/") == b"page"
    assert (site.http2.cancelled, len(site.connections)) == (["/stall"], 1)


@pytest.mark.slow
def test_waiting_behind_an_earlier_body_is_no_silence_but_waiting_beside_later_ones_is(serve_http2, connect):
    has_begun, has_ended = threading.Event(), threading.Event()

    def long(asked):
        asked.connection.sendall(OK + b"\r\n")
        has_begun.set()
        for _ in range(30):
            asked.connection.sendall(bytes(1000))
            time.sleep(0.05)
        has_ended.set()

    def stall(asked):
        has_stalled.set()
        asked.connection.recv(1)

    has_stalled = threading.Event()
    site = serve_http2({"/": "", "/long": long, "/stall": stall, "/next": lambda asked: has_ended.wait(9) and "next"})
    client = connect(site, "Timeout: 0.7s")
    fetch(client, site.url + "/")
    with ThreadPoolExecutor(2) as pool:
        stalled = pool.submit(fetch, client, site.url + "/stall")
        assert has_stalled.wait(9)
        pool.submit(fetch, client, site.url + "/long")
        assert has_begun.wait(9)
        assert fetch(client, site.url + "/next") == b"next"
        assert "timed out" in str(stalled.exception(0))


def test_a_private_address_is_refused_before_any_connection(serve_http2, tmp_path):
    site = serve_http2({"/": "secret"})

    def resolve(host):
        if host == "public.test":
            raise socket.gaierror
        return ["127.0.0.1"]

    with closing(Client(load(tmp_path, None, ["URL: https://public.test/"]), resolve)) as client:
        for host in ("127.0.0.1", "innocent.test"):
            with pytest.raises(RefusedError, match="private address"):
                fetch(client, f"https://{host}:{site.port}/")
    assert site.connections == []


@pytest.mark.slow
def test_many_hosts_do_not_keep_as_many_connections(serve_http2, tmp_path):
    site = serve_http2({"/": "page", "/big": BIG})
    settings = load(tmp_path, None, [f"URL: {site.url}", "TLS-Verify: off"])
    with closing(Client(settings, lambda host: ["127.0.0.1"])) as client:
        with closing(client.open(Request(site.url + "/big"))) as unread:
            assert {fetch(client, f"https://host{number}.test:{site.port}/") for number in range(60)} == {b"page"}
            assert b"".join(unread.raw) == BIG
        for number in (59, 0):
            fetch(client, f"https://host{number}.test:{site.port}/")
    assert (len(site.connections), set(versions(site))) == (1 + 60 + 1, {2})
