"""A run that keeps no state. It makes a temporary mirror, and hands on what the user asked for."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer, Summary
from w3mirpy.base.files import scratch_folder
from w3mirpy.base.permissions import make_folders
from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Disposition, Settings
from w3mirpy.config.url_list import with_listed
from w3mirpy.crawl.render.system import check_browser
from w3mirpy.jobs.mirror import NOT_MIRRORED, MirrorRun
from w3mirpy.net.client import Client
from w3mirpy.store.loose import LooseFiles
from w3mirpy.store.store import Store, writing

_PARTIAL = 3


@dataclass(frozen=True)
class Streams:
    """Each is called only if the config asks for it."""

    read_url_list: Callable[[], bytes]
    """For `read-urls`."""
    write_body: Callable[[bytes], object]
    """For `File-Disposition: stdout`. It gets the documents one after the other, in pieces."""


@dataclass(frozen=True)
class OneOff:
    summary: Summary
    report: list[str] = field(default_factory=list)
    """The lines of a forecast or a link check."""


def one_off(settings: Settings, observer: Observer, stop: Stop, streams: Streams, *, link_check: bool) -> OneOff:
    """Raises as `jobs.mirror.mirror` does. With `link_check`, a recursive run that keeps nothing gives a report."""
    check_browser(settings)
    if not (settings.flat and settings.read_urls):
        return _run(settings, observer, stop, streams, link_check)
    settings, problems = with_listed(settings, streams.read_url_list())
    for problem in problems:
        observer.error(problem)
    done = _run(settings, observer, stop, streams, link_check)
    summary = done.summary
    if not (summary.fetched or summary.unchanged) and (summary.failed or summary.dead_links or problems):
        raise MirrorError("none of the listed URLs could be fetched")
    return replace(done, summary=replace(summary, exit_code=_PARTIAL)) if problems else done


def _run(settings: Settings, observer: Observer, stop: Stop, streams: Streams, link_check: bool) -> OneOff:
    if not (settings.recurse or settings.requisites or settings.scope.outside):
        settings = replace(settings, absolute_links=True)
    saves = settings.disposition is Disposition.SAVE and not settings.forecast
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(contextlib.closing(Client(settings)))
        if saves:
            make_folders(settings.root, settings.umask)
        # What is saved is made on its own file system, so that it arrives whole.
        scratch = stack.enter_context(scratch_folder(settings.root if saves else None))
        store = stack.enter_context(writing(scratch, observer.warning, settings.umask))
        loose = LooseFiles(settings, observer) if saves else None
        summary = MirrorRun(store, settings, observer, stop).run(client, loose.date_of if loose else None)
        store.commit()
        if not loose:
            return _hand_on(store, settings, replace(summary, start_file=None), streams, link_check)
        if settings.list_nonmirrored:
            platform.replace(store.root / NOT_MIRRORED, settings.root / NOT_MIRRORED)
        first = loose.take_from(store)
        return OneOff(replace(summary, start_file=first if len(settings.starts) == 1 else None))


def _hand_on(store: Store, settings: Settings, summary: Summary, streams: Streams, link_check: bool) -> OneOff:
    """For a run that saves nothing."""
    if settings.forecast:
        from w3mirpy.outputs.report.forecast import forecast_lines

        return OneOff(summary, list(forecast_lines(store, settings)))
    if settings.disposition is Disposition.STDOUT:
        for resource in store.queries.copies():
            if resource.has_own_file:
                with open(store.tree.location(resource.copy.name), "rb") as file:
                    while piece := file.read(1 << 20):
                        streams.write_body(piece)
    elif settings.recurse and link_check:
        from w3mirpy.outputs.report import findings, text

        found = findings.link_check(store)
        # Under list-urls, standard output is a list that another program may read.
        report = [] if settings.list_urls else list(text.text_lines(found))
        return OneOff(replace(summary, exit_code=max(summary.exit_code, found.exit)), report)
    return OneOff(summary)
