"""A worker's reading of what a preset names in place of a sitemap: a list of pages, or a feed of changes."""

import html

from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Broken, FeedRead, Result, SitemapRead
from w3mirpy.links import charset, media
from w3mirpy.links.feeds import FeedEntry, parse_feed
from w3mirpy.links.scan import scan_text
from w3mirpy.links.sitemap import SitemapEntry
from w3mirpy.net.reply import FetchError, Reply
from w3mirpy.scope import roles, urls
from w3mirpy.store.model import OK, Response


def read_feed(job: Job, reply: Reply, data: bytes) -> Result:
    try:
        entries = parse_feed(data)
    except ValueError as error:
        return Broken(job.url, str(error))
    resolved = []
    for entry in entries:
        if url := urls.fetchable(reply.url, entry.link):
            resolved.append(FeedEntry(url, entry.date))
    return FeedRead(job.url, resolved)


def read_list(job: Job, reply: Reply, data: bytes) -> Result:
    """Raises FetchError for part of a page, which must not take the place of a whole one."""
    label = media.declared(reply.header("content-type"))[1]
    text = charset.text_of(data, media.HTML, label)
    if "</html" not in text.lower():
        raise FetchError("the list of pages is cut short")
    links = scan_text(data, reply.url, media.HTML, label).links
    entries = [SitemapEntry(urls.clean(link.url), "", is_sitemap=False) for link in links if link.role == roles.PAGE]
    for line in job.scope.preset.further_lists:
        for found in line.replacements(text):
            further = urls.fetchable(reply.url, html.unescape(found.text))
            if job.scope.preset.path_of(further):
                entries.append(SitemapEntry(further, "", is_sitemap=True))
    return SitemapRead(job.url, Response(OK), entries)
