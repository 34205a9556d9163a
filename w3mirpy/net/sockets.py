"""A transport's sockets: opened only to addresses that the guard has checked, and cut when the run stops."""

import contextlib
import errno
import selectors
import socket
import threading
import time
import weakref

from w3mirpy.base import limits, platform
from w3mirpy.base.stop import StoppedError
from w3mirpy.net.guard import Guard
from w3mirpy.net.reply import FetchError

_POLL_SECONDS = 0.05


def cut(connection: socket.socket) -> None:
    """Wakes the thread that waits on the socket, which is of no more use."""
    with contextlib.suppress(OSError):
        # A TLS socket's own method would drop its TLS state under the thread that is reading.
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
        platform.wake_reader(connection)


class Sockets:
    """Opens connections, and can cut them all from another thread."""

    def __init__(self, guard: Guard, timeout: float) -> None:
        self.timeout = timeout
        self._guard = guard
        self._open: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._aborted = False
        self._lock = threading.Lock()

    def connect(self, host: str, port: int, *, is_proxy: bool = False) -> socket.socket:
        """Connects to the first address of `host` that answers. Raises FetchError, RefusedError or StoppedError."""
        self.raise_if_aborted()
        cause = ""
        for address in self._guard.addresses(host, is_proxy=is_proxy):
            try:
                return self._connect_to(address, port)
            except OSError as error:
                cause = (platform.socket_cause(error) or "timed out").lower()
        peer = f"the proxy {host}" if is_proxy else host
        raise FetchError(f"cannot connect to {peer}:{port}: {cause}", unreachable=True)

    def _connect_to(self, address: str, port: int) -> socket.socket:
        family, kind, protocol, _, target = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        connection = socket.socket(family, kind, protocol)
        try:
            connection.setblocking(False)
            code = connection.connect_ex(target)
            if code in (errno.EINPROGRESS, errno.EWOULDBLOCK):
                code = self._wait_for(connection)
            if code:
                raise OSError(code, platform.socket_words(code))
            connection.settimeout(self.timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.add(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _wait_for(self, connection: socket.socket) -> int:
        """Returns the connect's error number. It polls, because not every system lets a connect be interrupted."""
        deadline = time.monotonic() + self.timeout
        with selectors.DefaultSelector() as selector:
            selector.register(connection, selectors.EVENT_WRITE)
            while not selector.select(_POLL_SECONDS):
                self.raise_if_aborted()
                if time.monotonic() > deadline:
                    raise TimeoutError
        return connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)

    def add(self, connection: socket.socket) -> None:
        """Makes `abort` cut this socket too. Raises StoppedError if it is too late for that."""
        with self._lock:
            self.raise_if_aborted()
            self._open.add(connection)

    def abort(self) -> None:
        """Wakes every thread that waits on one of the sockets. Each socket is still closed by its owner."""
        with self._lock:
            self._aborted = True
            for connection in self._open:
                cut(connection)

    def raise_if_aborted(self) -> None:
        """Call this after each read: a socket that was cut looks like one that the server closed."""
        if self._aborted:
            raise StoppedError


class TrickleWatch:
    """Notices a peer that sends just enough never to time out."""

    def __init__(self, timeout: float) -> None:
        self._window = 2 * timeout
        self._waited = 0.0
        self._received = 0

    def note(self, seconds: float, size: int) -> None:
        """Counts one read. Raises FetchError if the reads of the last while brought too little."""
        self._waited += seconds
        self._received += size
        if self._waited > self._window:
            if size and self._received < self._waited * limits.SLOWEST_BYTES_A_SECOND:
                raise FetchError(f"the reply trickles: {self._received} bytes in {self._waited:.0f} s")
            self._waited, self._received = 0, 0
