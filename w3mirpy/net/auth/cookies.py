"""Cookies for one run, perhaps starting from a browser's cookies.txt. They are never written anywhere."""

import itertools
import threading
import time
from pathlib import Path

from w3mirpy.net.auth import cookie_syntax
from w3mirpy.net.auth.cookie_syntax import Cookie
from w3mirpy.net.reply import Reply
from w3mirpy.scope import urls

_MOST_FOR_A_DOMAIN = 180
"""As in Chromium."""


class Cookies:
    """The cookies of one run. It is safe to share between threads. Raises ConfigError if `file` is unusable."""

    def __init__(self, file: Path | None) -> None:
        # By domain, so that a request costs the same however many other sites the file has. Then by name and path.
        self._by_domain: dict[str, dict[tuple[str, str], Cookie]] = {}
        self._order = itertools.count()
        self._lock = threading.Lock()
        if file:
            now = time.time()
            for cookie in cookie_syntax.from_file(file):
                if cookie.expires > now:
                    self._add(cookie)

    def header(self, url: str) -> str:
        """Returns the value of the Cookie header for a request to `url`. It may be empty."""
        if not self._by_domain:
            return ""
        scheme, _, path, _ = urls.split(url)
        host, _ = urls.host_and_port(url)
        now = time.time()
        candidates: list[Cookie] = []
        with self._lock:
            for domain in cookie_syntax.domains_of(host):
                candidates += self._by_domain.get(domain, {}).values()
        cookies = [cookie for cookie in candidates if cookie.expires > now and _is_for(cookie, scheme, host, path)]
        cookies.sort(key=lambda cookie: (-len(cookie.path), cookie.created))
        return "; ".join(f"{cookie.name}={cookie.value}" if cookie.name else cookie.value for cookie in cookies)

    def take(self, reply: Reply) -> None:
        """Keeps the cookies that a reply sets, and drops those that it ends. A malformed one is passed over."""
        headers = reply.every("set-cookie")
        if not headers:
            return
        host, _ = urls.host_and_port(reply.url)
        path = urls.split(reply.url)[2]
        now = time.time()
        server_now = cookie_syntax.parse_date(reply.header("date")) or now
        for header in headers:
            if cookie := cookie_syntax.from_header(header, host, path, now=now, server_now=server_now):
                self._keep(cookie, now)

    def _add(self, cookie: Cookie) -> None:
        known = self._by_domain.setdefault(cookie.domain, {})
        replaced = known.get((cookie.name, cookie.path))
        created = replaced.created if replaced else next(self._order)
        known[cookie.name, cookie.path] = cookie._replace(created=created)

    def _keep(self, cookie: Cookie, now: float) -> None:
        with self._lock:
            known = self._by_domain.setdefault(cookie.domain, {})
            if cookie.expires <= now:
                known.pop((cookie.name, cookie.path), None)
                return
            self._add(cookie)
            if len(known) > _MOST_FOR_A_DOMAIN:
                # The longest path concerns the fewest pages, so its cookie is the least missed.
                del known[max(known, key=lambda key: len(known[key].path))]


def _is_for(cookie: Cookie, scheme: str, host: str, path: str) -> bool:
    if cookie.secure and scheme != "https":
        return False
    if cookie.host_only and cookie.domain != host:
        return False
    return path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/")
