"""What goes to a server and what comes back, whatever the protocol."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol


class FetchError(Exception):
    """A request that failed. `transient` ones are worth another try; `unreachable` ones count against the host."""

    def __init__(self, reason: str, *, transient: bool = True, unreachable: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient
        self.unreachable = unreachable


class RefusedError(Exception):
    """A request that we will not make, or a body that we will not take."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


@dataclass
class Request:
    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    recorded: bool = True
    """False for a login, whose traffic must reach no log or archive."""


@dataclass
class Reply:
    url: str
    status: int
    fields: list[tuple[str, str]] = field(default_factory=list)
    """The headers in order, with lower-case names, decoded as Latin-1."""
    raw: Iterator[bytes] = field(default_factory=lambda: iter(()))
    """The body without transfer coding but still with its content coding. Raises FetchError."""
    close: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._headers = dict(self.fields)

    def header(self, name: str) -> str:
        return self._headers.get(name, "")

    def every(self, name: str) -> list[str]:
        return [value for key, value in self.fields if key == name]

    @property
    def length(self) -> int | None:
        text = self.header("content-length")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else None

    @property
    def is_redirect(self) -> bool:
        return self.status in (301, 302, 303, 307, 308) and bool(self.header("location"))


class Exchange(Protocol):
    """Is told the bytes of one request and its reply as they cross the wire, inside TLS."""

    def sent(self, data: bytes) -> None: ...

    def received(self, data: bytes) -> None: ...

    def finish(self, *, whole: bool, address: str) -> None:
        """Called once. `whole` is false if the reply was not read to its end."""


Tap = Callable[[Request], Exchange]
"""May make the request unconditional, if it has no copy of what a 304 would stand for."""
