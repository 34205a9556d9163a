"""A worker's visit to a sitemap, or to what a preset names in place of one."""

from collections.abc import Callable

from w3mirpy.base import limits
from w3mirpy.crawl.fetch import lists, statuses
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.crawl.fetch.results import Broken, Failed, Missing, NotModified, Result, SitemapRead
from w3mirpy.crawl.guards.suspect_changes import IF_RIGHT
from w3mirpy.links import media
from w3mirpy.links.sitemap import is_whole, parse_sitemap, unpacked
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RedirectError, Reply, Request
from w3mirpy.scope import roles
from w3mirpy.store.model import MISSING_STATUSES, OK, Response


def _is_list(job: Job, reply: Reply) -> bool:
    """Whether it is one of a preset's lists, which are pages. A page at a guessed address only says "not found"."""
    preset = job.scope.preset
    is_page = media.declared(reply.header("content-type"))[0] in media.PAGES
    is_guessed = job.resource.discovery.roles & roles.GUESS
    return bool(preset.lists and preset.path_of(job.url) and is_page and not is_guessed)


def visit_sitemap(
    job: Job, client: Client, meter: Meter, check_login: Callable[[Reply, bytes], None], *, force: bool
) -> Result:
    """Raises as `Fetcher.visit` does. With `force`, part of a sitemap may take the place of a whole one."""
    try:
        reply = client.follow(Request(job.url, headers=job.headers))
    except RedirectError as error:
        return Broken(job.url, str(error))
    data = read_at_most(reply, limits.SITEMAP_SIZE)
    meter.add(len(data))
    if reply.status == 304:
        return NotModified(job.url)
    statuses.raise_if_trouble(reply, data[: 64 << 10])
    preset = job.scope.preset
    is_feed = preset.path_of(job.url) in preset.feeds
    is_list = _is_list(job, reply)
    if is_feed or is_list:
        check_login(reply, data)
    was_read_before = job.resource.response.status == OK
    if reply.status in MISSING_STATUSES:
        return Missing(job.url, reply.status)
    if reply.status in (401, 403) and was_read_before:
        return Failed(statuses.status_text(reply.status))
    if reply.status != OK:
        return Broken(job.url, statuses.status_text(reply.status))
    if is_feed:
        return lists.read_feed(job, reply, data)
    if is_list:
        return lists.read_list(job, reply, data)
    try:
        data = unpacked(data)
        entries = parse_sitemap(data, reply.url)
    except ValueError as error:
        raise FetchError(str(error), transient=False) from None
    if is_whole(data):
        response = Response(OK, etag=reply.header("etag"), modified=reply.header("last-modified"))
        return SitemapRead(job.url, response, entries)
    if was_read_before and not force:
        raise FetchError(f"the reply is not a whole sitemap{IF_RIGHT}")
    if entries or was_read_before:
        return SitemapRead(job.url, Response(), entries)
    return Broken(job.url, "not a whole sitemap")
