import subprocess
from dataclasses import replace

import pytest
from support.evidence import Authority, fingerprint, make_key, ssh_keygen_accepts, tool

from w3mirpy.base.errors import ConfigError
from w3mirpy.config.settings import Settings
from w3mirpy.outputs.seals.signing import check_key, check_seal, seal

DATA = b"what the site said\n"


def sealed(tmp_path, **settings):
    made = seal(DATA, Settings(tmp_path, retries=0, **settings))
    for suffix, content in {"": DATA, **made.files}.items():
        (tmp_path / f"data{suffix}").write_bytes(content)
    return made


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def test_nothing_configured_seals_nothing(tmp_path):
    made = sealed(tmp_path)
    assert (made.files, made.problem, check_seal(DATA, {})) == ({}, "", "")


@pytest.mark.parametrize("kind", ["ed25519", "rsa", "ecdsa"])
def test_ssh_keygen_accepts_the_signature_and_any_altered_byte_is_found(tmp_path, kind):
    key = make_key(tmp_path / "key", kind)
    files = sealed(tmp_path, sign_key=key).files
    assert ssh_keygen_accepts(tmp_path / "data", key)
    assert check_seal(tmp_path / "data", files) == f"signed by {fingerprint(key)}"
    with pytest.raises(ValueError, match="does not match"):
        check_seal(flipped(DATA, 3), files)
    for position in range(len(files[".sig"])):
        with pytest.raises(ValueError, match="signature"):
            check_seal(DATA, {".sig": flipped(files[".sig"], position)})


def test_a_key_with_a_passphrase_signs_through_the_agent(tmp_path, monkeypatch):
    key = make_key(tmp_path / "key", passphrase="open sesame")
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    monkeypatch.setenv("SSH_ASKPASS", "false")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "s"))
    with pytest.raises(ConfigError, match="ssh-add"):
        check_key(Settings(tmp_path, sign_key=key))
    with subprocess.Popen(["ssh-agent", "-D", "-a", "s"], cwd=tmp_path, stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            (tmp_path / "ask").write_text("#!/bin/sh\necho open sesame\n")
            (tmp_path / "ask").chmod(0o700)
            tool("env", f"SSH_ASKPASS={tmp_path / 'ask'}", "ssh-add", key, check=True)
            for named in (key, tmp_path / "key.pub"):
                assert not sealed(tmp_path, sign_key=named).problem
                assert ssh_keygen_accepts(tmp_path / "data", key)
        finally:
            agent.kill()


def test_a_certified_key_shows_the_same_fingerprint(tmp_path):
    key = make_key(tmp_path / "key")
    tool("ssh-keygen", "-s", make_key(tmp_path / "ca"), "-I", "me", tmp_path / "key.pub", check=True)
    files = sealed(tmp_path, sign_key=tmp_path / "key-cert.pub").files
    assert check_seal(DATA, files) == f"signed by {fingerprint(key)}"
    with pytest.raises(ValueError, match="does not match"):
        check_seal(b"other", files)


@pytest.mark.parametrize("content", [None, b"", b"not a key\n"])
def test_an_unusable_key_is_a_config_error(tmp_path, content):
    if content is not None:
        (tmp_path / "key").write_bytes(content)
    with pytest.raises(ConfigError, match=r"Sign-Key: cannot .*/key"):
        check_key(Settings(tmp_path, sign_key=tmp_path / "key"))


@pytest.mark.parametrize("options", [{}, {"key": "rsa:2048", "naming": "sha1"}])
def test_openssl_accepts_the_timestamp(tmp_path, options):
    with Authority(tmp_path / "tsa", **options).running() as authority:
        files = sealed(tmp_path, timestamp_url=authority.url).files
    assert authority.openssl_accepts(tmp_path / "data")
    said = check_seal(DATA, files)
    assert said.startswith("timestamped 2") and said.endswith("UTC by Clock")
    with pytest.raises(ValueError, match="for other data"):
        check_seal(b"other", files)
    token = files[".tsr"]
    for position in (token.index(b"\x18\x0f2") + 5, token.index(b"Clock"), len(token) - 1):
        with pytest.raises(ValueError, match="timestamp"):
            check_seal(DATA, {".tsr": flipped(token, position)})


def test_an_authority_that_misbehaves_costs_only_the_timestamp(tmp_path):
    with Authority(tmp_path / "tsa").running() as authority:
        settings = Settings(tmp_path, sign_key=make_key(tmp_path / "key"), timestamp_url=authority.url, retries=0)
        for answer, cause in (
            ((503, b""), "status 503"),
            ((200, b"<html>"), "not an RFC 3161 reply"),
            ((200, authority.reply(b"nonsense")), "refused"),
            ((200, seal(DATA, settings).files[".tsr"]), "another request"),
        ):
            authority.answer = answer
            made = seal(DATA, settings)
            assert list(made.files) == [".sig"] and cause in made.problem
    assert "cannot connect" in seal(DATA, replace(settings, retries=1, retry_pause=0.01)).problem
