"""Rewrites a new page as it arrives, on the guess that everything it links to will come and get its usual name.

That puts the work where the network is being waited for, and on other cores. The fix pass checks each guess against
the record, and makes a page again if one of its guesses was wrong.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from w3mirpy.config.load import from_entries
from w3mirpy.config.settings import Entry, Settings
from w3mirpy.errors import ConfigError
from w3mirpy.fixup.links import Destination, Linker, query_for_scripts
from w3mirpy.fixup.splicing import splice
from w3mirpy.links import charset, media
from w3mirpy.links.model import Scan
from w3mirpy.reading import Draft, Source
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Area, Scope
from w3mirpy.store.naming import Naming, says_its_type
from w3mirpy.store.objects import Objects, digest

_MOST_LINKS = 10_000


class Expectations:
    """Where a link will lead if all goes as usual. It depends on the URL and on what shapes the view, nothing else."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._scope, self.naming = scope, Naming(settings, scope)
        self.absolute_links = settings.absolute_links
        self.of = lru_cache(8192)(self._of)

    def _of(self, url: str) -> Destination | None:
        return self.at(urls.identity(self._scope.stripped(urls.clean(url))))

    def at(self, key: str) -> Destination | None:
        if not (self._scope.requisites or self._scope.area_of(key)):
            return None
        kind = media.expected_at(key) or (media.BINARY if says_its_type(urls.split(key)[2]) else media.HTML)
        role = roles.PAGE if kind in (*media.PAGES, media.PDF, media.BINARY) else roles.REQUISITE
        if not self._scope.shows(key, kind, role):
            return None
        return Destination(0, self.naming.wanted(key, kind), "", key.endswith("/"), query_for_scripts(key, kind))


def is_as_expected(expected: Destination | None, actual: Destination | None) -> bool:
    return expected == (actual and actual._replace(id=0))


class Page(NamedTuple):
    name: str
    type: str


class Drafter(NamedTuple):
    """All that it takes to make drafts, in a form that can be sent to a helper process."""

    root: str
    state: str
    entries: tuple[Entry, ...]
    areas: tuple[Area, ...]

    def draft(self, data: bytes, scan: Scan, source: Source) -> Draft | None:
        is_plain = scan.codec not in charset.NOT_ASCII_BASED and len(scan.links) <= _MOST_LINKS
        if (
            source.type not in media.PAGES
            or not is_plain
            or any(each.use in ("embed", "sprite") for each in scan.links)
        ):
            return None
        expectations, linker, objects = _tools(self)
        try:
            page = Page(expectations.naming.wanted(source.url, source.type), source.type)
            edits = [*scan.edits, *linker.edits(page, scan, scan.links)]
            if source.offline and source.type == media.HTML and not expectations.absolute_links:
                from w3mirpy.offline.pages import page_edits

                edits += page_edits(page.name, data, scan.base)
            if not edits:
                return Draft(page.name, "", "")
            drafted = splice(data, edits)
            objects.put(source.hash, data)
            return Draft(page.name, objects.write_temporary(drafted), digest(drafted))
        except (ConfigError, OSError):
            # The ordinary way meets the same trouble, and reports it.
            return None


@lru_cache(1)
def _tools(drafter: Drafter) -> tuple[Expectations, Linker, Objects]:
    settings = from_entries(Path(drafter.root), drafter.entries)
    expectations = Expectations(settings, scope := settings.scope.with_areas(drafter.areas))
    return expectations, Linker(settings, scope, expectations.of), Objects(drafter.state)
