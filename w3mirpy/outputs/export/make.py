"""Makes an export: checks the mirrors, has the form written, and puts the file in place."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer, Step
from w3mirpy.base.exports import ExportForm
from w3mirpy.base.processes import HelperProcesses
from w3mirpy.outputs.disc import output
from w3mirpy.outputs.disc.mirror import DiscMirror, common_title, disc_mirrors
from w3mirpy.outputs.export.job import Export, WrittenExport
from w3mirpy.outputs.export.jsonl import write_jsonl
from w3mirpy.outputs.reader import ConfiguredMirror
from w3mirpy.outputs.targets import check_outside_mirrors


def _check_files(mirrors: Sequence[DiscMirror], observer: Observer) -> None:
    step = Step(observer, "Checking the files", sum(file.size for mirror in mirrors for file in mirror.files))
    for mirror in mirrors:
        for file in mirror.files:
            file._replace(on_read=step.advance).check()


def _write(target: Path, form: ExportForm, export: Export) -> WrittenExport:
    if form is ExportForm.ZIM:
        from w3mirpy.outputs.export.zim import write_zim

        return write_zim(target, export)
    if form is ExportForm.WACZ:
        from w3mirpy.outputs.export.wacz import write_wacz

        return write_wacz(target, export)
    return write_jsonl(target, export)


def make_export(
    out: Path, form: ExportForm, configured: Sequence[ConfiguredMirror], observer: Observer, label: str
) -> WrittenExport:
    """Writes `out`, whole or not at all. Raises MirrorError, as for any file that differs from its recorded hash."""
    check_outside_mirrors(out)
    if out.exists() and not out.is_file():
        raise MirrorError(f"cannot write {out}: it exists and is not a file")
    mirrors = disc_mirrors(configured, observer)
    with output.scratch_beside(out) as scratch, contextlib.closing(HelperProcesses()) as helpers:
        observer.notice(f"writing {out.name}")
        _check_files(mirrors, observer)
        finished = scratch.new_path()
        written = _write(finished, form, Export(mirrors, label or common_title(mirrors), scratch, helpers, observer))
        output.sync(finished)
        platform.replace(finished, out)
    return written
