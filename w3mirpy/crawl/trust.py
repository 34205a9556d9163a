"""`Options: trust-changes`: lets a pass leave unasked what the site's own list of changes does not name.

A full pass asks for everything. As long as the lists have had no gap since it began, a resource is current if the
server has confirmed it since then and no list has named it after that.
"""

import time

from w3mirpy.base.events import Observer
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links.feeds import FeedEntry
from w3mirpy.scope import roles, urls
from w3mirpy.store.links import Targets
from w3mirpy.store.model import CURRENT_OUTCOMES, Resource
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.state_model import FullPass
from w3mirpy.store.store import Store

_FULL_PASS_DAYS = 30


class ChangeLists:
    """The feeds that a preset names, or else the dates in the sitemaps."""

    def __init__(self, store: Store, settings: Settings, traversal: Traversal, observer: Observer) -> None:
        self._store, self._settings, self._traversal, self._observer = store, settings, traversal, observer
        self._full_pass: FullPass | None = None

    @property
    def are_trusted(self) -> bool:
        """Whether this pass goes by the lists. It does not until `weigh` has been called."""
        return self._full_pass is not None

    def vouch_for(self, resource: Resource) -> bool:
        check = resource.last_check
        if not self._full_pass or resource.is_start:
            return False
        return check.time >= self._full_pass.began and check.lastmod == check.lastmod_then

    def enter_feed(self, feed: Resource, entries: list[FeedEntry]) -> Targets:
        """Marks what the feed names for the first time as outdated. Returns all it has named since the full pass."""
        store, scope = self._store, self._traversal.scope
        seen = store.state.feed_entries
        before = seen.get(feed.key)
        now = {f"{entry.date} {entry.link}": entry.link for entry in entries}
        store.state.feed_entries = seen | {feed.key: list(now)}
        is_still_empty = before == [] and not now
        if not is_still_empty and now.keys().isdisjoint(before or ()):
            store.state.full_pass = None
            return []
        targets = dict(store.links.targets(feed.id))
        for mark, link in now.items():
            if mark not in (before or ()):
                url = scope.stripped(scope.preset.changed_page(link))
                named = store.resources.get(store.resources.id_of(urls.identity(url), url))
                targets[named.id] = roles.PAGE | roles.LISTED
                for resource in redirect_chain(store, named):
                    store.resources.mark_outdated(resource.id)
        return list(targets.items())

    def weigh(self, *, is_scope_edited: bool) -> None:
        """Decides whether this is a full pass, once the lists have been asked for."""
        store, pass_number = self._store, self._traversal.pass_number
        last = store.state.full_pass
        if last and last.number == pass_number:
            return
        is_full_anyway = is_scope_edited or self._settings.force or self._settings.no_date_check
        objection = "" if is_full_anyway else self._unread_list() or _objection_to(last)
        if objection:
            self._observer.notice(f"asking for everything, since {objection}")
        if not (is_full_anyway or objection):
            self._full_pass = last
            return
        store.state.full_pass = FullPass(pass_number, int(time.time()))
        if self._traversal.scope.preset.feeds:
            for feed in self._lists():
                store.links.replace(feed.id, [])

    def _lists(self) -> list[Resource]:
        preset = self._traversal.scope.preset
        read_as_sitemaps = self._store.queries.sitemaps(self._traversal.number)
        return [each for each in read_as_sitemaps if not preset.feeds or preset.path_of(each.url) in preset.feeds]

    def _unread_list(self) -> str:
        for each in self._lists():
            if not each.is_guess and each.last_check.outcome not in CURRENT_OUTCOMES:
                return f"{each.url} could not be read: {each.last_check.explanation}"
        if self._traversal.scope.preset.feeds:
            # A feed that hides its entries from us looks the same as one with nothing to tell.
            seen = self._store.state.feed_entries
            return "" if any(seen.get(feed.key) for feed in self._lists()) else "the site's list of changes is empty"
        has_dates = any(each.last_check.lastmod for each in self._store.queries.listed_in(self._traversal.number))
        return "" if has_dates else "the site has no list of changes: no preset names a feed, and no sitemap has dates"


def _objection_to(last: FullPass | None) -> str:
    if not last:
        return "the site's list of changes does not reach back to the last pass"
    # A time in the future was noted while the clock was wrong.
    if not 0 <= time.time() - last.began < _FULL_PASS_DAYS * 86400:
        return f"the last full pass was {_FULL_PASS_DAYS} days ago or more"
    return ""
