"""`w3mir web`: the page and the REST API for a shelf."""

import sys
import threading
import webbrowser

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.extras import require_extra
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.serve import port_number
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.jobs.shelf import is_mirror_folder

_USUAL_PORT = 8330

USAGE = (
    "w3mir web [DIR] [--port N] [--no-open]\n\n"
    "Serves a page and a REST API for the mirrors in the subfolders of DIR, on 127.0.0.1.\n"
    "While it runs, it also updates those that are due."
)
FLAGS = (
    Flag("port", argument="n", help=f"listen there; 0 is any free port (default: {_USUAL_PORT} if it is free)"),
    Flag("no-open", help="open no browser"),
)


def run(arguments: Arguments, terminal: Terminal) -> int:
    shelf, options = arguments.shelf(), arguments.options
    port = port_number(options["port"]) if "port" in options else _USUAL_PORT
    if is_mirror_folder(shelf):
        raise ConfigError(f"{shelf} is a mirror. Name the folder that holds your mirrors, as in:  w3mir web ..")
    require_extra("web", "w3mir web")
    from w3mirpy.service.server import Server

    server = Server(shelf, port, terminal, or_any_port="port" not in options)
    output(server.url)
    sys.stdout.flush()
    terminal.notice(f"serving the mirrors in {shelf}; Ctrl-C stops this, and lets their runs go on")
    if "no-open" not in options:
        # Some browsers are waited for until they are closed.
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    server.serve_forever()
    return 0
