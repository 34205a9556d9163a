"""Finds out whether a site of one or two pages has been parked, which counting its pages cannot tell."""

from w3mirpy.crawl.fetch.session import Session
from w3mirpy.crawl.guards.mass_loss import text_digest
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import location_of
from w3mirpy.net.reply import FetchError, RefusedError, Request
from w3mirpy.scope import roles, urls
from w3mirpy.store.model import OK, Resource
from w3mirpy.store.store import Store

_LARGEST_PAGE = 1 << 20


def _dropped_link(store: Store, traversal: Traversal, old: Resource, new: Resource) -> str:
    """The present address of something that the old start page led to, if the new one leads to none of its pages."""
    candidates = []
    folder = urls.folder(old.url)
    for target, role in store.links.targets(old.id):
        linked = store.resources.get(target)
        if not linked.has_copy or linked.copy.name == old.copy.name:
            continue
        if traversal.has_reached(linked) or store.held.successor_of(linked.id):
            if role & roles.PAGE:
                return ""
        elif linked.url.startswith(folder):
            url = linked.url
            if not traversal.scope.area_of(url):
                url = urls.folder(new.url) + url.removeprefix(folder)
            if traversal.scope.judge(url, role, 1).fetch:
                candidates.append(url)
    return candidates[0] if candidates else ""


def shows_one_page(store: Store, traversal: Traversal, session: Session, start: Resource) -> str:
    """Says so if the start page was replaced, and an address that it no longer links to gives that same page."""
    new = traversal.end_of(start)
    if not new or not traversal.has_reached(new):
        return ""
    response = store.held.newest_response(new)
    old = store.resources.get(store.held.predecessor_of(new.id) or start.response.target or start.id)
    if not old.copy.counted_last_pass or response.hash in ("", old.response.hash) or response.type not in media.PAGES:
        return ""
    url = _dropped_link(store, traversal, old, new)
    if not url or response.size > _LARGEST_PAGE or session.robots.last_seen(urls.origin(url)).rule_against(url):
        return ""
    try:
        reply = session.client.open(Request(url))
        data = read_at_most(reply, _LARGEST_PAGE)
        if reply.is_redirect:
            is_same = urls.identity(location_of(reply).partition("?")[0]) == new.key.partition("?")[0]
        else:
            page = store.objects.read(response.hash) or store.original(new)
            is_same = reply.status == OK and text_digest(data, response) == text_digest(page, response)
    except (FetchError, RefusedError):
        return ""
    return f"{start.url} has become a page that the site also shows for {url}" if is_same else ""
