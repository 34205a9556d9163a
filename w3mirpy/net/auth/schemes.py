"""Basic (RFC 7617) and Digest (RFC 7616): reading a server's challenges, and answering them."""

import base64
import hashlib
import os
import re
from typing import NamedTuple

from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import as_sent
from w3mirpy.config.settings import Credential
from w3mirpy.net.reply import Reply, Request
from w3mirpy.scope import urls

_PARAMETER = lazy(r"""([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?""")
_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256", "SHA": "sha1"}


class Challenge(NamedTuple):
    """One way to log in that a server offers. The scheme and the parameters' names are in lower case."""

    scheme: str
    parameters: dict[str, str]

    @property
    def is_stale(self) -> bool:
        """Whether the server says that the password was right, and only the nonce was too old."""
        return self.parameters.get("stale", "").lower() == "true"


def _parsed(text: str) -> list[Challenge]:
    """The first item has no scheme, and holds the parameters that stand before any."""
    found = [Challenge("", {})]
    for match in _PARAMETER.finditer(text):
        name, quoted, bare = match.groups()
        if quoted is not None:
            found[-1].parameters[name.lower()] = re.sub(r"\\(.)", r"\1", quoted)
        elif bare is not None:
            found[-1].parameters[name.lower()] = bare
        else:
            found.append(Challenge(name.lower(), {}))
    return found


def _hash_name(challenge: Challenge) -> str | None:
    return _HASHES.get(challenge.parameters.get("algorithm", "MD5").upper().removesuffix("-SESS"))


def challenges_in(reply: Reply) -> list[Challenge]:
    """Returns the challenges that we can answer, Digest before Basic, and otherwise in the server's order."""
    offered = _parsed(", ".join(reply.every("www-authenticate")))
    digests = [each for each in offered if each.scheme == "digest" and _hash_name(each)]
    return digests + [each for each in offered if each.scheme == "basic"]


def basic(user: str, password: str) -> str:
    """Returns the header value for Basic, for a site or a proxy. The text goes as UTF-8."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()


class Digest:
    """Answers one Digest challenge, for one request after another. It is not for sharing between threads."""

    def __init__(self, credential: Credential, challenge: Challenge) -> None:
        self._user = as_sent(credential.user)
        self._password = as_sent(credential.password)
        self._asked = challenge.parameters
        self._hash_name = _hash_name(challenge) or "md5"
        self._nonce = self._asked.get("nonce", "")
        self._uses = 0
        self._client_nonce = os.urandom(8).hex()

    def _hashed(self, *parts: str) -> str:
        return hashlib.new(self._hash_name, ":".join(parts).encode("latin-1")).hexdigest()

    def _protection(self) -> str:
        """Returns the `qop` to use, which is "" for a server that follows RFC 2069."""
        offered = self._asked.get("qop", "").lower().replace(",", " ").split()
        if not offered:
            return ""
        return "auth-int" if offered == ["auth-int"] else "auth"

    def header(self, request: Request) -> str:
        """Returns the Authorization header for the next request."""
        self._uses += 1
        count = f"{self._uses:08x}"
        realm = self._asked.get("realm", "")
        target = request.url.removeprefix(urls.origin(request.url))
        protection = self._protection()
        secret = self._hashed(self._user, realm, self._password)
        if self._asked.get("algorithm", "").upper().endswith("-SESS"):
            secret = self._hashed(secret, self._nonce, self._client_nonce)
        signed = [request.method, target]
        if protection == "auth-int":
            signed.append(hashlib.new(self._hash_name, request.body or b"").hexdigest())
        counted = (count, self._client_nonce, protection) if protection else ()
        response = self._hashed(secret, self._nonce, *counted, self._hashed(*signed))
        quoted = {"username": self._user, "realm": realm, "nonce": self._nonce, "uri": target, "response": response}
        if "opaque" in self._asked:
            quoted["opaque"] = self._asked["opaque"]
        fields = [f"{name}={_quoted(value)}" for name, value in quoted.items()]
        if "algorithm" in self._asked:
            fields.append(f"algorithm={self._asked['algorithm']}")
        if protection:
            fields.append(f'qop={protection}, nc={count}, cnonce="{self._client_nonce}"')
        return "Digest " + ", ".join(fields)

    def take_next_nonce(self, reply: Reply) -> None:
        """Moves on to the nonce that the server names for the next request, if it names one."""
        nonce = _parsed(", ".join(reply.every("authentication-info")))[0].parameters.get("nextnonce")
        if nonce and nonce != self._nonce:
            self._nonce = nonce
            self._uses = 0


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return f'"{escaped}"'
