"""`WARC:` through the command."""

import gzip
import json
import os
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

import pytest
import trustme
from support.site import Answer, page, picture, redirect
from support.warcs import checked_warcs, of_kind, records_of


def kinds_by_path(records):
    return {
        each.fields["WARC-Target-URI"].split("/", 3)[3]: each.kind
        for each in records
        if each.kind in ("response", "revisit")
    }


def test_each_run_has_a_file_and_an_update_refers_back(serve, mirror):
    site = serve({"/": page("a", "b"), "/a": page(text="a"), "/b": Answer(page(text="b"), headers={"ETag": None})})
    mirror.of(site, "WARC: warc").w3mir()
    site.routes["/a"] = page(text="changed")
    mirror.w3mir()
    first, second = map(kinds_by_path, checked_warcs(mirror / "warc"))
    assert first == dict.fromkeys(("robots.txt", "", "a", "b"), "response")
    assert second == {"robots.txt": "revisit", "": "revisit", "a": "response", "b": "revisit"}


def test_turning_it_on_later_records_every_body(serve, mirror):
    site = serve({"/": page("a"), "/a": page(text="a")})
    mirror.of(site).w3mir()
    mirror.of(site, "WARC: warc").w3mir()
    assert set(kinds_by_path(checked_warcs(mirror / "warc")[0]).values()) == {"response"}


def tunnel(asked):
    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", int(asked.path.rpartition(":")[2]))) as onward:
        asked.connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        threading.Thread(target=pump, args=(onward, asked.connection), daemon=True).start()
        pump(asked.connection, onward)


@pytest.mark.parametrize("secure", [True, False])
def test_through_a_proxy_and_tls_with_no_secret_kept(serve, mirror, monkeypatch, secure):
    def front(asked):
        if "Authorization" not in asked.headers:
            return Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
        return Answer(page(text="members"), headers={"Set-Cookie": "id=hush"})

    authority, context, proxy = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), serve()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(mirror / "ca.pem")
    site = serve({"/": front}, tls=context if secure else None)
    monkeypatch.setattr("support.site._Handler.do_CONNECT", lambda handler: handler.do_GET(), raising=False)
    proxy.routes = {site.url + "/": front, f"127.0.0.1:{site.port}": tunnel}
    logins = ("Auth-User: u", "Auth-Passwd: hush", "HTTP-Proxy-user: u", "HTTP-Proxy-passwd: hush")
    mirror.of(site, "WARC: warc", "CA-File: ca.pem", f"HTTP-Proxy: 127.0.0.1:{proxy.port}", *logins).w3mir()
    (records,) = checked_warcs(mirror / "warc")
    request, response = of_kind("request", records)[-1], of_kind("response", records)[-1]
    assert proxy.log[0].headers["Proxy-Authorization"] == "Basic dTpodXNo"
    assert request.block.startswith(f"GET {'' if secure else site.url}/ HTTP/1.1\r\n".encode())
    assert b"\r\nAuthorization: REDACTED\r\n" in request.block and response.block.endswith(
        page(text="members").encode()
    )
    assert not any(secret in each.block for each in records for secret in (b"hush", b"dTpodXNo", b"CONNECT"))


def test_after_a_kill_the_file_is_cut_back_to_its_last_whole_record(serve, mirror):
    reached, site = threading.Event(), serve({"/": page("a")})
    site.routes["/a"] = lambda asked: (reached.set(), asked.connection.recv(1), None)[-1]
    with mirror.of(site, "WARC: warc").start() as process:
        assert reached.wait(60)
        process.kill()
    (file,) = (mirror / "warc").glob("*.warc.gz")
    whole = file.read_bytes()
    file.write_bytes(whole + gzip.compress(b"WARC/1.1\r\nWARC-Type: response\r\n")[:-3])
    site.routes["/a"] = page(text="a")
    mirror.w3mir()
    assert file.read_bytes() == whole and "" in kinds_by_path(records_of(file))
    assert kinds_by_path(checked_warcs(mirror / "warc")[1])["a"] == "response"


@pytest.mark.skipif("PYWB" not in os.environ, reason="set PYWB to an environment of its own that has pywb")
def test_pywb_replays_the_first_run_and_an_update(serve, mirror, tmp_path):
    packed = gzip.compress(b"packed")
    framing = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}
    site = serve(
        {
            "/": page("news", "a.png", "b.png", "undated", "packed", "old"),
            "/news": "first",
            "/a.png": picture(),
            "/b.png": picture(),
            "/undated": Answer("undated", headers={"ETag": None}),
            "/packed": Answer(
                b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed), headers=framing | {"Content-Length": None}
            ),
            "/old": redirect("/news"),
        }
    )
    mirror.of(site, "WARC: warc", "Connections: 1").w3mir()
    time.sleep(1.1)
    site.routes["/news"] = "second"
    mirror.w3mir()
    programs = Path(os.environ["PYWB"], "bin")
    for arguments in (["init", "c"], ["add", "c", *(mirror / "warc").glob("*.gz")]):
        subprocess.run([programs / "wb-manager", *arguments], cwd=tmp_path, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def get(path):
        for _ in range(300):
            try:
                with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/c/{path}") as reply:
                    return gzip.decompress(reply.read()) if reply.headers["Content-Encoding"] else reply.read()
            except HTTPError:
                raise
            except URLError:
                time.sleep(0.1)
        raise AssertionError("pywb did not start")

    with subprocess.Popen([programs / "wayback", "-b", "127.0.0.1", "-p", str(port)], cwd=tmp_path) as pywb:
        try:
            same = {"": site.routes["/"].encode(), "a.png": picture(), "b.png": picture()}
            for run, news in enumerate((b"first", b"second")):
                for path, body in (
                    same | {"undated": b"undated", "packed": b"packed", "news": news, "old": news}
                ).items():
                    when = json.loads(get(f"cdx?output=json&url={site.url}/{path}").splitlines()[run])["timestamp"]
                    # Only in the rewriting mode does a redirect stay inside the replay.
                    assert get(f"{when}{'oe_' if path == 'old' else 'id_'}/{site.url}/{path}") == body, (run, path)
        finally:
            pywb.kill()
