"""Rewrites a new page as it arrives, on the guess that everything it links to will come and get its usual name.

That puts the work where the network is being waited for, and on other cores. The fix pass checks each guess against
the record, and makes a page again if one of its guesses was wrong.

One dead link in a site's template would spoil every page. So what the start page names in vain counts as absent from
then on.
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import ConfigError
from w3mirpy.config.load import from_entries
from w3mirpy.config.settings import Entry, Settings
from w3mirpy.fixup.links import Destination, Destinations, Linker, LinkingFile, query_for_scripts
from w3mirpy.fixup.script_charsets import ScriptCharsets, script_tags
from w3mirpy.links import charset, media
from w3mirpy.links.extraction import Source
from w3mirpy.links.headers import shown_tags
from w3mirpy.links.model import Scan, Use
from w3mirpy.links.splicing import splice
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Area, Scope
from w3mirpy.store.extractor import Extracted, Prerender, Prerendered, Prerendering, Unreadable
from w3mirpy.store.format1.signatures import files_signature
from w3mirpy.store.model import FileState, Outcome, Resource
from w3mirpy.store.naming import Naming, expected_type
from w3mirpy.store.objects import Objects, TemporaryFile, digest
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.staleness import Target
from w3mirpy.store.store import Store

_MOST_LINKS = 10_000
_MOST_ABSENT = 32


class _Expectations:
    """Where a link will lead if all goes as usual. That depends on the URL and the config, and not on the record."""

    def __init__(self, settings: Settings, scope: Scope, absent: Iterable[str]) -> None:
        self._scope, self._absent, self.naming = scope, frozenset(absent), Naming(settings, scope)
        self.of = lru_cache(8192)(self._of)

    def _of(self, url: str) -> Destination | None:
        return self.at(urls.identity(self._scope.stripped(urls.clean(url))))

    def at(self, key: str) -> Destination | None:
        if key in self._absent or not (self._scope.requisites or self._scope.outside or self._scope.area_of(key)):
            return None
        media_type = expected_type(key)
        role = roles.PAGE if media_type in (*media.PAGES, media.PDF, media.BINARY) else roles.REQUISITE
        if not self._scope.shows(key, media_type, role):
            return None
        name = self.naming.wanted(key, media_type)
        return Destination(0, name, "", key.endswith("/"), query_for_scripts(key, media_type))


class _Setup(NamedTuple):
    """All that pre-rendering takes, in a form that can be sent to a helper process."""

    root: str
    state_folder: str
    entries: tuple[Entry, ...]
    areas: tuple[Area, ...]
    absent: tuple[str, ...]

    def prerender(self, data: bytes, scan: Scan, source: Source) -> Prerendered | None:
        return _prerenderer(self).prerender(data, scan, source) if _is_simple_page(data, scan, source) else None


def _is_simple_page(data: bytes, scan: Scan, source: Source) -> bool:
    if source.type not in media.PAGES or scan.codec in charset.NOT_ASCII_BASED or len(scan.links) > _MOST_LINKS:
        return False
    if shown_tags(scan.headers):
        return False
    # The guess about scripts is that they are in UTF-8, which only such a page need not say.
    if any(script_tags(scan)) and not (
        scan.codec == "utf-8" and charset.is_declared(data, source.type, source.charset)
    ):
        return False
    return not any(link.use in (Use.EMBED, Use.SPRITE) for link in scan.links)


class _Prerenderer:
    def __init__(self, setup: _Setup) -> None:
        settings = from_entries(Path(setup.root), setup.entries)
        scope = settings.scope.with_areas(setup.areas)
        self._expectations = _Expectations(settings, scope, setup.absent)
        self._absent = setup.absent
        self._linker = Linker(settings, scope, self._expectations.of)
        self._objects = Objects(setup.state_folder)
        self._adds_helper = settings.offline and not settings.absolute_links

    def prerender(self, data: bytes, scan: Scan, source: Source) -> Prerendered | None:
        try:
            page = LinkingFile(self._expectations.naming.wanted(source.url, source.type), source.type)
            edits = [*scan.edits, *self._linker.edits(page, scan, scan.links)]
            if self._adds_helper and source.type == media.HTML:
                from w3mirpy.links.scripts.pages import page_edits

                edits += page_edits(page.name, data, scan)
            if not edits:
                return Prerendered(page.name, None, self._absent)
            rewritten = splice(data, edits)
            self._objects.put(source.hash, data)
            file = TemporaryFile(self._objects.write_temporary(rewritten), digest(rewritten))
            return Prerendered(page.name, file, self._absent)
        except (ConfigError, OSError):
            # The fix pass meets the same trouble, and reports it.
            return None


_prerenderer = lru_cache(1)(_Prerenderer)


class _Prerendering:
    """Sees to it that every page which counts as pre-rendered agrees with the record about what is absent."""

    def __init__(self, store: Store, setup: _Setup) -> None:
        self._store, self._setup = store, setup
        self.prerender: Prerender = setup.prerender

    def learn(self, visited: Resource, links: Extracted | Unreadable | None) -> None:
        absent = self._setup.absent
        if isinstance(links, Extracted) and links.prerendered:
            learnt_since = set(absent[len(links.prerendered.absent) :])
            is_outdated = learnt_since and any(key in learnt_since for key, _, _ in links.edges)
            if is_outdated and visited.copy.file_state is FileState.PRERENDERED:
                self._store.resources.set_file_state(visited.id, FileState.STALE)
        elif len(absent) < _MOST_ABSENT and _is_absent_from_the_top(visited) and visited.key not in absent:
            self._setup = self._setup._replace(absent=(*absent, visited.key))
            self.prerender = self._setup.prerender
            self._store.state.prerendered_absent = list(self._setup.absent)
            self._store.staleness.reject_prerendered_linking_to(visited.id)


def _is_absent_from_the_top(visited: Resource) -> bool:
    is_named_at_the_top = visited.discovery.depth <= 1 and not (visited.is_guess or visited.is_sitemap)
    return is_named_at_the_top and visited.last_check.outcome in (Outcome.DEAD, Outcome.SKIPPED, Outcome.EXCLUDED)


def _forget_absent(store: Store) -> None:
    if store.state.prerendered_absent:
        store.state.prerendered_absent = []


def begin_prerendering(store: Store, settings: Settings) -> Prerendering | None:
    """Returns what rewrites new pages as they arrive, or None if the config asks for more than links."""
    if not settings.fix or settings.one_off or settings.batch or settings.header or settings.remove_nomirror:
        return None
    if settings.render or settings.scope.preset.replacements:
        return None
    scope = ScopeHistory(store, settings.scope).link_scope
    signature = files_signature(settings, scope)
    if store.state.prerendered_signature != signature:
        store.staleness.reject_prerendered()
        store.state.prerendered_signature = signature
        _forget_absent(store)
    absent = tuple(store.state.prerendered_absent)
    return _Prerendering(store, _Setup(str(store.root), str(store.state_folder), settings.entries, scope.areas, absent))


def check_prerendered(store: Store, settings: Settings, scope: Scope, *, are_usable: bool) -> None:
    """Marks each pre-rendered page as clean if all its guesses were right, and else as stale."""
    expectations = _Expectations(settings, scope, store.state.prerendered_absent)
    destinations, charsets = Destinations(store, scope), ScriptCharsets(store)

    def is_mispredicted(target: Target) -> bool:
        actual = destinations.behind(store.resources.get(target.id)) if target.may_lead_to_copy else None
        if (
            actual
            and media.by_extension(actual.name) == media.SCRIPT
            and charsets.needed_by(actual.id) not in ("", "utf-8")
        ):
            return True
        return expectations.at(target.key) != (actual._replace(id=0) if actual else None)

    if are_usable and store.state.prerendered_signature == files_signature(settings, scope):
        store.staleness.accept_prerendered(is_mispredicted)
    else:
        store.staleness.reject_prerendered()
    store.state.prerendered_signature = None
    _forget_absent(store)
