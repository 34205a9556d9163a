"""Writes a first config."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.files import write_whole
from w3mirpy.config.editing import with_line
from w3mirpy.config.source import DEFAULT_NAMES, default_config

_CONFIG = """\
# Run w3mir in this folder to make or update the mirror. All directives: man w3mirrc

# Start here, and stay below the last slash.
URL: {url}

# Follow links, fetch what pages need for display, and read the site's sitemaps.
Options: recurse, requisites, sitemaps

# If the site is a wiki, a blog or the like, leave out its forms and histories, and name files after its pages.
Preset: auto

# Also delete what the site has dropped:
# Options: remove

# Make links work from disk, and the site's scripts too.
Fixup: run, offline

# Leave things out. The first matching rule decides; "w3mir explain URL" shows which.
# Ignore: *.zip
# Ignore-Type: video/*
"""
_GITIGNORE = """\
# The site can be fetched again, so only the config and the rules and presets that it names are kept.
# History cannot be fetched again: back up .w3mir/, .referers and any WARC folder in some other way.
/*
!/.gitignore
!/{name}
!*.rules
!*.preset
"""


def first_config(url: str, lines: Sequence[str] = ()) -> str:
    """Returns the text of a config for mirroring `url`, with more `lines`."""
    return functools.reduce(with_line, lines, _CONFIG.format(url=url))


def init(url: str, directory: Path, config_file: Path | None = None, lines: Sequence[str] = ()) -> Path:
    """Writes a config for mirroring `url`, and a .gitignore if there is none. Returns the config's path.

    Raises MirrorError if the config exists already.
    """
    path = directory / (config_file or default_config(directory) or DEFAULT_NAMES[0])
    if os.path.lexists(path):
        raise MirrorError(f"{path} exists already, and was left as it is")
    directory.mkdir(parents=True, exist_ok=True)
    # The config comes last, so that an init that failed can be run again.
    gitignore = directory / ".gitignore"
    if not os.path.lexists(gitignore):
        write_whole(gitignore, [os.fsencode(_GITIGNORE.format(name=platform.relative(path, directory).as_posix()))])
    write_whole(path, [first_config(url, lines).encode()])
    return path
