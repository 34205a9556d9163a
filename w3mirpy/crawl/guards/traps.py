"""Traps that show only as a crawl goes on, and guesses that keep being wrong."""

from w3mirpy.base.caches import BoundedDict
from w3mirpy.crawl.fetch.results import Fetched, Result, Skipped
from w3mirpy.scope import made_up, roles, traps, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import Outcome, Resource
from w3mirpy.store.resources import Resources

_MOST_WRONG_GUESSES = 60

_GuessGroup = tuple[int | None, str]
"""The script that guesses came from, and the folder that they point into."""


def _group_of(guess: Resource) -> _GuessGroup:
    return guess.discovery.via, urls.folder(guess.url)


class TrapGuard:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._variants = traps.Variants()
        self._repeated_pages = 0
        self._last_referer: Resource | None = None
        self._repeated_by_last_referer: Resource | None = None
        # None stands for a group in which some guess was right.
        self._wrong_guesses = BoundedDict[_GuessGroup, int | None](10_000)

    def objection(self, resource: Resource, referer: Resource | None) -> Skipped | None:
        """Why not to ask for `resource`."""
        if resource.is_guess and (self._wrong_guesses.get(_group_of(resource)) or 0) >= _MOST_WRONG_GUESSES:
            return Skipped(Reason.WRONG_GUESS, "not asked for, as no other guess into its folder was right")
        trap = self._variants.admit(resource.url)
        if referer and (repeated := self._cached_page_repeated_by(referer)):
            self._repeated_pages += 1
            if self._repeated_pages > traps.FREE_VARIANTS:
                wildcard = urls.split(urls.folder(referer.url))[2]
                trap = traps.advice(f"the page {repeated.url} comes back under ever longer paths", wildcard)
        return Skipped(Reason.TRAP, trap) if trap else None

    def _cached_page_repeated_by(self, referer: Resource) -> Resource | None:
        """Reads the record once for all links of one page, for which the planner passes the same object."""
        if referer is not self._last_referer:
            self._last_referer = referer
            self._repeated_by_last_referer = self._page_repeated_by(referer)
        return self._repeated_by_last_referer

    def _page_repeated_by(self, page: Resource) -> Resource | None:
        """The page that led to this one, if it lies above it and has the same bytes."""
        found = page.discovery
        if not page.has_copy or found.depth < 2 or not found.via or page.url.count("/") < 5:
            return None
        above = self._resources.get(found.via)
        is_below = page.url.count("/") > above.url.count("/") and page.url.startswith(urls.folder(above.url))
        return above if is_below and above.response.hash == page.response.hash else None

    def learn(self, resource: Resource, result: Result) -> None:
        """Is told of each visit, once it is recorded."""
        if isinstance(result, Fetched) and result.text_digest:
            self._variants.saw(made_up.real_url(resource.url), result.text_digest)
        if resource.discovery.roles == roles.GUESS:
            group = _group_of(resource)
            wrong = self._wrong_guesses.get(group, 0)
            is_wrong = resource.last_check.outcome in (Outcome.DEAD, Outcome.SKIPPED)
            self._wrong_guesses[group] = wrong + 1 if is_wrong and wrong is not None else None
