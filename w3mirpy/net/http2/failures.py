"""The ways in which HTTP/2 fails, by what may be done about them."""

from w3mirpy.net.reply import FetchError


class StreamError(FetchError):
    """One request failed. The server may have acted on it."""


class HangupError(StreamError):
    """A connection that had worked was closed without notice, as servers do with those that were idle."""


class BrokenError(StreamError):
    """The server's HTTP/2 does not work at all."""


class UnprocessedError(StreamError):
    """The server has not acted on the request, so even a POST may be sent again."""


class RefusedStreamError(UnprocessedError):
    """The server has too much to do."""


class Http1RequiredError(UnprocessedError):
    """The server says that it answers this request only over HTTP/1.1."""
