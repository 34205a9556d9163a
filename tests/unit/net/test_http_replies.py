"""A body is taken as it was meant, or refused; and what the client does to get one."""

import gzip
import random
from contextlib import closing

import brotli
import pytest
import zstandard
from support.site import Answer, redirect

from w3mirpy.config.load import load
from w3mirpy.net.body import decoded_body, read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RedirectError, Reply, Request

TEXT = b"whole letter"
CHUNKED = "Transfer-Encoding: chunked"


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def client(site, tmp_path):
    with closing(Client(load(tmp_path, None, [f"URL: {site.url}", "Auth-User: me", "Auth-Passwd: pw"]))) as client:
        yield client


@pytest.fixture
def fetch(site, client):
    def fetch(fields, body, path="/"):
        head = "\r\n".join(["HTTP/1.1 200 OK", *fields.split("|"), "", ""])
        site.routes[path] = lambda asked: asked.connection.sendall(head.encode() + body)
        reply = client.open(Request(site.url + path))
        return reply, read_at_most(reply, 1 << 20)

    return fetch


def chunk(data):
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(data), data)


@pytest.mark.parametrize(
    ("fields", "body", "length"),
    [
        ("Content-Length: 12, 012|Content-Length: 12", TEXT, 12),
        ("Content-Length: twelve", TEXT, None),
        ("Content-Length: 12|Transfer-Encoding: identity", TEXT + b"\r\n", 12),
        (f"Content-Length: 5|{CHUNKED}|{CHUNKED}", chunk(TEXT), None),
        (CHUNKED, b"6\nwhole \n06 ;a=b\r\nletter\n0\nTrailer: 1\n\n", None),
        (f"Transfer-Encoding: GZIP|{CHUNKED}", chunk(gzip.compress(TEXT)), None),
        ("Transfer-Encoding: gzip|Content-Length: 5", gzip.compress(TEXT), None),
        ("Content-Encoding: aws-chunked", TEXT, None),
        ("Content-Encoding: gzip,aws-chunked", gzip.compress(TEXT), None),
        ("Content-Encoding: br", brotli.compress(TEXT), None),
        ("Content-Encoding: br, zstd", zstandard.compress(brotli.compress(TEXT)), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bodies_that_are_read_whole(fetch, fields, body, length):
    reply, data = fetch(fields, body)
    assert (data, reply.length) == (TEXT, length)


@pytest.mark.parametrize(
    ("fields", "body", "cause"),
    [
        ("Content-Length: 12|Content-Length: 5", TEXT, "two different lengths"),
        ("Content-Length: 5, 12", TEXT, "two different lengths"),
        ("Transfer-Encoding: compress, chunked", chunk(TEXT), "coding 'compress'"),
        ("Transfer-Encoding: chunked, gzip", gzip.compress(chunk(TEXT)), "coding 'chunked'"),
        ("Transfer-Encoding: gzip, chunked", chunk(gzip.compress(TEXT)[:-9]), "cut short"),
        (CHUNKED, b"5\r\nwholeXX0\r\n\r\n", "not of the size"),
        (CHUNKED, b"5\r\nwhole\r\n-0\r\n\r\n", "malformed chunk"),
        (CHUNKED, b"5\r\nwhole\r\n0", "cut short"),
        ("Content-Encoding: br", brotli.compress(TEXT)[:-1], "cut short"),
        ("Content-Encoding: br", b"\xff" * 20, "damaged"),
        ("Content-Encoding: compress|Content-Type: text/html", b"\x1f\x9d", "coding 'compress'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bodies_that_are_refused(fetch, fields, body, cause):
    with pytest.raises(FetchError, match=cause):
        fetch(fields, body)


@pytest.mark.parametrize(("path", "coding"), [("/a.tar.br", "br"), ("/a.zst", "zstd"), ("/a.Z", "x-compress")])
def test_an_archive_that_is_labelled_with_its_own_compression_stays_packed(fetch, path, coding):
    assert fetch(f"Content-Encoding: {coding}", b"packed", path)[1] == b"packed"


@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_brotli_comes_in_bounded_pieces(size):
    data = bytes(20 << 20) + random.Random(1).randbytes(600_000)
    packed = brotli.compress(data, quality=2)
    raw = (packed[start : start + size] for start in range(0, len(packed), size))
    pieces = list(decoded_body(Reply("http://h/", 200, [("content-encoding", "br")], raw)))
    assert b"".join(pieces) == data and max(map(len, pieces)) <= 1 << 20


def test_a_chunked_reply_leaves_its_connection_usable(site, client):
    body = b"1\r\na\r\n0\r\nTrailer: 1\r\n\r\n"
    # The length is wrong for the body inside the chunks, and must count for nothing.
    site.otherwise = Answer(body, headers={"Transfer-Encoding": "chunked"})
    assert [read_at_most(client.open(Request(site.url + "/")), 99) for _ in range(3)] == [b"a"] * 3
    assert len(site.connections) == 1


def test_a_server_that_cannot_read_two_etags_soon_gets_one(site, client):
    site.otherwise = Answer("page", headers={"ETag": '"1-gzip"'})
    for _ in range(3):
        read_at_most(client.open(Request(site.url + "/", headers={"If-None-Match": '"1-gzip"'})), 99)
    assert [each.status for each in site.log] == [200, 304, 304]


def test_digest_takes_a_challenge_that_it_knows_and_then_each_next_nonce(site, client):
    offers = 'Digest realm="r", nonce="x", algorithm=NEW, Digest realm="r", nonce="0", qop="auth"'
    refusal = Answer(status=401, headers={"WWW-Authenticate": offers})

    def check(asked):
        nonce = sum(each.status == 200 for each in site.log)
        given = asked.headers.get("Authorization", "")
        if f' nonce="{nonce}"' in given and "nc=00000001" in given:
            return Answer(headers={"Authentication-Info": f'qop=auth, nextnonce="{nonce + 1}"'})
        return refusal

    site.otherwise = check
    for _ in range(3):
        client.open(Request(site.url + "/")).close()
    assert [each.status for each in site.log] == [401, 200, 200, 200]
    site.otherwise = Answer(status=401, headers={"WWW-Authenticate": offers + ", stale=TRUE"})
    with pytest.raises(FetchError, match="stale"):
        client.open(Request(site.url + "/"))


@pytest.mark.parametrize(
    ("status", "elsewhere", "confidential", "expected"),
    [
        (308, True, False, ("POST", b"body")),
        (307, False, True, ("POST", b"body")),
        (307, True, True, ("GET", b"")),
        (302, False, False, ("GET", b"")),
    ],
)
def test_a_redirect_keeps_the_body_only_where_that_is_safe(
    serve, site, client, status, elsewhere, confidential, expected
):
    target = serve() if elsewhere else site
    site.routes["/old"] = redirect(target.url + "/new", status)
    client.follow(Request(site.url + "/old", "POST", body=b"body", confidential=confidential)).close()
    assert (target.log[-1].method, target.log[-1].body) == expected


@pytest.mark.parametrize(
    ("target", "cause"), [("/", "loop"), ("mailto:a@b", "never fetched"), ("http://[", "malformed")]
)
def test_redirects_that_lead_nowhere_are_not_a_missing_page(site, client, target, cause):
    site.routes["/"] = redirect(target)
    with pytest.raises(RedirectError, match=cause):
        client.follow(Request(site.url + "/"))
