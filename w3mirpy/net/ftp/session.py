"""Logged-in FTP connections, and a pool that keeps them alive."""

import ftplib
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator

from w3mirpy.base import limits
from w3mirpy.base.stop import StoppedError
from w3mirpy.base.text import as_sent
from w3mirpy.config.settings import Credential
from w3mirpy.net.reply import FetchError, RefusedError
from w3mirpy.net.sockets import Sockets, TrickleWatch

FAILURES = (OSError, EOFError, ftplib.Error)
_OPTIONAL = ("OPTS", "PWD", "EPSV", "SIZE", "MDTM", "MLSD", "REST")
"""Commands that we can do without."""
_CLOSING, _NO_DATA_CONNECTION = "421", "425"
_TRANSFERRED = ("226", "250")
_NOT_UNDERSTOOD = ("500", "502", "504")


class Session(ftplib.FTP):
    """One control connection. Text is Latin-1 both ways, so that names keep their bytes."""

    def __init__(self, sockets: Sockets, host: str, port: int, login: Credential | None) -> None:
        super().__init__(encoding="latin-1")
        self.host = host
        self._sockets = sockets
        self._room = 0
        self._awaits_start = False
        self._awaits_end = False
        self._unknown: set[str] = set()
        self.sock = sockets.connect(host, port)
        self.file = self.sock.makefile("r", encoding=self.encoding, newline="\n")
        try:
            self._peer = self.sock.getpeername()[0]
            self.getresp()
            self._log_in(login)
            self.voidcmd("TYPE I")
            self.ask("OPTS", "UTF8 ON")
            self.home = self._working_folder()
        except BaseException:
            self.close()
            raise

    def _log_in(self, login: Credential | None) -> None:
        words = (login.user, login.password) if login else ("anonymous", "anonymous@")
        try:
            self.login(*map(as_sent, words))
        except (ftplib.error_perm, ValueError) as error:
            # The server's own words may repeat a password.
            cause = "the user or password" if login else f"an anonymous login ({str(error)[:200]})"
            advice = "see Auth-User and Auth-Passwd, or ~/.netrc"
            raise FetchError(f"the FTP server refused {cause}; {advice}", transient=False) from None

    def _working_folder(self) -> str:
        answer = self.ask("PWD") or ""
        # The name should be in quotes, with each quote in it doubled.
        if quoted := re.search(r'"((?:[^"]|"")+)"', answer):
            return quoted[1].replace('""', '"')
        return answer.split()[0] if answer.startswith("/") else "/"

    def getresp(self) -> str:
        """Reads a reply. A preliminary one, such as 120, is read past, unless it is the one that starts a transfer."""
        self._room = limits.HEADER_SIZE
        reply = super().getresp()
        if self._awaits_start:
            # Some servers first acknowledge the command with a 200.
            while reply.startswith("200"):
                reply = super().getresp()
        else:
            while reply.startswith("1"):
                reply = super().getresp()
        return reply

    def getline(self) -> str:
        line = super().getline()
        self._room -= len(line) + 2
        if self._room < 0:
            raise FetchError("the FTP server's reply does not end", transient=False)
        return line

    def knows(self, command: str) -> bool:
        """Tells whether the command is worth sending: the server has not said that it does not understand it."""
        return command not in self._unknown

    def ask(self, command: str, argument: str = "") -> str | None:
        """Sends a command. Returns the reply without its code, or None if the server says no."""
        reply = self._reply_to(command, argument)
        return None if reply is None else reply[4:]

    def _reply_to(self, command: str, argument: str) -> str | None:
        if not self.knows(command):
            return None
        try:
            return self.sendcmd(f"{command} {argument}" if argument else command)
        except ftplib.error_perm as error:
            if command in _OPTIONAL and str(error).startswith(_NOT_UNDERSTOOD):
                self._unknown.add(command)
        except ftplib.error_temp as error:
            # "Not now" is as good as "no" where there is another way. Elsewhere it must not pass for "missing".
            has_other_way = command in _OPTIONAL or (command, argument) == ("LIST", "-a")
            if not has_other_way or str(error).startswith((_CLOSING, _NO_DATA_CONNECTION)):
                raise
        return None

    def _connect_to(self, port: int) -> socket.socket:
        """Connects to the server itself, whatever address it names: that may be wrong, or somebody else's."""
        try:
            return self._sockets.connect(self._peer, port)
        except RefusedError:
            # The config allows this private address by its name alone.
            return self._sockets.connect(self.host, port)

    def _data_connection(self) -> socket.socket:
        extended = re.search(r"\(\D{3}(\d{1,5})\D\)", self.ask("EPSV") or "")
        failure = FetchError("the FTP server does not offer passive transfers", transient=False)
        if extended and int(extended[1]) <= 65535:
            try:
                return self._connect_to(int(extended[1]))
            except FetchError as error:
                # A router on the way may open ports only for PASV.
                failure = error
        plain = re.search(r"(?:\d+,\s*){4}(\d{1,3}),\s*(\d{1,3})", self.ask("PASV") or "")
        if not plain or int(plain[1]) > 255 or int(plain[2]) > 255:
            raise failure
        self._unknown.add("EPSV")
        return self._connect_to(int(plain[1]) * 256 + int(plain[2]))

    def transfer(self, command: str, argument: str = "", offset: int = 0) -> socket.socket | None:
        """Starts a transfer at `offset`. Returns the data connection, or None if the server says no."""
        try:
            return self._start_transfer(command, argument, offset)
        except ftplib.error_temp as error:
            if not str(error).startswith(_NO_DATA_CONNECTION) or not self.knows("EPSV"):
                raise
        self._unknown.add("EPSV")
        return self._start_transfer(command, argument, offset)

    def _start_transfer(self, command: str, argument: str, offset: int) -> socket.socket | None:
        data = self._data_connection()
        reply = None
        try:
            if not offset or self.ask("REST", str(offset)) is not None:
                self._awaits_start = True
                reply = self._reply_to(command, argument)
        finally:
            self._awaits_start = False
            if reply is None:
                data.close()
        if reply is None:
            return None
        # With little or nothing to send, a server may skip the reply that says that it starts.
        self._awaits_end = not reply.startswith(_TRANSFERRED)
        return data

    def finish_transfer(self) -> None:
        """Reads the server's word that all was sent. Raises one of FAILURES if it says otherwise."""
        if self._awaits_end:
            self.voidresp()

    def receive(self, data: socket.socket) -> Iterator[bytes]:
        """Yields what arrives on a data connection, and closes it. `finish_transfer` must follow."""
        watch = TrickleWatch(self._sockets.timeout)
        with data:
            while True:
                began = time.monotonic()
                chunk = data.recv(1 << 18)
                self._sockets.raise_if_aborted()
                if not chunk:
                    return
                watch.note(time.monotonic() - began, len(chunk))
                yield chunk

    def lines(self, command: str, argument: str = "") -> list[str] | None:
        """Returns a listing of the current folder, or None if the server says no."""
        data = self.transfer(command, argument) if self.knows(command) else None
        if not data:
            return None
        text = bytearray()
        for chunk in self.receive(data):
            text += chunk
            if len(text) > limits.PARSED_SIZE:
                raise FetchError(f"the listing is over the limit of {limits.PARSED_SIZE >> 20} MB", transient=False)
        self.finish_transfer()
        return re.findall(r"[^\r\n]+", text.decode("latin-1"))


