"""Makes one request as the config asks: with its headers, cookies and credentials, over HTTP or FTP."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote_from_bytes

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.net.auth import Keyring
from w3mirpy.net.body import discard
from w3mirpy.net.cookies import Cookies
from w3mirpy.net.guard import Guard, Resolver, system_resolver
from w3mirpy.net.http import Http, proxy_for
from w3mirpy.net.reply import FetchError, Reply, Request, Tap
from w3mirpy.scope import urls

if TYPE_CHECKING:
    from w3mirpy.net.ftp import Ftp

Log = Callable[[dict[str, object]], None]


def location_of(reply: Reply, reference: str = "") -> str:
    """Where a redirect leads. Raises FetchError if that is no address."""
    text = quote_from_bytes((reference or reply.header("location")).encode("latin-1"), bytes(range(128)))
    try:
        return urls.join(reply.url, text)
    except ValueError:
        raise FetchError(f"redirect to a malformed address: {text[:200]}", transient=False) from None


def _cache_headers(settings: Settings) -> dict[str, str]:
    wishes = {
        "no-cache": settings.proxy_refresh and settings.proxy_no_pragma,
        "max-age=0": settings.proxy_revalidate,
        "no-store": settings.proxy_no_store,
    }
    control = ", ".join(word for word, wanted in wishes.items() if wanted)
    headers = {"Cache-Control": control} if control else {}
    return headers | ({"Pragma": "no-cache"} if settings.proxy_refresh and not settings.proxy_no_pragma else {})


class Client:
    """Safe to share between threads. Raises ConfigError at once for unusable cookie or certificate files."""

    def __init__(self, settings: Settings, resolve: Resolver = system_resolver) -> None:
        self._settings = settings
        starts = [start.url for start in settings.starts]
        named = [*starts, *(area.declared for area in settings.scope.areas), *settings.sitemap_urls]
        named += filter(None, (settings.login, settings.timestamp_url))
        hosts = ([urls.host_and_port(url)[0] for url in each] for each in (named, starts))
        self._guard = Guard(next(hosts), next(hosts), settings.ip_version, resolve)
        self._keyring = Keyring(settings)
        file = settings.cookies if isinstance(settings.cookies, Path) else None
        self._cookies = Cookies(file) if settings.cookies or settings.login else None
        self.tap: Tap | None = None
        self.log: Log = lambda entry: None
        self._http = Http(settings, self._guard)
        self._ftp: Ftp | None = None
        self._lock = threading.Lock()
        agent = f"{settings.agent} (+{settings.contact})" if settings.contact else settings.agent
        self._headers = {"User-Agent": agent, "Accept": "*/*", "Accept-Encoding": "gzip", **_cache_headers(settings)}

    def open(self, request: Request) -> Reply:
        """The caller closes the reply. Raises FetchError or RefusedError."""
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
        """As `open`, through redirects. For robots.txt, sitemaps and logins, which are not part of the mirror."""
        for _ in range(limits.REDIRECTS):
            reply = self.open(request)
            if not reply.is_redirect:
                return reply
            discard(reply)
            target = urls.clean(location_of(reply))
            if not target.startswith(("http://", "https://")):
                break
            if reply.status in (307, 308) and urls.origin(target) == urls.origin(request.url):
                request = replace(request, url=target)
            else:
                request = Request(target, recorded=request.recorded)
        return Reply(request.url, 404)

    def _open(self, request: Request) -> Reply:
        origin = urls.origin(request.url)
        if origin.startswith("ftp:") and not proxy_for(self._settings, origin):
            return self._ftp_client().open(request)
        headers = self._headers | request.headers
        if authorization := self._keyring.authorization(request):
            headers["Authorization"] = authorization
        if self._settings.request_headers and self._keyring.is_own(origin):
            own = {name.lower() for name, _ in self._settings.request_headers}
            headers = {name: value for name, value in headers.items() if name.lower() not in own}
            headers.update(self._settings.request_headers)
        reply = self._send(request, headers)
        if reply.status == 401:
            answer = self._keyring.answer(request, reply.every("www-authenticate"))
            if answer and answer != authorization:
                discard(reply)
                reply = self._send(request, headers | {"Authorization": answer})
        return reply

    def _send(self, request: Request, headers: dict[str, str]) -> Reply:
        if self._cookies and (cookie := self._cookies.header(request.url)):
            headers = headers | {"Cookie": "; ".join(filter(None, (headers.get("Cookie"), cookie)))}
        reply = self._http.send(Request(request.url, request.method, headers, request.body, request.recorded), self.tap)
        if self._cookies:
            self._cookies.take(reply)
        return reply

    def _ftp_client(self) -> "Ftp":
        from w3mirpy.net.ftp import Ftp

        with self._lock:
            self._ftp = self._ftp or Ftp(self._settings, self._guard, self._keyring)
            return self._ftp

    def close(self) -> None:
        self._http.close()
        if self._ftp:
            self._ftp.close()
