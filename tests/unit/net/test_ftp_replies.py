"""FTP in HTTP's terms, one request at a time."""

import os
import socket
from contextlib import ExitStack, closing

import pytest
from pyftpdlib.handlers import FTPHandler
from support.ftp_server import ftp_server

from w3mirpy.config.load import load
from w3mirpy.net.client import Client
from w3mirpy.net.ftp.listing import _from_text
from w3mirpy.net.reply import FetchError, RefusedError, Request


@pytest.fixture
def connect(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.txt").write_bytes(b"0123\r\n6789")
    os.utime(tmp_path / "sub/a.txt", (0, 1e9))
    with ExitStack() as stack:

        def connect(**options):
            server = stack.enter_context(ftp_server(tmp_path, **options))
            client = stack.enter_context(closing(Client(load(tmp_path, given_urls=[server.url]))))

            def ask(path, method="GET", **headers):
                headers = {name.replace("_", "-"): value for name, value in headers.items()}
                with closing(client.open(Request(server.url + path, method, headers))) as reply:
                    return reply, b"".join(reply.raw)

            return server, ask

        yield connect


@pytest.mark.parametrize("without", [(), ("MLSD", "EPSV"), ("MLSD", "SIZE", "MDTM"), ("SIZE", "MDTM")], ids=str)
def test_files_folders_and_validators(connect, without):
    server, ask = connect(without=without)
    reply, body = ask("/sub/a.txt")
    assert (reply.status, reply.length, reply.header("content-type"), body) == (200, 10, "text/plain", b"0123\r\n6789")
    assert reply.header("last-modified").startswith("Sun, 09 Sep 2001")
    etag = reply.header("etag")
    assert ask("/sub/a.txt", If_None_Match=etag)[0].status == 304
    head, body = ask("/sub/a.txt", "HEAD")
    assert (head.status, head.length, body) == (200, 10, b"")
    part, body = ask("/sub/a.txt", Range="bytes=6-", If_Range=etag)
    assert (part.status, part.header("content-range"), body) == (206, "bytes 6-9/10", b"6789")
    assert ask("/sub/a.txt", Range="bytes=6-", If_Range='"other"')[1] == b"0123\r\n6789"
    assert ask("/sub")[0].header("location") == server.url + "/sub/"
    listing, body = ask("/sub/")
    assert listing.header("x-w3mir-listing") and b'href="a.txt"' in body
    assert [ask(path)[0].status for path in ("/sub/b", "/no/", "/no/b/c")] == [404] * 3
    assert ask("/sub/b", "HEAD")[0].status == 404
    assert len(server.sessions) == 1


def test_a_server_that_cannot_resume_sends_the_whole_file(connect):
    _, ask = connect(without=["REST"])
    reply, body = ask("/sub/a.txt", Range="bytes=6-", If_Range=ask("/sub/a.txt")[0].header("etag"))
    assert (reply.status, body) == (200, b"0123\r\n6789")


def test_a_forbidden_file_is_not_called_missing(connect):
    _, ask = connect(ftp_RETR=lambda self, path: self.respond("550 Failed to open file."))
    assert ask("/sub/a.txt")[0].status == 403


def test_a_short_transfer_is_a_failure(connect):
    _, ask = connect(ftp_SIZE=lambda self, path: self.respond("213 11"))
    with pytest.raises(FetchError, match="sent 10 bytes, having announced 11"):
        ask("/sub/a.txt")


def test_a_session_that_the_server_closed_is_replaced(connect):
    def size(self, path):
        if len(server.sessions) == 1:
            self.respond("421 Idle for too long.")
            return self.close_when_done()
        return self.respond("213 10")

    server, ask = connect(ftp_SIZE=size)
    assert [ask(path)[0].status for path in ("/", "/sub/a.txt")] == [200, 200]


def test_data_comes_from_the_server_whatever_address_it_names(connect):
    _, ask = connect(without=["EPSV"], masquerade_address="127.0.0.9")
    assert ask("/sub/a.txt")[1] == b"0123\r\n6789"


def says(*replies):
    return lambda self, *arguments: self.respond("\r\n".join(replies))


def closed_port(self, line):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    self.respond(f"229 Go on (|||{port}|)")


def first(reply, method):
    """Says `reply`, and then does what it usually does."""

    def handle(self, *arguments):
        self.respond(reply)
        return method(self, *arguments)

    return handle


def needs_pasv(self, line):
    self.passive = True
    FTPHandler.ftp_PASV(self, line)


def refuses_without_pasv(self, path):
    return FTPHandler.ftp_RETR(self, path) if hasattr(self, "passive") else self.respond("425 No data connection.")


LESSER_REPLIES = {
    "120": {"handle": first("120 Ready soon.", FTPHandler.handle)},
    "opts-451": {"ftp_OPTS": says("451 Not available.")},
    "epsv-port-closed": {"ftp_EPSV": closed_port},
    "epsv-450": {"ftp_EPSV": says("450 Not now.")},
    "epsv-then-425": {"ftp_PASV": needs_pasv, "ftp_RETR": refuses_without_pasv},
    "facts-451": dict.fromkeys(("ftp_SIZE", "ftp_MDTM", "ftp_MLSD"), says("451 Local error.")),
    "no-pwd": {"without": ["PWD"]},
    "pwd-unquoted": {"ftp_PWD": says("257 / is the folder.")},
    "200-before-150": {"ftp_RETR": first("200 Fine.", FTPHandler.ftp_RETR)},
    "150-twice": {"ftp_RETR": first("150 Looking.", FTPHandler.ftp_RETR)},
}


@pytest.mark.parametrize("case", LESSER_REPLIES)
def test_lesser_replies(connect, case):
    server, ask = connect(**LESSER_REPLIES[case])
    for _ in range(2):
        assert b'href="a.txt"' in ask("/sub/")[1]
        assert ask("/sub/a.txt")[1] == b"0123\r\n6789"
    assert len(server.sessions) == 1


def test_trouble_with_one_name_is_not_missing_and_spoils_no_other(connect):
    def retrieve(self, path):
        return FTPHandler.ftp_RETR(self, path) if path.endswith("a.txt") else self.respond("500 Odd name.")

    _, ask = connect(ftp_RETR=retrieve)
    assert [ask(path)[0].status for path in ("/sub/odd", "/sub/a.txt")] == [404, 200]
    _, ask = connect(ftp_CWD=says("450 Busy."))
    with pytest.raises(FetchError, match="450 Busy"):
        ask("/sub/")


def test_a_link_cannot_smuggle_a_command(connect):
    server, ask = connect()
    assert ask("/x%0D%0ADELE%20sub/a.txt")[0].status == 400
    assert not server.commands


def test_the_guard_applies(tmp_path):
    settings = load(tmp_path, given_urls=["http://site.example/"])
    client = Client(settings, lambda host: ["127.0.0.1"] if host == "127.0.0.1" else [])
    with ftp_server(tmp_path) as server, pytest.raises(RefusedError):
        client.open(Request(server.url + "/"))
    assert not server.sessions


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-rw-r--r--    1 0   0   1234 Mar  5  1999 a  b -> c", ("a  b -> c", "-", 1234, 1999)),
        ("lrwxrwxrwx+ 1 ftp 7 Mar 05 1999 new -> v 2", ("new", "l", 7, 1999)),
        ("drwxr-sr-x 2 a b 4096 2020-01-02 10:11 1 Jan 2 2003 x", ("1 Jan 2 2003 x", "d", 4096, 2020)),
        ("03-05-99  04:10PM       <DIR>          My Files", ("My Files", "d", 0, 1999)),
        ("03-05-2019  04:10AM              99 12 a.txt", ("12 a.txt", "-", 99, 2019)),
    ],
)
def test_listing_formats(line, expected):
    item = _from_text(line)
    assert (*item[:3], item.date.year) == expected
