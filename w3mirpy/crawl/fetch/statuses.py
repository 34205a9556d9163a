"""What a reply's status and headers mean for a visit."""

import re
import time
from http import HTTPStatus
from urllib.parse import unquote

from w3mirpy.base.dates import moment
from w3mirpy.base.patterns import lazy
from w3mirpy.crawl.guards.challenges import challenge_in
from w3mirpy.net.client import location_of
from w3mirpy.net.reply import FetchError, Reply
from w3mirpy.scope import urls

_HOLD_WITHOUT_ADVICE = 60
_REFRESH = lazy(r"""(?i)0+(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""")
_FILENAME = lazy(r"""(?i);\s*filename(\*?)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))""")


class BusyError(Exception):
    """The host asks to be left alone for `seconds`."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


def conditions(etag: str, modified: str) -> dict[str, str]:
    """The headers that ask for a body only if it differs from the one with these validators."""
    return {name: value for name, value in (("If-None-Match", etag), ("If-Modified-Since", modified)) if value}


def status_text(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"status {status}"


def redirect_target(reply: Reply) -> str:
    """Where a redirect leads, or a `Refresh` header that sends a browser on at once. Else nothing."""
    if reply.is_redirect:
        return location_of(reply)
    refresh = reply.status == 200 and _REFRESH.match(reply.header("refresh"))
    target = location_of(reply, refresh[1]) if refresh else ""
    return target if target.startswith(urls.SCHEMES) and urls.identity(target) != urls.identity(reply.url) else ""


def refuse_challenge(reply: Reply, body: bytes) -> None:
    if name := challenge_in(reply, body):
        raise FetchError(f"a bot challenge by {name}; ask the site's owner to let w3mir in", transient=False)


def raise_if_trouble(reply: Reply, body: bytes) -> None:
    """Raises for a status that says nothing about the document itself."""
    refuse_challenge(reply, body)
    text, advice = status_text(reply.status), reply.header("retry-after").strip()
    if reply.status in (429, 503):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?", advice):
            raise BusyError(text, float(advice))
        if until := moment(advice):
            raise BusyError(text, max(0, until - (moment(reply.header("date")) or time.time())))
        if reply.status == 429:
            raise BusyError(text, _HOLD_WITHOUT_ADVICE)
    if reply.status >= 500 or reply.status == 408:
        raise FetchError(text)


def offered_name(reply: Reply) -> str:
    """The file name in Content-Disposition, without any folder."""
    name = ""
    for star, quoted, bare in _FILENAME.findall(";" + reply.header("content-disposition")[:2000]):
        text = re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()
        if star:
            encoding = "latin-1" if text.lower().startswith("iso-8859-1") else "utf-8"
            name = unquote(text.split("'", 2)[-1], encoding)
            break
        try:
            name = unquote(text.encode("latin-1").decode())
        except UnicodeError:
            name = text
    return re.split(r"[/\\]", name)[-1].strip()
