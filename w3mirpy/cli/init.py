"""`w3mir init`: writes a first config."""

import os

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config import values
from w3mirpy.config.source import DEFAULT_NAMES, default_config
from w3mirpy.errors import ConfigError, MirrorError
from w3mirpy.text import without_userinfo

USAGE = "w3mir init URL\n\nWrites a commented .w3mirrc for mirroring URL, and a .gitignore that keeps only the config."
FLAGS = ()

_CONFIG = """\
# Run w3mir in this folder to make or update the mirror. All directives: man w3mirrc

# Start here, and stay below the last slash.
URL: {url}

# Follow links, fetch what pages need for display, and read the site's sitemaps.
Options: recurse, requisites, sitemaps

# Also delete what the site has dropped:
# Options: remove

# Make links work from disk, and the site's scripts too.
Fixup: run, offline

# Leave things out. The first matching rule decides; "w3mir explain URL" shows which.
# Ignore: *.zip
# Ignore-Type: video/*
"""
_GITIGNORE = "# The mirror can be fetched again, so only its config is kept.\n/*\n!/.gitignore\n!/{name}\n"


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    if not arguments.words:
        raise ConfigError("init needs the address to mirror, as in: w3mir init https://example.org/docs/")
    if any(not line.startswith("Verbosity:") for line in arguments.directives):
        raise ConfigError("init takes no directives; add them to the config that it writes")
    typed, directory = arguments.words[0], arguments.directory
    url = values.typed_url(typed)
    path = directory / (arguments.config_file or default_config(directory) or DEFAULT_NAMES[0])
    if os.path.lexists(path):
        raise MirrorError(f"{path} exists already, and was left as it is")
    directory.mkdir(parents=True, exist_ok=True)
    with open(path, "x", encoding="utf-8") as file:
        file.write(_CONFIG.format(url=url))
    if not os.path.lexists(ignored := directory / ".gitignore"):
        ignored.write_text(_GITIGNORE.format(name=os.path.relpath(path, directory)), encoding="utf-8")
    if without_userinfo(typed) != typed:
        terminal.warning("the user and password were left out; see LOGINS in man w3mirrc")
    flags = [f" -{name} {arguments.options[name]}" for name in ("C", "cfgfile") if name in arguments.options]
    terminal.notice(f"wrote {os.path.relpath(path)}; now run  w3mir{''.join(flags)}  (with -n, it forecasts the size)")
    return 0
