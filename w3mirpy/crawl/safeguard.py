"""Tells an update from a disaster: a parked domain, a "coming soon" page, a login wall, an outage."""

from collections import deque
from collections.abc import Iterator

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.walk import Walk
from w3mirpy.links import media
from w3mirpy.scope import roles, rules, urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.objects import digest
from w3mirpy.store.record import DEAD, FAILED, Doc, Version
from w3mirpy.store.store import Store
from w3mirpy.store.tallies import Likenesses
from w3mirpy.text import counted

_LARGEST_COMPARED = 4 << 20


def _still_wanted(store: Store, settings: Settings, scope: Scope) -> set[int]:
    """What today's rules would have found on the site as it was. The rest, a config edit has taken away."""
    record = store.record
    first = [record.find(urls.identity(start.url)) for start in settings.starts]
    queue = deque((doc.id, roles.START | roles.PAGE, 0) for doc in first if doc)
    if settings.sitemaps or settings.sitemap_urls:
        queue += ((doc.id, doc.roles & ~roles.START, 1) for doc in record.where("found AND roles & ?", roles.LISTED))
    wanted: set[int] = set()
    while queue:
        doc_id, role, depth = queue.popleft()
        doc = record.get(doc_id)
        if doc_id in wanted or not scope.judge(doc.url, role, depth).fetch:
            continue
        wanted.add(doc_id)
        if doc.target:
            queue.appendleft((doc.target, role, depth))
        else:
            links = record.links(doc_id)
            queue += ((to, role, depth + (not role & roles.REQUISITE)) for to, role in links if to not in wanted)
    return wanted


def text_digest(data: bytes | None, version: Version | Doc) -> str:
    if data is None or version.type not in media.PAGES:
        return version.hash
    from w3mirpy.links.visible import visible_lines

    return digest("\n".join(visible_lines(data, version.type, version.charset)).encode(errors="replace"))


class Safeguard:
    def __init__(self, store: Store, settings: Settings, walk: Walk, scope: Scope, *, guest: bool) -> None:
        self._store, self._settings, self._walk, self._scope, self._guest = store, settings, walk, scope, guest
        self._wanted: set[int] | None = None

    def objection(self, *, edited: bool) -> str:
        """Why the pass must not be applied, or nothing. `edited` says that the scope's rules have changed."""
        objection = self._first_loss()
        if objection and (edited or self._guest):
            self._wanted = _still_wanted(self._store, self._settings, self._scope)
            return self._first_loss()
        return objection

    def _first_loss(self) -> str:
        """Looks at the whole, then at each site by itself, lest a large one hide the death of a small one."""
        sites = dict.fromkeys(urls.origin(area.declared) for area in self._scope.areas if area.primary)
        return next(filter(None, map(self._losses, ("", *sites) if len(sites) > 1 else ("",))), "")

    def _pages(self, site: str) -> Iterator[tuple[Doc, Doc]]:
        """Each page that the last applied pass found, and the document that stands for it now."""
        record = self._store.record
        for doc in record.where("found AND hash != '' AND NOT twin"):
            if (self._wanted is not None and doc.id not in self._wanted) or self._scope.rule_against_type(doc.type):
                continue
            if site and not ((area := self._scope.area_of(doc.url)) and urls.origin(area.declared) == site):
                continue
            if self._walk.has_reached(doc):
                yield doc, doc
            elif self._guest or not doc.guest:
                heir = self._walk.held.heir_of(doc.id)
                yield doc, record.get(heir) if heir else doc

    def _losses(self, site: str) -> str:
        store, walk = self._store, self._walk
        total = vanished = unreachable = changed = 0
        targets = Likenesses(store.db)
        for old, now in self._pages(site):
            total += 1
            held = walk.held.get(now.id)
            if not walk.has_reached(now) or now.outcome == FAILED:
                unreachable += 1
            elif now.outcome == DEAD:
                vanished += 1
            elif held and held.target:
                end = walk.end_of(now)
                if end and walk.has_reached(end) and end.outcome not in (DEAD, FAILED) and end.reason != rules.TRAP:
                    targets.add(end.url.partition("?")[0], old.key)
                else:
                    vanished += 1
            elif held:
                changed += 1
        redirected = targets.alike()
        lost = vanished + unreachable + redirected
        same = self._showing_one_text(site) if lost <= total / 2 < lost + changed else 0
        if lost + same <= total / 2:
            return ""
        causes = {
            "have vanished": vanished,
            "cannot be reached": unreachable,
            "redirect to one address": redirected,
            "now show one and the same text": same,
        }
        listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
        return f"of the {counted(total, 'page')} found last time{f' on {site}' * bool(site)}, {listed}"

    def _showing_one_text(self, site: str) -> int:
        store, texts = self._store, Likenesses(self._store.db)
        for old, now in self._pages(site):
            if (held := self._walk.held.get(now.id)) and held.hash:
                data = store.objects.read(held.hash) if held.size < _LARGEST_COMPARED else None
                texts.add(text_digest(data, held), str(old.id))
        before = Likenesses(store.db)
        for text, old_id in texts.shared():
            old = store.record.get(int(old_id))
            before.add(text, text_digest(store.original(old) if old.size < _LARGEST_COMPARED else None, old))
        return before.alike()
