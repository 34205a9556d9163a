"""Enters a visit's result in the record. What is new goes into the mirror; what would replace something is held."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, assert_never

from w3mirpy.base.dates import moment
from w3mirpy.base.events import Document, Observer
from w3mirpy.config.settings import Disposition, Settings
from w3mirpy.crawl import starts
from w3mirpy.crawl.fetch.results import (
    NO_DOCUMENT_BEFORE,
    Answered,
    Broken,
    Failed,
    FeedRead,
    Fetched,
    Missing,
    NotModified,
    Redirected,
    Result,
    SitemapRead,
    Skipped,
)
from w3mirpy.crawl.fetch.statuses import status_text
from w3mirpy.crawl.guards.suspect_changes import doubt_about_body
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.crawl.trust import ChangeLists
from w3mirpy.links import media
from w3mirpy.links.extraction import Edge
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.extractor import Extracted, LinkExtractor, Unreadable, record_links
from w3mirpy.store.links import Targets
from w3mirpy.store.model import OK, Outcome, Resource, Response
from w3mirpy.store.objects import discard
from w3mirpy.store.resources import Conclusion, sitemap_key
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store

_MOST_PROBLEMS_SHOWN = 5
_BY_THE_CONFIG = (Reason.IGNORED_TYPE, Reason.TRAP)
"""A line in the config lets these in, so they count as excluded."""


class _Entered(NamedTuple):
    conclusion: Conclusion
    targets: Targets | None = None
    """What the resource links to, if that has just been found out."""


class ResultRecorder:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        traversal: Traversal,
        scope_history: ScopeHistory,
        extractor: LinkExtractor,
        change_lists: ChangeLists,
        observer: Observer,
        on_site_found: Callable[[], None],
        *,
        add_only: bool,
    ) -> None:
        """`on_site_found` is called before each document that the site has is entered."""
        self._on_site_found = on_site_found
        self._store, self._resources, self._settings = store, store.resources, settings
        self._traversal, self._scope_history = traversal, scope_history
        self._extractor, self._observer, self._add_only = extractor, observer, add_only
        self._change_lists = change_lists
        self._is_update = store.state.applied_scope is not None
        self.allocator = NameAllocator(store, settings, scope_history.link_scope)
        self.scope_moved = False
        self.start_left_scope = False

    def record(self, resource_id: int, result: Result) -> Resource:
        """Enters the result, queues what it leads to, and returns the resource as it now stands."""
        if isinstance(result, Fetched | NotModified) and result.url:
            self._on_site_found()
        resource = self._resources.get(resource_id)
        result = self._screened(resource, result)
        if isinstance(result, Answered) and result.url:
            if not (isinstance(result, Broken) and resource.has_copy):
                self._resources.mark_current(resource, int(time.time()))
            if result.url != resource.url and not self._settings.flat:
                self._resources.set_url(resource.id, self._spelling_of(resource, result.url))
        conclusion, targets = self._enter(resource, result)
        self._resources.record_visit(resource.id, self._traversal.pass_number, conclusion)
        resource = self._resources.get(resource.id)
        self.expand(resource, targets)
        return resource

    def _spelling_of(self, resource: Resource, answered: str) -> str:
        """A start URL is asked for as it is written, and stays itself even if a preset knows it by another address."""
        return answered if urls.identity(answered) == resource.key else self._traversal.scope.stripped(answered)

    def expand(self, resource: Resource, targets: Targets | None = None) -> None:
        """Queues what a visited resource leads to. A page of an ignored type still counts for its links."""
        check = resource.last_check
        is_ignored_page = check.reason == Reason.IGNORED_TYPE and resource.response.type in media.PAGES
        if check.outcome is Outcome.EXCLUDED and not is_ignored_page:
            return
        if targets is None:
            self._extractor.refresh(self._store, resource, self._traversal.scope)
        self._traversal.expand(resource, targets)
        if (
            resource.is_sitemap
            and resource.discovery.roles & roles.GUESS
            and not self._store.links.targets(resource.id)
        ):
            self._traversal.add_sitemap(urls.origin(resource.url) + "/sitemap.xml", is_guess=True)

    def _screened(self, resource: Resource, result: Result) -> Result:
        """`result`, or what stands in its place if it must not be believed."""
        refusal: Result | None = None
        if resource.is_start and not self._settings.flat and isinstance(result, Fetched | NotModified | Redirected):
            refusal = self._follow_start(resource, result)
        if isinstance(result, Fetched):
            refusal = refusal or self._doubt(resource, result.response)
            if refusal:
                discard(result.file.path)
        return refusal or result

    def _follow_start(self, resource: Resource, result: Fetched | NotModified | Redirected) -> Failed | None:
        """Moves the scope to where a start URL has led."""
        if not result.url:
            return None
        last_url = result.location if isinstance(result, Redirected) else result.url
        try:
            area = starts.area_after_redirects(self._store, self._scope_history.declared, resource, last_url)
        except starts.LeftScopeError:
            self.start_left_scope = True
            return Failed(f"it redirects to {last_url}, outside the scope. If the site has moved, change the URL")
        if area and not isinstance(result, Redirected) and self._scope_history.move(area.declared, area.prefix):
            cause = "" if area.declared == result.url else f"{area.declared} leads to {result.url}, so "
            self._observer.notice(f"{cause}the scope is {area.prefix}")
            self._traversal.scope, self.scope_moved = self._scope_history.fetch_scope, True
            self.allocator.use_scope(self._scope_history.link_scope)
            if not self._add_only:
                self._scope_history.save()
        return None

    def _doubt(self, resource: Resource, response: Response) -> Skipped | Failed | None:
        is_unexpected_page = response.type in media.PAGES and media.expected_at(resource.url) not in media.PAGES
        if is_unexpected_page and self._is_wanted_only_as_guess(resource):
            return Skipped(Reason.WRONG_GUESS)
        if not self._settings.force and (doubt := doubt_about_body(resource, response)):
            return Failed(doubt)
        return None

    def _is_wanted_only_as_guess(self, resource: Resource) -> bool:
        found = resource.discovery
        if not found.roles & roles.GUESS:
            return False
        other_roles = found.roles & ~(roles.GUESS | roles.HINT)
        return not other_roles or not self._traversal.scope.judge(resource.url, other_roles, found.depth).fetch

    def _enter(self, resource: Resource, result: Result) -> _Entered:
        match result:
            case Fetched():
                return self._enter_body(resource, result)
            case NotModified():
                return _Entered(self._confirm(resource, result))
            case Redirected():
                url = self._traversal.scope.stripped(result.location)
                target = self._resources.id_of(urls.identity(url), url)
                self._enter_absence(resource, Response(result.status, target=target, fragment=result.fragment))
                return _Entered(Conclusion(Outcome.REDIRECTED))
            case Missing():
                self._enter_absence(resource, Response(result.status))
                detail = "" if result.url else NO_DOCUMENT_BEFORE
                return _Entered(Conclusion(Outcome.DEAD, status_text(result.status), detail))
            case SitemapRead():
                return self._enter_sitemap(resource, result)
            case FeedRead():
                return self._enter_feed(resource, result)
            case Broken():
                return _Entered(Conclusion(Outcome.DEAD, result.reason))
            case Failed():
                return _Entered(Conclusion(Outcome.FAILED, result.reason))
            case Skipped():
                if result == Skipped(Reason.WRONG_GUESS) and resource.is_guess:
                    # The site has sent its page for any address, which is its way of saying 404.
                    self._resources.set_response(resource.id, Response(404))
                outcome = Outcome.EXCLUDED if result.reason in _BY_THE_CONFIG else Outcome.SKIPPED
                return _Entered(Conclusion(outcome, result.reason, result.detail))
            case _:
                assert_never(result)

    def _hold(self, resource: Resource, response: Response, predecessor: Resource | None = None) -> None:
        self._store.held.put(resource.id, response, predecessor.id if predecessor else None)
        self._resources.mark_outdated(resource.id)

    def _enter_absence(self, resource: Resource, new: Response) -> None:
        """For a redirect, or the word that there is no such document."""
        old = resource.response
        if (old.status, old.target, old.fragment) == (new.status, new.target, new.fragment):
            return
        if resource.has_copy or old.target:
            self._hold(resource, new)
            return
        self._resources.set_response(resource.id, new)
        if resource.is_sitemap:
            self._store.links.replace(resource.id, [])

    def _type_conclusion(self, media_type: str) -> Conclusion | None:
        """For a type that the config keeps out."""
        rule = self._traversal.scope.rule_against_type(media_type) if media_type else None
        return Conclusion(Outcome.EXCLUDED, Reason.IGNORED_TYPE, str(rule)) if rule else None

    def _confirm(self, resource: Resource, result: NotModified) -> Conclusion:
        if result.response:
            self._resources.set_validators(resource.id, result.response)
        if result.url and resource.has_copy and (resource.response.status != OK or resource.copy.gone):
            self._resources.revive(resource.id)
        detail = NO_DOCUMENT_BEFORE if resource.response.status != OK and not result.url else ""
        return self._type_conclusion(resource.response.type) or Conclusion(Outcome.UNCHANGED, detail=detail)

    def _enter_body(self, resource: Resource, result: Fetched) -> _Entered:
        response = result.response
        self._announce(resource, result)
        exclusion = self._type_conclusion(response.type)
        is_held = resource.has_copy if exclusion else not self._place(resource, result)
        if is_held:
            # If the file is a pre-rendered page, the object exists already.
            self._store.objects.put_file(response.hash, result.file.path, move=True)
            predecessor = None if resource.has_copy else self._scope_history.predecessor(resource.url)
            self._hold(resource, response, predecessor)
        elif exclusion:
            discard(result.file.path)
            self._resources.set_response(resource.id, replace(response, hash=""))
        targets: Targets = []
        if result.links:
            targets = record_links(self._store, resource, result.links, held=is_held)
        elif is_held or resource.response.scanner_id:
            self._store.links.replace(resource.id, [], held=is_held)
        return _Entered(exclusion or Conclusion(Outcome.FETCHED), targets)

    def _place(self, resource: Resource, result: Fetched) -> bool:
        """Puts a document in the mirror at once, if that takes nothing away. Says whether it did."""
        if resource.has_copy or resource.response.target or resource.copy.name:
            return False
        if self._scope_history.predecessor(resource.url):
            return False
        response, file = result.response, result.file
        new = replace(resource, response=response)
        wanted = self.allocator.wanted(new)
        if self._is_update and self.allocator.holder(wanted):
            return False
        claim = self.allocator.claim(new, wanted)
        is_forgotten = self._settings.disposition is Disposition.FORGET and not self._settings.uses_browser
        if claim.shares_file_with or is_forgotten or self._settings.forecast:
            discard(file.path)
        else:
            self._store.tree.put(claim.name, file.path, file.hash, new.id, response.hash, moment(response.modified))
        prerendered = result.links.prerendered if isinstance(result.links, Extracted) else None
        is_prerendered = prerendered is not None and prerendered.name == claim.name
        self._resources.place(new.id, response, claim, pinned=self._add_only, prerendered=is_prerendered)
        return True

    def _announce(self, resource: Resource, result: Fetched) -> None:
        links, response = result.links, result.response
        if isinstance(links, Unreadable):
            self._observer.warning(f"{resource.url}: {links.problem}")
        elif links:
            for problem in links.problems[:_MOST_PROBLEMS_SHOWN]:
                self._observer.warning(f"{made_up.shown_url(resource.url)}: {problem}")
        if self._observer.wants_documents and made_up.MARK not in resource.url:
            found = links.scan().links if isinstance(links, Extracted) else []
            named = tuple(dict.fromkeys(link.url for link in found if link.role not in (roles.GUESS, roles.RENDERING)))
            read = Path(result.file.path).read_bytes
            self._observer.emit(Document(resource.url, response.type, response.size, named, read))

    def _enter_feed(self, resource: Resource, result: FeedRead) -> _Entered:
        targets = self._change_lists.enter_feed(resource, result.entries)
        self._store.links.replace(resource.id, targets)
        self._resources.set_response(resource.id, Response(OK))
        return _Entered(Conclusion(Outcome.FETCHED), targets)

    def _enter_sitemap(self, resource: Resource, result: SitemapRead) -> _Entered:
        edges: dict[str, Edge] = {}
        for entry in result.entries:
            url = self._traversal.scope.stripped(entry.url)
            if entry.is_sitemap:
                key, role = sitemap_key(url), roles.SITEMAP
            else:
                key, role = urls.identity(url), roles.PAGE | roles.LISTED
            edges[key] = key, url, role
            self._resources.set_lastmod(self._resources.id_of(key, url), entry.lastmod)
        targets = self._store.links.targets_for(edges.values())
        self._store.links.replace(resource.id, targets)
        self._resources.set_response(resource.id, result.response)
        return _Entered(Conclusion(Outcome.FETCHED), targets)
