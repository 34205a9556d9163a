"""A secret that is read from a file, and the warning that a disc was made under a login."""

import pytest
from support.site import page


@pytest.mark.parametrize("saved", [b"s3cret\n", b"\r\ns3cret \r\n\r\n", "s3cret".encode("utf-16")])
def test_a_secret_comes_from_a_file_that_the_site_cannot_replace(serve, mirror, saved):
    site = serve({"/": page("key.txt"), "/key.txt": "the site's"})
    (mirror / "key.txt").write_bytes(saved)
    mirror.of(site, "Request-Header: Authorization: Bearer ${file:key.txt}").w3mir()
    assert {asked.headers["Authorization"] for asked in site.log} == {"Bearer s3cret"}
    assert (mirror / "key.txt").read_bytes() == saved
    assert b"s3cret" not in (mirror / ".referers").read_bytes()


@pytest.mark.parametrize(("text", "cause"), [(None, "cannot be read"), ("", "0 lines"), ("s3cret\nmore", "2 lines")])
def test_a_file_without_one_secret(serve, mirror, text, cause):
    if text is not None:
        (mirror / "key").write_text(text)
    said = mirror.of(serve(), "Auth-User: ada", "Auth-Passwd: ${file:key}").w3mir(expect=2).err
    assert ".w3mirrc:5: Auth-Passwd:" in said and cause in said and "s3cret" not in said


def test_a_disc_warns_of_a_login_that_any_run_has_had(serve, mirror, tmp_path):
    site = serve({"/": page()})
    mirror.of(site, "Request-Header: Accept-Language: de").w3mir()
    assert "login" not in mirror.w3mir("disc", tmp_path / "one").err
    mirror.of(site, "Auth-User: ada", "Auth-Passwd: x").w3mir()
    mirror.of(site).w3mir()
    assert "mirrored under a login" in mirror.w3mir("disc", tmp_path / "two").err
