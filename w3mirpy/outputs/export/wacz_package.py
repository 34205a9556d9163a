"""How a WACZ vouches for itself: `datapackage.json` has every member's hash, and the digest file has its hash and seal.

The format's own signatures need a key of another kind than SSH's, so the seal stands under names of ours.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping

from w3mirpy.outputs.seals.signing import SIGNATURE, TIMESTAMP

PACKAGE, DIGEST = "datapackage.json", "datapackage-digest.json"
_SEAL_FIELDS = {SIGNATURE: "sshSignature", TIMESTAMP: "rfc3161Timestamp"}
"""Each holds its file in base 64."""
_SHA256 = "sha256:"


def member(path: str, sha256: str, size: int) -> dict[str, object]:
    """Returns a member's entry in the package."""
    name = re.sub(r"[^a-z0-9._-]", "-", path.rpartition("/")[2].lower())
    return {"name": name, "path": path, "hash": _SHA256 + sha256, "bytes": size, "type": "file"}


def hashes_in(package: bytes) -> dict[str, str]:
    """Returns the hash of each member by its path. Raises ValueError if the package is malformed."""
    try:
        return {str(each["path"]): each["hash"].removeprefix(_SHA256) for each in json.loads(package)["resources"]}
    except (LookupError, TypeError, AttributeError):
        raise ValueError("it does not list the files with their hashes") from None


def digest_of(package: bytes, seal_files: Mapping[str, bytes]) -> bytes:
    """Returns the digest file."""
    sealed = {_SEAL_FIELDS[suffix]: base64.b64encode(data).decode() for suffix, data in seal_files.items()}
    fields = {"path": PACKAGE, "hash": _SHA256 + hashlib.sha256(package).hexdigest(), **sealed}
    return json.dumps(fields, indent=2).encode()


def seal_in(digest: bytes, package: bytes) -> dict[str, bytes]:
    """Returns the files of the seal, by suffix. Raises ValueError if the digest is malformed or does not fit."""
    try:
        fields = json.loads(digest)
        if fields["hash"] != _SHA256 + hashlib.sha256(package).hexdigest():
            raise ValueError(f"it does not have the hash that {DIGEST} gives")
        return {suffix: base64.b64decode(fields[name]) for suffix, name in _SEAL_FIELDS.items() if name in fields}
    except (LookupError, TypeError):
        raise ValueError(f"{DIGEST} does not give its hash") from None
