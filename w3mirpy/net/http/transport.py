"""One HTTP exchange through `requests`' adapter, with proxies and TLS. Never follows a redirect."""

import ssl
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter

from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.config.settings import Settings
from w3mirpy.net.auth.schemes import basic
from w3mirpy.net.codings import DECODERS
from w3mirpy.net.guard import Guard
from w3mirpy.net.http import wire
from w3mirpy.net.http.etags import Etags
from w3mirpy.net.http.failures import FAILURES, PROXY_ADVICE, explained, is_hangup
from w3mirpy.net.http.tls import tls_context
from w3mirpy.net.proxies import proxy_for
from w3mirpy.net.reply import Exchange, FetchError, RefusedError, Reply, Request, Tap
from w3mirpy.net.sockets import Sockets
from w3mirpy.scope import urls

_KEPT_ROUTES = 200


class _StaleConnectionError(Exception):
    """The server had closed a kept connection before our request reached it."""


class _Route(HTTPAdapter):
    """The adapter for one origin. It looks up its pool once, which `requests` would do for each request."""

    def __init__(self, settings: Settings, origin: str, context: ssl.SSLContext | None) -> None:
        super().__init__(pool_connections=1, pool_maxsize=settings.connections_a_host)
        self.proxy = proxy_for(settings, origin)
        self.absolute = bool(self.proxy) and not origin.startswith("https:")
        manager = self.proxy_manager_for(self.proxy) if self.proxy else self.poolmanager
        manager.pool_classes_by_scheme = wire.POOLS
        options = {"ssl_context": context, "cert_reqs": context.verify_mode} if context else None
        self.pool: Any = manager.connection_from_url(origin.replace("ftp:", "http:", 1), options)
        self.extra_headers = self.proxy_headers(self.proxy) if self.absolute else {}

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        """`requests` would send the login as Latin-1, or fail."""
        parts = urlsplit(proxy)
        if not parts.username:
            return {}
        user = unquote(parts.username, errors="surrogateescape")
        password = unquote(parts.password or "", errors="surrogateescape")
        return {"Proxy-Authorization": basic(user, password)}

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        return self.pool

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """The pool's own TLS context decides."""

    def request_url(self, *arguments: Any, **options: Any) -> str:
        return "/"

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp


class _Body:
    """A reply's body. It holds its connection until it is closed."""

    def __init__(self, response: Any, exchange: Exchange | None, peer: str, settings: Settings) -> None:
        self._response = response
        # urllib3's wrapper around our own response would add nothing but time.
        self._stream: wire.Response = response._fp
        self._exchange = exchange
        self._peer = peer
        self._settings = settings
        self._ended = False
        self._closed = False

    def chunks(self) -> Iterator[bytes]:
        chunks = self._received()
        for name in reversed(self._stream.framing.codings):
            chunks = DECODERS[name](chunks)
        return chunks

    def _received(self) -> Iterator[bytes]:
        try:
            yield from self._stream.pieces()
        except FAILURES as error:
            raise explained(error, self._settings, answered=True) from None
        self._ended = True

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        whole = self._stream.length == 0 or self._ended
        self._stream.close()
        if not whole:
            self._response.close()
        self._response.release_conn()
        if self._exchange:
            self._exchange.finish(whole=whole, address=self._peer)


