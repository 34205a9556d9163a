"""What the writer of each form is given, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple

from w3mirpy.base.events import Observer
from w3mirpy.base.processes import HelperProcesses
from w3mirpy.outputs.disc.files import Scratch
from w3mirpy.outputs.disc.mirror import DiscMirror


class Export(NamedTuple):
    """The mirrors to write, and the means to do it."""

    mirrors: Sequence[DiscMirror]
    title: str
    scratch: Scratch
    helpers: HelperProcesses
    observer: Observer


class WrittenExport(NamedTuple):
    pages: int
    """PDFs count too, in the forms that read their text."""
    problem: str = ""
    """Why it lacks a signature or timestamp that the config asks for."""
