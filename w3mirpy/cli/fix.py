"""`w3mfix`: rewrites the mirror's links from its record."""

from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.stop import Stop
from w3mirpy.base.text import counted
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config.table import Flag
from w3mirpy.jobs.fix import fix
from w3mirpy.jobs.place import MirrorPlace

USAGE = "w3mfix [flags] [CONFIG]\n\nMakes the links of the mirror in this folder work from disk. It needs no network."
FLAGS = (Flag("editref", argument="text", help="accepted for old scripts; the ordinary pass follows a changed config"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    if arguments.words and arguments.config_file not in (None, Path(arguments.words[0])):
        raise ConfigError("name one config, with -cfgfile or without")
    config_file = Path(arguments.words[0]) if arguments.words else arguments.config_file
    place = MirrorPlace(arguments.directory, config_file, tuple(arguments.directives))
    fixed = fix(place, terminal, Stop(), terminal.follow)
    terminal.notice(f"{counted(fixed.written, 'file')} written" if fixed.written else "nothing to do")
    if fixed.start_file and fixed.written:
        terminal.notice(f"open {platform.relative(fixed.start_file)}")
    return 3 if fixed.lost else 0
