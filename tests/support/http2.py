"""HTTP/2 in front of a `Site`: each stream is answered in HTTP/1.1, and the answer is turned into frames."""

import contextlib
import queue
import selectors
import socket
import ssl
import threading
from dataclasses import dataclass, field

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame


@dataclass
class Http2:
    streams: int = 100
    """How many at once it says that it takes."""
    refuses_above: int = 1000
    """How many it really takes."""
    instead: bytes | None = None
    """What it sends in place of HTTP/2."""
    most_at_once: int = 0
    refused: int = 0
    cancelled: list = field(default_factory=list)


class Stream:
    """A route's function may call `reset`, `go_away`, `send_raw` or `hang_up`, and then answer or return None."""

    def __init__(self, gateway, number, headers):
        self.gateway, self.number, self.headers = gateway, number, headers
        self.body = self.unsent = b""
        self.left = self.socket = None
        self.has_head = self.is_answered = self.is_chunked = False

    def reset(self, code):
        self.gateway.call(lambda: self.gateway.reset(self, code))

    def go_away(self, last, code=ErrorCodes.NO_ERROR):
        self.gateway.call(lambda: self.gateway.go_away(last, code))

    def send_raw(self, data):
        self.gateway.call(lambda: self.gateway.send(data))

    def hang_up(self):
        self.gateway.call(lambda: self.gateway.socket.shutdown(socket.SHUT_RDWR))


class Gateway:
    """One connection. Only the thread that calls `run` touches it."""

    def __init__(self, secured, options, answer):
        self.socket, self._options, self._answer = secured, options, answer
        config = H2Configuration(client_side=False, header_encoding="latin-1", validate_outbound_headers=False)
        self._protocol = H2Connection(config)
        self._protocol.local_settings = Settings(False, {SettingCodes.MAX_CONCURRENT_STREAMS: options.streams})
        self._streams, self._calls, self._last = {}, queue.Queue(), float("inf")
        self._selector = selectors.DefaultSelector()

    def call(self, function):
        done = threading.Event()
        self._calls.put((function, done))
        done.wait(5)

    def run(self):
        if self._options.instead is not None:
            self.socket.sendall(self._options.instead)
            while self.socket.recv(9999):
                pass
            return
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._protocol.initiate_connection()
        self._selector.register(self.socket, selectors.EVENT_READ)
        with self._selector, contextlib.suppress(OSError, H2Error):
            while self._turn():
                self.send()
        for stream in self._streams.values():
            if stream.socket:
                stream.socket.close()

    def send(self, more=b""):
        self.socket.sendall(self._protocol.data_to_send() + more)

    def reset(self, stream, code):
        self._protocol.reset_stream(stream.number, code)
        self._forget(stream)

    def go_away(self, last, code):
        self._last = last
        self.send(GoAwayFrame(last_stream_id=last, error_code=code).serialize())
        for stream in [each for each in self._streams.values() if each.number > last]:
            self._forget(stream)

    def _forget(self, stream):
        if self._streams.pop(stream.number, None) and stream.socket:
            if not stream.is_answered:
                self._selector.unregister(stream.socket)
            stream.socket.close()

    def _turn(self):
        for key, _ in self._selector.select(0.005):
            if not key.data and not self._read_client():
                return False
            if key.data and key.data.number in self._streams:
                self._read_answer(key.data)
        for stream in list(self._streams.values()):
            self._pass_on(stream)
        while not self._calls.empty():
            function, done = self._calls.get()
            function()
            done.set()
        return True

    def _read_client(self):
        self.socket.setblocking(False)
        try:
            data = self.socket.recv(1 << 16)
        except ssl.SSLWantReadError:
            return True
        finally:
            self.socket.setblocking(True)
        for event in self._protocol.receive_data(data):
            stream = self._streams.get(getattr(event, "stream_id", 0))
            if isinstance(event, events.RequestReceived) and event.stream_id <= self._last:
                self._begin(Stream(self, event.stream_id, dict(event.headers)))
            elif stream and isinstance(event, events.DataReceived):
                stream.body += event.data
                self._protocol.acknowledge_received_data(event.flow_controlled_length, stream.number)
            elif stream and isinstance(event, events.StreamEnded):
                self._ask(stream)
            elif stream and isinstance(event, events.StreamReset):
                self._options.cancelled.append(stream.headers[":path"])
                self._forget(stream)
        return bool(data)

    def _begin(self, stream):
        if len(self._streams) >= self._options.refuses_above:
            self._options.refused += 1
            self.reset(stream, ErrorCodes.REFUSED_STREAM)
        else:
            self._streams[stream.number] = stream
            self._options.most_at_once = max(self._options.most_at_once, len(self._streams))

    def _ask(self, stream):
        headers = stream.headers
        lines = [f"{headers[':method']} {headers[':path']} HTTP/1.1", f"Host: {headers[':authority']}"]
        lines += [f"{name}: {value}" for name, value in headers.items() if name[0] != ":"]
        stream.socket, theirs = socket.socketpair()
        threading.Thread(target=self._answer, args=(theirs, stream), name="request", daemon=True).start()
        stream.socket.sendall("\r\n".join([*lines, "", ""]).encode("latin-1") + stream.body)
        self._selector.register(stream.socket, selectors.EVENT_READ, stream)

    def _read_answer(self, stream):
        data = b""
        with contextlib.suppress(ConnectionError):
            data = stream.socket.recv(1 << 20)
        stream.unsent += data
        if not data:
            stream.is_answered = True
            self._selector.unregister(stream.socket)

    def _pass_on(self, stream):
        while not stream.has_head and b"\r\n\r\n" in stream.unsent:
            head, _, stream.unsent = stream.unsent.partition(b"\r\n\r\n")
            self._send_head(stream, *head.decode("latin-1").split("\r\n"))
        while stream.has_head and stream.unsent:
            size = min(self._protocol.local_flow_control_window(stream.number), len(stream.unsent), 1 << 14)
            if not size:
                return
            self._protocol.send_data(stream.number, stream.unsent[:size])
            stream.unsent = stream.unsent[size:]
            stream.left = stream.left and stream.left - size
        if stream.has_head and (stream.left == 0 or (stream.is_answered and not (stream.left or stream.is_chunked))):
            self._protocol.end_stream(stream.number)
            self._forget(stream)
        elif stream.is_answered:
            self.reset(stream, ErrorCodes.INTERNAL_ERROR)

    def _send_head(self, stream, status_line, *lines):
        status = status_line.split()[1]
        fields = [(name.lower(), value) for name, _, value in (line.partition(": ") for line in lines)]
        if status_line.startswith("ICY"):
            fields.append(("icy-name", "radio"))
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in [(":status", status), *fields]]
        self._protocol.send_headers(stream.number, encoded)
        stream.has_head, named = status >= "200", dict(fields)
        # Tests send chunks only to break off in them.
        stream.is_chunked = "transfer-encoding" in named
        if "content-length" in named and stream.headers[":method"] != "HEAD":
            stream.left = int(named["content-length"])
