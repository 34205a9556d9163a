"""Looks for a secret wherever it must not be."""

import base64
import gzip

import zstandard

USER, PASSWORD = "ada", "hunter2-pass"
BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def assert_kept(mirror, *runs, strangers=(), also=()):
    """Neither the output, nor a file that we wrote, nor a request to `strangers` holds the password or `also`."""
    places = {f"output {index}": ran.stdout + ran.err.encode() for index, ran in enumerate(runs)}
    for path in mirror.root.rglob("*"):
        if path.is_file() and path.name != ".w3mirrc":
            unpack = {".gz": gzip.decompress, ".zst": zstandard.ZstdDecompressor().decompressobj().decompress}
            places[path] = unpack.get(path.suffix, bytes)(path.read_bytes())
    for site in strangers:
        assert site.log
        places[site.url] = b"".join(f"{each.path}{each.headers}".encode() + each.body for each in site.log)
    secrets = [secret.encode() for secret in (PASSWORD, BASIC[6:], *also)]
    assert [place for place, data in places.items() if any(secret in data for secret in secrets)] == []
