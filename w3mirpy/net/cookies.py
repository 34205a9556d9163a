"""Cookies for one run, perhaps starting from a browser's cookies.txt. They are never written anywhere."""

import re
import threading
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from requests.cookies import create_cookie

from w3mirpy.config.source import read_small_text
from w3mirpy.errors import ConfigError
from w3mirpy.net.reply import Reply

_LINE = re.compile(
    r"(?i)(\S+)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)"
    r"(?:\s+(-?\d{1,18})(?:\.\d+)?(?:\t| +(?!\d{3}\s))|\t\t)(\S+)\s*(.*)"
)


class Cookies:
    def __init__(self, file: Path | None) -> None:
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self._lock = threading.Lock()
        self._any = False
        if file:
            self._load(file)

    def _load(self, file: Path) -> None:
        try:
            lines = read_small_text(file)
        except ValueError as error:
            raise ConfigError(f"{file.name}: {error}") from None
        problems = []
        for number, line in enumerate(lines, 1):
            line = line.replace("\u200b", "").strip().removeprefix("#HttpOnly_")
            if not line or line.startswith("#"):
                continue
            if not (match := _LINE.fullmatch(line)):
                problems.append(
                    f"{file.name}:{number}: expected a cookies.txt line: host, TRUE or FALSE, path, TRUE or FALSE,"
                    " expiry, name and value, with tabs between"
                )
                continue
            host, subdomains, path, secure, expires, name, value = match.groups()
            host = re.sub(r":\d+$", "", host.lower().lstrip("."))
            shared = subdomains.upper() == "TRUE" and "." in host and not host.replace(".", "").isdigit()
            cookie = create_cookie(  # type: ignore[no-untyped-call]
                name,
                value.encode().decode("latin-1"),
                # The jar knows a host without a dot as HOST.local.
                domain="." + host if shared else host if "." in host else host + ".local",
                path=path,
                secure=secure.upper() == "TRUE",
                expires=max(int(expires or 0), 0) or None,
            )
            cookie.domain_specified = shared
            self._jar.set_cookie(cookie)
            self._any = True
        if problems:
            raise ConfigError(*problems[:20])

    def header(self, url: str) -> str:
        if not self._any:
            return ""
        request = Request(url)
        with self._lock:
            self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def take(self, reply: Reply) -> None:
        if not reply.header("set-cookie"):
            return
        message = Message()
        for value in reply.every("set-cookie"):
            message["Set-Cookie"] = re.sub(r"[\x00-\x1f]", "", value)
        response: Any = SimpleNamespace(info=lambda: message)
        with self._lock:
            self._jar.extract_cookies(response, Request(reply.url))
            self._any = True
