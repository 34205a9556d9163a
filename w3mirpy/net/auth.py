"""Which credentials belong to which origin, and the answers to Basic and Digest challenges."""

import base64
import hashlib
import itertools
import os
import re
from functools import cached_property
from pathlib import Path

from w3mirpy.config.settings import Credential, Settings
from w3mirpy.net.reply import Request
from w3mirpy.scope import urls

_PARAMETER = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?""")
_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256", "SHA": "sha1"}


def _challenges(headers: list[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    parameters: dict[str, str] = {}
    for match in _PARAMETER.finditer(", ".join(headers)):
        if match.lastindex == 1:
            parameters = {}
            found.setdefault(match[1].lower(), parameters)
        else:
            parameters[match[1].lower()] = re.sub(r"\\(.)", r"\1", match[2] or "") or match[3] or ""
    return found


def _latin(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("latin-1")


class _Answer:
    def __init__(self, credential: Credential, digest: dict[str, str] | None) -> None:
        self._user, self._password, self._digest = _latin(credential.user), _latin(credential.password), digest
        self._count = itertools.count(1)

    def header(self, request: Request) -> str:
        if self._digest is None:
            return "Basic " + base64.b64encode(f"{self._user}:{self._password}".encode("latin-1")).decode()
        realm, nonce = self._digest.get("realm", ""), self._digest.get("nonce", "")
        algorithm = self._digest.get("algorithm", "MD5")

        def hashed(*parts: str) -> str:
            name = _HASHES.get(algorithm.upper().removesuffix("-SESS"), "md5")
            return hashlib.new(name, ":".join(parts).encode("latin-1")).hexdigest()

        uri, count, own = request.url[len(urls.origin(request.url)) :], f"{next(self._count):08x}", os.urandom(8).hex()
        secret = hashed(self._user, realm, self._password)
        if algorithm.upper().endswith("-SESS"):
            secret = hashed(secret, nonce, own)
        quality = (count, own, "auth") if "qop" in self._digest else ()
        quoted = {"username": self._user, "realm": realm, "nonce": nonce, "uri": uri}
        quoted["response"] = hashed(secret, nonce, *quality, hashed(request.method, uri))
        if "opaque" in self._digest:
            quoted["opaque"] = self._digest["opaque"]
        fields = ['{}="{}"'.format(name, re.sub(r'["\\]', r"\\\g<0>", value)) for name, value in quoted.items()]
        fields += [f"algorithm={algorithm}"] * ("algorithm" in self._digest)
        return "Digest " + ", ".join(fields + [f'qop=auth, nc={count}, cnonce="{own}"'] * bool(quality))


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._credentials = settings.credentials
        self._own = {urls.origin(url) for url in settings.own_urls}
        # The same host over TLS is no other party. The reverse would send a secret in the clear.
        self._own |= {"https" + origin[4:] for origin in self._own if origin.startswith("http:")}
        named = {urls.origin(area.declared) for area in settings.scope.areas} | self._own
        self._downgraded = {"http" + origin[5:] for origin in named if origin.startswith("https:")} - named
        self._answers: dict[str, _Answer] = {}

    def is_own(self, origin: str) -> bool:
        return origin in self._own

    @cached_property
    def _netrc(self) -> dict[str, tuple[str, str | None, str | None]]:
        import netrc

        try:
            return dict(netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts)
        except (OSError, UnicodeError, netrc.NetrcParseError, RuntimeError):
            return {}

    def credential(self, url: str, realm: str = "") -> Credential | None:
        origin = urls.origin(url)
        host, port = urls.host_and_port(url)
        authority = origin.partition("://")[2]
        if origin in self._downgraded:
            return None
        spellings = [authority, f"{host}:{port}"] + [f"{host}:80"] * (origin.startswith("https:") and port == 443)
        for hosts in (spellings, ("*",) if self.is_own(origin) else ()):
            for wanted in (realm.lower(), "*"):
                for each in self._credentials:
                    if each.host in hosts and each.realm.lower() == wanted:
                        return each
        login = self._netrc.get(host) if host != "default" else None
        return Credential(host, "*", login[0], login[2] or "") if login else None

    def authorization(self, request: Request) -> str:
        """The header to send, once the origin has asked for one."""
        answer = self._answers.get(urls.origin(request.url)) if self._answers else None
        return answer.header(request) if answer else ""

    def answer(self, request: Request, headers: list[str]) -> str:
        """The header that answers a 401, or nothing if we have no fitting credential."""
        offered = _challenges(headers)
        for scheme in ("digest", "basic"):
            if scheme in offered and (found := self.credential(request.url, offered[scheme].get("realm", ""))):
                answer = self._answers[urls.origin(request.url)] = _Answer(found, offered.get("digest"))
                return answer.header(request)
        return ""
