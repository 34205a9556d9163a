"""`w3mir import`: an ordinary first run, whose requests are answered from what another tool saved."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.base.events import Observer, Summary
from w3mirpy.base.stop import Stop
from w3mirpy.base.text import counted
from w3mirpy.config.load import load
from w3mirpy.config.settings import RobotRules, Settings
from w3mirpy.config.source import default_config
from w3mirpy.crawl.traversal import SavedDocument
from w3mirpy.imports.catalog import Catalog
from w3mirpy.imports.source import is_document, read_source
from w3mirpy.imports.transport import CatalogTransport
from w3mirpy.jobs.init import init
from w3mirpy.jobs.live import LiveRun
from w3mirpy.jobs.mirror import Imported, MirrorRun
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.net.client import Client
from w3mirpy.scope import urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store import database, owner
from w3mirpy.store.model import Outcome
from w3mirpy.store.store import Store, reading, writing


def import_(place: MirrorPlace, source: Path, url: str, observer: Observer, stop: Stop) -> Summary:
    """Makes a mirror from `source`, which is only read. `url` is the start address, and may be empty.

    Raises ConfigError or MirrorError before anything is written if that cannot be done.
    """
    source = Path(os.path.realpath(source))
    has_config = bool(place.config_file or default_config(place.directory))
    settings = _settings_of(place) if has_config else None
    root = settings.root if settings else place.directory
    _check_places(source, root)
    on_same_disk = next(folder for folder in (root, *root.parents) if folder.exists())
    with contextlib.closing(Catalog(on_same_disk, stop)) as catalog:
        given = url or (settings.starts[0].url if settings else "")
        observer.notice(f"reading {platform.relative(source)}")
        start = read_source(source, given, catalog)
        _check_start(catalog, start, settings)
        if not settings:
            path = init(start, place.directory)
            observer.notice(f"wrote {platform.relative(path)}, with the start address {start}")
        settings = _without_network(settings or _settings_of(place), source)
        imported = Imported(partial(_documents, catalog, "" if given else start), catalog.problems)
        with (
            contextlib.closing(Client(settings, only_transport=CatalogTransport(catalog))) as client,
            contextlib.closing(LiveRun(settings, observer, stop)) as live,
            writing(settings.root, observer.warning, settings.umask) as store,
            live.showing(store),
        ):
            summary = MirrorRun(store, settings, live, stop, imported).run(client)
            _tell_what_is_left(store, catalog, observer)
            return summary


def _settings_of(place: MirrorPlace) -> Settings:
    settings = load(place.directory, place.config_file, place.directives, fetching=False)
    if settings.one_off or not settings.starts:
        raise ConfigError("import makes a mirror, and this config keeps none: leave out batch and File-Disposition")
    return settings


def _check_places(source: Path, root: Path) -> None:
    if not source.exists():
        raise ConfigError(f"there is no file or folder {source}")
    if root.resolve().is_relative_to(source):
        raise ConfigError(
            f"the mirror would lie in {source}, which import leaves as it is. Name a new folder beside it:"
            "  w3mir -C NEW import SOURCE"
        )
    if not database.is_mirror(root):
        return
    with contextlib.suppress(database.BlankRecordError), reading(root) as store:
        # An import that was stopped is carried on.
        if store.state.last_run and next(store.queries.copies(), None):
            raise MirrorError(f"{root} is a mirror already, and was left as it is; import into a new folder")


def _check_start(catalog: Catalog, start: str, settings: Settings | None) -> None:
    first = catalog.get(start)
    prefixes = tuple(
        urls.identity(urls.folder(each)) for each in (start, catalog.end_of(first).url if first else start)
    )
    for capture in filter(is_document, catalog):
        if settings.scope.area_of(capture.url) if settings else urls.identity(capture.url).startswith(prefixes):
            return
    scope = f"the scope of the config here, {settings.starts[0].url}" if settings else urls.folder(start)
    example = next(filter(is_document, catalog)).url
    raise ConfigError(f"the source has no document in {scope}; it has {example}, for example")


def _without_network(settings: Settings, source: Path) -> Settings:
    """The same mirror, without what only serves to spare a site, to get into one, or to ask another."""
    return replace(
        settings,
        scope=replace(settings.scope, is_for_import=True),
        named_files=(*settings.named_files, settings.root / platform.relative(source, settings.root.resolve())),
        robot_rules=RobotRules.OFF,
        connections=1,
        pause=0,
        rate=None,
        retries=0,
        max_files=None,
        max_bytes=None,
        max_time=None,
        render=False,
        trust_changes=False,
        cookies=False,
        login="",
        ca_file=None,
        client_cert=(),
        warc=None,
        timestamp_url="",
    )


def _site_of(url: str) -> str:
    return urls.split(url)[1].removeprefix("www.")


def _documents(catalog: Catalog, guessed_start: str) -> Iterator[SavedDocument]:
    """If nobody has said where the site begins, it is all that its host has."""
    for capture in catalog:
        end = catalog.end_of(capture)
        if is_document(end):
            is_on_host = bool(guessed_start) and _site_of(capture.url) == _site_of(guessed_start)
            yield SavedDocument(catalog.address_of(capture), is_on_host, is_redirect=end is not capture)


def _tell_what_is_left(store: Store, catalog: Catalog, observer: Observer) -> None:
    scope = (owner.recorded(store) or Settings(store.root)).scope
    left, example = 0, ""
    for capture in filter(is_document, catalog):
        resource = store.resources.at(scope.stripped(catalog.address_of(capture)))
        if not resource or (not resource.has_copy and resource.last_check.outcome is Outcome.EXCLUDED):
            left, example = left + 1, example or capture.url
    if left:
        observer.warning(
            f"left out {counted(left, 'document')} that the config does not take, such as {example};"
            " w3mir explain URL says why"
        )
    skipped = store.queries.with_outcome(store.state.traversal_number, Outcome.SKIPPED)
    lacking = sum(each.last_check.reason == Reason.NOT_IN_SOURCE and not each.is_guess for each in skipped)
    if lacking:
        observer.notice(f"the source lacks {counted(lacking, 'linked file')}; if the site still lives, run w3mir")
