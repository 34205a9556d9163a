"""SSH signatures in the format of `ssh-keygen -Y sign`, in the namespace `file`."""

import base64
import contextlib
import hashlib
import io
import subprocess
import tempfile
import textwrap
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

from w3mirpy.base import platform

Data = bytes | Path
"""What is signed: the bytes, or a file that may be too large to read at once."""

_BEGIN, _END = b"-----BEGIN SSH SIGNATURE-----", b"-----END SSH SIGNATURE-----"
_MAGIC, _VERSION, _NAMESPACE = b"SSHSIG", b"\0\0\0\1", b"file"
_HASHES: dict[bytes, hashes.HashAlgorithm] = {
    b"rsa-sha2-256": hashes.SHA256(),
    b"rsa-sha2-512": hashes.SHA512(),
    b"ecdsa-sha2-nistp256": hashes.SHA256(),
    b"ecdsa-sha2-nistp384": hashes.SHA384(),
    b"ecdsa-sha2-nistp521": hashes.SHA512(),
}
_PLAIN_KINDS = (b"ssh-ed25519", b"ssh-rsa", *_HASHES)
_NOT_INSTALLED = "this kind of key needs OpenSSH's ssh-keygen, which is not installed"
_MISMATCH = "the signature does not match"


def _opened(data: Data) -> io.BufferedIOBase:
    return data.open("rb") if isinstance(data, Path) else io.BytesIO(data)


def digest_of(data: Data, algorithm: str) -> bytes:
    """Returns the digest of `data` by one of hashlib's algorithms."""
    with _opened(data) as stream:
        return hashlib.file_digest(stream, algorithm).digest()


def _packed(*strings: bytes) -> bytes:
    return b"".join(len(each).to_bytes(4) + each for each in strings)


def _unpacked(blob: bytes) -> list[bytes]:
    strings = []
    while blob:
        end = 4 + int.from_bytes(blob[:4])
        if end > len(blob):
            raise ValueError("cut short")
        strings.append(blob[4:end])
        blob = blob[end:]
    return strings


def _message(data: Data, algorithm: bytes) -> bytes:
    return _MAGIC + _packed(_NAMESPACE, b"", algorithm, digest_of(data, algorithm.decode()))


def _armoured(blob: bytes) -> bytes:
    return b"\n".join([_BEGIN, *map(str.encode, textwrap.wrap(base64.b64encode(blob).decode(), 70)), _END, b""])


def _ssh_keygen(data: Data, action: str, *arguments: str | Path) -> bytes:
    if not (program := platform.find_program("ssh-keygen")):
        raise ValueError(_NOT_INSTALLED)
    command = [program, "-Y", action, "-n", _NAMESPACE.decode(), *map(str, arguments)]
    try:
        if isinstance(data, Path):
            with data.open("rb") as stream:
                done = subprocess.run(command, stdin=stream, capture_output=True)
        else:
            done = subprocess.run(command, input=data, capture_output=True)
    except OSError:
        raise ValueError(_NOT_INSTALLED) from None
    if done.returncode:
        raise ValueError("ssh-keygen says: " + " ".join(done.stderr.decode(errors="replace").split())[-300:])
    return done.stdout


def sign(data: Data, key_file: Path) -> bytes:
    """Returns the content of a signature file. Raises ValueError or OSError if the key cannot be used."""
    text, key = key_file.read_bytes(), None
    with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_ssh_private_key(text, None)
    if not isinstance(key, ed25519.Ed25519PrivateKey):
        # It knows agents, passphrases and tokens. The usual kind of key is handled here, so as to need no program.
        return _ssh_keygen(data, "sign", "-f", key_file)
    public = _packed(b"ssh-ed25519", key.public_key().public_bytes_raw())
    signature = _packed(b"ssh-ed25519", key.sign(_message(data, b"sha512")))
    return _armoured(_MAGIC + _VERSION + _packed(public, _NAMESPACE, b"", b"sha512", signature))


def _check_plain(public: bytes, signature: bytes, message: bytes) -> None:
    kind = _unpacked(public)[0]
    key = serialization.load_ssh_public_key(kind + b" " + base64.b64encode(public))
    scheme, value = _unpacked(signature)
    if isinstance(key, rsa.RSAPublicKey) and scheme.startswith(b"rsa-"):
        key.verify(value, message, padding.PKCS1v15(), _HASHES[scheme])
    elif isinstance(key, ec.EllipticCurvePublicKey) and scheme == kind:
        r, s = map(int.from_bytes, _unpacked(value))
        key.verify(utils.encode_dss_signature(r, s), message, ec.ECDSA(_HASHES[scheme]))
    elif isinstance(key, ed25519.Ed25519PublicKey) and scheme == kind:
        key.verify(value, message)
    else:
        raise InvalidSignature


def check(data: Data, armoured: bytes) -> str:
    """Returns the signer's fingerprint, as `ssh-keygen -l` shows it.

    Raises ValueError unless the signature fits `data`.
    """
    try:
        blob = base64.b64decode(armoured.removeprefix(_BEGIN).rpartition(_END)[0])
        public, namespace, reserved, algorithm, signature = _unpacked(blob[10:])
        if _armoured(blob) != armoured.replace(b"\r\n", b"\n") or blob[:10] != _MAGIC + _VERSION:
            raise ValueError
        if (namespace, reserved) != (_NAMESPACE, b"") or algorithm not in (b"sha256", b"sha512"):
            raise ValueError
        plain = public.startswith(tuple(map(_packed, _PLAIN_KINDS)))
        if plain:
            _check_plain(public, signature, _message(data, algorithm))
    except InvalidSignature:
        raise ValueError(_MISMATCH) from None
    except (ValueError, KeyError, UnsupportedAlgorithm, NotImplementedError):
        raise ValueError("the signature file is damaged") from None
    if plain:
        return "SHA256:" + base64.b64encode(hashlib.sha256(public).digest()).decode().rstrip("=")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signature")
        file.write_bytes(armoured)
        try:
            return _ssh_keygen(data, "check-novalidate", "-s", file).split()[-1].decode()
        except ValueError as error:
            raise ValueError(f"{_MISMATCH}; {error}") from None
