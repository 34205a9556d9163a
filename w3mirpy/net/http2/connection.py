"""One HTTP/2 connection, shared by the threads that make requests.

`h2` keeps the protocol's state. A thread of the connection's own reads the socket, and hands each stream what is its.
One lock covers that state and the socket, since TLS cannot be read and written at the same time.
"""

import selectors
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error
from h2.settings import SettingCodes
from h2.settings import Settings as H2Settings

from w3mirpy.base import limits
from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.net.http.framing import PIECE
from w3mirpy.net.http2.allowance import MOST_STREAMS, Allowance
from w3mirpy.net.http2.failures import (
    BrokenError,
    HangupError,
    Http1RequiredError,
    RefusedStreamError,
    StreamError,
    UnprocessedError,
)
from w3mirpy.net.http2.messages import RawFields
from w3mirpy.net.reply import FetchError
from w3mirpy.net.sockets import TrickleWatch, cut

_WINDOW = 2 << 20
"""How much of one body the server may send before we have taken it."""
_WINDOW_UNDER_RATE = 64 << 10
_IDLE_SECONDS = 15
_POLL_SECONDS = 0.05


class _Protocol(H2Connection):
    def __init__(self, window: int) -> None:
        # `messages` checks the headers, in a way that costs one stream and not the connection.
        config = H2Configuration(
            validate_inbound_headers=False, normalize_inbound_headers=False, validate_outbound_headers=False
        )
        super().__init__(config)
        ours = {
            SettingCodes.ENABLE_PUSH: 0,
            SettingCodes.INITIAL_WINDOW_SIZE: window,
            SettingCodes.MAX_HEADER_LIST_SIZE: limits.HEADER_SIZE,
        }
        self.local_settings = H2Settings(initial_values=ours)
        self.decoder.max_header_list_size = limits.HEADER_SIZE
        self.initiate_connection()
        # With room to spare, bodies that nobody reads just now do not hold up the others.
        self.increment_flow_control_window(4 * MOST_STREAMS * window)

    def _receive_goaway_frame(self, frame: Any) -> tuple[list[Any], list[events.Event]]:
        """`h2` would refuse all that follows, though the server still finishes the requests that it has taken."""
        event = events.ConnectionTerminated()
        event.error_code, event.last_stream_id = frame.error_code, frame.last_stream_id
        return [], [event]


@dataclass
class Stream:
    """One request, and what has come of its reply. Times are those of `time.monotonic`."""

    id: int
    among: int
    """How many requests were under way when it was sent, itself included."""
    stop: Stop
    changed: threading.Condition
    sent_at: float = field(default_factory=time.monotonic)
    answered_at: float = 0
    queued_until: float = 0
    """When the body of an earlier request last arrived. A server may finish those first, so that is no silence."""
    head: RawFields | None = None
    pieces: deque[bytes] = field(default_factory=deque)
    unacknowledged: int = 0
    """How much of the window `pieces` take up."""
    is_over: bool = False
    failure: FetchError | None = None


def _name_of(code: int | None) -> str:
    names = {int(each): each.name for each in ErrorCodes}
    return names.get(code or 0, f"error {code}")


