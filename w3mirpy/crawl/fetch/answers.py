"""The reply to a script's request, made into the document that the record keeps of it."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace

from w3mirpy.base import limits
from w3mirpy.base.stop import Stop
from w3mirpy.base.text import human_size
from w3mirpy.base.transfers import Transfer
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch import statuses
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.crawl.fetch.results import Downloaded, Failed, NotModified, Result, Skipped
from w3mirpy.crawl.guards.challenges import is_live_stream
from w3mirpy.links import media
from w3mirpy.links.answers import AnswerHead, ScriptRequest, pack_answer
from w3mirpy.net.body import decoded_body
from w3mirpy.net.reply import RefusedError, Reply
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import MISSING_STATUSES, OK, Response
from w3mirpy.store.objects import digest

CREDENTIAL = re.compile("auth|token|[cx]srf|session|secret|key|nonce")
"""Matches the name of a header that may prove who is asking."""
_READ_BY_SCRIPTS = re.compile(
    r"content-(?:type|range|language|disposition)$|(?:vary|link|location)$|access-control-|(?:hx|x-inertia|turbo)\b"
    r"|.*\b(?:total\w*|count|pages?|pagination|cursor)\b"
)
"""Other headers, such as dates and request ids, would make each reply look like a change."""


def read_body(job: Job, reply: Reply, settings: Settings, meter: Meter, transfer: Transfer, stop: Stop) -> bytes:
    """Raises RefusedError for a body that the config keeps out, or that a page could not use."""
    media_type = media.declared(reply.header("content-type"))[0]
    if is_live_stream(reply, media_type):
        raise RefusedError(Reason.LIVE_STREAM)
    if reply.status == OK and (rule := job.scope.rule_against_type(media_type)):
        raise RefusedError(Reason.IGNORED_TYPE, str(rule))

    def metered() -> Iterator[bytes]:
        for chunk in reply.raw:
            stop.check()
            transfer.received += len(chunk)
            meter.add(len(chunk))
            yield chunk

    body, largest = bytearray(), min(settings.max_file_size or limits.PARSED_SIZE, limits.PARSED_SIZE)
    for chunk in decoded_body(reply, metered()):
        body += chunk
        if len(body) > largest:
            reason = Reason.LIVE_STREAM if reply.length is None else Reason.TOO_LARGE
            raise RefusedError(reason, f"an answer to a script may have {human_size(largest)}")
    return bytes(body)


def recordable(request: ScriptRequest, settings: Settings) -> ScriptRequest:
    """Leaves out the credentials, if there is a login. Without one, a token is one that the site gives to anybody."""
    if not (settings.scope.logged_in or settings.credentials or settings.request_headers or settings.client_cert):
        return request
    harmless = {name: value for name, value in request.headers.items() if not CREDENTIAL.search(name)}
    return replace(request, headers=harmless)


def result_of(job: Job, reply: Reply, body: bytes, settings: Settings) -> Result | Downloaded:
    """Any status is an answer, unless it tells of the server's trouble. Raises FetchError or BusyError for that."""
    assert job.request
    url, known = job.resource.url, job.known_answer
    if reply.status == 304 and known:
        return NotModified(url)
    statuses.raise_if_trouble(reply, body)
    if known and known.status < 400 <= reply.status and reply.status not in MISSING_STATUSES:
        if job.request is known.request:
            return Skipped(Reason.STALE_REQUEST, statuses.status_text(reply.status))
        return Failed(statuses.status_text(reply.status))
    headers = {name: ", ".join(reply.every(name)) for name, _ in sorted(reply.fields) if _READ_BY_SCRIPTS.match(name)}
    head = AnswerHead(recordable(job.request, settings), reply.status, headers, digest(body))
    if known and known.request.headers == head.request.headers and replace(head, request=known.request) == known:
        # Only the time in the request is new.
        head = known
    data = pack_answer(head, body)
    response = Response(OK, digest(data), len(data), media.ANSWER, fetched=int(time.time()))
    if reply.status == OK and job.request.method == "GET":
        response.etag, response.modified = reply.header("etag")[:500], reply.header("last-modified")[:100]
    return Downloaded(url, response, data)
