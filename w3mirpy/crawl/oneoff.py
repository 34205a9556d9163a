"""A run that keeps no state. It makes a temporary mirror, and hands on what the user asked for."""

import contextlib
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.config.url_list import with_listed
from w3mirpy.crawl.closing import NOT_MIRRORED
from w3mirpy.crawl.run import mirror_into
from w3mirpy.errors import MirrorError
from w3mirpy.events import Observer, Summary
from w3mirpy.fixup.run import umask
from w3mirpy.net.client import Client
from w3mirpy.store.loose import LooseFiles
from w3mirpy.store.store import Store, writing


def one_off(settings: Settings, observer: Observer, *, link_check: bool = True) -> Summary:
    """Raises as `run.mirror` does. With `link_check`, a recursive run that keeps nothing prints its report."""
    if not (settings.flat and settings.read_urls):
        return _run(settings, observer, link_check)
    settings, problems = with_listed(settings, sys.stdin.buffer.read() if sys.stdin else b"")
    for problem in problems:
        observer.error(problem)
    summary = _run(settings, observer, link_check)
    if not (summary.fetched or summary.unchanged) and (summary.failed or summary.dead_links or problems):
        raise MirrorError("none of the listed URLs could be fetched")
    return replace(summary, exit_code=3) if problems else summary


def _run(settings: Settings, observer: Observer, link_check: bool) -> Summary:
    if not (settings.recurse or settings.requisites):
        settings = replace(settings, absolute_links=True)
    saves = settings.disposition == "save" and not settings.forecast
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(contextlib.closing(Client(settings)))
        stack.enter_context(umask(settings))
        if saves:
            settings.root.mkdir(parents=True, exist_ok=True)
        # What is saved is made on its own file system, so that it arrives whole.
        scratch = tempfile.TemporaryDirectory(
            "", ".w3mir-", settings.root if saves else None, ignore_cleanup_errors=True
        )
        store = stack.enter_context(writing(Path(stack.enter_context(scratch)), observer.warning))
        loose = LooseFiles(settings, observer) if saves else None
        summary = mirror_into(store, settings, client, observer, loose.date_of if loose else None)
        store.commit()
        if not loose:
            exit_code = max(summary.exit_code, _print(store, settings, link_check))
            return replace(summary, exit_code=exit_code, start_file=None)
        if settings.list_nonmirrored:
            (store.root / NOT_MIRRORED).replace(settings.root / NOT_MIRRORED)
        first = loose.take_from(store)
        return replace(summary, start_file=first if len(settings.starts) == 1 else None)


def _print(store: Store, settings: Settings, link_check: bool) -> int:
    """Returns the exit code that this calls for."""
    if settings.forecast:
        from w3mirpy.publish.forecast import print_forecast

        print_forecast(store, settings)
    elif settings.disposition == "stdout":
        sys.stdout.flush()
        for doc in store.record.copies():
            if not doc.twin:
                with open(store.tree.location(doc.name), "rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
    elif settings.recurse and link_check:
        from w3mirpy.publish.report import print_link_check

        # Under list-urls, standard output is a list that another program may read.
        with contextlib.redirect_stdout(sys.stderr if settings.list_urls else sys.stdout):
            return print_link_check(store, settings)
    return 0
