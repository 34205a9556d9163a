"""Makes discs of some mirrors: checks them, composes the discs, seals and writes them."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer, Step
from w3mirpy.base.processes import HelperProcesses
from w3mirpy.base.text import counted, human_size
from w3mirpy.config.settings import Settings
from w3mirpy.outputs.disc import names, output
from w3mirpy.outputs.disc.compose import Composer
from w3mirpy.outputs.disc.files import DiscFile, Scratch
from w3mirpy.outputs.disc.mirror import DiscMirror, common_title, disc_mirrors
from w3mirpy.outputs.disc.output import Form
from w3mirpy.outputs.disc.search import shards
from w3mirpy.outputs.disc.search.index import LEAST_ROOM
from w3mirpy.outputs.reader import ConfiguredMirror
from w3mirpy.outputs.seals.signing import first_that_seals, seal
from w3mirpy.outputs.targets import check_outside_mirrors
from w3mirpy.outputs.verify import sums


class WrittenDisc(NamedTuple):
    """One disc that was made."""

    path: Path
    files: int
    size: int
    """As an image, if a medium was named."""
    problem: str
    """Why it lacks a signature or timestamp that the config asks for."""


def _check_target(target: Path) -> None:
    check_outside_mirrors(target)
    output.check_replaceable(target)


def _sealed(files: list[DiscFile], settings: Settings | None, scratch: Scratch) -> tuple[list[DiscFile], str]:
    if not settings:
        return files, ""
    made = seal(next(file for file in files if file.path == sums.NAME).read(), settings)
    return [*files, *(scratch.add(sums.NAME + suffix, data) for suffix, data in made.files.items())], made.problem


def _size(written: Path, files: list[DiscFile], form: Form, capacity: int | None) -> int:
    if capacity and form is not Form.ISO:
        from w3mirpy.outputs.disc.iso import image_size

        return image_size(files)
    if form is Form.FOLDER:
        return sum(file.size for file in files)
    return written.stat().st_size


def _volume_name(name: str, number: int, count: int) -> str:
    if count == 1:
        return name
    # The number must survive in the 16 characters that Joliet has for a label.
    return f"{name[: 15 - len(str(number))]} {number}"


def _mention_large_index(mirrors: Sequence[DiscMirror], discs: list[list[DiscFile]], observer: Observer) -> None:
    index = max(sum(file.size for file in files if file.path.startswith(shards.FOLDER)) for files in discs)
    share = index / max(1, sum(file.size for mirror in mirrors for file in mirror.files))
    if share > 1 / 4 and index > 2 * LEAST_ROOM:
        observer.warning(
            f"the search index is {share:.0%} of the mirror's size, as the text has so many distinct words"
        )


def make_discs(
    out: Path,
    configured: Sequence[ConfiguredMirror],
    observer: Observer,
    *,
    capacity: int | None = None,
    label: str = "",
) -> list[WrittenDisc]:
    """Writes `out`, or numbered discs if one of `capacity` bytes is too small.

    They are sealed as the first config that asks for it says. Raises MirrorError, and then leaves nothing behind.
    """
    sealing = first_that_seals(each.config for each in configured)
    _check_target(out)
    mirrors = disc_mirrors(configured, observer)
    for mirror in mirrors:
        names.check_portable(mirror.paths)
    form = output.form_of(out)
    title = label or common_title(mirrors)
    volume = mirrors[0].folder if len(mirrors) == 1 and not label else title
    moment = max(mirror.copied for mirror in mirrors)
    total = sum(file.size for mirror in mirrors for file in mirror.files)
    with output.scratch_beside(out) as scratch:
        output.check_room(out, total)
        observer.notice(f"indexing {counted(sum(len(mirror.searchable) for mirror in mirrors), 'document')}")
        with contextlib.closing(HelperProcesses()) as helpers:
            discs = Composer(mirrors, title, scratch, helpers, observer).discs(capacity, bool(sealing))
        _mention_large_index(mirrors, discs, observer)
        targets = [out] if len(discs) == 1 else [output.numbered(out, at + 1) for at in range(len(discs))]
        for target in targets:
            # Indexing takes a while, so even `out` may have changed.
            _check_target(target)
        finished, made = [], []
        for number, (target, files) in enumerate(zip(targets, discs, strict=True), 1):
            files, problem = _sealed(files, sealing, scratch)
            content_size = sum(file.size for file in files)
            observer.notice(f"writing {target.name}, {human_size(content_size)}")
            writing = Step(observer, f"Writing {target.name}", content_size)
            watched = [file._replace(on_read=writing.advance) for file in files]
            written = scratch.new_path()
            output.write(written, form, watched, _volume_name(volume, number, len(discs)), moment)
            size = _size(written, files, form, capacity)
            finished.append(written)
            made.append(WrittenDisc(target, len(files), size, problem))
            if capacity and size > capacity:
                raise MirrorError(f"cannot write {target}: its signature and timestamp are too large for the medium")
        for each, target in zip(finished, targets, strict=True):
            output.put_in_place(each, target, scratch)
    for earlier in (out, output.numbered(out, len(discs) + 1)):
        if earlier not in targets and earlier.exists():
            observer.warning(f"{earlier.name} was there before, and is not part of what was made now")
    return made
