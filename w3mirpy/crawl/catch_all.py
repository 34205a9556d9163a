"""Finds out whether a small site now shows one page for every address, which counting its pages cannot tell."""

from w3mirpy.crawl.fetcher import Fetcher
from w3mirpy.crawl.robots import RobotsFiles
from w3mirpy.crawl.safeguard import text_digest
from w3mirpy.crawl.walk import Walk
from w3mirpy.links import media
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import location_of
from w3mirpy.net.reply import FetchError, RefusedError, Request
from w3mirpy.scope import roles, urls
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store

_LARGEST_PAGE = 1 << 20


def _witness(store: Store, walk: Walk, old: Doc, new: Doc) -> str:
    """Something that the old start page led to, if the new one leads to none of its pages. It has the new address."""
    candidates = []
    for target, role in store.record.links(old.id):
        doc = store.record.get(target)
        if not doc.hash or doc.name == old.name:
            continue
        if walk.has_reached(doc) or walk.held.heir_of(doc.id):
            if role & roles.PAGE:
                return ""
        elif doc.url.startswith(folder := urls.folder(old.url)):
            url = doc.url if walk.scope.area_of(doc.url) else urls.folder(new.url) + doc.url[len(folder) :]
            candidates += [url] * walk.scope.judge(url, role, 1).fetch
    return candidates[0] if candidates else ""


def shows_one_page(store: Store, walk: Walk, fetcher: Fetcher, robots: RobotsFiles, start: Doc) -> str:
    """Says so if the start page was replaced, and an address that it no longer links to gives that same page."""
    new = walk.end_of(start)
    if not new or not walk.has_reached(new):
        return ""
    version = walk.held.get(new.id) or new
    old = store.record.get(walk.held.predecessor_of(new.id) or start.target or start.id)
    if not old.found or version.hash in ("", old.hash) or version.type not in media.PAGES:
        return ""
    url = _witness(store, walk, old, new)
    if not url or version.size > _LARGEST_PAGE or robots.last_seen(urls.origin(url)).rule_against(url):
        return ""
    try:
        reply = fetcher.client.open(Request(url))
        data = read_at_most(reply, _LARGEST_PAGE)
        if reply.is_redirect:
            is_same = urls.identity(location_of(reply).partition("?")[0]) == new.key.partition("?")[0]
        else:
            page = store.objects.read(version.hash) or store.original(new)
            is_same = reply.status == 200 and text_digest(data, version) == text_digest(page, version)
    except (FetchError, RefusedError):
        return ""
    return f"{start.url} has become a page that the site also shows for {url}" * is_same
