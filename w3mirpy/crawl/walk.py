"""Follows links through the record, judging each URL and queueing those that belong to the mirror.

A pass asks for each URL once, and may span runs. A walk finds which URLs those are, under one scope: when the
scope changes, the pass goes on with a new walk, which takes the links of URLs already asked from the record.
"""

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.scope import roles, rules, urls
from w3mirpy.scope.rules import Scope, Verdict
from w3mirpy.store import frontier
from w3mirpy.store.held import Held
from w3mirpy.store.record import DEAD, EXCLUDED, FAILED, QUEUED, REDIRECT_LOOP, SITEMAP_KEY, SKIPPED, Doc
from w3mirpy.store.store import Store

_NEEDED = roles.REQUISITE | roles.GUESS
_DEEPEST_NESTING = 100
_MOST_REMEMBERED = 40_000


class Walk:
    def __init__(self, store: Store, settings: Settings, scope: Scope, signature: str) -> None:
        """Resumes an unfinished pass, and its walk too if that had the same `signature`."""
        self._store, self._record, self._settings = store, store.record, settings
        self.scope = scope
        self.held, self.frontier = Held(store.db), frontier.Frontier(store.db)
        self._seen: dict[int, tuple[int, int]] = {}
        db = store.db
        unfinished = db.get("unfinished")
        self.resumed = bool(unfinished)
        self.pass_number: int = db.get("pass", 0) + (not unfinished)
        self.number: int = db.get("walk", 0)
        db.set("pass", self.pass_number)
        db.set("unfinished", signature)
        if not unfinished:
            self.held.clear()
        if unfinished != signature:
            self.restart()

    def restart(self) -> None:
        self.number += 1
        self._store.db.set("walk", self.number)
        self.frontier.clear()
        self._seen.clear()
        areas = {area.declared for area in self.scope.areas}
        for start in self._settings.starts:
            role = roles.PAGE | (roles.START if start.url in areas else roles.LISTED)
            doc_id = self._record.id_of(urls.identity(start.url), start.url)
            self._record.update(doc_id, url=start.url)
            self.reach(doc_id, role)

    def finish(self) -> None:
        self.frontier.clear()
        self.held.clear()
        self._store.db.set("unfinished", None)

    def add_sitemap(self, url: str, role: int = 0) -> None:
        self.reach(self._record.id_of(SITEMAP_KEY + urls.identity(url), url), roles.SITEMAP | role)

    def has_reached(self, doc: Doc) -> bool:
        return doc.walk == self.number and doc.outcome != EXCLUDED

    def expand(self, doc: Doc, links: list[tuple[int, int]] | None = None) -> None:
        """Reaches what the newest version of a visited document leads to. `links` spares looking them up."""
        if links is None:
            held = self.held.get(doc.id)
            version = held or doc
            if version.target:
                # Only the start URL of an area may lead out of the scope, and only while the scope follows it.
                role = doc.roles if doc.outcome != FAILED else doc.roles & ~roles.START
                self.reach(version.target, role, doc, doc.depth, doc.redirects + 1, doc.nesting)
                return
            if version.status != 200:
                return
            links = self._record.links(-doc.id if held else doc.id)
        is_outside = not (doc.roles & roles.SITEMAP or self.scope.area_of(doc.url))
        seen, depth = self._seen, doc.depth
        for target, role in links:
            if is_outside and not (role := role & _NEEDED):
                continue
            is_hop = not role & (_NEEDED | roles.SITEMAP)
            known = seen.get(target)
            if not known or role & ~known[0] or depth + is_hop < known[1]:
                self.reach(target, role, doc, depth + is_hop, 0, 0 if is_hop else doc.nesting + 1)

    def reach(
        self, doc_id: int, role: int, via: Doc | None = None, depth: int = 0, redirects: int = 0, nesting: int = 0
    ) -> None:
        doc = self._record.get(doc_id)
        if role == roles.GUESS and not redirects and rules.looks_like_page(doc.url):
            depth, nesting = depth + 1, 0
        is_new = doc.walk != self.number
        if not is_new:
            role, depth = role | doc.roles, min(depth, doc.depth)
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        self._seen[doc_id] = role, depth
        if not is_new and (role, depth) == (doc.roles, doc.depth):
            return
        checked = doc.checked == self.pass_number
        if not is_new and doc.outcome not in (EXCLUDED, SKIPPED):
            self._record.update(doc_id, roles=role, depth=depth)
            if depth < doc.depth and self.scope.depth is not None and checked:
                self.frontier.add(doc_id, frontier.REST)
            return
        marks = {"walk": self.number, "roles": role, "depth": depth, "redirects": redirects, "nesting": nesting}
        verdict = self._judge(doc.url, role, depth, redirects, nesting)
        if not verdict.fetch:
            outcome = DEAD if verdict.reason == REDIRECT_LOOP else EXCLUDED
            state = {"checked": 0, "outcome": outcome, "reason": verdict.reason, "detail": verdict.detail}
        elif checked and (is_new or doc.outcome != SKIPPED or role == doc.roles):
            state = {}
        else:
            # What was skipped in one role, such as a guess, may be wanted in another.
            state = {"checked": 0, "outcome": QUEUED, "reason": "", "detail": ""}
        self._record.update(doc_id, via=via.id if via else 0, **marks, **state)
        if verdict.fetch:
            rank = (
                frontier.STARTS if role & roles.START else frontier.SITEMAPS if role & roles.SITEMAP else frontier.REST
            )
            self.frontier.add(doc_id, rank)

    def _judge(self, url: str, role: int, depth: int, redirects: int, nesting: int) -> Verdict:
        verdict = self.scope.judge(url, role, depth)
        if verdict.fetch and redirects > limits.REDIRECTS:
            return Verdict(False, REDIRECT_LOOP, f"more than {limits.REDIRECTS} redirects in a row")
        if verdict.fetch and nesting > _DEEPEST_NESTING:
            return Verdict(False, rules.TRAP, f"more than {_DEEPEST_NESTING} files that each load the next")
        return verdict

    def end_of(self, doc: Doc) -> Doc | None:
        """Where the newest redirects from `doc` end. None if they never do."""
        for _ in range(limits.REDIRECTS + 2):
            if not (target := (self.held.get(doc.id) or doc).target):
                return doc
            doc = self._record.get(target)
        return None
