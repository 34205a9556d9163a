"""`w3mir serve`: the mirror as a web site on this machine."""

import re
import sys

from w3mirpy.base.errors import ConfigError
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.jobs.serve import ADDRESS, USUAL_PORT, listen

USAGE = f"w3mir serve [--port N]\n\nServes the mirror, read-only, on {ADDRESS}, and prints its address."
FLAGS = (Flag("port", argument="n", help=f"listen there; 0 is any free port (default: {USUAL_PORT} if it is free)"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(0)
    port = port_number(arguments.options["port"]) if "port" in arguments.options else None
    with listen(arguments.place, port, terminal) as server:
        output(server.url)
        sys.stdout.flush()
        terminal.notice("serving the mirror; Ctrl-C stops it")
        server.serve_forever()
    return 0


def port_number(text: str) -> int:
    """Reads the value of --port. Raises ConfigError."""
    if not re.fullmatch("[0-9]{1,5}", text) or int(text) > 65535:
        raise ConfigError(f"--port: expected a number from 0 to 65535, not '{text}'")
    return int(text)
