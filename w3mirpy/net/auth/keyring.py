"""Which credentials belong to which origin, and how each origin has asked for them."""

import re
import threading
from functools import cached_property

from w3mirpy.config.netrc import read_netrc
from w3mirpy.config.settings import Credential, Settings
from w3mirpy.net.auth.schemes import Challenge, Digest, basic
from w3mirpy.net.reply import Reply, Request
from w3mirpy.scope import urls

_SECRET_HEADER = re.compile("(?i)auth|cookie|key|secret|session|token")


def has_login(settings: Settings) -> bool:
    """Tells whether a run with these settings may be shown what the public is not."""
    has_secret_header = any(_SECRET_HEADER.search(name) for name, _ in settings.request_headers)
    if settings.scope.logged_in or settings.credentials or settings.client_cert or has_secret_header:
        return True
    in_netrc = read_netrc().logins
    return any(urls.host_and_port(area.declared)[0] in in_netrc for area in settings.scope.areas)


class _Digests(threading.local):
    """Each thread has nonces of its own, since a server may take each only once, or only with its uses in order."""

    def __init__(self) -> None:
        self.by_origin: dict[str, Digest] = {}


class Keyring:
    """Knows which password may go to which origin, and remembers how each origin wants it."""

    def __init__(self, settings: Settings) -> None:
        self._credentials = settings.credentials
        self._own = {urls.origin(url) for url in settings.own_urls}
        # The same host over TLS is no other party. The reverse would send a secret in the clear.
        self._own |= {"https" + origin.removeprefix("http") for origin in self._own if origin.startswith("http:")}
        named = {urls.origin(area.declared) for area in settings.scope.areas} | self._own
        self._downgraded = {
            "http" + origin.removeprefix("https") for origin in named if origin.startswith("https:")
        } - named
        self._basic: dict[str, str] = {}
        self._digests = _Digests()

    def is_own(self, origin: str) -> bool:
        """Tells whether the config's `URL` lines name this origin, which entitles it to the config's secrets."""
        return origin in self._own

    @cached_property
    def _netrc(self) -> dict[str, Credential]:
        return read_netrc().logins

    def credential(self, url: str, realm: str = "") -> Credential | None:
        """Returns the user and password for `url`, from the config or else `.netrc`, or None."""
        origin = urls.origin(url)
        host, port = urls.host_and_port(url)
        authority = origin.partition("://")[2]
        if origin in self._downgraded:
            return None
        spellings = [authority, f"{host}:{port}"]
        if origin.startswith("https:") and port == 443:
            spellings.append(f"{host}:80")
        for hosts in (spellings, ("*",) if self.is_own(origin) else ()):
            for wanted in (realm.lower(), "*"):
                for each in self._credentials:
                    if each.host in hosts and each.realm.lower() == wanted:
                        return each
        return self._netrc.get(host)

    def authorization(self, request: Request) -> str:
        """Returns the Authorization header to send, which is "" until the origin has asked for one."""
        origin = urls.origin(request.url)
        if digest := self._digests.by_origin.get(origin):
            return digest.header(request)
        return self._basic.get(origin, "")

    def answer(self, request: Request, challenges: list[Challenge]) -> str:
        """Returns the Authorization header for the first challenge that we have a credential for, or ""."""
        origin = urls.origin(request.url)
        for challenge in challenges:
            credential = self.credential(request.url, challenge.parameters.get("realm", ""))
            if not credential:
                continue
            if challenge.scheme == "digest":
                self._digests.by_origin[origin] = Digest(credential, challenge)
            else:
                self._digests.by_origin.pop(origin, None)
                self._basic[origin] = basic(credential.user, credential.password)
            return self.authorization(request)
        return ""

    def take(self, reply: Reply) -> None:
        """Notes what a reply says about the next request's Authorization."""
        if reply.header("authentication-info") and (digest := self._digests.by_origin.get(urls.origin(reply.url))):
            digest.take_next_nonce(reply)
