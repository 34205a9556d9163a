"""HTTP/2 against real nginx and Apache, with proxies, certificates and logins."""

import base64
import hashlib
import random
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
from support.apache import apache
from support.http2 import Http2
from support.nginx import nginx
from support.secrets import PASSWORD, USER, assert_kept
from support.site import Answer, page, redirect
from support.tls import authority_file, certificate_file, server_tls

pytestmark = pytest.mark.slow

PAGES = {f"{number}.html": page("index.html", text=f"page {number} " * 200) for number in range(40)}
TEXTS = PAGES | {"index.html": page(*PAGES)}
FILES = {name: text.encode() for name, text in TEXTS.items()}
BIG = random.Random(3).randbytes(9 << 20)
LOGIN = ("Auth-Domain: */*", f"Auth-User: {USER}", "Auth-Passwd: ${PW}")
HASHED = f"{USER}:{{SHA}}{base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()}\n"


@pytest.fixture
def trusting(tmp_path):
    return f"CA-File: {authority_file(tmp_path)}"


@contextmanager
def secure_apache(tmp_path, files, config="", modules=""):
    lines = f"""
        Protocols h2 http/1.1
        SSLEngine on
        SSLCertificateFile {certificate_file(tmp_path)}
        SSLCACertificateFile {authority_file(tmp_path)}
        CustomLog protocols "%H %>s %U"
    """
    with apache(files, lines + config, f"ssl http2 {modules}") as server:
        server.url = f"https://{server.host}"
        yield server


def protocols(server):
    return [line.split() for line in (server.root / "protocols").read_text().splitlines() if "*" not in line]


@pytest.mark.parametrize(
    ("config", "is_one_connection"),
    [("gzip on;", True), ("http2_max_concurrent_streams 1;", True), ("keepalive_requests 7;", False)],
    ids=["gzip", "one-stream", "goaway"],
)
def test_nginx(tmp_path, mirror, trusting, config, is_one_connection):
    with nginx(tmp_path / "nginx", FILES, config) as server:
        mirror.of(server, trusting, "Retries: 0").w3mir()
        assert mirror.files() == FILES
        asked = server.asked()
        assert {protocol for protocol, *_ in asked} == {"HTTP/2.0"}
        assert (len({connection for _, connection, *_ in asked}) == 1) == is_one_connection
        mirror.w3mir()
        assert {status for _, _, status, path in server.asked() if path != "/robots.txt"} == {"304"}


def test_nginx_resumes_a_download_that_a_budget_cut(tmp_path, mirror, trusting):
    with nginx(tmp_path / "nginx", {"index.html": page("big.bin").encode(), "big.bin": BIG}) as server:
        mirror.of(server, trusting).w3mir("-e", "Max-Bytes: 2M", expect=3)
        mirror.w3mir()
        assert mirror.files()["big.bin"] == BIG
        parts = [(protocol, status) for protocol, _, status, path in server.asked() if path == "/big.bin"]
        assert parts == [("HTTP/2.0", "200"), ("HTTP/2.0", "206")]


def test_nginx_through_a_proxy_with_a_client_certificate_and_a_password(tmp_path, mirror, trusting, proxy):
    (tmp_path / "users").write_text(HASHED)
    config = f"ssl_verify_client on; ssl_client_certificate {authority_file(tmp_path)};"
    config += f"auth_basic site; auth_basic_user_file {tmp_path}/users;"
    lines = [f"Client-Cert: {certificate_file(tmp_path, 'me.example')}", f"HTTP-Proxy: {proxy}", *LOGIN]
    lines += [f"HTTP-Proxy-user: {USER}", "HTTP-Proxy-passwd: ${PROXY_PW}"]
    with nginx(tmp_path / "nginx", FILES, config) as server:
        mirror.of(server, trusting, *lines)
        refused = mirror.w3mir(env={"PW": PASSWORD, "PROXY_PW": "wrong"}, expect=1)
        assert "HTTP-Proxy-passwd" in refused.err and not server.asked()
        ran = mirror.w3mir("-d", "1", env={"PW": PASSWORD, "PROXY_PW": PASSWORD})
        assert mirror.files() == FILES
        assert {protocol for protocol, *_ in server.asked()} == {"HTTP/2.0"}
    assert_kept(mirror, ran)


def test_nginx_through_a_proxy_that_itself_speaks_tls(tmp_path, mirror, trusting):
    def tunnel(listener, port):
        with server_tls().wrap_socket(listener.accept()[0], server_side=True) as client, suppress(OSError):
            connects.append(client.recv(9999))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", port), timeout=0.002) as site:
                client.settimeout(0.002)
                while True:
                    for source, target in ((client, site), (site, client)):
                        with suppress(TimeoutError):
                            if not (data := source.recv(1 << 16)):
                                return
                            target.sendall(data)

    connects = []
    with nginx(tmp_path / "nginx", FILES) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=(listener, server.port), daemon=True).start()
        variables = {"https_proxy": f"https://127.0.0.1:{listener.getsockname()[1]}"}
        mirror.of(server, trusting).w3mir(env=variables | {"SSL_CERT_FILE": str(authority_file(tmp_path))})
        assert mirror.files() == FILES
        assert connects[0].startswith(b"CONNECT") and {protocol for protocol, *_ in server.asked()} == {"HTTP/2.0"}


@pytest.mark.parametrize("config", ["SetOutputFilter DEFLATE", "H2MaxSessionStreams 1"], ids=["gzip", "one-stream"])
def test_apache(tmp_path, mirror, trusting, config):
    with secure_apache(tmp_path, TEXTS, config, "deflate") as server:
        mirror.of(server, trusting, "Retries: 0").w3mir()
        assert mirror.files() == FILES
        assert "0 fetched" in mirror.w3mir().err
        asked = protocols(server)
        assert {protocol for protocol, *_ in asked} == {"HTTP/2.0"}
        assert sum(status == "200" for _, status, _ in asked) == len(["/", *FILES])


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_apache_wants_a_certificate_for_one_folder_which_takes_http1(tmp_path, mirror, trusting, version):
    files = {"index.html": page("in/a.html"), "in/a.html": "inside"}
    config = f"SSLProtocol {version}\n<Location /in>\nSSLVerifyClient require\n</Location>"
    with secure_apache(tmp_path, files, config) as server:
        mirror.of(server, trusting, "Retries: 0", f"Client-Cert: {certificate_file(tmp_path, 'me.example')}").w3mir()
        assert mirror.text("in/a.html") == "inside"
        assert ["HTTP/2.0", "200", "/index.html"] in protocols(server)


def test_a_missing_client_certificate_is_named(serve, mirror, trusting):
    site = serve({"/": page()}, tls=server_tls(wants_client=True), http2=Http2())
    assert "Client-Cert" in mirror.of(site, trusting).w3mir(expect=1).err


def test_a_form_login(serve_http2, mirror):
    def login(asked):
        if asked.method == "POST" and PASSWORD.encode() in asked.body:
            return Answer(status=303, headers={"Location": "/", "Set-Cookie": "in=1; Secure"})
        return '<form method="post"><input name="user"><input type="password" name="word"></form>'

    site = serve_http2({"/login": login})
    site.routes["/"] = lambda asked: page(text="inside") if asked.headers["Cookie"] else redirect("/login", 302)
    mirror.of(site, f"Login: {site.url}/login", f"Login-Field: user={USER}", "Login-Field: word=${PW}")
    assert_kept(mirror, mirror.w3mir(env={"PW": PASSWORD}))
    assert "inside" in mirror.text("index.html") and all(asked.stream for asked in site.log)
