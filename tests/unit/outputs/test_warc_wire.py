"""The WARC writer against a server that sends exactly the bytes that it is given."""

import gzip
import random
import socketserver
import threading
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from support.warcs import checked_warcs, of_kind

from w3mirpy.base.errors import MirrorError
from w3mirpy.config.settings import Settings, Start
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, Request
from w3mirpy.outputs.warc import folder as warc_folder
from w3mirpy.outputs.warc.messages import redacted
from w3mirpy.outputs.warc.writer import Warc


class Wire(socketserver.TCPServer):
    def finish_request(self, connection, address):
        request = b""
        while not request.endswith(b"\r\n\r\n"):
            request += connection.recv(65536)
        self.heard.append(request)
        connection.sendall(self.replies.pop(0))

    def run(self, *replies, headers=None, **changes):
        """One run, with a request for each reply. Returns the records of the newest file."""
        settings, self.replies = replace(self.settings, **changes), list(replies)
        with closing(Warc(settings)) as warc, closing(Client(settings)) as client:
            client.tap = warc.tap
            for number in range(len(replies)):
                with suppress(FetchError):
                    read_at_most(client.open(Request(f"{self.url}{number}", headers=headers or {})), 1 << 30)
        return checked_warcs(settings.warc)[-1]


@pytest.fixture
def wire(tmp_path):
    with Wire(("127.0.0.1", 0), None) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_address[1]}/"
        starts = (Start(server.url, ""),)
        server.settings = Settings(tmp_path, warc=tmp_path / "warc", starts=starts, own_urls=(server.url,))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ok(body, fields=b""):
    return b"HTTP/1.0 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (fields, len(body), body)


def chunked(*pieces, fields=b""):
    body = b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in (*pieces, b""))
    return b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n%b\r\n%b" % (fields, body)


def test_messages_are_recorded_byte_for_byte(wire):
    replies = [
        b"HTTP/1.0 302 Over  There\r\nlocation:/caf\xe9\r\nX-A:  1\r\nX-B: 2\r\n\tfolded\r\nX-A: 3\r\n\r\n",
        chunked(gzip.compress(b"packed"), fields=b"Content-Encoding: gzip\r\n"),
        b"HTTP/1.0 200 OK\nContent-Type: text/plain\n\nbare line ends",
        ok(random.Random(1).randbytes(2 << 20)),
    ]
    records = wire.run(*replies)
    assert records[0].kind == "warcinfo"
    responses, requests = of_kind("response", records), of_kind("request", records)
    assert [each.block for each in responses] == replies
    assert [each.block for each in requests] == wire.heard
    for response, request in zip(responses, requests, strict=True):
        assert request.fields["WARC-Concurrent-To"] == response.fields["WARC-Record-ID"]
        assert response.fields["WARC-IP-Address"] == "127.0.0.1"
        assert not {"WARC-Truncated", "W3mir-Redacted"} & set(response.fields)


def test_odd_replies_never_pass_for_documents(wire):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    records = wire.run(hints + ok(b"page"), ok(b"cut short")[:-3], ok(b"cut sh"), b"SSH-2.0-OpenSSH\r\n")
    assert [each.block for each in of_kind("metadata", records)] == [hints]
    assert [each.fields.get("WARC-Truncated") for each in of_kind("response", records)] == [None, "unspecified", None]
    assert len(of_kind("request", records)) == 4


def test_a_repeated_body_is_a_revisit_if_it_is_framed_alike(wire):
    first = wire.run(chunked(b"same ", b"text"), ok(b"same text"))
    second = wire.run(ok(b"same text", b"X-Run: 2\r\n"), chunked(b"sa", b"me text"))
    originals, revisits = of_kind("response", first), of_kind("revisit", second)
    assert revisits[0].block == ok(b"same text", b"X-Run: 2\r\n").removesuffix(b"same text")
    for revisit, original in zip(revisits, reversed(originals), strict=True):
        assert revisit.fields["WARC-Profile"].endswith("/1.1/revisit/identical-payload-digest")
        assert revisit.fields["WARC-Refers-To"] == original.fields["WARC-Record-ID"]
        assert revisit.fields["WARC-Payload-Digest"] == original.fields["WARC-Payload-Digest"]


