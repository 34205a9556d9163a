"""Through a real proxy, and over TLS with a private authority."""

import ssl
import subprocess
import time

import pytest
import trustme
from support.commands import command
from support.covering import covers
from support.secrets import PASSWORD, USER, assert_kept
from support.site import Answer, page

AUTHORITY = trustme.CA()
# On a kept connection proxy.py passes requests on untouched, its own login included.
CLOSE = {"Connection": "close"}
ROUTES = {
    path: Answer(body, headers=CLOSE) for path, body in {"/": page("a.txt"), "/a.txt": "a", "/robots.txt": ""}.items()
}


def tls(name="127.0.0.1", wants_client=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert(name).configure_cert(context)
    if wants_client:
        AUTHORITY.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


@pytest.fixture
def trusting(tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    return "CA-File: ../ca.pem"


@pytest.fixture
def proxy(tmp_path):
    """The host and port of a proxy that wants a login."""
    ports = tmp_path / "port"
    options = f"--port 0 --port-file {ports} --basic-auth {USER}:{PASSWORD} --num-workers 1 --num-acceptors 1"
    options += f" --data-dir {tmp_path} --cache-dir {tmp_path} --ca-cert-dir {tmp_path} --log-level e"
    with subprocess.Popen([command("proxy"), *options.split()]) as process:
        try:
            while not (ports.exists() and ports.read_text().strip()):
                assert process.poll() is None
                time.sleep(0.02)
            yield f"127.0.0.1:{ports.read_text().split()[0]}"
        finally:
            process.terminate()


@covers("-P", "HTTP-Proxy-user", "HTTP-Proxy-passwd")
@pytest.mark.parametrize("secure", [False, True], ids=["http", "connect"])
def test_a_proxy_with_a_login(serve, mirror, proxy, trusting, secure):
    site = serve(ROUTES, tls=tls() if secure else None)
    mirror.of(site, trusting, "WARC: warc", f"HTTP-Proxy-user: {USER}", "HTTP-Proxy-passwd: ${PW}")
    refused = mirror.w3mir("-P", proxy, env={"PW": "wrong"}, expect=1)
    assert "HTTP-Proxy-passwd" in refused.err and not site.log
    ran = mirror.w3mir("-P", proxy, "-d", "1", env={"PW": PASSWORD})
    assert mirror.text("a.txt") == "a"
    assert_kept(mirror, ran, strangers=[site])


def test_proxies_from_the_environment(serve, mirror, proxy, trusting):
    plain, secure = serve(ROUTES), serve(ROUTES, tls=tls())
    mirror.configure(f"URL: {plain.url} plain", f"URL: {secure.url} secure", "Options: recurse", trusting)
    variables = {"http_proxy": f"http://{USER}:{PASSWORD}@{proxy}", "HTTPS_PROXY": proxy}
    ran = mirror.w3mir(env=variables, expect=3)
    assert all(each.headers["Via"] for each in plain.log) and not secure.log and "407" in ran.err
    assert_kept(mirror, ran, strangers=[plain])
    mirror.w3mir(env=variables | {"no_proxy": "example.org, 127.0.0.1"})
    assert not plain.log[-1].headers["Via"] and mirror.text("secure/a.txt") == "a"


def test_a_malformed_proxy_variable_is_named_but_not_shown(serve, mirror):
    ran = mirror.w3mir("-s", serve().url, env={"http_proxy": f"http://{USER}:{PASSWORD}/x@127.0.0.1:1"}, expect=1)
    assert "http_proxy" in ran.err
    assert_kept(mirror, ran)


@covers("-pflush", "Proxy-Options: revalidate", "Proxy-Options: no-store", "Proxy-Options: no-pragma")
def test_wishes_to_caches(serve, mirror):
    cache = serve({"http://site.invalid/": "cached"})
    for options, sent in (
        (["-pflush"], ("no-cache", None)),
        (["-e", "Proxy-Options: refresh, no-pragma, revalidate, no-store"], (None, "no-cache, max-age=0, no-store")),
    ):
        assert mirror.w3mir("-s", "-P", f"127.0.0.1:{cache.port}", *options, "site.invalid").out == "cached"
        assert (cache.log[-1].headers["Pragma"], cache.log[-1].headers["Cache-Control"]) == sent


@covers("CA-File", "TLS-Verify")
def test_a_refused_certificate_says_what_helps(serve, mirror, trusting):
    site = serve(ROUTES, tls=tls("another.example"))
    assert "CA-File" in mirror.of(site).w3mir(expect=1).err
    ran = mirror.w3mir("-e", trusting, expect=1)
    assert "mismatch" in ran.err and "TLS-Verify: off" in ran.err
    assert mirror.w3mir("-q", "-e", "TLS-Verify: off").err == ""
    assert mirror.text("a.txt") == "a"


@covers("Client-Cert")
def test_a_client_certificate(serve, mirror, trusting, tmp_path):
    site, mine = serve(ROUTES, tls=tls(wants_client=True)), AUTHORITY.issue_cert("me.example")
    mine.cert_chain_pems[0].write_to_path(tmp_path / "me.pem")
    mine.private_key_pem.write_to_path(tmp_path / "me.key")
    assert "Client-Cert" in mirror.of(site, trusting).w3mir(expect=1).err
    assert "key" in mirror.w3mir("-e", "Client-Cert: ../me.pem", expect=2).err
    mirror.w3mir("-e", "Client-Cert: ../me.pem ../me.key")
    assert mirror.text("a.txt") == "a"


@covers("IP-Version")
def test_ip_version(serve, mirror):
    site = serve(ROUTES)
    assert "no IPv6 address" in mirror.w3mir("-s", "-e", "IP-Version: 6", site.url, expect=1).err
    assert mirror.w3mir("-s", "-e", "IP-Version: 4", f"localhost:{site.port}/a.txt").out == "a"
