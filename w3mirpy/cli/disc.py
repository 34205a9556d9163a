"""`w3mir disc`: disc images of one mirror or several."""

from dataclasses import replace
from pathlib import Path

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import counted, human_size, printable
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.discs import capacity_of
from w3mirpy.config.settings import Verbosity
from w3mirpy.config.table import Flag

USAGE = (
    "w3mir disc OUT.iso [DIR...] [flags]\n\n"
    "Puts mirrors (by default this one) on a disc image, under one front page with a search.\n"
    "If OUT ends in .zip, or in neither that nor .iso, the same tree becomes a zip file or a folder."
)
FLAGS = (
    Flag("media", argument="medium", help="cd, dvd, dvd-dl, bd or a size; split into as many discs as it takes"),
    Flag("label", argument="text", help="the front page's title and the disc's name"),
)


def _capacity(medium: str) -> int:
    try:
        return capacity_of(medium)
    except ValueError as error:
        raise ConfigError(f"--media: {error}") from None


def run(arguments: Arguments, terminal: Terminal) -> int:
    if not (arguments.words and arguments.words[0]):
        raise ConfigError("name what to make:  w3mir disc OUT.iso   (or OUT.zip, or a folder)")
    medium = arguments.options.get("media")
    capacity = None if medium is None else _capacity(medium)
    out, *folders = map(arguments.path, arguments.words)
    places = [replace(arguments.place, directory=folder) for folder in folders or [arguments.directory]]
    label = printable(arguments.options.get("label", "").strip())

    # Imported late, so that -h and a wrong flag do not wait for the search's libraries.
    from w3mirpy.jobs.disc import write_discs

    discs = write_discs(out, places, terminal, capacity=capacity, label=label)
    for disc in discs:
        fill = f", {disc.size / capacity:.1%} of {medium}" if capacity else ""
        if terminal.verbosity != Verbosity.QUIET:
            shown = Path(arguments.words[0]).parent / disc.path.name
            output(f"{shown}: {counted(disc.files, 'file')}, {human_size(disc.size)}{fill}")
        if disc.problem:
            terminal.error(f"{disc.path.name}: {disc.problem}")
    return 3 if any(disc.problem for disc in discs) else 0