class Connection:
    """Takes over a socket on which HTTP/2 was agreed. It closes itself when it has been idle for a while."""

    def __init__(self, secured: ssl.SSLSocket, settings: Settings, allowance: Allowance) -> None:
        self._socket, self._timeout, self._allowance = secured, settings.timeout, allowance
        self._protocol = _Protocol(_WINDOW_UNDER_RATE if settings.rate else _WINDOW)
        self._streams: dict[int, Stream] = {}
        """Those on which the server has more to send."""
        self._lock = threading.Lock()
        self._room = threading.Condition(self._lock)
        self._is_greeted = self._has_answered = self._is_closed = False
        self._heard_at = time.monotonic()
        self.takes_requests = True
        self._reader = threading.Thread(target=self._read_until_closed, daemon=True)
        self._reader.start()

    @property
    def most_streams(self) -> int:
        """How many requests may be under way now. It is one until the server has named its own limit."""
        theirs = self._protocol.remote_settings.max_concurrent_streams if self._is_greeted else 1
        return min(theirs, self._allowance.streams)

    def ask(self, fields: RawFields, body: bytes | None, stop: Stop) -> Stream:
        """Sends a request, and waits for the reply's headers. The caller must `release` the stream.

        Raises FetchError or StoppedError.
        """
        with self._lock:
            stream = self._open(fields, stop, has_body=bool(body))
        try:
            with stop.calling(partial(self._wake, stream)), self._lock:
                if body:
                    self._send_body(stream, body)
                began = time.monotonic()
                while stream.head is None:
                    self._wait(stream, began)
        except BaseException:
            self.release(stream)
            raise
        return stream

    def _open(self, fields: RawFields, stop: Stop, *, has_body: bool) -> Stream:
        while self.takes_requests and len(self._streams) >= self.most_streams:
            if not self.most_streams:
                raise Http1RequiredError("the server allows no request over HTTP/2")
            self._room.wait(_POLL_SECONDS)
            stop.check()
        if not self.takes_requests:
            raise UnprocessedError("the server closed the connection")
        number = self._protocol.get_next_available_stream_id()
        self._protocol.send_headers(number, list(fields), end_stream=not has_body)
        stream = self._streams[number] = Stream(number, len(self._streams) + 1, stop, threading.Condition(self._lock))
        self._flush()
        return stream

    def _send_body(self, stream: Stream, body: bytes) -> None:
        rest, began = memoryview(body), time.monotonic()
        while rest and not stream.is_over:
            size = min(self._protocol.local_flow_control_window(stream.id), self._protocol.max_outbound_frame_size)
            if size > 0:
                self._protocol.send_data(stream.id, bytes(rest[:size]), end_stream=size >= len(rest))
                self._flush()
                rest, began = rest[size:], time.monotonic()
            else:
                self._wait(stream, began)

    def body(self, stream: Stream) -> Iterator[bytes]:
        """Yields the reply's body as it arrives. Raises FetchError or StoppedError."""
        watch = TrickleWatch(self._timeout)
        while stream.pieces or not stream.is_over or stream.failure:
            began = time.monotonic()
            with stream.stop.calling(partial(self._wake, stream)), self._lock:
                while not stream.pieces and (not stream.is_over or stream.failure):
                    self._wait(stream, began)
                data = b"".join(stream.pieces)
                self._acknowledge(stream)
            watch.note(max(time.monotonic() - max(began, stream.queued_until), 0), len(data))
            if data:
                yield data

    def _wait(self, stream: Stream, began: float) -> None:
        """Waits for news of a stream that has had none since `began`. Raises if none is to come."""
        stream.stop.check()
        if stream.failure:
            raise stream.failure
        left = max(began, stream.queued_until) + self._timeout - time.monotonic()
        if left > 0:
            stream.changed.wait(left)
            return
        message = f"timed out: silent for {self._timeout:g} s"
        if self._heard_at < began:
            # The connection may be dead, without either end having been told.
            self.takes_requests = False
        if not self._is_greeted:
            raise BrokenError(message)
        raise FetchError(message, unreachable=stream.head is None)

    def _wake(self, stream: Stream) -> None:
        with self._lock:
            stream.changed.notify()

    def _acknowledge(self, stream: Stream) -> None:
        """Drops what has arrived, and lets the server send as much again."""
        if stream.unacknowledged and not self._is_closed:
            self._protocol.acknowledge_received_data(stream.unacknowledged, stream.id)
            self._flush()
        stream.pieces.clear()
        stream.unacknowledged = 0

    def release(self, stream: Stream) -> None:
        """Tells the server to send no more of this reply, if it has not ended."""
        with self._lock:
            if not self._is_closed and not self._is_closed_stream(stream):
                self._protocol.reset_stream(stream.id, ErrorCodes.CANCEL)
                self._flush()
            self._end(stream, StreamError("the reply was closed"))
            self._acknowledge(stream)
            if not (self.takes_requests or self._streams):
                self._cut()

    def _is_closed_stream(self, stream: Stream) -> bool:
        state = self._protocol.streams.get(stream.id)
        return state is None or state.closed

    def retire(self) -> None:
        """Closes the connection as soon as the requests under way have ended."""
        with self._lock:
            self.takes_requests = False
            if not self._streams:
                self._cut()

    def close(self) -> None:
        """Ends all requests, and waits for the thread to end."""
        with self._lock:
            self._cut()
        self._reader.join()

    @property
    def is_closed(self) -> bool:
        return not self._reader.is_alive()

    def _cut(self) -> None:
        """Wakes the reader, which then closes the connection."""
        self.takes_requests = False
        if not self._is_closed:
            # Through a proxy that itself speaks TLS, urllib3 has wrapped the socket once more.
            cut(getattr(self._socket, "socket", self._socket))

    def _flush(self) -> None:
        if data := self._protocol.data_to_send():
            try:
                self._socket.sendall(data)
            except TimeoutError:
                self._cut()
            except OSError:
                # The reader comes to the same end, after the replies that the server sent before it closed.
                self.takes_requests = False

    def _end(self, stream: Stream, failure: FetchError | None = None) -> None:
        if self._streams.pop(stream.id, None):
            stream.is_over, stream.failure = True, failure
            stream.changed.notify()
            self._room.notify()

    # The rest runs in the reader's thread.

    def _read_until_closed(self) -> None:
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(self._socket, selectors.EVENT_READ)
                has_more = True
                while not self._is_closed:
                    is_idle = not has_more and not selector.select(_IDLE_SECONDS)
                    with self._lock:
                        has_more = self._read(is_idle=is_idle)
        except (OSError, ValueError):
            # On Windows, cutting a socket also closes it, and then it cannot be waited for.
            if self._socket.fileno() != -1:
                raise
        finally:
            with self._lock:
                self._close(BrokenError, "the connection was closed")
            self._socket.close()

    def _read(self, *, is_idle: bool) -> bool:
        """Deals with what has arrived, and says whether there may be more."""
        try:
            if self._streams or (self.takes_requests and not is_idle):
                data, has_more = self._receive()
                self._take(data)
                return has_more
            self._protocol.close_connection()
            self._flush()
            self._close(HangupError, "the connection was closed")
        except OSError as error:
            self._close(HangupError if self._has_answered else BrokenError, error.strerror or str(error))
        except (H2Error, ValueError) as error:
            self._flush()
            self._close(BrokenError, f"the server broke the rules of HTTP/2: {str(error)[:200]}")
        return False

    def _receive(self) -> tuple[bytes, bool]:
        """Returns what has arrived, without waiting, and whether there may be more."""
        data = bytearray()
        self._socket.settimeout(0)
        try:
            while len(data) < PIECE:
                piece = self._socket.recv(PIECE)
                if not piece:
                    raise ConnectionResetError("the server closed the connection")
                data += piece
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            return bytes(data), False
        except OSError:
            # The next read meets it again.
            if not data:
                raise
        finally:
            self._socket.settimeout(self._timeout)
        return bytes(data), True

    def _take(self, data: bytes) -> None:
        if data:
            self._heard_at = time.monotonic()
        for event in self._protocol.receive_data(data):
            if stream := self._streams.get(getattr(event, "stream_id", 0)):
                self._take_for(stream, event)
            elif isinstance(event, events.ConnectionTerminated):
                self._take_goaway(event)
            elif isinstance(event, events.RemoteSettingsChanged | events.WindowUpdated):
                self._is_greeted = True
                self._room.notify_all()
                for each in self._streams.values():
                    each.changed.notify()
        self._flush()

    def _take_for(self, stream: Stream, event: events.Event) -> None:
        if isinstance(event, events.DataReceived):
            stream.unacknowledged += event.flow_controlled_length
            if event.data:
                stream.pieces.append(event.data)
                for later in self._streams.values():
                    if later.id > stream.id:
                        later.queued_until = self._heard_at
        elif isinstance(event, events.ResponseReceived):
            stream.head, stream.answered_at, self._has_answered = event.headers, self._heard_at, True
        elif isinstance(event, events.StreamEnded):
            self._end(stream)
        elif isinstance(event, events.StreamReset):
            kinds = {ErrorCodes.REFUSED_STREAM: RefusedStreamError, ErrorCodes.HTTP_1_1_REQUIRED: Http1RequiredError}
            kind = kinds.get(event.error_code, StreamError)  # type: ignore[call-overload]
            if kind is RefusedStreamError:
                self._allowance.refused(stream.among)
            self._fail(stream, kind, f"the server reset the stream ({_name_of(event.error_code)})")
        stream.changed.notify()

    def _take_goaway(self, event: events.ConnectionTerminated) -> None:
        self.takes_requests = False
        self._room.notify_all()
        last, code = event.last_stream_id or 0, event.error_code
        if code == ErrorCodes.ENHANCE_YOUR_CALM:
            self._allowance.refused(len(self._streams))
        is_routine = code == ErrorCodes.NO_ERROR and last > 0
        for stream in list(self._streams.values()):
            if stream.id > last:
                kind = UnprocessedError if is_routine else Http1RequiredError
                self._fail(stream, kind, f"the server ended the connection ({_name_of(code)})")

    def _fail(self, stream: Stream, kind: type[StreamError], cause: str) -> None:
        what = "connection failed" if stream.head is None else "the body was cut short"
        self._end(stream, kind(f"{what}: {cause}"))

    def _close(self, kind: type[StreamError], cause: str) -> None:
        self.takes_requests, self._is_closed = False, True
        for stream in list(self._streams.values()):
            self._fail(stream, kind, cause)
        self._room.notify_all()
