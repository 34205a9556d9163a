"""Describes the last run."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from w3mirpy.base.errors import DamageError
from w3mirpy.base.files import write_whole
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.reader import open_mirror
from w3mirpy.outputs.report.findings import Findings, gather
from w3mirpy.outputs.report.text import text_lines
from w3mirpy.outputs.targets import check_outside_mirrors
from w3mirpy.store.store import LOG, reading

__all__ = ["Findings", "Report", "report", "request_log"]


@dataclass(frozen=True)
class Report:
    """The findings of the last run, which can be had in three forms."""

    findings: Findings
    is_unfinished: bool
    """Whether the last pass was stopped, so that the next run will carry on with it."""

    def as_lines(self) -> Iterator[str]:
        return text_lines(self.findings)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self.findings)

    def write_html(self, path: Path) -> None:
        """Writes the page whole or not at all. Raises MirrorError if `path` is part of a mirror."""
        from w3mirpy.outputs.report.page import page

        check_outside_mirrors(path)
        write_whole(path, [page(self.findings).encode(errors="replace")])


def report(place: MirrorPlace) -> Report:
    """Returns the report. Raises MirrorError if no run has ended yet."""
    with open_mirror(place.root()) as reader:
        return Report(gather(reader), is_unfinished=bool(reader.store.state.unfinished_scope))


def request_log(place: MirrorPlace) -> Iterator[str]:
    """Yields a line of JSON, with its line end, for each request of the last run."""
    with reading(place.root(), brief=True) as store:
        path = store.state_folder / LOG
    with open(path, encoding="ascii", errors="replace") as log:
        for number, line in enumerate(log, 1):
            try:
                json.loads(line)
            except ValueError:
                # A killed run of an earlier release may have left half a line.
                if not line.endswith("\n") and line.isprintable():
                    return
                raise DamageError(f"{path} is damaged at line {number}; the next run writes a new one") from None
            yield line