class Pool:
    """The sessions to one server. If it allows fewer than we want, requests share those that it allows."""

    def __init__(self, connect: Callable[[], Session]) -> None:
        self._connect = connect
        self._idle: list[Session] = []
        self._open = 0
        self._full = False
        self._aborted = False
        self._changed = threading.Condition()
        self._connecting = threading.Lock()

    def take(self) -> tuple[Session, bool]:
        """Returns a session, waiting for one if it must, and whether it was used before. It must be given back."""
        with self._connecting:
            while True:
                with self._changed:
                    self._changed.wait_for(self._need_not_wait)
                    if self._aborted:
                        raise StoppedError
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

    def _need_not_wait(self) -> bool:
        may_connect = not self._full or not self._open
        return self._aborted or bool(self._idle) or may_connect

    def abort(self) -> None:
        """Makes `take` raise StoppedError, also in the threads that are waiting in it."""
        with self._changed:
            self._aborted = True
            self._changed.notify_all()

    def give_back(self, session: Session, *, usable: bool) -> None:
        """Keeps a session for the next request, or closes it if it is not `usable`."""
        with self._changed:
            if usable:
                self._idle.append(session)
            else:
                session.close()
                self._open -= 1
            self._changed.notify_all()

    def close(self) -> None:
        """Closes the sessions that nobody has taken."""
        with self._changed:
            while self._idle:
                self.give_back(self._idle.pop(), usable=False)
