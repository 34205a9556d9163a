"""Turns the elements and addresses that a page showed into the links of its rendering."""

import asyncio
from typing import TYPE_CHECKING

from w3mirpy.crawl.render.supply import Supplied, Supply
from w3mirpy.crawl.render.traffic import Traffic
from w3mirpy.links import media
from w3mirpy.links.extraction import edges_of
from w3mirpy.links.rendering import NOT_FOUND
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.rules import Scope

if TYPE_CHECKING:
    from w3mirpy.crawl.render.exploring import Seen

_SHOWN_PAGE = roles.PAGE | roles.SCRIPTED


def _is_web_address(text: str) -> bool:
    try:
        return urls.absolute(text).startswith(("http://", "https://"))
    except ValueError:
        return False


async def add_shown_links(seen: "Seen", page: Supplied, traffic: Traffic, supply: Supply, scope: Scope) -> None:
    """The scanner gives each link its role, as it would in markup."""
    page_url = page.resource.url
    scan = scan_text("".join(seen.tags).encode("utf-8-sig", "replace"), page_url, media.HTML)
    scan.robots += page.response.robots.split()
    for _, url, role in edges_of(scan, scope):
        if not role & roles.PAGE:
            url = traffic.sources.without_cache_busters(url)
        if role & ~traffic.written.roles.get(url, 0) and role != roles.GUESS:
            traffic.link(url, role | roles.SCRIPTED if role & (roles.PAGE | roles.REQUISITE) else role)
    if scope.obey_nofollow and {"nofollow", "none"} & set(scan.robots):
        return
    for address in filter(_is_web_address, seen.addresses):
        url, (_, mark, fragment) = scope.stripped(urls.clean(address)), address.partition("#")
        traffic.link(url, _SHOWN_PAGE)
        if fragment.startswith(("/", "!")) and fragment.strip("/!") and scope.area_of(url):
            traffic.link(made_up.rendering_url(url, mark + fragment), roles.ROUTE)
    if seen.is_app:
        await _add_routes_without_pages(page_url, traffic, supply)


async def _add_routes_without_pages(page_url: str, traffic: Traffic, supply: Supply) -> None:
    """An app may know a path that its server does not."""
    origin = urls.origin(page_url)
    paths = [url for url, role in traffic.links.items() if role == _SHOWN_PAGE and urls.origin(url) == origin]
    for each in await asyncio.gather(*(supply.get(traffic.rendering, url, _SHOWN_PAGE) for url in paths)):
        if each.state == NOT_FOUND:
            traffic.link(made_up.rendering_url(page_url, each.resource.url.removeprefix(origin)), roles.ROUTE)
