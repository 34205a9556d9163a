"""Exports mirrors as one file."""

from collections.abc import Sequence
from pathlib import Path

from w3mirpy.base.events import Observer
from w3mirpy.base.exports import export_form_of
from w3mirpy.jobs.opening import opened
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.export.job import WrittenExport
from w3mirpy.outputs.export.make import make_export


def write_export(out: Path, places: Sequence[MirrorPlace], observer: Observer, *, label: str = "") -> WrittenExport:
    """Writes the mirrors to `out`, in the form that its ending names.

    Raises ConfigError or MirrorError, and then leaves nothing behind.
    """
    form = export_form_of(out)
    with opened(places) as mirrors:
        return make_export(out, form, mirrors, observer, label)
