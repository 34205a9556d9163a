"""Against real Apache, with the settings that have tripped mirroring programs."""

import hashlib
import json

import pytest
import trustme
from support.apache import apache
from support.site import page
from support.warcs import checked_warcs, of_kind

FILES = {"index.html": page("a.html", "s.css", text="front " * 99), "a.html": "words " * 99, "s.css": "p{top:0}\n" * 99}


def statuses(mirror):
    """The status of each request of the last run, robots.txt aside."""
    entries = map(json.loads, (mirror / ".w3mir/requests.jsonl").read_text().splitlines())
    return sorted(entry["status"] for entry in entries if not entry["url"].endswith("/robots.txt"))


@pytest.mark.parametrize(
    ("config", "modules"),
    [
        ("AddOutputFilterByType DEFLATE text/html text/css", "filter deflate"),
        ("RequestHeader set Accept-Encoding br\nSetOutputFilter BROTLI_COMPRESS", "headers brotli"),
    ],
    ids=["gzip", "brotli"],
)
def test_an_update_of_compressed_files_fetches_only_what_changed(mirror, config, modules):
    with apache(FILES, config, modules) as server:
        mirror.configure(f"URL: http://{server.host}/", "Options: recurse", "WARC: warc").w3mir()
        assert mirror.text("a.html") == FILES["a.html"]
        server.put("a.html", "newer " * 98)
        mirror.w3mir()
    assert statuses(mirror) == [200, 304, 304]
    assert mirror.text("a.html") == "newer " * 98
    first, second = checked_warcs(mirror / "warc")
    assert any(b'-gzip"' in each.block or b'-br"' in each.block for each in of_kind("response", first))
    profiles = [each.fields["WARC-Profile"] for each in of_kind("revisit", second)]
    assert sum(profile.endswith("server-not-modified") for profile in profiles) == 2


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_a_client_certificate_that_only_one_folder_asks_for(mirror, tmp_path, version):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(tmp_path / "me.pem")
    config = f"""
        SSLEngine on
        SSLProtocol {version}
        SSLCertificateFile {tmp_path}/server.pem
        SSLCACertificateFile {tmp_path}/ca.pem
        <Location /a.html>
        SSLVerifyClient require
        </Location>"""
    with apache(FILES, config, "ssl") as server:
        lines = f"URL: https://{server.host}/", "Options: recurse", "CA-File: ../ca.pem", "Client-Cert: ../me.pem"
        mirror.configure(*lines).w3mir()
    assert mirror.text("a.html") == FILES["a.html"]


def test_digest_with_nonces_that_work_only_once(mirror):
    names = [f"{number}.html" for number in range(40)]
    config = """
        AuthDigestShmemSize 100k
        <Location />
        AuthType Digest
        AuthName club
        AuthUserFile www/users
        AuthDigestNonceLifetime 0
        Require valid-user
        </Location>"""
    files = {"index.html": page(*names), "users": f"kim:club:{hashlib.md5(b'kim:club:sesame').hexdigest()}\n"}
    with apache(
        files | {name: name for name in names}, config, "authn_core authn_file authz_user auth_digest"
    ) as server:
        lines = f"URL: http://{server.host}/", "Options: recurse", "Retries: 0", "Auth-User: kim"
        assert "401" in mirror.configure(*lines, "Auth-Passwd: wrong").w3mir(expect=1).err
        mirror.configure(*lines, "Auth-Passwd: sesame").w3mir()
    assert set(mirror.files()) == {"index.html", *names}
