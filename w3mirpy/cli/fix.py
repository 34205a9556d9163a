"""`w3mfix`: rewrites the mirror's links from its record."""

import os
from pathlib import Path

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.config.table import Flag
from w3mirpy.fixup.run import fix
from w3mirpy.store import owner
from w3mirpy.store.database import is_mirror
from w3mirpy.store.store import Store
from w3mirpy.text import counted

USAGE = "w3mfix [flags] [CONFIG]\n\nMakes the links of the mirror in this folder work from disk. It needs no network."
FLAGS = (Flag("editref", argument="text", help="accepted for old scripts; the ordinary pass follows a changed config"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    directory, directives = arguments.directory, arguments.directives
    config_file = Path(arguments.words[0]) if arguments.words else arguments.config_file
    root = owner.root_for(directory, config_file, directives)
    if not is_mirror(root):
        load(directory, config_file, directives, fetching=False)

    def settings_for(store: Store) -> Settings:
        settings = owner.current(store, directory, config_file, directives)
        terminal.verbosity = settings.verbosity
        return settings

    view, start_file = fix(root, settings_for, terminal)
    terminal.notice(f"{counted(view.written, 'file')} written" if view.written else "nothing to do")
    if start_file and view.written:
        terminal.notice(f"open {os.path.relpath(start_file)}")
    return 3 if view.lost else 0
