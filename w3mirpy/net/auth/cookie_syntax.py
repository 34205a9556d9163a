"""Reads cookies: from a Set-Cookie header as RFC 6265 section 5 has it, and from a browser's cookies.txt."""

import calendar
import ipaddress
import math
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import read_small_text

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_LARGEST = 4096
_CONTROLS = lazy(r"[\x00-\x08\x0a-\x1f\x7f]")
_DATE_DELIMITERS = lazy(r"[\t -/;-@\[-`{-~]+")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DATE_PARTS = {
    "time": lazy(r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?![0-9])"),
    "day": lazy(r"[0-9]{1,2}(?![0-9])"),
    "month": lazy("|".join(_MONTHS)),
    "year": lazy(r"[0-9]{2,4}(?![0-9])"),
}
# With tabs between the fields, a path or a name may hold spaces, and a name may be empty.
_TABBED_LINE = lazy(r"(?i)(\S+)\t(TRUE|FALSE)\t([^\t]*)\t(TRUE|FALSE)\t(?:(-?\d{1,18})(?:\.\d+)?)?\t([^\t]*)\t(.*)")
_SPACED_LINE = lazy(
    r"(?i)(\S+)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)"
    r"(?:\s+(-?\d{1,18})(?:\.\d+)?(?:\t| +(?!\d{3}\s))|\t\t)(\S+)\s*(.*)"
)


class Cookie(NamedTuple):
    """One cookie. Its text is Latin-1, as in a header."""

    name: str
    value: str
    domain: str
    host_only: bool
    path: str
    secure: bool
    expires: float
    """By our clock. It is infinite for a cookie that lasts for the session."""
    created: int = 0
    """Its place in the order in which the cookies were first set."""


def domains_of(host: str) -> list[str]:
    """Returns the domains whose cookies `host` may get: itself and, unless it is an IP address, each one above it."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        labels = host.split(".")
        return [".".join(labels[start:]) for start in range(len(labels))]
    return [host]


@cache
def _public_suffixes() -> "PublicSuffixList":
    # Reading the list takes a while, and few runs need it.
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def parse_date(text: str) -> int | None:
    """Returns the time that a cookie's date stands for, or None if it is no date."""
    found: dict[str, re.Match[str]] = {}
    for token in _DATE_DELIMITERS.split(text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match
                break
    if len(found) < len(_DATE_PARTS):
        return None
    year = int(found["year"][0])
    if year < 70:
        year += 2000
    elif year < 100:
        year += 1900
    hour, minute, second = map(int, found["time"].groups())
    try:
        moment = datetime(year, _MONTHS.index(found["month"][0]) + 1, int(found["day"][0]), hour, minute, second)
    except ValueError:
        return None
    return calendar.timegm(moment.timetuple()) if year > 1600 else None


def from_header(header: str, host: str, path: str, *, now: float, server_now: float) -> Cookie | None:
    """Returns the cookie that a reply from this host and path sets, or None if it must be ignored.

    As in browsers, `Expires` is read by the server's clock, so that a wrong clock on either side ends no session.
    """
    pair, *attributes = _CONTROLS.sub("", header).split(";")
    name, value = pair.split("=", 1) if "=" in pair else ("", pair)
    name, value = name.strip(" \t"), value.strip(" \t")
    if not 0 < len(name) + len(value) <= _LARGEST:
        return None
    own_folder = path.rpartition("/")[0] or "/"
    cookie_path = own_folder
    domain = ""
    secure = False
    lifetime = math.inf
    max_age = None
    for attribute in attributes:
        key, _, text = attribute.partition("=")
        key, text = key.strip(" \t").lower(), text.strip(" \t")
        if key == "expires" and (date := parse_date(text)) is not None:
            lifetime = date - server_now
        elif key == "max-age" and re.fullmatch("-?[0-9]+", text):
            max_age = float(text)
        elif key == "domain" and text:
            domain = text.removeprefix(".").lower()
        elif key == "path":
            cookie_path = text if text.startswith("/") else own_folder
        elif key == "secure":
            secure = True
    if max_age is not None:
        lifetime = max_age
    if domain and domain != host and (domain not in domains_of(host) or _public_suffixes().is_public(domain)):
        return None
    return Cookie(name, value, domain or host, not domain, cookie_path, secure, now + lifetime)


def from_file(file: Path) -> list[Cookie]:
    """Returns the cookies of a cookies.txt. Raises ConfigError, naming each line that is none but never showing it."""
    try:
        lines = read_small_text(file)
    except ValueError as error:
        raise ConfigError(f"{file.name}: {error}") from None
    cookies = []
    problems = []
    for number, line in enumerate(lines, 1):
        line = line.replace("\u200b", "").lstrip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        if fields := _TABBED_LINE.fullmatch(line) or _SPACED_LINE.fullmatch(line.rstrip()):
            cookies.append(_from_fields(fields))
        else:
            problems.append(
                f"{file.name}:{number}: expected a cookies.txt line: host, TRUE or FALSE, path, TRUE or FALSE,"
                " expiry, name and value, with tabs between"
            )
    if problems:
        raise ConfigError(*problems[:20])
    return cookies


def _from_fields(fields: re.Match[str]) -> Cookie:
    host, subdomains, path, secure, expires, name, value = fields.groups("0")
    # Some programs write a port after the host. An IPv6 address has colons of its own.
    host = re.sub(r"^([^:]*|\[.*\]):\d+$", r"\1", host.lower().lstrip(".")).strip("[]")
    return Cookie(
        name=name.strip().encode().decode("latin-1"),
        value=value.strip().encode().decode("latin-1"),
        domain=host,
        host_only=subdomains.upper() == "FALSE" or "." not in host,
        path=path or "/",
        secure=secure.upper() == "TRUE",
        expires=int(expires) if int(expires) > 0 else math.inf,
    )
