"""`w3mir disc`: disc images of one mirror or several."""

import contextlib
import os
from pathlib import Path

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import values
from w3mirpy.config.table import Flag
from w3mirpy.errors import ConfigError
from w3mirpy.store import owner
from w3mirpy.store.store import reading
from w3mirpy.text import counted, human_size, printable

USAGE = (
    "w3mir disc OUT.iso [DIR...] [flags]\n\n"
    "Puts mirrors (by default this one) on a disc image, under one front page with a search.\n"
    "If OUT ends in .zip, or in neither that nor .iso, the same tree becomes a zip file or a folder."
)
FLAGS = (
    Flag("media", argument="medium", help="cd, dvd, dvd-dl, bd or a size; split into as many discs as it takes"),
    Flag("label", argument="text", help="the front page's title and the disc's name"),
)

_SECTORS = {"cd": 359_000, "dvd": 2_295_104, "dvd-dl": 4_171_712, "bd": 11_826_176}
"""Of each kind, the smallest blank in common use. A CD keeps room for padding, and a BD for its spare areas."""
_SMALLEST_MEDIUM = 256 << 10


def _capacity(medium: str) -> int:
    if medium.lower() in _SECTORS:
        return _SECTORS[medium.lower()] * 2048
    try:
        size = values.size(medium)
    except ValueError as error:
        cause = str(error) if medium[:1].isdigit() else f"expected {', '.join(_SECTORS)} or a size, not '{medium}'"
        raise ConfigError(f"--media: {cause}{values.suggestion(medium, _SECTORS)}") from None
    if size < _SMALLEST_MEDIUM:
        raise ConfigError(f"--media: {human_size(size)} is too small for any disc; a size takes a unit, as in 650M")
    return size


def run(arguments: Arguments, terminal: Terminal) -> int:
    if not (arguments.words and arguments.words[0]):
        raise ConfigError("name what to make:  w3mir disc OUT.iso   (or OUT.zip, or a folder)")
    medium = arguments.options.get("media")
    capacity = None if medium is None else _capacity(medium)
    out, *folders = (Path(os.path.normpath(arguments.directory / os.path.expanduser(word))) for word in arguments.words)
    config_file, directives = arguments.config_file, arguments.directives
    roots = {owner.root_for(each, config_file, directives).resolve(): each for each in folders or [arguments.directory]}

    from w3mirpy.disc.make import make_discs

    with contextlib.ExitStack() as stack:
        stores = [stack.enter_context(reading(root)) for root in roots]
        configs = (owner.current(store, roots[store.root], config_file, directives) for store in stores)
        sealing = next((each for each in configs if each.sign_key or each.timestamp_url), None)
        label = printable(arguments.options.get("label", "").strip())
        discs = make_discs(out, stores, terminal, capacity=capacity, label=label, sealing=sealing)
    for disc in discs:
        fill = f", {disc.size / capacity:.1%} of {medium}" if capacity else ""
        if terminal.verbosity != "quiet":
            shown = Path(arguments.words[0]).parent / disc.path.name
            output(f"{shown}: {counted(disc.files, 'file')}, {human_size(disc.size)}{fill}")
        if disc.problem:
            terminal.error(f"{disc.path.name}: {disc.problem}")
    return 3 if any(disc.problem for disc in discs) else 0
