"""`w3mir serve`: the mirror as a web site on this machine."""

import contextlib
import re
import sys

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.errors import ConfigError, MirrorError
from w3mirpy.publish.serve import ADDRESS, Server

_USUAL_PORT = 8000

USAGE = f"w3mir serve [--port N]\n\nServes the mirror, read-only, on {ADDRESS}, and prints its address."
FLAGS = (Flag("port", argument="n", help=f"listen there; 0 is any free port (default: {_USUAL_PORT} if it is free)"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(0)
    with _listening(arguments, terminal) as server:
        output(server.url)
        sys.stdout.flush()
        terminal.notice("serving the mirror; Ctrl-C stops it")
        server.serve_forever()
    return 0


def _listening(arguments: Arguments, terminal: Terminal) -> Server:
    port = arguments.options.get("port", "0")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535:
        raise ConfigError(f"--port: expected a number from 0 to 65535, not '{port}'")
    root = arguments.mirror_root()
    if "port" not in arguments.options:
        with contextlib.suppress(OSError):
            return Server(root, _USUAL_PORT, terminal)
    try:
        return Server(root, int(port), terminal)
    except OSError as error:
        raise MirrorError(f"cannot listen on port {port}: {error.strerror}; --port 0 takes any free one") from None
