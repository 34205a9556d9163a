"""What a worker does with a body once the connection is free: reads its links, and puts it on disk."""

from collections.abc import Iterable
from pathlib import Path

from w3mirpy.base import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch import equivalents
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Downloaded, Fetched, Missing, NotModified, Redirected, Result
from w3mirpy.links import media
from w3mirpy.scope import roles
from w3mirpy.scope.traps import Variants, without_tokens
from w3mirpy.store.extractor import Extracted, LinkExtractor, Unread, Unreadable
from w3mirpy.store.format1 import signatures
from w3mirpy.store.model import Response
from w3mirpy.store.objects import Objects, TemporaryFile, digest, discard


def _is_same_kind(one: Response, other: Response) -> bool:
    return (one.type, one.charset, one.robots) == (other.type, other.charset, other.robots)


def _discard(body: bytes | Path) -> None:
    if isinstance(body, Path):
        discard(str(body))


def digest_of_lines(lines: Iterable[str]) -> str:
    """Equal for pages that show the same lines, but for session ids."""
    return digest(ascii(without_tokens("\n".join(lines))).encode())


def _text_digest(body: bytes, response: Response) -> str:
    from w3mirpy.links.visible import visible_lines

    return digest_of_lines(visible_lines(body, response.type, response.charset))


class BodyProcessor:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, objects: Objects, extractor: LinkExtractor) -> None:
        self._settings, self._objects, self._extractor = settings, objects, extractor

    def process(self, job: Job, downloaded: Downloaded) -> Fetched | NotModified | Missing | Redirected:
        if result := self._without_news(job, downloaded):
            return result
        unread = self._unread(job, downloaded)
        return self._fetched(job, downloaded, self._extractor.extract(unread) if unread else None)

    def process_together(self, batch: list[tuple[Job, Downloaded]]) -> list[tuple[Job, Result]]:
        """As `process`, for texts. Only one thread may call it."""
        results: list[tuple[Job, Result]] = []
        to_read = []
        for job, downloaded in batch:
            if result := self._without_news(job, downloaded):
                results.append((job, result))
            elif unread := self._unread(job, downloaded):
                to_read.append((job, downloaded, unread))
            else:
                results.append((job, self._fetched(job, downloaded, None)))
        all_links = self._extractor.extract_together([unread for _, _, unread in to_read])
        for (job, downloaded, _), links in zip(to_read, all_links, strict=True):
            results.append((job, self._fetched(job, downloaded, links)))
        return results

    def _without_news(self, job: Job, downloaded: Downloaded) -> NotModified | Missing | Redirected | None:
        """The result for a body that is not worth keeping."""
        if absence := equivalents.as_absence(job, downloaded):
            _discard(downloaded.body)
            return absence
        if self._is_unchanged(job, downloaded):
            _discard(downloaded.body)
            return NotModified(downloaded.url, downloaded.response)
        return None

    def _fetched(self, job: Job, downloaded: Downloaded, links: Extracted | Unreadable | None) -> Fetched:
        response, body = downloaded.response, downloaded.body
        if isinstance(links, Extracted):
            response.scanner_id = self._extractor.id + signatures.headers_mark(downloaded.headers)
        text_digest, body_to_list = "", b""
        if (
            response.type in media.PAGES
            and isinstance(body, bytes)
            and Variants.watches(job.url)
            and not self._is_for_browser(links)
        ):
            text_digest = _text_digest(body, response)
        if links and self._settings.list_urls and response.size <= limits.PARSED_SIZE:
            body_to_list = downloaded.read()
        return Fetched(downloaded.url, response, self._file(downloaded, links), links, text_digest, body_to_list)

    def _is_for_browser(self, links: Extracted | Unreadable | None) -> bool:
        """If so, its rendering tells what it shows."""
        edges = links.edges if isinstance(links, Extracted) and self._settings.uses_browser else []
        return any(role & roles.RENDERING for _, _, role in edges)

    def _is_unchanged(self, job: Job, downloaded: Downloaded) -> bool:
        known, response = job.resource.response, downloaded.response
        if not job.has_original or job.resource.copy.adopted:
            return False
        if not (_is_same_kind(known, response) and signatures.has_headers(known.scanner_id, downloaded.headers)):
            return False
        return known.hash == response.hash or equivalents.differs_only_where_ignored(job, downloaded, self._objects)

    def _unread(self, job: Job, downloaded: Downloaded) -> Unread | None:
        """None if it has no links to read."""
        response = downloaded.response
        # A forecast learns the size of most documents without their bodies.
        has_body = downloaded.body or not response.size
        if not (has_body and self._extractor.reads(job.url, response.type)):
            return None
        return Unread(
            downloaded.body,
            downloaded.url,
            response,
            job.neighbours,
            downloaded.headers,
            job.loader_codec,
            prerender=job.prerendering.prerender if job.prerendering else None,
        )

    def _file(self, downloaded: Downloaded, links: Extracted | Unreadable | None) -> TemporaryFile:
        body, hash = downloaded.body, downloaded.response.hash
        if isinstance(links, Extracted) and links.prerendered and links.prerendered.file:
            _discard(body)
            return links.prerendered.file
        if isinstance(body, bytes):
            return TemporaryFile(self._objects.write_temporary(body), hash)
        return TemporaryFile(self._objects.move_to_temporary(body), hash)
