"""A worker's request for one URL, from sending it to the end of the body."""

import contextlib
import threading
import time
from typing import TYPE_CHECKING

from w3mirpy.base import limits
from w3mirpy.base.dates import moment
from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.base.transfers import Transfer
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch import answers, statuses
from w3mirpy.crawl.fetch.download import Body, Download, is_whole_file
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.crawl.fetch.results import Broken, Downloaded, Failed, Missing, NotModified, Redirected, Result
from w3mirpy.crawl.fetch.sitemaps import visit_sitemap
from w3mirpy.crawl.guards.challenges import is_live_stream, may_be_live
from w3mirpy.crawl.guards.suspect_changes import doubt_about_type
from w3mirpy.links import media
from w3mirpy.links.headers import with_links
from w3mirpy.net.body import discard
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RefusedError, Reply, Request
from w3mirpy.scope import roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.robots import robot_words
from w3mirpy.store.layout import LISTING
from w3mirpy.store.model import MISSING_STATUSES, OK, Response
from w3mirpy.store.objects import digest
from w3mirpy.store.partials import Partials

if TYPE_CHECKING:
    from w3mirpy.net.auth.login import Login

_WORTH_RESUMING = 64 << 10
_READ_IN_FORECAST = (*media.PAGES, media.CSS)
_CONDITIONS = {"If-None-Match", "If-Modified-Since"}


class _LoggedOutError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class ProgressError(FetchError):
    """A download was cut, but got further than before."""


def _is_read_in_forecast(reply: Reply) -> bool:
    return reply.status == OK and media.declared(reply.header("content-type"))[0] in _READ_IN_FORECAST


def _is_older(reply: Reply, headers: dict[str, str]) -> bool:
    """Whether a 304 may hide that the file was replaced by one with an earlier date."""
    then, now = headers.get("If-Modified-Since"), reply.header("last-modified")
    return bool(then and now and now != then and (moment(now) or 0) < (moment(then) or 0))


def _unconditional(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _CONDITIONS}


