"""What the client needs from a protocol, or from anything else that can answer requests."""

from typing import Protocol

from w3mirpy.net.reply import Reply, Request, Tap


class Transport(Protocol):
    """Carries requests to the origins that the client gives it. It must be safe to share between threads."""

    def send(self, request: Request, tap: Tap | None) -> Reply:
        """Makes one request, with just the headers that it has, and follows no redirect.

        Returns as soon as the status and headers are known; the caller reads the body and closes the reply.
        Raises FetchError or RefusedError. A transport that speaks HTTP/1 shows its bytes to `tap`.
        """

    def requests_at_once(self, origin: str) -> int:
        """How many requests the origin should have under way, by the config and by what is known of it so far."""

    def abort(self) -> None:
        """Ends at once every request and body read that is under way. Any thread may call it.

        It does not matter how they end, since the client turns every ending into StoppedError.
        """

    def close(self) -> None:
        """Closes the connections that are kept for later requests."""
