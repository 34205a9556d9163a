"""`w3mir all`: updates each mirror on a shelf."""

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import counted
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.status import NO_MIRRORS
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config import values
from w3mirpy.config.table import Flag
from w3mirpy.jobs.all import gravest, update_all
from w3mirpy.jobs.shelf import mirrors_at

USAGE = (
    "w3mir all [DIR] [--due] [--jobs N]\n\n"
    "Updates each mirror in the subfolders of DIR, but never two on one host at once. -q, -c and -e go to each run."
)
FLAGS = (
    Flag("due", help="only those that are unfinished, or older than their Every"),
    Flag("jobs", argument="n", help="how many at once (default: 2)"),
)

_OUTCOMES = {0: "complete", 3: "partial", 1: "failed", 2: "not configured right"}


def run(arguments: Arguments, terminal: Terminal) -> int:
    directory = arguments.shelf(takes_directives=True)
    try:
        at_once = int(values.positive(values.count)(arguments.options.get("jobs", "2")))
    except ValueError as error:
        raise ConfigError(f"--jobs: {error}") from None
    if not (folders := mirrors_at(directory)):
        raise ConfigError(NO_MIRRORS.format(directory))

    def relay(name: str, line: str) -> None:
        # The run has chosen what to say, so this must be shown at any verbosity.
        terminal.error(f"{name}: {line}")

    flags = [f"-e={directive}" for directive in arguments.directives]
    exit_codes = update_all(folders, flags, relay, only_due="due" in arguments.options, at_once=at_once)
    for code, outcome in _OUTCOMES.items():
        if names := sorted(name for name, each in exit_codes.items() if each == code):
            tell = terminal.error if code else terminal.notice
            tell(f"{counted(len(names), 'mirror')} {outcome}: {', '.join(names)}")
    if not exit_codes:
        terminal.notice("no mirror is due")
    return gravest(exit_codes.values())
