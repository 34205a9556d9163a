"""The start URLs: where their redirects take the scope, and whether any of them could be had."""

from itertools import pairwise

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.walk import Walk
from w3mirpy.scope import rules, urls
from w3mirpy.scope.moves import prefix_after_redirect
from w3mirpy.store.record import FETCHED, REDIRECT_LOOP, REDIRECTED, UNCHANGED, Doc
from w3mirpy.store.store import Store


def area_after(store: Store, settings: Settings, doc: Doc, last: str) -> tuple[str, str | None]:
    """The start URL whose redirects led through `doc` to `last`, and its prefix then; None if they led astray."""
    chain = [last, doc.url]
    for _ in range(doc.redirects):
        doc = store.record.get(doc.via) if doc.via else doc
        chain.append(doc.url)
    scope = settings.scope
    area = next((area for area in scope.areas if urls.identity(area.declared) == doc.key), None)
    if not area:
        return "", "" if scope.area_of(last) else None
    prefix = area.prefix
    for source, target in pairwise([area.declared, *reversed(chain)]):
        if source == target:
            continue
        moved = prefix_after_redirect(prefix, source, target)
        other = scope.area_of(target)
        if moved and (not other or other is area or urls.identity(moved).startswith(area.key)):
            prefix = moved
        elif not other:
            return area.declared, None
    return area.declared, prefix


def why_none_started(store: Store, settings: Settings, walk: Walk) -> list[str]:
    """Each start URL with what kept it away. Empty if one of them was had."""
    if settings.flat and settings.read_urls:
        return []
    causes = []
    for start in settings.starts:
        first = store.record.find(urls.identity(start.url))
        doc = first
        for _ in range(100):
            if doc and doc.outcome == REDIRECTED:
                doc = store.record.get((walk.held.get(doc.id) or doc).target)
        if not doc or doc.outcome in (FETCHED, UNCHANGED) or (doc.reason == rules.IGNORED_TYPE and doc.status == 200):
            return []
        cause = REDIRECT_LOOP if doc.outcome == REDIRECTED else ": ".join(filter(None, (doc.reason, doc.detail)))
        if cause:
            causes.append(f"{start.url}{f' (at {doc.url})' * (doc is not first)}: {cause}")
    return causes
