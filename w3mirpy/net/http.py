"""One HTTP exchange through `requests`' adapter, with proxies and TLS. Never follows a redirect."""

import http.client
import os
import re
import ssl
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter

from w3mirpy.config import values
from w3mirpy.config.settings import Settings
from w3mirpy.errors import ConfigError
from w3mirpy.net import wire
from w3mirpy.net.guard import Guard
from w3mirpy.net.reply import FetchError, RefusedError, Reply, Request, Tap
from w3mirpy.scope import urls
from w3mirpy.text import without_userinfo

_FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError, http.client.HTTPException, OSError, ValueError)
_CHUNK = 1 << 18
_PROXY_ADVICE = "the proxy wants a login (407); check HTTP-Proxy-user and HTTP-Proxy-passwd"


def proxy_for(settings: Settings, origin: str) -> str:
    """The proxy's address with its credentials, or nothing."""
    proxy = settings.proxy
    if not proxy:
        scheme = origin.partition(":")[0]
        proxy = os.environ.get(f"{scheme}_proxy", os.environ.get(f"{scheme.upper()}_PROXY", ""))
        if not proxy or requests.utils.should_bypass_proxies(origin + "/", None):
            return ""
        try:
            proxy = values.proxy(proxy)
        except ValueError as error:
            raise FetchError(f"{scheme}_proxy: {error}", transient=False) from None
    if settings.proxy_user:
        login = f"{quote(settings.proxy_user, safe='')}:{quote(settings.proxy_password, safe='')}@"
        proxy = without_userinfo(proxy).replace("://", "://" + login, 1)
    return proxy


