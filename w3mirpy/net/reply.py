"""What goes to a server and what comes back, whatever the protocol."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from w3mirpy.base.stop import Stop
from w3mirpy.scope.reasons import Reason


class FetchError(Exception):
    """A request that failed. `transient` ones are worth another try; `unreachable` ones count against the host."""

    def __init__(self, reason: str, *, transient: bool = True, unreachable: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient
        self.unreachable = unreachable


class RedirectError(FetchError):
    """Redirects that lead nowhere: round in a loop, or to something that is not a web address."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, transient=False)


class RefusedError(Exception):
    """A request that we will not make, or a body that we will not take."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


@dataclass
class Request:
    """One request. `url` is absolute and has no fragment, user or password."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    recorded: bool = True
    """False for traffic that must reach no log or archive, such as a login."""
    confidential: bool = False
    """The body holds a password, so no redirect may take it to another party."""
    stop: Stop | None = None
    """Ends this request alone, with StoppedError, if the transport can cut a read short."""


@dataclass
class Reply:
    """A server's answer, whose body is still to be read. Whoever has it must call `close`."""

    url: str
    status: int
    fields: list[tuple[str, str]] = field(default_factory=list)
    """The headers in order, with lower-case names, decoded as Latin-1."""
    raw: Iterator[bytes] = field(default_factory=lambda: iter(()))
    """The body without transfer coding but still with its content coding. Raises FetchError."""
    close: Callable[[], None] = lambda: None
    saved: float | None = None
    """If it comes from an archive and not from the server, when it was put there."""

    def __post_init__(self) -> None:
        self._headers = dict(self.fields)
        text = self.header("content-length")
        self.length = int(text) if text.isascii() and text.isdigit() and len(text) < 20 else None
        """The size of the body as it is sent, or None if the server does not say."""

    def header(self, name: str) -> str:
        """Returns the last header with this lower-case name, or ""."""
        return self._headers.get(name, "")

    def every(self, name: str) -> list[str]:
        """Returns every header with this lower-case name, in order."""
        return [value for key, value in self.fields if key == name] if name in self._headers else []

    @property
    def is_redirect(self) -> bool:
        """Whether the reply sends us to another address."""
        return self.status in (301, 302, 303, 307, 308) and bool(self.header("location"))


class Exchange(Protocol):
    """Is told the bytes of one request and its reply as they cross the wire, inside TLS."""

    def sent(self, data: bytes) -> None:
        """Takes the next piece of the request."""

    def received(self, data: bytes) -> None:
        """Takes the next piece of the reply."""

    def finish(self, *, whole: bool, address: str) -> None:
        """Called once. `whole` is false if the reply was not read to its end."""


Tap = Callable[[Request], Exchange]
"""Starts the exchange for a request.

It may make the request unconditional, if it has no copy of what a 304 would stand for.
"""
