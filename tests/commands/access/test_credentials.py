"""Basic and Digest, netrc, headers and cookies: each secret reaches its own origin and nothing else."""

import hashlib
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from support.covering import covers
from support.saving import WAYS
from support.secrets import BASIC, PASSWORD, USER, assert_kept
from support.site import Answer, page, redirect

from w3mirpy.base.errors import ConfigError
from w3mirpy.config.load import load
from w3mirpy.net.auth.cookies import Cookies
from w3mirpy.net.auth.keyring import Keyring


def basic(answer, realm="Members", wanted=BASIC):
    refusal = Answer("who?", 401, headers={"WWW-Authenticate": f'Negotiate, Basic realm="{realm}", charset="UTF-8"'})
    return lambda asked: answer if asked.headers["Authorization"] == wanted else refusal


def digest(answer, algorithm):
    def hashed(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def check(asked):
        given = parse_keqv_list(parse_http_list(asked.headers.get("Authorization", "")[7:]))
        # Each path has its own nonce, so the one from the last request is stale.
        nonce, secret = hashed(asked.path), hashed(USER, "a, b", PASSWORD)
        if given.get("opaque") == "o" and given["uri"] == asked.path:
            expected = hashed(secret, nonce, given["nc"], given["cnonce"], "auth", hashed("GET", asked.path))
            if given["response"] == expected:
                return answer
        challenge = f'Digest realm="a, b", nonce="{nonce}", qop="auth,auth-int", opaque="o", algorithm={algorithm}'
        return Answer("who?", 401, headers={"WWW-Authenticate": challenge})

    return check


@covers("Auth-Domain", "Auth-User", "Auth-Passwd", "Request-Header")
@pytest.mark.parametrize("way", ["directives", "url", "netrc"])
def test_basic_reaches_only_its_own_origin(serve, mirror, tmp_path, way):
    other = serve({"/b": basic("b")}, host="127.0.0.2" if way == "netrc" else "127.0.0.1")
    site = serve({"/": basic(page("a", "away")), "/a": basic("a"), "/away": basic(redirect(f"{other.url}/b"))})
    (tmp_path / "netrc").write_text(
        f"machine 127.0.0.1 login {USER} password {PASSWORD}\n" * (way == "netrc")
        + f"default login {USER} password {PASSWORD}\n"
    )
    start = site.url.replace("//", f"//{USER}:${{PW}}@" if way == "url" else "//")
    login = ["Auth-domain: */*", f"Auth-user: {USER}", "Auth-passwd: ${PW}"] * (way == "directives")
    evidence = "History: on", "WARC: warc", "Request-Header: X-Token: token-${PW}"
    mirror.configure(f"URL: {start}", f"Also: {other.url}", "Options: recurse", *evidence, *login)
    ran = mirror.w3mir("-c", "-d", "1", env={"PW": PASSWORD, "NETRC": str(tmp_path / "netrc")})
    assert mirror.text("a.html") == "a" and "/b" in other.asked()
    assert {each.headers["X-Token"] for each in site.log} == {f"token-{PASSWORD}"}
    assert_kept(mirror, ran, strangers=[other])


def test_each_realm_has_its_login_and_a_wrong_one_is_named(serve, mirror):
    site = serve({"/": basic(page("staff")), "/staff": basic("staff", "Staff", "Basic Ym9iOnDDpHNzICMx")})
    first = f"Auth-domain: 127.0.0.1:{site.port}/*", f"Auth-user: {USER}", f"Auth-passwd: {PASSWORD}"
    second = f"Auth-domain: 127.0.0.1:{site.port}/staff", "Auth-user: bob", "Auth-password: päss #1"
    assert_kept(mirror, mirror.of(site, *first, *second).w3mir(), mirror.w3mir("explain"))
    ran = mirror.of(site, *first[:2], "Auth-passwd: wrong").w3mir(expect=1)
    assert "401" in ran.err and "Auth-Passwd" in ran.err and mirror.text("staff.html") == "staff"


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_digest(serve, mirror, algorithm):
    site = serve({"/": digest(page("a?x=1,2"), algorithm), "/a?x=1,2": digest("a", algorithm)})
    ran = mirror.of(site, f"Auth-User: {USER}", f"Auth-Passwd: {PASSWORD}").w3mir()
    assert b"a" in mirror.files().values()
    assert_kept(mirror, ran, strangers=[site])


@pytest.mark.parametrize(
    ("lines", "allowed", "refused"),
    [
        (["URL: http://me:pw@h/"], "http://h/ https://h/", "http://h:81/ ftp://h/ http://www.h/"),
        (["URL: ftp://me:pw@h/"], "ftp://h/", "http://h/ https://h/"),
        (["URL: https://h/", "Auth-User: me", "Auth-Passwd: pw"], "https://h/", "http://h/ https://h:444/"),
        (
            ["URL: a", "Also: https://h/", "Auth-Domain: h/*", "Auth-User: me", "Auth-Passwd: pw"],
            "https://h/",
            "http://h/",
        ),
    ],
)
def test_who_may_have_a_password(tmp_path, monkeypatch, lines, allowed, refused):
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))
    keyring = Keyring(load(tmp_path, None, lines))
    assert [url for url in f"{allowed} {refused}".split() if keyring.credential(url)] == allowed.split()


