"""Replies that are new only in their bytes: they stand for a redirect or a 404, or differ in what does not count."""

import contextlib
import html
from http import HTTPStatus
from pathlib import Path

from w3mirpy.base import limits
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Downloaded, Missing, Redirected
from w3mirpy.links import charset, media
from w3mirpy.scope import urls
from w3mirpy.scope.preset import PresetRules
from w3mirpy.store.model import Response
from w3mirpy.store.objects import Objects, digest


def _text(data: bytes, response: Response) -> str:
    """Bytes that the encoding has no letter for stay apart, so that a change in them is one."""
    codec, _ = charset.decide(data, response.type, response.charset)
    return data.decode(codec, "backslashreplace")


def _address_named_in(page: str, url: str, preset: PresetRules) -> str:
    """The address that a `Redirect` line finds in the page, or else the page's own."""
    for line in preset.redirects:
        for found in line.replacements(page):
            with contextlib.suppress(ValueError):
                return urls.join(url, html.unescape(found.text))
    return url


def as_absence(job: Job, downloaded: Downloaded) -> Missing | Redirected | None:
    """Returns what to record if a preset knows that the site has no page of its own at this address."""
    preset, url, response = job.scope.preset, downloaded.url, downloaded.response
    if not preset.path_of(url) or response.type not in media.PAGES or response.size > limits.PARSED_SIZE:
        return None
    page = _text(downloaded.read(), response) if preset.gone or preset.redirects else ""
    if any(line.matches(page) for line in preset.gone):
        return Missing(url, HTTPStatus.NOT_FOUND.value)
    address, mark, fragment = _address_named_in(page, url, preset).partition("#")
    target = job.scope.stripped(urls.clean(address))
    if not preset.path_of(target) or urls.identity(target) == job.resource.key:
        return None
    return Redirected(url, HTTPStatus.MOVED_PERMANENTLY.value, target, mark + fragment)


def _stored_original(job: Job, objects: Objects) -> bytes | None:
    hash = job.resource.response.hash
    with contextlib.suppress(OSError):
        if job.original_file and digest(data := Path(job.original_file).read_bytes()) == hash:
            return data
    return objects.read(hash)


def differs_only_where_ignored(job: Job, downloaded: Downloaded, objects: Objects) -> bool:
    """Whether a text is the same as its stored original, but for what `Ignore-Change` lines match."""
    lines, response = job.scope.ignored_changes, downloaded.response
    is_text = response.type.startswith("text/") or response.type.endswith(("json", "xml"))
    if not (lines and is_text) or max(response.size, job.resource.response.size) > limits.PARSED_SIZE:
        return False
    original = _stored_original(job, objects)
    if original is None:
        return False
    old, new = _text(original, response), _text(downloaded.read(), response)
    for line in lines:
        old, new = line.without_matches(old), line.without_matches(new)
    return old == new
