"""`Client.abort` ends whatever a request is waiting for, and nothing that it cut passes for whole."""

import socket
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from support.ftp_server import ftp_server
from support.tls import server_tls
from support.warcs import checked_warcs, of_kind

from w3mirpy.base.stop import StoppedError
from w3mirpy.config.load import load
from w3mirpy.net.client import Client
from w3mirpy.net.reply import Request
from w3mirpy.outputs.warc.writer import Warc

OK = b"HTTP/1.1 200 OK\r\n"
UNFINISHED = {
    "nothing": b"",
    "headers": OK + b"X: 1",
    "length": OK + b"Content-Length: 9\r\n\r\nhalf",
    "chunks": OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
    "until-close": OK + b"\r\nhalf",
}


@pytest.fixture
def connect(tmp_path):
    """Makes a client that would wait far longer than any test does."""
    with ExitStack() as stack:

        def connect(url, *lines):
            settings = load(tmp_path, None, [f"URL: {url}", "Timeout: 60", "TLS-Verify: off", *lines])
            return stack.enter_context(closing(Client(settings)))

        yield connect


def fetch(client, url):
    with closing(client.open(Request(url))) as reply:
        return b"".join(reply.raw)


def assert_abort_ends(client, url, arrived=None):
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(fetch, client, url)
        try:
            assert arrived is None or arrived.wait(20)
            with pytest.raises(TimeoutError):
                fetching.result(0.1)
        finally:
            client.abort()
        assert isinstance(fetching.exception(20), StoppedError)
    with pytest.raises(StoppedError):
        client.open(Request(url))


def stalling(serve, sent, **options):
    arrived = threading.Event()

    def stall(asked):
        asked.connection.sendall(sent)
        arrived.set()
        asked.connection.recv(1)

    site = serve(**options)
    site.otherwise = stall
    return site, arrived


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
@pytest.mark.parametrize("stage", UNFINISHED)
def test_a_reply_is_cut_and_archived_as_truncated(serve, connect, tmp_path, stage, secure):
    site, arrived = stalling(serve, UNFINISHED[stage], tls=server_tls() if secure else None)
    client = connect(site.url)
    with closing(Warc(load(tmp_path, None, [f"URL: {site.url}", "WARC: warc"]))) as warc:
        client.tap = warc.tap
        assert_abort_ends(client, site.url + "/", arrived)
    records = checked_warcs(tmp_path / "warc")[-1]
    assert len(of_kind("request", records)) == 1
    responses = of_kind("response", records)
    assert all("WARC-Truncated" in each.fields for each in responses)
    assert responses or b"half" not in UNFINISHED[stage]


@pytest.mark.parametrize("stage", ["nothing", "length", "until-close"])
def test_a_stream_is_cut(serve_http2, connect, stage):
    site, arrived = stalling(serve_http2, UNFINISHED[stage])
    assert_abort_ends(connect(site.url), site.url + "/", arrived)
    assert [bool(asked.stream) for asked in site.log] == [True]


def test_a_proxied_reply_is_cut(serve, connect):
    proxy, arrived = stalling(serve, UNFINISHED["until-close"])
    client = connect("http://site.invalid/", f"HTTP-Proxy: 127.0.0.1:{proxy.port}")
    assert_abort_ends(client, "http://site.invalid/", arrived)


@pytest.mark.parametrize("stage", ["connect", "handshake", "tunnel", "greeting"])
def test_a_server_that_never_accepts_is_left(connect, stage):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server, ExitStack() as stack:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        if stage == "connect":
            # This fills the backlog, so that the next connect gets no answer.
            stack.enter_context(socket.create_connection(server.getsockname()))
        url = f"ftp://{address}/" if stage == "greeting" else f"https://{address}/"
        lines = [f"HTTP-Proxy: {address}"] if stage == "tunnel" else []
        assert_abort_ends(connect(url, *lines), url)


def test_ftp_data_and_the_wait_for_a_session_are_cut(connect, tmp_path):
    (tmp_path / "a").write_text("a")

    def send_nothing(self, path):
        self.respond("150 Here it comes.")

    with ftp_server(tmp_path, most=1, without=["SIZE"], ftp_RETR=send_nothing) as server:
        url = server.url + "/a"
        assert_abort_ends(connect(url), url)
    with ftp_server(tmp_path, most=1) as server:
        url = server.url + "/a"
        client = connect(url)
        with closing(client.open(Request(url))) as holding_the_only_session:
            assert_abort_ends(client, url)
            with pytest.raises(StoppedError):
                next(holding_the_only_session.raw)


def test_an_unverified_request_neither_warns_nor_silences_warnings(serve, connect):
    site = serve({"/": "page"}, tls=server_tls())
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        assert fetch(connect(site.url), site.url + "/") == b"page"
        assert warnings.filters == filters