def test_a_url_typed_beside_a_config_gets_none_of_its_secrets(serve, mirror):
    site, other = serve(), serve({"/": basic("other")})
    mirror.configure(f"URL: {site.url}", f"Auth-User: {USER}", f"Auth-Passwd: {PASSWORD}", "Request-Header: X: token")
    assert_kept(mirror, mirror.w3mir(other.url, expect=1), strangers=[other], also=["token"])


NETRC = """# Logins
machine one.example login anna password "two words"

# After a blank line
MACHINE Two.Example
  login bob  # at work
  password #1
macdef init
machine one.example login not-this

default login nor password this
"""


@pytest.mark.parametrize("way", WAYS)
def test_a_netrc_reads_the_same_however_saved(tmp_path, monkeypatch, way):
    (tmp_path / "netrc").write_bytes(WAYS[way](NETRC))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    settings = load(tmp_path, None, ["URL: a"])
    one, two, other = (Keyring(settings).credential(f"http://{host}.example/") for host in ("one", "two", "other"))
    assert (one.user, one.password, two.user, two.password, other) == ("anna", "two words", "bob", "#1", None)
    assert not settings.warnings


def test_what_cannot_be_read_of_a_netrc_is_named_but_not_shown(serve, mirror, tmp_path):
    site, netrc = serve({"/": basic("in")}), tmp_path / "netrc"
    netrc.write_text(f"machine x password my hunter2\nmachine 127.0.0.1 login {USER} password {PASSWORD}\n")
    ran = mirror.w3mir("-s", site.url, env={"NETRC": str(netrc)})
    assert ran.out == "in" and f"{netrc}:1: expected machine" in ran.err and "hunter2" not in ran.err
    assert f"{tmp_path}: cannot be read" in mirror.w3mir("-s", site.url, env={"NETRC": str(tmp_path)}, expect=1).err


@covers("Cookies")
def test_cookies(serve, mirror, tmp_path):
    other = serve({"/": "other"}, host="127.0.0.2")
    site = serve({"/": Answer(page("a", other.url), headers={"Set-Cookie": "given=by-the-site"}), "/a": "a"})
    (tmp_path / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{PASSWORD}\n")
    ran = mirror.of(site, f"Also: {other.url}", "Cookies: ../cookies.txt", "WARC: warc").w3mir("-d", "1")
    sent = next(each.headers["Cookie"] for each in site.log if each.path == "/a")
    assert set(sent.split("; ")) == {f"sid={PASSWORD}", "given=by-the-site"}
    assert_kept(mirror, ran, strangers=[other], also=["by-the-site"])
    site.log.clear()
    mirror.w3mir("-e", "Cookies: off")
    assert {each.headers["Cookie"] for each in site.log} == {None}


COOKIES = """# Netscape HTTP Cookie File
.example.org\tTRUE\t/\tFALSE\t4102444800\tall\ta=b
#HttpOnly_www.example.org\tFALSE\t/in\tTRUE\t0\tsecure\t1
example.org\tFALSE\t/\tFALSE\t\tbare\t2
example.org\tFALSE\t/\tFALSE\t1000\texpired\t3
localhost FALSE / FALSE 0 empty
"""


@pytest.mark.parametrize("way", WAYS)
def test_a_cookies_file_reads_the_same_however_saved(tmp_path, way):
    (tmp_path / "c").write_bytes(WAYS[way](COOKIES))
    addresses = "https://www.example.org/in/", "http://www.example.org/in/", "http://example.org/", "http://localhost/"
    sent = [sorted(Cookies(tmp_path / "c").header(url).split("; ")) for url in addresses]
    assert sent == [["all=a=b", "secure=1"], ["all=a=b"], ["all=a=b", "bare=2"], ["empty="]]


@pytest.mark.parametrize("line", ['[{"value": "hunter2"}]', "h\tFALSE\t/\tFALSE\t4,102,444,800\tsid\thunter2"])
def test_a_bad_cookie_line_is_named_but_not_shown(tmp_path, line):
    (tmp_path / "c").write_text(f"\n{line}\n")
    with pytest.raises(ConfigError, match=r"^c:2: expected a cookies") as refusal:
        Cookies(tmp_path / "c")
    assert "hunter2" not in str(refusal.value)
