"""A request as the browser makes it."""

import base64
from dataclasses import dataclass
from typing import Any, NamedTuple

from w3mirpy.scope import urls

_SET_BY_THE_BROWSER = (
    *("user-agent", "referer", "cookie", "accept-encoding", "upgrade-insecure-requests", "content-length"),
    *("cache-control", "pragma", "if-", "sec-", "purpose", "ping-", "intervention"),
)


@dataclass(frozen=True)
class BrowserRequest:
    kind: str
    """What it is for, as the DevTools protocol says: `Document`, `Script`, `XHR`, `Image` and so on."""
    method: str
    url: str
    headers: dict[str, str]
    """Without those that any request has. The names are in lower case."""
    body: bytes | None
    """None if the browser does not show it, as for a file or a stream."""

    @classmethod
    def from_event(cls, event: dict[str, Any]) -> "BrowserRequest":
        """Reads the event `Fetch.requestPaused`."""
        request = event["request"]
        named = {name.lower(): value for name, value in request["headers"].items()}
        headers = {name: value for name, value in named.items() if not name.startswith(_SET_BY_THE_BROWSER)}
        if headers.get("accept") == "*/*":
            del headers["accept"]
        entries = request.get("postDataEntries", [{}] if request.get("hasPostData") else [])
        is_shown = all("bytes" in entry for entry in entries)
        body = b"".join(base64.b64decode(entry["bytes"]) for entry in entries) if is_shown else None
        return cls(event["resourceType"], request["method"].upper(), request["url"], headers, body)

    @property
    def is_by_script(self) -> bool:
        """Whether a script reads the reply itself."""
        return self.kind in ("XHR", "Fetch")

    @property
    def is_cross_origin(self) -> bool:
        return self.headers.get("origin", urls.origin(self.url)) != urls.origin(self.url)

    @property
    def endpoint(self) -> str:
        """The URL without its query."""
        return self.url.partition("?")[0]


class BrowserReply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes = b""
    may_be_cached: bool = False
