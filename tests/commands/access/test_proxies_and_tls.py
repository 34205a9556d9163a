"""Through a real proxy, and over TLS with a private authority."""

import base64
import ssl

import pytest
import trustme
from support.covering import covers
from support.secrets import PASSWORD, USER, assert_kept
from support.site import Answer, page
from support.tls import AUTHORITY, server_tls
from support.warcs import checked_warcs

# On a kept connection proxy.py passes requests on untouched, its own login included.
CLOSE = {"Connection": "close"}
ROUTES = {
    path: Answer(body, headers=CLOSE) for path, body in {"/": page("a.txt"), "/a.txt": "a", "/robots.txt": ""}.items()
}


@pytest.fixture
def trusting(tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    return "CA-File: ../ca.pem"


@covers("-P", "HTTP-Proxy-user", "HTTP-Proxy-passwd")
@pytest.mark.parametrize("secure", [False, True], ids=["http", "connect"])
def test_a_proxy_with_a_login(serve, mirror, proxy, trusting, secure):
    site = serve(ROUTES, tls=server_tls() if secure else None)
    mirror.of(site, trusting, "WARC: warc", f"HTTP-Proxy-user: {USER}", "HTTP-Proxy-passwd: ${PW}")
    refused = mirror.w3mir("-P", proxy, env={"PW": "wrong"}, expect=1)
    assert "HTTP-Proxy-passwd" in refused.err and not site.log
    ran = mirror.w3mir("-P", proxy, "-d", "1", env={"PW": PASSWORD})
    recorded = [record.block for records in checked_warcs(mirror / "warc") for record in records]
    assert not any(b"CONNECT" in block or b"established" in block for block in recorded)
    assert mirror.text("a.txt") == "a"
    assert_kept(mirror, ran, strangers=[site])


def test_proxies_from_the_environment(serve, mirror, proxy, trusting):
    plain, secure = serve(ROUTES), serve(ROUTES, tls=server_tls())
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
    site = serve(ROUTES, tls=server_tls("another.example"))
    assert "CA-File" in mirror.of(site).w3mir(expect=1).err
    ran = mirror.w3mir("-e", trusting, expect=1)
    assert "mismatch" in ran.err and "TLS-Verify: off" in ran.err
    assert mirror.w3mir("-q", "-e", "TLS-Verify: off").err == ""
    assert mirror.text("a.txt") == "a"


@covers("Client-Cert")
def test_a_client_certificate(serve, mirror, trusting, tmp_path):
    site, mine = serve(ROUTES, tls=server_tls(wants_client=True)), AUTHORITY.issue_cert("me.example")
    mine.cert_chain_pems[0].write_to_path(tmp_path / "me.pem")
    mine.private_key_pem.write_to_path(tmp_path / "me.key")
    assert "Client-Cert" in mirror.of(site, trusting).w3mir(expect=1).err
    assert "key" in mirror.w3mir("-e", "Client-Cert: ../me.pem", expect=2).err
    mirror.w3mir("-e", "Client-Cert: ../me.pem ../me.key")
    assert mirror.text("a.txt") == "a"


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"])
def test_the_old_ciphers_that_chromium_accepts(serve, mirror, trusting, cipher):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    AUTHORITY.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    assert mirror.w3mir("-s", "-e", trusting, serve(ROUTES, tls=context).url + "/a.txt").out == "a"


def test_a_proxy_password_goes_as_utf_8(serve, mirror):
    cache = serve({"http://site.invalid/": "cached"})
    address = f"127.0.0.1:{cache.port}"
    mirror.w3mir("-s", "-P", address, "-e", "HTTP-Proxy-user: åse", "-e", "HTTP-Proxy-passwd: €:@%41", "site.invalid")
    mirror.w3mir("-s", "site.invalid", env={"http_proxy": f"http://åse:€%3A%40%2541@{address}"})
    sent = {base64.b64decode(each.headers["Proxy-Authorization"].removeprefix("Basic ")) for each in cache.log}
    assert sent == {"åse:€:@%41".encode()}


@covers("IP-Version")
def test_ip_version(serve, mirror):
    site = serve(ROUTES)
    assert "no IPv6 address" in mirror.w3mir("-s", "-e", "IP-Version: 6", site.url, expect=1).err
    assert mirror.w3mir("-s", "-e", "IP-Version: 4", f"localhost:{site.port}/a.txt").out == "a"
