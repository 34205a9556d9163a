"""`w3mir report`: the last run."""

import json
import sys
from pathlib import Path

from w3mirpy.base.errors import ConfigError
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.jobs.report import report, request_log

USAGE = "w3mir report [--json | --html FILE | --log]\n\nDescribes the last run."
FLAGS = (
    Flag("json", help="print everything as JSON"),
    Flag("html", argument="file", help="write one page with charts"),
    Flag("log", help="print one JSON line for each request"),
)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(0)
    options = arguments.options
    if len([flag for flag in FLAGS if flag.name in options]) > 1:
        raise ConfigError("give only one of --json, --html and --log")
    if "log" in options:
        sys.stdout.writelines(request_log(arguments.place))
        return 0
    last_run = report(arguments.place)
    if last_run.is_unfinished:
        terminal.notice("the last pass is not finished; w3mir carries on with it")
    if "json" in options:
        print(json.dumps(last_run.as_dict(), indent=1))
    elif "html" in options:
        last_run.write_html(arguments.directory / Path(options["html"]).expanduser())
        terminal.notice(f"wrote {options['html']}")
    else:
        for line in last_run.as_lines():
            output(line)
    return 0