def test_chunks_ended_by_bare_line_feeds_make_no_wrong_revisit(wire):
    head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
    records = wire.run(*(head + b"4\nsame\n3\n%b\n0\n\n" % end for end in (b"one", b"two", b"one")))
    assert (len(of_kind("response", records)), len(of_kind("revisit", records))) == (2, 1)


def test_a_request_stays_conditional_only_if_the_folder_has_that_version(wire):
    page, same = ok(b"page", b'ETag: "1"\r\n'), b"HTTP/1.0 304 Not Modified\r\n\r\n"
    wire.run(page, headers={"If-None-Match": '"1"'})
    records = wire.run(same, headers={"If-None-Match": '"1"'})
    assert [each.kind for each in records] == ["warcinfo", "revisit", "request", "metadata"]
    assert records[1].fields["WARC-Profile"].endswith("server-not-modified") and records[3].block == same
    assert "WARC-Target-URI" not in records[3].fields
    wire.run(page, headers={"If-None-Match": '"2"'})
    min(wire.settings.warc.glob("*.warc.gz")).unlink()
    assert of_kind("response", wire.run(page, headers={"If-None-Match": '"1"'}))
    assert [b"If-None-Match" in request for request in wire.heard] == [False, True, False, False]


def test_secrets_are_blanked_and_the_record_says_so(wire):
    first = ok(b"a", b"Set-Cookie: id=hush1; Path=/\r\n")
    records = wire.run(first, ok(b"b"), request_headers=(("X-Token", "hush2"), ("Authorization", "Bearer hush3")))
    assert wire.heard[1].count(b"hush") == 3
    assert not any(b"hush" in each.block for each in records)
    assert records[1].block == first.replace(b"hush1", b"REDACTED")
    said = [each.fields.get("W3mir-Redacted") for each in records[1:]]
    assert said == ["set-cookie", "x-token, authorization", None, "x-token, authorization, cookie"]


@pytest.mark.parametrize(
    "field",
    [
        b"Cookie: a=%; b=%;%",
        b"SET-COOKIE : %; Secure",
        b"Set-Cookie: a=%; Max-Age=3",
        b"Proxy-Authorization: %",
        b"Location: /a;jsessionid=%?b=1&PHPSESSID=%",
    ],
)
@pytest.mark.parametrize("secret", [b"hush", b"hu\r\n sh", b"hu\rsh"])
def test_a_secret_is_blanked_however_it_is_written(field, secret):
    secret = b"hush" if field.startswith(b"Location") else secret
    head = b"HTTP/1.1 200 OK\r\n" + field + b"\r\nX: 1\r\n\r\n"
    assert redacted(head.replace(b"%", secret))[0] == head.replace(b"%", b"REDACTED")


def test_a_full_file_is_followed_by_a_new_one(wire, monkeypatch):
    monkeypatch.setattr(warc_folder, "FILE_SIZE", 30_000)
    wire.run(*(ok(random.Random(seed).randbytes(10_000)) for seed in range(5)))
    files = checked_warcs(wire.settings.warc)
    assert [(records[0].kind, len(records)) for records in files] == [("warcinfo", 5), ("warcinfo", 5), ("warcinfo", 3)]
    assert all(file.stat().st_size <= 30_000 for file in wire.settings.warc.glob("*.gz"))


def test_a_folder_that_cannot_be_used_is_a_clear_error(wire, tmp_path):
    with closing(Warc(wire.settings)), pytest.raises(MirrorError, match="another run"):
        Warc(wire.settings)
    (tmp_path / "warc/.w3mir-index").write_text("rubbish" * 100)
    with pytest.raises(MirrorError, match="delete it"):
        Warc(wire.settings)
    with pytest.raises(MirrorError, match="cannot write WARC files in"):
        Warc(replace(wire.settings, warc=tmp_path / "warc/.w3mir-index"))
