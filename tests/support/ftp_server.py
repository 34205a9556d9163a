"""A real FTP server on loopback."""

import logging
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer


@contextmanager
def ftp_server(root, *, login=None, without=(), most=0, **overrides):
    """Serves `root` to `most` clients at once, lacking the commands `without`. `overrides` go on its handler."""
    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    logging.getLogger("pyftpdlib").propagate = False
    seen = SimpleNamespace(commands=[], sessions=[])
    authorizer = DummyAuthorizer()
    if login:
        authorizer.add_user(*login, str(root))
    else:
        authorizer.add_anonymous(str(root))

    def pre_process_command(self, line, command, argument):
        seen.commands.append(line)
        FTPHandler.pre_process_command(self, line, command, argument)

    def on_connect(self):
        seen.sessions.append(self)
        if most and sum(not session._closed for session in seen.sessions) > most:
            self.respond("421 Too many connections.")
            self.close_when_done()

    known = {name: spec for name, spec in FTPHandler.proto_cmds.items() if name not in without}
    members = {"authorizer": authorizer, "proto_cmds": known, "auth_failed_timeout": 0, "on_connect": on_connect}
    handler = type("Handler", (FTPHandler,), members | {"pre_process_command": pre_process_command} | overrides)
    server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())
    seen.url = f"ftp://127.0.0.1:{server.address[1]}"
    seen.retrieved = lambda: sorted(line[5:] for line in seen.commands if line.startswith("RETR "))
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()
