"""Mirror a website into a folder that still works years later with no network.

The names in `__all__` are the public API; man/api.md describes them. Everything else is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from w3mirpy.errors import ConfigError, MirrorError, W3mirError
from w3mirpy.events import Document, Summary
from w3mirpy.version import __version__

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from os import PathLike

    from w3mirpy.config.settings import Settings

__all__ = [
    "ConfigError",
    "Document",
    "MirrorError",
    "Summary",
    "W3mirError",
    "__version__",
    "fix",
    "load_config",
    "mirror",
]


def load_config(
    directory: str | PathLike[str] = ".", *, file: str | PathLike[str] | None = None, directives: Iterable[str] = ()
) -> Settings:
    """Reads the config in `directory`, or `file`. Each of `directives` is a line, as for `w3mir -e`."""
    from pathlib import Path

    from w3mirpy.config.load import load

    return load(Path(directory), Path(file) if file else None, directives)


def mirror(
    config: Settings, *, on_document: Callable[[Document], object] | None = None, force: bool = False
) -> Summary:
    """Does what `w3mir` does, silently. `on_document` gets each new or changed document, in the calling thread."""
    from dataclasses import replace

    from w3mirpy.crawl import run
    from w3mirpy.events import Listener

    if config.one_off:
        from w3mirpy.crawl.oneoff import one_off

        return one_off(config, Listener(on_document), link_check=False)
    return run.mirror(replace(config, force=force), Listener(on_document))


def fix(config: Settings) -> int:
    """Does what `w3mfix` does, silently, and returns how many files it wrote."""
    from w3mirpy.events import Observer
    from w3mirpy.fixup.run import fix as run_fix

    return run_fix(config.root, lambda store: config, Observer())[0].written
