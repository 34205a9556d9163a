"""Traps that show only as a crawl goes on, and guesses that keep being wrong."""

from w3mirpy.crawl.job import Result
from w3mirpy.scope import roles, rules, traps, urls
from w3mirpy.store.record import DEAD, EXCLUDED, SKIPPED, WRONG_GUESS, Doc, Record

_MOST_WRONG_GUESSES = 60
_HIT = -1 << 30


class DeadEnds:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._variants = traps.Variants()
        self._echoes = 0
        self._misses: dict[tuple[int, str], int] = {}

    def objection(self, doc: Doc, referer: Doc | None) -> tuple[str, str, str] | None:
        """Why not to ask for `doc`, as its outcome, reason and detail."""
        if doc.is_guess and self._misses.get((doc.via, urls.folder(doc.url)), 0) >= _MOST_WRONG_GUESSES:
            return SKIPPED, WRONG_GUESS, "not asked for, as no other guess into its folder was right"
        trap = self._variants.admit(doc.url)
        if referer and (echoed := self._echoed(referer)):
            self._echoes += 1
            if self._echoes > traps.FREE_VARIANTS:
                wildcard = urls.split(urls.folder(referer.url))[2]
                trap = traps.advice(f"the page {echoed.url} comes back under ever longer paths", wildcard)
        return (EXCLUDED, rules.TRAP, trap) if trap else None

    def _echoed(self, page: Doc) -> Doc | None:
        """The page above with the same bytes, if that is what led to this one."""
        if not page.hash or page.depth < 2 or not page.via or page.url.count("/") < 5:
            return None
        above = self._record.get(page.via)
        is_below = page.url.count("/") > above.url.count("/") and page.url.startswith(urls.folder(above.url))
        return above if is_below and above.hash == page.hash else None

    def note(self, doc: Doc, result: Result) -> None:
        if result.text:
            self._variants.saw(doc.url, result.text)
        if doc.roles == roles.GUESS:
            if len(self._misses) > 10_000:
                self._misses.clear()
            key = doc.via, urls.folder(doc.url)
            self._misses[key] = self._misses.get(key, 0) + 1 if doc.outcome in (DEAD, SKIPPED) else _HIT
