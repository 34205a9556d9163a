"""Goes through the files of an export, with the text of those that a form wants it of."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from w3mirpy.base.events import Step
from w3mirpy.base.processes import HelperError
from w3mirpy.outputs.disc.files import DiscFile
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.export.job import Export
from w3mirpy.outputs.text.extraction import Text, extract
from w3mirpy.outputs.text.sources import read_each, source_of
from w3mirpy.store.model import Resource


class ExportedFile(NamedTuple):
    mirror: DiscMirror
    file: DiscFile
    resource: Resource | None
    """None for a generated file."""


def with_texts(export: Export, is_wanted: Callable[[ExportedFile], bool]) -> Iterator[tuple[ExportedFile, list[Text]]]:
    """Yields each file with what `extract` gives, or with no text if it is not wanted.

    One that cannot be read gets an empty text, and a warning.
    """
    warn = export.observer.warning

    def task_for(each: ExportedFile) -> Callable[[], list[Text]] | None:
        return (
            partial(extract, source_of(each.mirror.reader, each.resource))
            if each.resource and is_wanted(each)
            else None
        )

    files = (ExportedFile(each, file, each.resource_at(file.path)) for each in export.mirrors for file in each.files)
    step = Step(export.observer, "Reading the pages", sum(len(mirror.files) for mirror in export.mirrors))
    for each, texts in step.counting(read_each(export.helpers, ((each, task_for(each)) for each in files))):
        if isinstance(texts, HelperError):
            warn(f"the text of {each.file.path} is left out: {texts}")
            texts = [Text("", [])]
        elif texts and not texts[0].whole:
            warn(f"{each.file.path} is very long; only the first part of its text is taken")
        yield each, texts or []