class HttpTransport:
    """The `Transport` for HTTP/1.1, with TLS and proxies. Raises ConfigError at once for an unusable certificate."""

    def __init__(self, settings: Settings, guard: Guard) -> None:
        self._settings = settings
        self._guard = guard
        self._sockets = Sockets(guard, settings.timeout)
        self._etags = Etags()
        self._routes: dict[str, _Route] = {}
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self._named = {urls.host_and_port(area.declared)[0].removeprefix("www.") for area in settings.scope.areas}
        if settings.ca_file or settings.client_cert:
            self._context(with_client_cert=True)

    def _context(self, *, with_client_cert: bool) -> ssl.SSLContext:
        if with_client_cert not in self._contexts:
            self._contexts[with_client_cert] = tls_context(self._settings, with_client_cert=with_client_cert)
        return self._contexts[with_client_cert]

    def _route(self, origin: str) -> _Route:
        with self._lock:
            if origin not in self._routes:
                route = self._new_route(origin)
                if len(self._routes) > _KEPT_ROUTES:
                    oldest = next(iter(self._routes))
                    del self._routes[oldest]
                self._routes[origin] = route
            return self._routes[origin]

    def _new_route(self, origin: str) -> _Route:
        host, _ = urls.host_and_port(origin + "/")
        context = None
        if origin.startswith("https:"):
            # A client certificate says who the user is, so only the hosts that the config names may see it.
            is_stranger = bool(self._settings.client_cert) and host.removeprefix("www.") not in self._named
            context = self._context(with_client_cert=not is_stranger)
        route = _Route(self._settings, origin, context)
        if route.proxy:
            self._guard.check_unresolved(host)
        return route

    def requests_at_once(self, origin: str) -> int:
        return self._settings.connections_a_host

    def offer_http2(self, origin: str) -> ssl.SSLSocket | None:
        """Connects to an https origin, and hands over the socket if the server chooses HTTP/2.

        Otherwise the connection serves the next request. `abort` cuts either. Raises as `send` does.
        """
        try:
            secured: ssl.SSLSocket | None = self._begin(origin, None, None).pool.offer_http2()
        except (*FAILURES, FetchError, RefusedError) as error:
            self.raise_if_aborted()
            raise explained(error, self._settings, answered=False) from None
        return secured

    def send(self, request: Request, tap: Tap | None) -> Reply:
        try:
            return self._send(request, tap)
        except _StaleConnectionError:
            # That is no failure, but it may happen only once.
            return self._send(request, tap, again=True)

    def _send(self, request: Request, tap: Tap | None, *, again: bool = False) -> Reply:
        current = wire.current
        exchange = tap(request) if tap and request.recorded else None
        # Only now, since the tap looks up the version by its ETag as it was recorded.
        headers = self._etags.headers_for(request)
        try:
            response = self._ask(request, headers, exchange)
        except (*FAILURES, FetchError, RefusedError, StoppedError) as error:
            if exchange:
                exchange.finish(whole=False, address="")
            self._sockets.raise_if_aborted()
            if current.reused and not again and request.body is None and is_hangup(error):
                raise _StaleConnectionError from None
            raise explained(error, self._settings, answered=False) from None
        body = _Body(response, exchange, current.peer, self._settings)
        if response.status == 407:
            body.close()
            raise FetchError(PROXY_ADVICE, transient=False)
        reply = Reply(request.url, response.status, current.fields, body.chunks(), body.close)
        self._etags.learn(request, headers, reply)
        return reply

    def _begin(self, origin: str, exchange: Exchange | None, stop: Stop | None) -> _Route:
        """Tells our connection classes what this thread is about to do."""
        route = self._route(origin)
        current = wire.current
        current.sockets = self._sockets
        current.exchange = exchange
        current.stop = stop or Stop()
        current.proxied = bool(route.proxy)
        current.reused = True
        return route

    def _ask(self, request: Request, headers: dict[str, str], exchange: Exchange | None) -> Any:
        """Sends the request, and returns urllib3's response once the headers are in."""
        origin = urls.origin(request.url)
        route = self._begin(origin, exchange, request.stop)
        wire.current.target = request.url if route.absolute else request.url.removeprefix(origin)
        headers = {"Host": origin.partition("://")[2], **headers, **route.extra_headers}
        if request.body is not None:
            headers["Content-Length"] = str(len(request.body))
        prepared = requests.PreparedRequest()
        prepared.method, prepared.url, prepared.body = request.method, request.url, request.body
        prepared.headers = headers  # type: ignore[assignment]
        return route.send(prepared, stream=True, timeout=self._settings.timeout)

    def abort(self) -> None:
        self._sockets.abort()

    def raise_if_aborted(self) -> None:
        self._sockets.raise_if_aborted()

    def close(self) -> None:
        for route in list(self._routes.values()):
            route.close()
