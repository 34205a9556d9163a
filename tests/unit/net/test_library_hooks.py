"""We reach into requests and urllib3. Each test here fails if a new release stops calling one of those hooks."""

from contextlib import closing

import pytest

from w3mirpy.config.load import load
from w3mirpy.net.client import Client
from w3mirpy.net.reply import RefusedError, Request


def fetch(client, url):
    with closing(client.open(Request(url))) as reply:
        return reply.status, b"".join(reply.raw)


def test_putrequest_sends_targets_verbatim_and_the_connection_is_kept(serve, tmp_path):
    site = serve()
    targets = ["/a%2fb", "/%7Eu", "/a%20b%zz", "/?x[]=1|^", "/a?", "//a//b"]
    with closing(Client(load(tmp_path, given_urls=[site.url]))) as client:
        for target in targets:
            fetch(client, site.url + target)
    assert site.asked() == targets
    assert len(site.connections) == 1


def test_response_class_reads_what_the_libraries_would_misread(serve, tmp_path):
    sent = b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nOdd name: 1\r\nContent-Length: 4\r\n\r\npage and more"
    site = serve({"/": lambda asked: asked.connection.sendall(sent)})
    with closing(Client(load(tmp_path, given_urls=[site.url]))) as client:
        assert fetch(client, site.url + "/") == (200, b"page")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_new_conn_connects_through_the_guard(serve, tmp_path, scheme):
    site = serve()
    settings = load(tmp_path, given_urls=["http://site.invalid/"])
    client = Client(settings, lambda host: [host] if host == "127.0.0.1" else [])
    with closing(client), pytest.raises(RefusedError):
        client.open(Request(f"{scheme}://127.0.0.1:{site.port}/"))
    assert not site.connections
