"""Logged-in FTP connections, and a pool that keeps them alive."""

import ftplib
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator

from w3mirpy import limits
from w3mirpy.config.settings import Credential
from w3mirpy.net.guard import Guard
from w3mirpy.net.reply import FetchError, RefusedError
from w3mirpy.net.wire import Watch

FAILURES = (OSError, EOFError, ftplib.Error)
_NOT_UNDERSTOOD = ("500", "502", "504")


class Session(ftplib.FTP):
    """One control connection. Text is Latin-1 both ways, so that names keep their bytes."""

    def __init__(self, guard: Guard, host: str, port: int, timeout: float, login: Credential | None) -> None:
        super().__init__(encoding="latin-1")
        self._guard, self._timeout, self.host, self._room = guard, timeout, host, 0
        self._unknown: set[str] = set()
        self.sock = guard.connect(host, port, timeout)
        self.file = self.sock.makefile("r", encoding=self.encoding, newline="\n")
        try:
            self._peer = self.sock.getpeername()[0]
            self.getresp()
            self._log_in(login)
            self.voidcmd("TYPE I")
            self.ask("OPTS", "UTF8 ON")
            self.home = self.pwd()
        except BaseException:
            self.close()
            raise

    def _log_in(self, login: Credential | None) -> None:
        words = (login.user, login.password) if login else ("anonymous", "anonymous@")
        try:
            self.login(*(word.encode(errors="surrogateescape").decode("latin-1") for word in words))
        except (ftplib.error_perm, ValueError) as error:
            # The server's own words may repeat a password.
            cause = "the user or password" if login else f"an anonymous login ({str(error)[:200]})"
            advice = "see Auth-User and Auth-Passwd, or ~/.netrc"
            raise FetchError(f"the FTP server refused {cause}; {advice}", transient=False) from None

    def getresp(self) -> str:
        self._room = limits.HEADER_SIZE
        return super().getresp()

    def getline(self) -> str:
        line = super().getline()
        self._room -= len(line) + 2
        if self._room < 0:
            raise FetchError("the FTP server's reply does not end", transient=False)
        return line

    def knows(self, command: str) -> bool:
        return command not in self._unknown

    def ask(self, command: str, argument: str = "") -> str | None:
        """The reply without its code, or None if the server says no."""
        if not self.knows(command):
            return None
        try:
            return self.sendcmd(f"{command} {argument}" if argument else command)[4:]
        except ftplib.error_perm as error:
            if str(error).startswith(_NOT_UNDERSTOOD):
                self._unknown.add(command)
            return None

    def _data_connection(self) -> socket.socket:
        """To the server itself, whatever address it names: that may be wrong, or somebody else's."""
        if found := re.search(r"\(\D{3}(\d{1,5})\D\)", self.ask("EPSV") or ""):
            port = int(found[1])
        elif found := re.search(r"(?:\d+,\s*){4}(\d{1,3}),\s*(\d{1,3})", self.ask("PASV") or ""):
            port = int(found[1]) * 256 + int(found[2])
        if not found or port > 65535:
            raise FetchError("the FTP server does not offer passive transfers", transient=False)
        try:
            return self._guard.connect(self._peer, port, self._timeout)
        except RefusedError:
            # The config allows this private address by its name alone.
            return self._guard.connect(self.host, port, self._timeout)

    def transfer(self, command: str, argument: str = "", offset: int = 0) -> socket.socket | None:
        """The data connection, or None if the server says no."""
        data, started = self._data_connection(), False
        try:
            if not offset or self.ask("REST", str(offset)) is not None:
                started = self.ask(command, argument) is not None
        finally:
            if not started:
                data.close()
        return data if started else None

    def receive(self, data: socket.socket) -> Iterator[bytes]:
        watch = Watch(self._timeout)
        with data:
            while True:
                began = time.monotonic()
                if not (chunk := data.recv(1 << 18)):
                    return
                watch.note(time.monotonic() - began, len(chunk))
                yield chunk

    def lines(self, command: str, argument: str = "") -> list[str] | None:
        """A listing of the current folder, or None if the server says no."""
        if not (self.knows(command) and (data := self.transfer(command, argument))):
            return None
        text = bytearray()
        for chunk in self.receive(data):
            text += chunk
            if len(text) > limits.PARSED_SIZE:
                raise FetchError(f"the listing is over the limit of {limits.PARSED_SIZE >> 20} MB", transient=False)
        self.voidresp()
        return re.findall(r"[^\r\n]+", text.decode("latin-1"))


class Pool:
    """The sessions to one server. If it allows fewer than we want, requests share those that it allows."""

    def __init__(self, connect: Callable[[], Session]) -> None:
        self._connect = connect
        self._idle: list[Session] = []
        self._open, self._full = 0, False
        self._changed = threading.Condition()
        self._connecting = threading.Lock()

    def take(self) -> tuple[Session, bool]:
        """A session, and whether it was used before."""
        with self._connecting:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._idle or not (self._full and self._open))
                    if self._idle:
                        return self._idle.pop(), True
                    others = self._open
                try:
                    session = self._connect()
                except (*FAILURES, FetchError):
                    if not others:
                        raise
                    self._full = True
                    continue
                with self._changed:
                    self._open += 1
                return session, False

    def give_back(self, session: Session, *, usable: bool) -> None:
        with self._changed:
            if usable:
                self._idle.append(session)
            else:
                session.close()
                self._open -= 1
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            while self._idle:
                self.give_back(self._idle.pop(), usable=False)