def _tls_context(settings: Settings, with_client_cert: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.tls_verify:
            context.load_default_certs()
            bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
            for name in filter(None, (bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH, str(settings.ca_file or ""))):
                context.load_verify_locations(*((None, name) if os.path.isdir(name) else (name, None)))
        else:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    except OSError:
        raise ConfigError(f"CA-File: {name} holds no certificate in PEM form") from None
    if settings.client_cert and with_client_cert:
        try:
            context.load_cert_chain(settings.client_cert[0], settings.client_cert[-1], password=b"")
        except OSError:
            raise ConfigError("Client-Cert: expected a certificate and its unencrypted key, in PEM form") from None
    return context


class _Route(HTTPAdapter):
    """The adapter for one origin. It looks up its pool once, which `requests` would do for each request."""

    def __init__(self, settings: Settings, origin: str, context: ssl.SSLContext | None) -> None:
        super().__init__(pool_connections=1, pool_maxsize=settings.connections)
        self.proxy = proxy_for(settings, origin)
        self.absolute = bool(self.proxy) and not origin.startswith("https:")
        manager = self.proxy_manager_for(self.proxy) if self.proxy else self.poolmanager
        manager.pool_classes_by_scheme = wire.POOLS
        options = {"ssl_context": context, "cert_reqs": context.verify_mode} if context else None
        if context and context.verify_mode == ssl.CERT_NONE:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        self.pool = manager.connection_from_url(origin.replace("ftp:", "http:", 1), options)
        self.extra_headers = self.proxy_headers(self.proxy) if self.absolute else {}

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        return self.pool

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """The pool's own TLS context decides."""

    def request_url(self, *arguments: Any, **options: Any) -> str:
        return "/"

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp


class Http:
    def __init__(self, settings: Settings, guard: Guard) -> None:
        self._settings, self._guard = settings, guard
        self._routes: dict[str, _Route] = {}
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self._named = {urls.host_and_port(area.declared)[0].removeprefix("www.") for area in settings.scope.areas}
        if settings.ca_file or settings.client_cert:
            self._contexts[True] = _tls_context(settings, True)

    def _route(self, origin: str) -> _Route:
        with self._lock:
            if origin not in self._routes:
                context, host = None, urls.host_and_port(origin + "/")[0]
                if origin.startswith("https:"):
                    ours = not self._settings.client_cert or host.removeprefix("www.") in self._named
                    context = self._contexts[ours] = self._contexts.get(ours) or _tls_context(self._settings, ours)
                route = _Route(self._settings, origin, context)
                if route.proxy:
                    self._guard.check_unresolved(host)
                if len(self._routes) > 200:
                    del self._routes[next(iter(self._routes))]
                self._routes[origin] = route
            return self._routes[origin]

    def send(self, request: Request, tap: Tap | None) -> Reply:
        try:
            return self._send(request, tap)
        except _StaleConnectionError:
            # The server had closed a kept connection. That is no failure, but it may happen only once.
            return self._send(request, tap, again=True)

    def _send(self, request: Request, tap: Tap | None, *, again: bool = False) -> Reply:
        origin, current = urls.origin(request.url), wire.current
        exchange = tap(request) if tap and request.recorded else None
        try:
            route = self._route(origin)
            current.guard, current.timeout, current.exchange = self._guard, self._settings.timeout, exchange
            current.proxied, current.reused = bool(route.proxy), True
            current.target = request.url if route.absolute else request.url[len(origin) :]
            prepared = requests.PreparedRequest()
            prepared.method, prepared.url, prepared.body = request.method, request.url, request.body
            headers = {"Host": origin.partition("://")[2], **request.headers, **route.extra_headers}
            if request.body is not None:
                headers["Content-Length"] = str(len(request.body))
            prepared.headers = headers  # type: ignore[assignment]
            response: Any = route.send(prepared, stream=True, timeout=self._settings.timeout)
        except (*_FAILURES, FetchError, RefusedError) as error:
            if exchange:
                exchange.finish(whole=False, address="")
            if current.reused and not again and request.body is None and _is_hangup(error):
                raise _StaleConnectionError from None
            raise _explained(error, self._settings, answered=False) from None
        body, peer, finished, ended = response._fp, current.peer, False, False

        def close() -> None:
            nonlocal finished
            if finished:
                return
            finished, whole = True, body.length == 0 or (ended and body.isclosed())
            body.close()
            if not whole:
                response.close()
            response.release_conn()
            if exchange:
                exchange.finish(whole=whole, address=peer)

        def chunks() -> Iterator[bytes]:
            nonlocal ended
            try:
                while chunk := body.read1(_CHUNK):
                    yield chunk
            except _FAILURES as error:
                raise _explained(error, self._settings, answered=True) from None
            if body.length:
                raise FetchError(f"the body was cut short, {body.length} bytes before its end")
            ended = True

        reply = Reply(request.url, response.status, current.fields, chunks(), close)
        if reply.status == 407:
            close()
            raise FetchError(_PROXY_ADVICE, transient=False)
        return reply

    def close(self) -> None:
        for route in list(self._routes.values()):
            route.close()


class _StaleConnectionError(Exception):
    pass


def _causes(error: BaseException) -> list[BaseException]:
    found = [error]
    for each in found:
        inner = (*each.args, getattr(each, "reason", None), each.__cause__, each.__context__)
        found += [cause for cause in inner if isinstance(cause, BaseException) and cause not in found]
    return found


def _is_hangup(error: BaseException) -> bool:
    return any(isinstance(cause, ConnectionResetError | BrokenPipeError) for cause in _causes(error))


def _explained(error: BaseException, settings: Settings, *, answered: bool) -> Exception:
    causes = _causes(error)
    for cause in causes:
        if isinstance(cause, FetchError | RefusedError):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            unknown_issuer = re.search("issuer|self.signed", cause.verify_message)
            advice = "CA-File names an authority to trust" if unknown_issuer else "TLS-Verify: off accepts it anyway"
            message = f"TLS: the server's certificate is refused: {cause.verify_message.rstrip('.')}; {advice}"
            return FetchError(message, transient=False)
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError) and not answered:
            reason = (cause.reason or "handshake failed").lower().replace("_", " ")
            wants_certificate = re.search("certificate|unknown ca|handshake failure", reason)
            advice = "the server may want a Client-Cert" if wants_certificate else "is this an https server?"
            return FetchError(f"TLS: {reason}; {advice}", transient=False)
        if tunnel := re.match(r"Tunnel connection failed: (\d+)", str(cause)):
            message = _PROXY_ADVICE if tunnel[1] == "407" else f"the proxy refused to connect ({tunnel[1]})"
            return FetchError(message, transient=tunnel[1] >= "500")
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return FetchError(f"timed out: silent for {settings.timeout:g} s", unreachable=not answered)
    if any(isinstance(cause, http.client.IncompleteRead) for cause in causes):
        return FetchError("the body was cut short")
    last = causes[-1]
    text = last.strerror if isinstance(last, OSError) and last.strerror else without_userinfo(str(last))
    secure = any(isinstance(cause, ssl.SSLError) for cause in causes) and not answered
    advice = "; the server may want a Client-Cert" if secure and not settings.client_cert else ""
    return FetchError(f"connection failed: {text[:200]}{advice}", unreachable=not answered)
