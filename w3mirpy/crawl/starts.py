"""Where a traversal begins: the start URLs, where their redirects take the scope, and the sitemaps."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.robots import RobotsFiles
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.scope import urls
from w3mirpy.scope.moves import prefix_after_redirect
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.rules import Scope
from w3mirpy.store.model import CURRENT_OUTCOMES, OK, Outcome, Resource
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.store import Store


class LeftScopeError(Exception):
    """A start URL redirects to where the scope cannot follow."""


class AreaPrefix(NamedTuple):
    declared: str
    """The area's start URL, as the config has it."""
    prefix: str


def area_after_redirects(store: Store, scope: Scope, resource: Resource, last_url: str) -> AreaPrefix | None:
    """Where the area lies whose start URL led through `resource` to `last_url`. None if it is no area's start URL.

    Raises LeftScopeError.
    """
    chain = [resource.url, last_url]
    for _ in range(resource.discovery.redirects):
        if resource.discovery.via:
            resource = store.resources.get(resource.discovery.via)
        chain.insert(0, resource.url)
    area = next((area for area in scope.areas if urls.identity(area.declared) == resource.key), None)
    if not area:
        if not scope.area_of(last_url):
            raise LeftScopeError
        return None
    prefix = area.prefix
    for source, target in pairwise([area.declared, *chain]):
        if source == target:
            continue
        moved = prefix_after_redirect(prefix, source, target)
        other = scope.area_of(target)
        if moved and (not other or other is area or urls.identity(moved).startswith(area.key)):
            prefix = moved
        elif not other:
            raise LeftScopeError
    return AreaPrefix(area.declared, prefix)


def why_none_started(store: Store, settings: Settings) -> list[str]:
    """Each start URL with what kept it away. Empty if one of them was fetched."""
    if settings.flat and settings.read_urls:
        return []
    causes = []
    for start in settings.starts:
        if not (first := store.resources.at(start.url)):
            return []
        chain = redirect_chain(store, first, newest=True)
        end = next((each for each in chain if each.last_check.outcome is not Outcome.REDIRECTED), None)
        if not end:
            causes.append(f"{start.url}: {Reason.REDIRECT_LOOP}")
            continue
        check = end.last_check
        was_read = check.reason == Reason.IGNORED_TYPE and end.response.status == OK
        if was_read or check.outcome in CURRENT_OUTCOMES:
            return []
        if check.explanation:
            subject = start.url if end is first else f"{start.url} (at {end.url})"
            causes.append(f"{subject}: {check.explanation}")
    return causes


def add_sitemaps(traversal: Traversal, settings: Settings, robots: RobotsFiles) -> None:
    """Queues the presets' lists, the config's sitemaps, and those that robots.txt names, or else the usual address."""
    # A list would put every page one hop from the start.
    if settings.sitemaps or (settings.recurse and traversal.scope.depth is None):
        _add_on_site(traversal, traversal.scope.preset.lists)
    for url in settings.sitemap_urls:
        traversal.add_sitemap(url)
    if not settings.sitemaps:
        return
    prefixes: dict[str, str] = {}
    for area in traversal.scope.areas:
        if area.primary and not area.prefix.startswith("ftp:"):
            prefixes.setdefault(area.declared, area.prefix)
    for prefix in prefixes.values():
        named = list(_sitemaps_named_by(robots, urls.origin(prefix)))
        for url in named:
            traversal.add_sitemap(url)
        if not named:
            traversal.add_sitemap(prefix + "sitemap.xml", is_guess=True)


def _add_on_site(traversal: Traversal, paths: tuple[str, ...]) -> None:
    for path in paths:
        site = next(area for area in traversal.scope.areas if area.primary)
        traversal.add_sitemap(urls.origin(site.prefix) + path)


def add_feeds(traversal: Traversal) -> None:
    """Queues the feeds of changes that the presets name."""
    _add_on_site(traversal, traversal.scope.preset.feeds)


def _sitemaps_named_by(robots: RobotsFiles, origin: str) -> Iterator[str]:
    for reference in robots.last_seen(origin).sitemaps:
        if url := urls.fetchable(origin + "/", reference):
            yield url


def are_sitemaps_in_doubt(store: Store, traversal: Traversal) -> bool:
    """Whether the site may list more than we know of: a sitemap was never read, or none could be found."""
    sitemaps = list(store.queries.sitemaps(traversal.number))
    unread = [each for each in sitemaps if each.response.status != OK]
    if any(not each.is_guess and not each.last_check.is_missing for each in unread):
        return True
    # robots.txt, which names the sitemaps, may be in trouble.
    return bool(sitemaps) and all(each.is_guess for each in sitemaps)


def has_listed_page(store: Store, traversal: Traversal, *outcomes: Outcome) -> bool:
    """Whether a sitemap has answered in this pass, and something that is listed has one of these outcomes."""
    if not any(each.last_check.outcome in CURRENT_OUTCOMES for each in store.queries.sitemaps(traversal.number)):
        return False
    return any(each.last_check.outcome in outcomes for each in store.queries.listed_in(traversal.number))
