"""`w3mir report`: the last run."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config.table import Flag
from w3mirpy.errors import ConfigError
from w3mirpy.publish.findings import gather
from w3mirpy.publish.report import print_lines, text_lines
from w3mirpy.store.store import LOG, reading

USAGE = "w3mir report [--json | --html FILE | --log]\n\nDescribes the last run."
FLAGS = (
    Flag("json", help="print everything as JSON"),
    Flag("html", argument="file", help="write one page with charts"),
    Flag("log", help="print one JSON line for each request"),
)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(0)
    options = arguments.options
    if sum(flag.name in options for flag in FLAGS) > 1:
        raise ConfigError("give only one of --json, --html and --log")
    with reading(arguments.mirror_root()) as store:
        if "log" in options:
            with open(store.state / LOG, encoding="ascii", errors="replace") as log:
                # A run that was killed may have left half a line.
                sys.stdout.writelines(line for line in log if line.endswith("\n"))
            return 0
        found = gather(store)
        if store.db.get("unfinished"):
            terminal.notice("the last pass is not finished; w3mir carries on with it")
    if "json" in options:
        print(json.dumps(asdict(found), indent=1))
    elif "html" in options:
        from w3mirpy.publish.report_page import page

        (arguments.directory / Path(options["html"]).expanduser()).write_text(page(found), encoding="utf-8")
        terminal.notice(f"wrote {options['html']}")
    else:
        print_lines(text_lines(found))
    return 0
