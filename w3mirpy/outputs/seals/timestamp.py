"""RFC 3161: asks an authority to date some bytes, and checks its answer."""

import hashlib
import secrets
import time
from datetime import UTC
from typing import Any, ClassVar

from asn1crypto import cms, core, tsp  # type: ignore[import-untyped]
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

from w3mirpy.base.text import printable
from w3mirpy.config.settings import Settings
from w3mirpy.net.reply import FetchError, RefusedError, Request
from w3mirpy.outputs.seals.sshsig import Data, digest_of

_LONGEST_REPLY = 1 << 20
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, UnsupportedAlgorithm)


class _Reply(core.Sequence):  # type: ignore[misc]
    """As `tsp.TimeStampResp`, which cannot read a refusal because that has no token."""

    _fields: ClassVar = [("status", tsp.PKIStatusInfo), ("token", cms.ContentInfo, {"optional": True})]


class _WrongError(Exception):
    """The reply can be read, but is not a timestamp for this request."""


def request_token(data: Data, settings: Settings) -> bytes:
    """Returns the authority's reply, checked. Raises ValueError with the cause if there is none."""
    nonce = secrets.randbits(63)
    imprint = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": digest_of(data, "sha256")}
    query = tsp.TimeStampReq({"version": 1, "message_imprint": imprint, "nonce": nonce, "cert_req": True}).dump()
    tries = 0
    while True:
        try:
            token = _post(query, settings)
            check(data, token, nonce)
            return token
        except (FetchError, RefusedError) as error:
            if tries == settings.retries or not (isinstance(error, FetchError) and error.transient):
                raise ValueError(str(error)) from None
        time.sleep(settings.retry_pause * 2**tries)
        tries += 1


def _post(query: bytes, settings: Settings) -> bytes:
    from w3mirpy.net.body import read_at_most
    from w3mirpy.net.client import Client

    client = Client(settings)
    try:
        headers = {"Content-Type": "application/timestamp-query"}
        reply = client.follow(Request(settings.timestamp_url, "POST", headers, query, recorded=False))
        body = read_at_most(reply, _LONGEST_REPLY)
    finally:
        client.close()
    if reply.status != 200:
        raise FetchError(
            f"it answered with status {reply.status}", transient=reply.status >= 500 or reply.status == 429
        )
    return body


def check(data: Data, token: bytes, nonce: int | None = None) -> str:
    """Says when, and by whom. Raises ValueError unless the token is for `data` and fits the certificate in it.

    Whether that certificate deserves trust is not decided here.
    """
    try:
        reply = _Reply.load(token, strict=True)
        if (status := reply["status"]["status"].native) not in ("granted", "granted_with_mods"):
            raise _WrongError(
                f"the authority refused ({'; '.join(reply['status']['status_string'].native or [status])})"
            )
        signed = reply["token"]["content"]
        content = bytes(signed["encap_content_info"]["content"])
        authority = _authority(signed, content)
        info = tsp.TSTInfo.load(content)
        imprint = info["message_imprint"].native
        if imprint["hashed_message"] != digest_of(data, imprint["hash_algorithm"]["algorithm"]):
            raise _WrongError("the timestamp is for other data")
        if nonce is not None and info["nonce"].native != nonce:
            raise _WrongError("the timestamp answers another request")
        return f"{info['gen_time'].native.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC by {printable(authority)}"
    except _WrongError as error:
        raise ValueError(printable(str(error))) from None
    except InvalidSignature:
        raise ValueError("the timestamp's signature does not match") from None
    except _MALFORMED:
        raise ValueError("the timestamp is damaged, or is not an RFC 3161 reply") from None


def _authority(signed: Any, content: bytes) -> str:
    """The name in the certificate whose key signed `content`."""
    (signer,) = signed["signer_infos"]
    attributes = {each["type"].native: each["values"][0] for each in signer["signed_attrs"]}
    algorithm = signer["digest_algorithm"]["algorithm"].native
    if attributes["message_digest"].native != hashlib.new(algorithm, content).digest():
        raise InvalidSignature
    named = (attributes.get("signing_certificate_v2") or attributes["signing_certificate"])["certs"][0].native
    naming = named.get("hash_algorithm", {"algorithm": "sha1"})["algorithm"]
    by_hash = {hashlib.new(naming, each.chosen.dump()).digest(): each.chosen for each in signed["certificates"]}
    certificate = by_hash[named["cert_hash"]]
    key = serialization.load_der_public_key(certificate.public_key.dump())
    # The attributes are signed under the tag of a SET, not the one that they are stored with.
    signature, message = signer["signature"].native, b"\x31" + signer["signed_attrs"].dump()[1:]
    hashing = getattr(hashes, algorithm.upper())()
    if isinstance(key, rsa.RSAPublicKey):
        pss = signer["signature_algorithm"].signature_algo == "rsassa_pss"
        scheme = padding.PSS(padding.MGF1(hashing), padding.PSS.AUTO) if pss else padding.PKCS1v15()
        key.verify(signature, message, scheme, hashing)
    elif isinstance(key, ec.EllipticCurvePublicKey):
        key.verify(signature, message, ec.ECDSA(hashing))
    elif isinstance(key, ed25519.Ed25519PublicKey):
        key.verify(signature, message)
    else:
        raise _WrongError("the authority signs with a kind of key that cannot be checked")
    return str(certificate.subject.native.get("common_name") or certificate.subject.human_friendly)
