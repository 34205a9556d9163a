"""Follows links through the record, judging each URL and queueing those that belong to the mirror.

A pass asks for each URL once, and may span runs. A traversal finds which URLs those are, under one scope. When the
scope changes, the pass goes on with a new traversal, which takes the links of URLs already asked from the record.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.caches import BoundedDict
from w3mirpy.config.settings import Settings
from w3mirpy.scope import roles, rules, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.rules import Scope, Verdict
from w3mirpy.store.format1.signatures import scope_signature
from w3mirpy.store.frontier import Rank
from w3mirpy.store.links import Targets
from w3mirpy.store.model import OK, Discovery, Outcome, Resource
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.resources import Conclusion, Standing, sitemap_key
from w3mirpy.store.store import Store

_NO_HOP = roles.FOR_DISPLAY | roles.SITEMAP | roles.RENDERING
_OF_IMPORT = roles.IMPORTED | roles.PAGE | roles.REQUISITE
_BY_THE_SITE = (Reason.NOFOLLOW, Reason.ACTS, Reason.TRAP)
"""These keep us from asking, but neither the config nor the server has said that the document should go."""
_QUEUED = Conclusion(Outcome.QUEUED)
_BATCH = 500


class _Changes(NamedTuple):
    """The ids of the resources that are to be entered in the record in each way."""

    discovered: defaultdict[tuple[Discovery, Conclusion | None], list[int]]
    queued: defaultdict[Rank, list[int]]


class SavedDocument(NamedTuple):
    """What an import can answer for."""

    url: str
    is_of_site: bool
    """It is wanted even if it lies outside the scope and nothing links to it."""
    is_redirect: bool


SavedDocuments = Callable[[], Iterable[SavedDocument]]


def _rank_for(role: int) -> Rank:
    if role & roles.START:
        return Rank.STARTS
    if role & roles.FOR_BROWSER:
        return Rank.RENDERINGS
    return Rank.SITEMAPS if role & roles.SITEMAP else Rank.REST


class Traversal:
    def __init__(self, store: Store, settings: Settings, scope: Scope) -> None:
        """Resumes an unfinished pass, and its traversal too if the config's scope is the same. Else starts one."""
        self._store, self._resources, self._settings = store, store.resources, settings
        self.scope = scope
        # The roles and depth that resources were reached with, which spares reading most rows again.
        self._seen = BoundedDict[int, tuple[int, int]](40_000)
        self.linked_wrong_guesses: list[int] = []
        """Guesses that were dead or failed, and that a page has since linked to. The emitter takes and tells them."""
        state, signature = store.state, scope_signature(settings)
        unfinished = state.unfinished_scope
        self.resumed = unfinished is not None
        if not self.resumed:
            state.pass_number += 1
            store.held.move_to_reserve()
        self.pass_number, self.number = state.pass_number, state.traversal_number
        state.unfinished_scope = signature
        if unfinished != signature:
            self.restart()

    def restart(self) -> None:
        """Begins a new traversal at the start URLs."""
        self.number += 1
        self._store.state.traversal_number = self.number
        self._store.frontier.clear()
        self._seen.clear()
        areas = {area.declared for area in self.scope.areas}
        for start in self._settings.starts:
            resource_id = self._resources.id_of(urls.identity(start.url), start.url)
            self._resources.set_url(resource_id, start.url)
            self._reach(resource_id, roles.PAGE | (roles.START if start.url in areas else roles.LISTED))
        for resource in self._store.queries.imported():
            self._reach(resource.id, resource.discovery.roles & _OF_IMPORT, depth=1)

    def add_saved(self, documents: Iterable[SavedDocument]) -> bool:
        """Queues those of the site that no link has led to, and those outside that one has. Says whether any are."""
        for document in documents:
            url = self.scope.stripped(document.url)
            known = self._resources.at(url)
            if known and known.discovery.traversal == self.number:
                is_wanted = known.last_check.reason in (Reason.OUTSIDE, Reason.WRONG_GUESS)
            else:
                is_wanted = not document.is_redirect and bool(document.is_of_site or self.scope.area_of(url))
            if is_wanted:
                # Outside the scope, a document is kept the way a requisite is, and its links are not followed.
                role = roles.PAGE if self.scope.area_of(url) else roles.REQUISITE
                self._reach(self._resources.id_of(urls.identity(url), url), role | roles.IMPORTED, depth=1)
        return self._store.frontier.has(Rank.REST)

    def use_settings(self, settings: Settings, scope: Scope) -> None:
        """Goes on with the pass in a new traversal, under other rules."""
        self._settings, self.scope = settings, scope
        self._store.state.unfinished_scope = scope_signature(settings)
        self.restart()

    def finish(self) -> None:
        """Ends the pass. Bodies that are still held are kept in reserve."""
        self._store.frontier.clear()
        self._store.held.move_to_reserve()
        self._store.state.unfinished_scope = None

    def add_sitemap(self, url: str, *, is_guess: bool = False) -> None:
        role = roles.SITEMAP | roles.GUESS if is_guess else roles.SITEMAP
        self._reach(self._resources.id_of(sitemap_key(url), url), role)

    def add_formerly_listed(self) -> None:
        """Asks for the copies that sitemaps listed in the last traversal, as if they still did."""
        for resource in self._store.queries.listed_before(self.number):
            self._reach(resource.id, roles.PAGE | roles.LISTED, depth=1)

    def has_reached(self, resource: Resource) -> bool:
        return resource.was_reached_by(self.number)

    def end_of(self, resource: Resource) -> Resource | None:
        """Where the newest redirects from `resource` end. None if they never do."""
        *_, last = redirect_chain(self._store, resource, newest=True)
        return None if self._store.held.newest_response(last).target else last

    def expand(self, resource: Resource, targets: Targets | None = None) -> None:
        """Reaches what the newest response of a visited resource leads to. `targets` spares looking that up."""
        if targets is None:
            held = self._store.held.get(resource.id)
            response = held or resource.response
            if response.target:
                self._follow_redirect(resource, response.target)
                return
            if response.status != OK:
                return
            targets = self._store.links.targets(resource.id, held=held is not None)
        is_outside = not (resource.is_sitemap or self.scope.area_of(resource.url))
        if is_outside and self.scope.outside and not self.scope.requisites:
            # An `Outside` line is for what pages in the scope link to, and must not take in more from here.
            return
        seen, own_depth, own_nesting = self._seen, resource.discovery.depth, resource.discovery.nesting
        news = []
        for target, role in targets:
            if is_outside:
                role &= roles.FOR_DISPLAY
                if not role:
                    continue
            depth, nesting = (own_depth, own_nesting + 1) if role & _NO_HOP else (own_depth + 1, 0)
            known = seen.get(target)
            if not known or role & ~known[0] or depth < known[1]:
                news.append((target, Discovery(self.number, role, depth, 0, nesting, resource.id)))
        for start in range(0, len(news), _BATCH):
            self._reach_all(dict(news[start : start + _BATCH]))

    def _follow_redirect(self, resource: Resource, target: int) -> None:
        found = resource.discovery
        # Only the start URL of an area may lead out of the scope, and only while the scope follows it.
        role = found.roles & ~roles.START if resource.last_check.outcome is Outcome.FAILED else found.roles
        if self.scope.is_outside_document(resource.url, role):
            role |= roles.OUTSIDE
        self._reach(
            target, role, via=resource.id, depth=found.depth, redirects=found.redirects + 1, nesting=found.nesting
        )

    def _reach(
        self,
        resource_id: int,
        role: int,
        *,
        via: int | None = None,
        depth: int = 0,
        redirects: int = 0,
        nesting: int = 0,
    ) -> None:
        self._reach_all({resource_id: Discovery(self.number, role, depth, redirects, nesting, via)})

    def _reach_all(self, ways: dict[int, Discovery]) -> None:
        """Most links of a page fare alike, so the record is read once, and written once for each kind."""
        standings, changes = self._resources.standings(list(ways)), _Changes(defaultdict(list), defaultdict(list))
        for resource_id, way in ways.items():
            self._decide(resource_id, standings[resource_id], way, changes)
        for (discovery, conclusion), resource_ids in changes.discovered.items():
            self._resources.discover(resource_ids, discovery, conclusion)
        for rank, resource_ids in changes.queued.items():
            self._store.frontier.add_all(resource_ids, rank)

    def _decide(self, resource_id: int, before: Standing, way: Discovery, changes: _Changes) -> None:
        _, role, depth, redirects, nesting, via = way
        if role == roles.GUESS and not redirects and rules.looks_like_page(before.url):
            depth, nesting = depth + 1, 0
        if self.scope.outside and role & roles.LISTED and not redirects and not self.scope.area_of(before.url):
            # An `Outside` line is for links, and a sitemap's entry is none.
            role &= ~roles.PAGE
        is_new = before.traversal != self.number
        if not is_new:
            role, depth = role | before.roles, min(depth, before.depth)
        self._seen[resource_id] = role, depth
        if not is_new and (role, depth) == (before.roles, before.depth):
            return
        is_visited = before.pass_number == self.pass_number
        if not is_new and before.outcome not in (Outcome.EXCLUDED, Outcome.SKIPPED):
            if before.outcome in (Outcome.DEAD, Outcome.FAILED) and self._stops_being_a_guess(resource_id, role):
                self.linked_wrong_guesses.append(resource_id)
            self._resources.rediscover(resource_id, role, depth, before.via)
            may_have_links_too_deep = depth < before.depth and self.scope.depth is not None
            is_redirect = before.was_redirect or before.outcome is Outcome.REDIRECTED
            has_roles_to_pass_on = is_redirect and role != before.roles
            if is_visited and (may_have_links_too_deep or has_roles_to_pass_on):
                changes.queued[Rank.REST].append(resource_id)
            return
        discovery = Discovery(self.number, role, depth, redirects, nesting, via)
        verdict = self._judge(before.url, discovery)
        if not verdict.fetch:
            self._keep_out(resource_id, before, discovery, verdict, changes)
            return
        # What was skipped in one role, such as a guess, may be wanted in another, and so may a type under new rules.
        has_new_role = not is_new and before.outcome is Outcome.SKIPPED and role != before.roles
        has_new_rules = is_new and before.outcome is Outcome.EXCLUDED
        is_settled = is_visited and not (has_new_role or has_new_rules)
        changes.discovered[discovery, None if is_settled else _QUEUED].append(resource_id)
        # The starts have had their turn by the time that one of them is linked to.
        is_start_again = not is_new and before.roles & roles.START
        changes.queued[Rank.REST if is_start_again else _rank_for(role)].append(resource_id)

    def _stops_being_a_guess(self, resource_id: int, role: int) -> bool:
        return not roles.is_only_guessed(role) and self._resources.get(resource_id).is_guess

    def _keep_out(
        self, resource_id: int, before: Standing, discovery: Discovery, verdict: Verdict, changes: _Changes
    ) -> None:
        if verdict.reason in _BY_THE_SITE and before.was_in_mirror and not self._settings.force:
            # It counts as visited, so its turn in the queue only follows its recorded links.
            changes.discovered[discovery, None].append(resource_id)
            skipped = Conclusion(Outcome.SKIPPED, verdict.reason, verdict.detail)
            self._resources.record_visit(resource_id, self.pass_number, skipped)
            changes.queued[Rank.REST].append(resource_id)
        else:
            outcome = Outcome.DEAD if verdict.reason == Reason.REDIRECT_LOOP else Outcome.EXCLUDED
            changes.discovered[discovery, Conclusion(outcome, verdict.reason, verdict.detail)].append(resource_id)

    def _judge(self, url: str, discovery: Discovery) -> Verdict:
        verdict = self.scope.judge(url, discovery.roles, discovery.depth)
        if verdict.fetch and discovery.redirects > limits.REDIRECTS:
            return Verdict(False, Reason.REDIRECT_LOOP, f"more than {limits.REDIRECTS} redirects in a row")
        if verdict.fetch and discovery.nesting > limits.NESTING:
            return Verdict(False, Reason.TRAP, f"more than {limits.NESTING} files that each load the next")
        return verdict
