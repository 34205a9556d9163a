"""`w3mir import`: a mirror from what another tool saved."""

import time

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.stop import Stop
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.mirror import sum_up
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config import values
from w3mirpy.jobs.import_ import import_

USAGE = (
    "w3mir import SOURCE [URL]\n\n"
    "Makes a mirror here, with no network, from a WARC or WACZ file or a folder that wget or HTTrack wrote.\n"
    "URL is the start address, if SOURCE does not tell it."
)
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    began = time.monotonic()
    arguments.at_most(2)
    if not arguments.words:
        raise ConfigError("import needs what another tool saved, as in:  w3mir import ../old/example.org")
    source, *typed = arguments.words
    url = values.typed_url(typed[0]) if typed else ""
    summary = import_(arguments.place, arguments.path(source), url, terminal, Stop())
    sum_up(summary, time.monotonic() - began, terminal, has_report=True, verb="imported")
    return summary.exit_code
