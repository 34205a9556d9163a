"""Makes one request as the config asks: with its headers, cookies and credentials, over HTTP or FTP."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote_from_bytes

from w3mirpy.base import limits
from w3mirpy.base.stop import StoppedError
from w3mirpy.config.settings import Settings
from w3mirpy.net.auth.cookies import Cookies
from w3mirpy.net.auth.keyring import Keyring
from w3mirpy.net.auth.schemes import challenges_in
from w3mirpy.net.body import discard
from w3mirpy.net.guard import Guard, Resolver, system_resolver
from w3mirpy.net.http.transport import HttpTransport
from w3mirpy.net.proxies import proxy_for
from w3mirpy.net.reply import FetchError, RedirectError, RefusedError, Reply, Request, Tap
from w3mirpy.net.transport import Transport
from w3mirpy.scope import urls

Log = Callable[[dict[str, object]], None]

_MOST_ANSWERS = 5
"""To one request's challenges. Only a stale Digest nonce earns more than one."""


def location_of(reply: Reply, reference: str = "") -> str:
    """Returns the URL that a redirect leads to, or that `reference` from another header names.

    Raises RedirectError if that is no address.
    """
    text = quote_from_bytes((reference or reply.header("location")).encode("latin-1"), bytes(range(128)))
    try:
        return urls.join(reply.url, text)
    except ValueError:
        raise RedirectError(f"redirect to a malformed address: {text[:200]}") from None


def _redirected(request: Request, status: int, target: str) -> Request:
    """Returns the request that a redirect asks for. Only 307 and 308 ask for the same one again."""
    origin = urls.origin(request.url)
    # The same host over TLS is no other party.
    same_party = urls.origin(target) in (origin, origin.replace("http:", "https:", 1))
    may_pass_body_on = request.body is not None and not request.confidential
    if status in (307, 308) and (same_party or may_pass_body_on):
        return replace(request, url=target)
    return Request(target, "HEAD" if request.method == "HEAD" else "GET", recorded=request.recorded)