class Fetcher:
    """Safe to share between threads."""

    def __init__(
        self, settings: Settings, client: Client, partials: Partials, meter: Meter, login: "Login | None"
    ) -> None:
        self._settings, self._client, self._partials = settings, client, partials
        self._meter, self._login = meter, login

    def visit(self, job: Job) -> Result | Downloaded:
        """Raises FetchError, RefusedError, BusyError or StoppedError."""
        self._refuse_command(job)
        if not self._login:
            return self._request(job)
        turn = self._login.turn
        try:
            return self._request(job)
        except _LoggedOutError:
            self._login.renew(turn)
        try:
            return self._request(job)
        except _LoggedOutError as error:
            if error.status in (401, 403) and not job.resource.has_copy:
                return Broken(job.url, statuses.status_text(error.status))
            return Failed("the site asks for the login again")

    def _refuse_command(self, job: Job) -> None:
        """A page may have told that the URL acts while it waited in the queue."""
        role = job.resource.discovery.roles
        if role & roles.COMMAND and (verdict := job.scope.judge(job.url, role)).reason == Reason.ACTS:
            raise RefusedError(Reason.ACTS, verdict.detail)

    def requests_at_once(self, url: str) -> int:
        return self._client.requests_at_once(url)

    def is_alive(self, url: str) -> bool:
        """Asks for something that the host has answered before."""
        try:
            reply = self._client.open(Request(url, "HEAD"))
        except (FetchError, RefusedError):
            return False
        reply.close()
        return reply.status not in (429, 503)

    def _request(self, job: Job) -> Result | Downloaded:
        """As `_ask`, while the download is listed and can be skipped."""
        if job.resource.is_sitemap:
            return visit_sitemap(job, self._client, self._meter, self._check_login, force=self._settings.force)
        with self._meter.transfers.tracking(job.url) as transfer:
            try:
                transfer.skip.check()
                return self._ask_as_script(job, transfer) if job.request else self._ask(job, transfer)
            except (StoppedError, FetchError):
                if transfer.skip.requested:
                    raise RefusedError(Reason.ON_REQUEST) from None
                raise

    def _ask_as_script(self, job: Job, transfer: Transfer) -> Result | Downloaded:
        """No page waits longer than `Render-Time`, and a server may keep a request open until it has news."""
        assert job.request
        stop, headers = Stop(), job.request.headers | job.headers
        body = job.request.body.encode("latin-1") if job.request.method == "POST" else None
        timer = threading.Timer(self._settings.render_time, stop.request)
        timer.daemon = True
        timer.start()
        try:
            with transfer.skip.calling(stop.request):
                reply = self._client.open(Request(job.url, job.request.method, headers, body, stop=stop))
                with contextlib.closing(reply):
                    data = answers.read_body(job, reply, self._settings, self._meter, transfer, stop)
        except (StoppedError, FetchError):
            if stop.requested and not transfer.skip.requested:
                raise RefusedError(Reason.LIVE_STREAM, "it did not end within Render-Time") from None
            raise
        finally:
            timer.cancel()
        if job.known_answer or reply.status not in (401, 403):
            self._check_login(reply, data)
        return answers.result_of(job, reply, data, self._settings)

    def _ask(self, job: Job, transfer: Transfer) -> Result | Downloaded:
        """Asks until there is a result. Only redirects to another spelling of the same document are followed here."""
        url, headers, asked = job.url, job.headers, [job.url]
        may_have_links = media.expected_at(url) in _READ_IN_FORECAST or url.endswith("/")
        head_only = self._settings.forecast and not may_have_links
        largest = self._settings.max_file_size or limits.FILE_SIZE
        download = Download(self._partials, job.resource.key, self._meter, largest, transfer)
        while len(asked) <= limits.REDIRECTS and asked.count(url) <= 2:
            sent = _unconditional(headers) | download.headers() if download.kept else headers
            reply = self._client.open(Request(url, "HEAD" if head_only else "GET", sent, stop=transfer.skip))
            try:
                if target := statuses.redirect_target(reply):
                    if result := self._redirect(job, reply, target):
                        return result
                    url = urls.clean(target)
                elif reply.status == 304 and job.resource.has_copy and _is_older(reply, headers):
                    headers = _unconditional(headers)
                elif reply.status == 416 and download.kept:
                    download.forget()
                elif head_only and (reply.status in (405, 501) or _is_read_in_forecast(reply)):
                    head_only = False
                elif reply.status in (200, 201, 203) or (
                    reply.status == 206 and (download.kept or is_whole_file(reply))
                ):
                    if downloaded := self._with_body(job, reply, download, head_only=head_only):
                        return downloaded
                    # Each part brings more of the file, so asking for the next is no loop.
                    continue
                else:
                    return self._without_body(job, reply, was_conditional=bool(sent.keys() & _CONDITIONS))
            finally:
                reply.close()
            asked.append(url)
        return Broken(job.url, Reason.REDIRECT_LOOP)

    def _redirect(self, job: Job, reply: Reply, target: str) -> Result | None:
        """Returns None for a redirect to another spelling of the same document."""
        discard(reply)
        self._check_login(reply, b"")
        if not target.startswith(urls.SCHEMES):
            return Broken(job.url, f"redirect to an address that is never fetched: {target[:99]}")
        if self._settings.flat or urls.identity(job.scope.stripped(target)) == job.resource.key:
            return None
        _, mark, fragment = target.partition("#")
        # A `Refresh` header comes with status 200.
        status = reply.status if reply.is_redirect else 301
        return Redirected(reply.url, status, urls.clean(target), mark + fragment)

    def _check_login(self, reply: Reply, body: bytes) -> None:
        if self._login and self._login.is_wall(reply, body):
            raise _LoggedOutError(reply.status)

    def _without_body(self, job: Job, reply: Reply, *, was_conditional: bool) -> Result:
        if reply.status == 304 and was_conditional:
            return NotModified(reply.url)
        body = discard(reply)
        statuses.raise_if_trouble(reply, body)
        self._check_login(reply, body)
        if reply.status in MISSING_STATUSES:
            return Missing(reply.url, reply.status)
        reason = statuses.status_text(reply.status)
        if reply.status in (206, 304):
            raise FetchError(f"{reason}, which was not asked for")
        if reply.status == 401:
            reason += "; Auth-User and Auth-Passwd give a login"
        had_access = job.resource.has_copy or job.resource.response.target
        return Failed(reason) if reply.status in (401, 403) and had_access else Broken(reply.url, reason)

    def _with_body(self, job: Job, reply: Reply, download: Download, *, head_only: bool) -> Downloaded | None:
        """Returns None if the reply held only a part of the body."""
        declared_type, charset = media.declared(reply.header("content-type"))
        if is_live_stream(reply, declared_type):
            raise RefusedError(Reason.LIVE_STREAM)
        words = robot_words(reply.every("x-robots-tag"), self._settings.agent) & {"nofollow", "noindex", "none"}
        response = Response(
            OK,
            type=declared_type,
            charset=charset,
            etag=reply.header("etag")[:500],
            modified=reply.header("last-modified")[:100],
            filename=LISTING if reply.header("x-w3mir-listing") else statuses.offered_name(reply),
            robots=" ".join(sorted(words)),
        )
        if head_only:
            self._decide_type(job, reply, response, b"" if declared_type in media.SCANNED_TEXTS else b"\0")
            body, response.size = Body(b"", digest(job.url.encode())), reply.length or 0
        elif whole := self._download(job, reply, download, response):
            body, response.size = whole, download.size
        else:
            return None
        response.hash, response.fetched = body.hash, int(reply.saved or time.time())
        linking = with_links(reply.fields) if response.type in media.PAGES else []
        return Downloaded(reply.url, response, body.content, linking)

    def _decide_type(self, job: Job, reply: Reply, response: Response, head: bytes) -> None:
        """Corrects the type of `response` by the body's first bytes. Raises if the rest is not wanted."""
        for_display = bool(job.resource.discovery.roles & roles.REQUISITE)
        response.type = media.decide(
            response.type, reply.url, head[: media.SNIFFED], for_display=for_display, charset=response.charset
        )
        if response.type in media.PAGES:
            statuses.refuse_challenge(reply, head)
            self._check_login(reply, head)
        elif rule := job.scope.rule_against_type(response.type):
            # Being kept out would cost the copy, so an error message must not pass for a change of type.
            if not self._settings.force and (doubt := doubt_about_type(job.resource, response)):
                raise FetchError(doubt, transient=False)
            raise RefusedError(Reason.IGNORED_TYPE, str(rule))

    def _patience(self, job: Job, reply: Reply, response: Response) -> float | None:
        """After how many seconds a body is taken for one that never ends."""
        if may_be_live(reply, response.type):
            return min(self._settings.timeout, limits.STREAM_SECONDS)
        is_for_browser = self._settings.render and job.resource.discovery.roles & (roles.FOR_DISPLAY | roles.SCRIPTED)
        is_unbounded = reply.length is None and not (response.etag or response.modified)
        return self._settings.render_time if is_for_browser and is_unbounded else None

    def _download(self, job: Job, reply: Reply, download: Download, response: Response) -> Body | None:
        patience = self._patience(job, reply, response)
        try:
            return download.take(reply, lambda head: self._decide_type(job, reply, response, head), patience)
        except FetchError as error:
            if download.kept < job.furthest + _WORTH_RESUMING or not error.transient:
                raise
            job.furthest = download.kept
            raise ProgressError(str(error)) from None
        except (RefusedError, _LoggedOutError):
            download.forget()
            raise
