"""Tells an update from a disaster: a parked domain, a "coming soon" page, a login wall, an outage."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base.text import counted
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.scope import roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.rules import Scope
from w3mirpy.store.model import Outcome, Resource, Response
from w3mirpy.store.objects import digest
from w3mirpy.store.store import Store

_LARGEST_COMPARED = 4 << 20


class _Step(NamedTuple):
    resource_id: int
    role: int
    depth: int


def _still_wanted(store: Store, settings: Settings, scope: Scope) -> set[int]:
    """What today's rules would have found on the site as it was. A config edit has taken away the rest."""
    starts = [store.resources.at(start.url) for start in settings.starts]
    steps = deque(_Step(start.id, roles.START | roles.PAGE, 0) for start in starts if start)
    if settings.sitemaps or settings.sitemap_urls or scope.preset.lists:
        for page in store.queries.counted_last_pass():
            if page.discovery.roles & roles.LISTED:
                steps.append(_Step(page.id, page.discovery.roles & ~roles.START, 1))
    wanted: set[int] = set()
    while steps:
        resource_id, role, depth = steps.popleft()
        resource = store.resources.get(resource_id)
        if resource_id in wanted or not scope.judge(resource.url, role, depth).fetch:
            continue
        wanted.add(resource_id)
        if resource.response.target:
            steps.appendleft(_Step(resource.response.target, role, depth))
            continue
        for target, link_role in store.links.targets(resource_id):
            if target not in wanted:
                steps.append(_Step(target, link_role, depth if link_role & roles.REQUISITE else depth + 1))
    return wanted


def text_digest(data: bytes | None, response: Response) -> str:
    """Equal for pages that show the same text. Anything else, or a page without `data`, goes by its hash."""
    if data is None or response.type not in media.PAGES:
        return response.hash
    from w3mirpy.links.visible import visible_lines

    return digest("\n".join(visible_lines(data, response.type, response.charset)).encode(errors="replace"))


class MassLossGuard:
    """Objects to a pass in which the site has lost more than half of the pages that the last applied pass found."""

    def __init__(self, store: Store, settings: Settings, traversal: Traversal, scope: Scope, *, add_only: bool) -> None:
        self._store, self._settings, self._traversal = store, settings, traversal
        self._scope, self._add_only = scope, add_only
        self._wanted: set[int] | None = None

    def objection(self, *, is_scope_edited: bool) -> str:
        """Why the pass must not be applied. Empty if it may be."""
        if len(self._store.held) == 0 and self._store.queries.found_all_again(self._traversal.number):
            # Most updates change nothing, and need not read every page's record to learn that.
            return ""
        objection = self._first_loss()
        if objection and (is_scope_edited or self._add_only):
            self._wanted = _still_wanted(self._store, self._settings, self._scope)
            return self._first_loss()
        return objection

    def _first_loss(self) -> str:
        """Looks at the whole, then at each site by itself, lest a large one hide the death of a small one."""
        if loss := self._loss(None):
            return loss
        sites = dict.fromkeys(urls.origin(area.declared) for area in self._scope.areas if area.primary)
        if len(sites) > 1:
            for site in sites:
                if loss := self._loss(site):
                    return loss
        return ""

    def _counts(self, page: Resource, site: str | None) -> bool:
        if not page.has_own_file or self._scope.rule_against_type(page.response.type):
            return False
        if self._scope.is_outside_document(page.url, page.discovery.roles):
            return False
        if self._wanted is not None and page.id not in self._wanted:
            return False
        if site is None:
            return True
        area = self._scope.area_of(page.url)
        return area is not None and urls.origin(area.declared) == site

    def _pages(self, site: str | None) -> Iterator[tuple[Resource, Resource]]:
        """Each page that the last applied pass found, and the resource that stands for it now."""
        for page in self._store.queries.counted_last_pass():
            if not self._counts(page, site):
                continue
            if self._traversal.has_reached(page):
                yield page, page
            elif self._add_only or not page.copy.pinned:
                successor = self._store.held.successor_of(page.id)
                yield page, self._store.resources.get(successor) if successor else page

    def _live_end_of(self, resource: Resource) -> Resource | None:
        end = self._traversal.end_of(resource)
        if not end or not self._traversal.has_reached(end):
            return None
        check = end.last_check
        return None if check.outcome in (Outcome.DEAD, Outcome.FAILED) or check.reason == Reason.TRAP else end

    def _loss(self, site: str | None) -> str:
        total = vanished = unreachable = changed = 0
        redirect_ends = self._store.duplicate_counter()
        for old, now in self._pages(site):
            total += 1
            held = self._store.held.get(now.id)
            if not self._traversal.has_reached(now) or now.last_check.outcome is Outcome.FAILED:
                unreachable += 1
            elif now.last_check.outcome is Outcome.DEAD:
                vanished += 1
            elif held and held.target:
                if end := self._live_end_of(now):
                    redirect_ends.add(end.url.partition("?")[0], old.key)
                else:
                    vanished += 1
            elif held:
                changed += 1
        redirected = redirect_ends.count()
        lost = vanished + unreachable + redirected
        # Comparing texts is slow, so it is done only if it can tip the balance.
        same_text = self._showing_one_text(site) if lost <= total / 2 < lost + changed else 0
        if lost + same_text <= total / 2:
            return ""
        causes = {
            "have vanished": vanished,
            "cannot be reached": unreachable,
            "redirect to one address": redirected,
            "now show one and the same text": same_text,
        }
        listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
        where = f" on {site}" if site else ""
        return f"of the {counted(total, 'page')} found last time{where}, {listed}"

    def _showing_one_text(self, site: str | None) -> int:
        """How many pages show the same text as another, though the two differed before."""
        store = self._store
        new_texts = store.duplicate_counter()
        for old, now in self._pages(site):
            if (held := store.held.get(now.id)) and held.hash:
                data = store.objects.read(held.hash) if held.size < _LARGEST_COMPARED else None
                new_texts.add(text_digest(data, held), str(old.id))
        with_old_texts = store.duplicate_counter()
        for text, old_id in new_texts.duplicates():
            old = store.resources.get(int(old_id))
            data = store.original(old) if old.response.size < _LARGEST_COMPARED else None
            with_old_texts.add(text, text_digest(data, old.response))
        return with_old_texts.count()