def _standing_headers(settings: Settings) -> dict[str, str]:
    agent = f"{settings.agent} (+{settings.contact})" if settings.contact else settings.agent
    headers = {"User-Agent": agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
    cache_control = []
    if settings.proxy_refresh and settings.proxy_no_pragma:
        cache_control.append("no-cache")
    if settings.proxy_revalidate:
        cache_control.append("max-age=0")
    if settings.proxy_no_store:
        cache_control.append("no-store")
    if cache_control:
        headers["Cache-Control"] = ", ".join(cache_control)
    if settings.proxy_refresh and not settings.proxy_no_pragma:
        headers["Pragma"] = "no-cache"
    return headers


def _guard_for(settings: Settings, resolve: Resolver) -> Guard:
    starts = [start.url for start in settings.starts]
    areas = [area.declared for area in settings.scope.areas]
    named = [*starts, *areas, *settings.sitemap_urls, settings.login, settings.timestamp_url]
    named_hosts = [urls.host_and_port(url)[0] for url in named if url]
    start_hosts = [urls.host_and_port(url)[0] for url in starts]
    return Guard(named_hosts, start_hosts, settings.ip_version, resolve)


class Client:
    """Makes requests, each over the `Transport` for its origin. It is safe to share between threads.

    Raises ConfigError at once if a file of cookies or certificates cannot be used.
    """

    def __init__(
        self, settings: Settings, resolve: Resolver = system_resolver, only_transport: Transport | None = None
    ) -> None:
        """With `only_transport`, that answers every request, and the network is not used."""
        self._only_transport = only_transport
        self.tap: Tap | None = None
        """Is shown the bytes of each recorded HTTP exchange."""
        self.log: Log = lambda entry: None
        """Is told of each recorded request that was answered or failed."""
        self._settings = settings
        self._headers = _standing_headers(settings)
        self._guard = _guard_for(settings, resolve)
        self._keyring = Keyring(settings)
        cookie_file = settings.cookies if isinstance(settings.cookies, Path) else None
        self._cookies = Cookies(cookie_file) if settings.cookies or settings.login else None
        self._http1 = HttpTransport(settings, self._guard)
        self._transports: dict[str, Transport] = {"http": self._http1}
        self._aborted = threading.Event()
        self._lock = threading.Lock()

    def open(self, request: Request) -> Reply:
        """Makes the request, answering a challenge for a password if it can. The caller must close the reply.

        Raises FetchError, RefusedError or, after `abort`, StoppedError.
        """
        began = time.time()
        entry: dict[str, object] = {"time": round(began, 3), "method": request.method, "url": request.url}
        try:
            reply = self._open(request)
            entry |= {"status": reply.status, "type": reply.header("content-type"), "length": reply.length}
            return reply
        except FetchError as error:
            entry |= {"status": None, "error": str(error)}
            raise
        finally:
            if request.recorded and "status" in entry:
                self.log(entry | {"seconds": round(time.time() - began, 4)})

    def follow(self, request: Request) -> Reply:
        """As `open`, through redirects. It is for robots.txt, sitemaps and logins, which are not part of the mirror.

        Raises RedirectError if they do not end, or lead to anything but an http or https address.
        """
        for _ in range(limits.REDIRECTS + 1):
            reply = self.open(request)
            if not reply.is_redirect:
                return reply
            discard(reply)
            target = urls.clean(location_of(reply))
            if not target.startswith(("http://", "https://")):
                raise RedirectError(f"redirect to an address that is never fetched: {target.partition('?')[0][:99]}")
            request = _redirected(request, reply.status, target)
        raise RedirectError(f"redirect loop: no end after {limits.REDIRECTS} redirects")

    def _open(self, request: Request) -> Reply:
        origin = urls.origin(request.url)
        if self._protocol(origin) == "ftp":
            return self._send(request)
        headers = self._headers | request.headers
        if authorization := self._keyring.authorization(request):
            headers["Authorization"] = authorization
        if self._settings.request_headers and self._keyring.is_own(origin):
            own = {name.lower() for name, _ in self._settings.request_headers}
            headers = {name: value for name, value in headers.items() if name.lower() not in own}
            headers.update(self._settings.request_headers)
        reply = self._send_with_cookies(request, headers)
        if reply.status == 401:
            reply = self._answer_challenges(request, headers, reply, refused=authorization)
        self._keyring.take(reply)
        return reply

    def _answer_challenges(self, request: Request, headers: dict[str, str], reply: Reply, refused: str) -> Reply:
        """Asks again with a password, if we have one that was not just `refused`. Returns the last reply."""
        for _ in range(_MOST_ANSWERS):
            answer = self._keyring.answer(request, challenges_in(reply))
            if not answer or answer == refused:
                return reply
            discard(reply)
            reply = self._send_with_cookies(request, headers | {"Authorization": answer})
            if reply.status != 401 or not any(challenge.is_stale for challenge in challenges_in(reply)):
                return reply
        discard(reply)
        raise FetchError("the server calls each new Digest nonce stale; Connections: 1 may help")

    def _send_with_cookies(self, request: Request, headers: dict[str, str]) -> Reply:
        if self._cookies and (cookie := self._cookies.header(request.url)):
            given = headers.get("Cookie")
            headers = headers | {"Cookie": f"{given}; {cookie}" if given else cookie}
        reply = self._send(replace(request, headers=headers))
        if self._cookies:
            self._cookies.take(reply)
        return reply

    def _protocol(self, origin: str) -> str:
        """Names the transport for `origin`. A proxy is asked in HTTP, even for an FTP address."""
        if origin.startswith("ftp:") and not proxy_for(self._settings, origin):
            return "ftp"
        # A tap records HTTP/1's bytes.
        may_offer_http2 = origin.startswith("https:") and self._settings.http_version == "2" and not self.tap
        return "http2" if may_offer_http2 else "http"

    def _transport(self, origin: str) -> Transport:
        if self._only_transport:
            self._raise_if_aborted()
            return self._only_transport
        protocol = self._protocol(origin)
        with self._lock:
            self._raise_if_aborted()
            if protocol not in self._transports:
                self._transports[protocol] = self._new_transport(protocol)
            return self._transports[protocol]

    def _new_transport(self, protocol: str) -> Transport:
        """Not every run needs these, and they are slow to import."""
        if protocol == "ftp":
            from w3mirpy.net.ftp.transport import FtpTransport

            return FtpTransport(self._settings, self._guard, self._keyring)
        from w3mirpy.net.http2.transport import Http2Transport

        return Http2Transport(self._settings, self._http1)

    def requests_at_once(self, url: str) -> int:
        """How many requests the server of `url` should have under way. Each reply may change that.

        Raises as `open` does.
        """
        origin = urls.origin(url)
        return self._transport(origin).requests_at_once(origin)

    def _send(self, request: Request) -> Reply:
        try:
            reply = self._transport(urls.origin(request.url)).send(request, self.tap)
        except (FetchError, RefusedError):
            self._raise_if_aborted()
            raise
        if self._aborted.is_set():
            reply.close()
            raise StoppedError
        reply.raw = self._until_aborted(reply.raw)
        return reply

    def _until_aborted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for chunk in chunks:
                self._raise_if_aborted()
                yield chunk
        except FetchError:
            self._raise_if_aborted()
            raise
        self._raise_if_aborted()

    def _raise_if_aborted(self) -> None:
        if self._aborted.is_set():
            raise StoppedError from None

    def pause(self, seconds: float) -> None:
        """Waits, as before another try. Raises StoppedError as soon as the client is aborted."""
        if self._aborted.wait(seconds):
            raise StoppedError

    def abort(self) -> None:
        """Makes every request and body read raise StoppedError: those under way at once, and all later ones.

        Any thread may call it, and more than once. Replies and the client must still be closed. Only a thread that is
        looking up a host name has to finish that first.
        """
        with self._lock:
            self._aborted.set()
            for transport in self._transports.values():
                transport.abort()

    def close(self) -> None:
        """Closes the connections that are kept for later requests."""
        with self._lock:
            for transport in self._transports.values():
                transport.close()
