"""Checks the files of a mirror or disc against their hashes, and the links between them."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.links import media
from w3mirpy.links.model import Link
from w3mirpy.outputs.remarks import Remark, RemarkKind
from w3mirpy.outputs.verify import local
from w3mirpy.outputs.verify.sources import FileSource
from w3mirpy.scope import roles

_NAMED = 5

_Target = tuple[Link, str | None]


@dataclass
class Totals:
    """What has been checked so far."""

    files: int = 0
    links: int = 0
    unsound: list[str] = field(default_factory=list)
    """The files that are damaged or missing."""
    can_be_repaired: bool = False
    """Whether a run would fetch or make again some of what is damaged."""
    on_file: Callable[[], None] = lambda: None
    """Is called for each file."""


class _Needs(NamedTuple):
    """What a file takes to display."""

    remote: list[str]
    embedded: list[str]
    """Its stylesheets, frames and drawings, which have needs of their own."""


def _some(names: list[str], count: int) -> str:
    named = ", ".join(names[:_NAMED])
    return f"{named} and {count - _NAMED:,} more" if count > _NAMED else named


class FileChecker:
    """Checks the files that `hashes` names, and counts them in `totals`."""

    def __init__(self, source: FileSource, hashes: Mapping[str, str], totals: Totals) -> None:
        self._source, self._hashes, self._totals = source, hashes, totals
        self._folders = {path[: at + 1] for path in hashes for at, mark in enumerate(path) if mark == "/"} | {""}
        self._dangling: dict[str, tuple[int, list[str]]] = {}
        """For each target: how many files link to it, and the first few."""
        self._exists = lru_cache(1 << 14)(self._leads_somewhere)
        self._needs_of = lru_cache(1 << 10)(self._embedded_needs)

    def remarks(self) -> Iterator[Remark]:
        """Yields what is wrong with each file in turn, and then the links that lead nowhere."""
        for path in self._hashes:
            self._totals.files += 1
            self._totals.on_file()
            try:
                links = self._links(path)
            except OSError as error:
                self._totals.unsound.append(path)
                if self._source.has(path):
                    yield Remark(RemarkKind.DAMAGED, f"{path}: {error.strerror or error}")
                else:
                    yield Remark(RemarkKind.MISSING, path)
                continue
            self._note_dangling(path, links)
            if media.by_extension(path) in media.PAGES and (needed := self._from_network(_needs(links))):
                yield Remark(RemarkKind.NETWORK, f"{path} needs {_some(needed, len(needed))}")
        for target, (count, sources) in sorted(self._dangling.items()):
            yield Remark(RemarkKind.DANGLING, f"{target}, linked from {_some(sources, count)}")

    def _links(self, path: str) -> list[_Target]:
        """Raises OSError unless the file is sound."""
        media_type = media.by_extension(path)
        digest, size, kept = hashlib.sha256(), 0, []
        for block in self._source.blocks(path):
            digest.update(block)
            size += len(block)
            if media_type in local.WITH_LINKS and size <= limits.PARSED_SIZE:
                kept.append(block)
        if digest.hexdigest() != self._hashes[path]:
            raise OSError("its SHA-256 is not the recorded one")
        if not kept or size > limits.PARSED_SIZE:
            return []
        scan = local.scan_file(b"".join(kept), path, media_type)
        # Release 2.0.0 left a menu's options as they were, and its mirrors and discs must still pass.
        links = (link for link in local.written_links(scan) if not scan.options.issuperset(link.spans[::2]))
        return [(link, local.target_of(link)) for link in links]

    def _note_dangling(self, path: str, links: list[_Target]) -> None:
        self._totals.links += sum(len(link.spans) // 2 for link, target in links if target is not None)
        for target in {target for _, target in links if target is not None and not self._exists(target)}:
            count, sources = self._dangling.get(target, (0, []))
            self._dangling[target] = count + 1, [*sources, path][:_NAMED]

    def _leads_somewhere(self, target: str) -> bool:
        if target in self._hashes:
            return self._source.has(target)
        return target in self._folders or f"{target}/" in self._folders

    def _embedded_needs(self, path: str) -> _Needs:
        try:
            return _needs(self._links(path) if path in self._hashes else [])
        except OSError:
            return _needs([])

    def _from_network(self, needs: _Needs) -> list[str]:
        remote, waiting, seen = needs.remote, needs.embedded, set(needs.embedded)
        for path in waiting:
            more = self._needs_of(path)
            remote += more.remote
            waiting += (each for each in more.embedded if each not in seen)
            seen.update(more.embedded)
        return list(dict.fromkeys(remote))


def _needs(links: list[_Target]) -> _Needs:
    shown = [(link, target) for link, target in links if link.role & roles.REQUISITE]
    return _Needs(
        [link.url for link, target in shown if target is None],
        [target for _, target in shown if target and media.by_extension(target) in local.WITH_LINKS],
    )
