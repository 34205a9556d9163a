"""Mirror a website into a folder that still works years later with no network.

The names in `__all__` are the public API; man/api.md describes them. Everything else is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from w3mirpy.base.errors import ConfigError, MirrorError, W3mirError
from w3mirpy.base.version import __version__

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from os import PathLike

    from w3mirpy.base.events import Document, Summary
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


def __getattr__(name: str) -> object:
    """Every program and helper imports this module, so it leaves `dataclasses` until a name needs that."""
    if name not in ("Document", "Summary"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from w3mirpy.base import events

    return getattr(events, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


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

    from w3mirpy.base import streams
    from w3mirpy.base.events import DocumentListener, Observer
    from w3mirpy.base.stop import Stop, StoppedError
    from w3mirpy.jobs.mirror import mirror as run_mirror
    from w3mirpy.jobs.one_off import Streams, one_off

    observer = DocumentListener(on_document) if on_document else Observer()
    if config.one_off:
        standard = Streams(streams.read_stdin, streams.write_stdout)
        return one_off(config, observer, Stop(), standard, link_check=False).summary
    try:
        return run_mirror(replace(config, force=force), observer, Stop())
    except StoppedError:
        raise MirrorError("the run was paused on request; the next run carries on") from None


def fix(config: Settings) -> int:
    """Does what `w3mfix` does, silently, and returns how many files it wrote."""
    from w3mirpy.base.events import Observer
    from w3mirpy.base.stop import Stop
    from w3mirpy.jobs.fix import fix_under

    return fix_under(config, Observer(), Stop()).written
