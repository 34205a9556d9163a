"""A request's and a reply's headers in HTTP/2's form (RFC 9113 section 8)."""

import re
from collections.abc import Iterable

from w3mirpy.net.http.framing import Fields, framing_of, with_length
from w3mirpy.net.reply import FetchError, Request
from w3mirpy.scope import urls

RawFields = Iterable[tuple[bytes, bytes]]

_ONLY_FOR_HTTP1 = frozenset(("connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"))
_FORBIDDEN = re.compile(r"[\0\r\n]")
_STATUS = re.compile(r"[2-9][0-9][0-9]")


def request_fields(request: Request, headers: dict[str, str]) -> RawFields:
    """Returns what to send for a request with these headers. Raises FetchError if they cannot be sent."""
    origin = urls.origin(request.url)
    named = {name.lower(): value for name, value in headers.items() if name.lower() not in _ONLY_FOR_HTTP1}
    if request.body is not None:
        named["content-length"] = str(len(request.body))
    fields = [
        (":method", request.method),
        (":scheme", "https"),
        (":authority", named.pop("host", origin.partition("://")[2])),
        (":path", request.url.removeprefix(origin) or "/"),
        *named.items(),
    ]
    for name, value in fields:
        if _FORBIDDEN.search(name + value) or max(name + value) > "\xff":
            raise FetchError(f"the header {name!r} has a character that cannot be sent", transient=False)
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in fields]


def status_and_fields(raw: RawFields) -> tuple[int, Fields]:
    """Returns a reply's status and headers, as `Reply` has them. Raises FetchError if they are malformed."""
    status, fields = "", []
    for raw_name, raw_value in raw:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1").strip(" \t")
        if _FORBIDDEN.search(name + value):
            raise FetchError("the server sent a malformed header")
        if name == ":status":
            status = value
        elif name not in _ONLY_FOR_HTTP1:
            fields.append((name, value))
    if not _STATUS.fullmatch(status):
        raise FetchError("the server sent a malformed status")
    return int(status), with_length(fields, framing_of(fields).length)
