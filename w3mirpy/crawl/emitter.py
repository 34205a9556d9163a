"""Turns recorded visits into counts and events."""

import queue

from w3mirpy.base import events
from w3mirpy.base.events import Observer, Tally
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.results import WRONG_BEFORE, Fetched, Redirected, Result
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import charset
from w3mirpy.links.escapes import decoded, html_unescaped
from w3mirpy.links.model import Scan
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.extractor import Extracted
from w3mirpy.store.model import Outcome, Resource
from w3mirpy.store.store import Store


def makes_run_partial(failed: Resource, scope: Scope) -> bool:
    """The failure of a guess, of a requisite on another host, or of an outside document is only reported."""
    if failed.is_guess or scope.is_outside_document(failed.url, failed.discovery.roles):
        return False
    host = urls.split(failed.url)[1]
    return failed.is_start or failed.is_sitemap or any(host == urls.split(area.prefix)[1] for area in scope.areas)


def _links_in_order(scan: Scan, body: bytes) -> list[str]:
    """Every link of a document, each time that it stands there, with its fragment."""
    data, found = charset.scannable(body, scan.codec), []
    for link in scan.links:
        if link.role not in (roles.GUESS, roles.RENDERING) and not link.spans:
            found.append((0, link.url + link.fragment))
        for start, end in zip(link.spans[::2], link.spans[1::2], strict=True):
            fragment = decoded(html_unescaped(data[start + link.size : end]), scan.codec)
            found.append((start, link.url + link.fragment + fragment))
    return [url for _, url in sorted(found, key=lambda each: each[0])]


class EventEmitter:
    def __init__(self, store: Store, settings: Settings, traversal: Traversal, observer: Observer) -> None:
        self._store, self._settings, self._traversal, self._observer = store, settings, traversal, observer
        self.tally = Tally()
        self.notices: queue.SimpleQueue[str] = queue.SimpleQueue()
        """Where other threads leave what they have to say, since only this one may call the observer."""

    def progress(self, received: int) -> None:
        while not self.notices.empty():
            self._observer.notice(self.notices.get())
        while self._traversal.linked_wrong_guesses:
            self.trouble(self._store.resources.get(self._traversal.linked_wrong_guesses.pop()))
        self.tally.queued, self.tally.received = self._store.frontier.size, received
        self._observer.emit(events.Progress(self.tally))

    def trouble(self, resource: Resource) -> None:
        """For a resource that failed or is dead. A start URL's failure is told at the end of the run."""
        check = resource.last_check
        if resource.is_guess:
            self._observer.emit(events.WrongGuess(resource.url))
        elif check.outcome is Outcome.DEAD:
            self.tally.dead += 1
            self._observer.emit(events.DeadLink(resource.url, check.reason))
        else:
            self.tally.failed += 1
            if not resource.is_start:
                is_grave = makes_run_partial(resource, self._traversal.scope)
                self._observer.emit(events.UrlFailed(made_up.shown_url(resource.url), check.reason, is_grave))

    def visited(self, resource: Resource, result: Result) -> None:
        self.tally.done += 1
        url, outcome, emit = made_up.shown_url(resource.url), resource.last_check.outcome, self._observer.emit
        name = "" if self._settings.one_off else resource.copy.name
        if outcome in (Outcome.DEAD, Outcome.FAILED):
            self.trouble(resource)
        elif made_up.is_rendering(resource.url):
            return  # It is no document of the site.
        elif resource.is_sitemap:
            emit(events.SitemapVisited(url))
        elif outcome is Outcome.FETCHED and isinstance(result, Fetched):
            self.tally.fetched += 1
            emit(events.DocumentFetched(url, name, result.response.size))
            if self._settings.list_urls and result.links:
                scan = result.links.scan() if isinstance(result.links, Extracted) else Scan()
                emit(events.LinksListed(_links_in_order(scan, result.body_to_list)))
        elif outcome is Outcome.UNCHANGED:
            if not resource.response.target:
                self.tally.unchanged += 1
            emit(events.DocumentUnchanged(url, name))
            if self._settings.list_urls and (recorded := self._store.links.scan(resource.id)):
                emit(events.LinksListed(_links_in_order(recorded, self._store.original(resource) or b"")))
        elif isinstance(result, Redirected):
            emit(events.UrlRedirected(url, result.location))
        elif result == WRONG_BEFORE:
            emit(events.WrongGuess(url))
        else:
            emit(events.UrlSkipped(url, resource.last_check.explanation))
