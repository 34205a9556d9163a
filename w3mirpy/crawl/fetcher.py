"""A worker's part of a visit: the request, the body, and its links. It never touches the database."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl import statuses
from w3mirpy.crawl.download import Download, Partials
from w3mirpy.crawl.impostors import is_live_stream, may_be_live
from w3mirpy.crawl.job import Job, Result
from w3mirpy.crawl.meter import Meter
from w3mirpy.crawl.substitutes import IF_RIGHT
from w3mirpy.dates import moment
from w3mirpy.links import media
from w3mirpy.links.sitemap import is_whole, parse_sitemap, unpacked
from w3mirpy.net.body import discard, read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RefusedError, Reply, Request
from w3mirpy.reading import Reader
from w3mirpy.scope import roles, rules, urls
from w3mirpy.scope.robots import robot_words
from w3mirpy.scope.traps import Variants, without_tokens
from w3mirpy.store import objects
from w3mirpy.store.naming import LISTING
from w3mirpy.store.record import DEAD, FAILED, FETCHED, LIVE_STREAM, REDIRECT_LOOP, REDIRECTED, UNCHANGED, Version

if TYPE_CHECKING:
    from w3mirpy.net.login import Login

_WORTH_RESUMING = 64 << 10
_READ_IN_FORECAST = (*media.PAGES, media.CSS)


class _LoggedOutError(Exception):
    pass


class ProgressError(FetchError):
    """A download was cut, but got further than before."""


class Fetcher:
    def __init__(
        self, settings: Settings, client: Client, store: objects.Objects, reader: Reader, meter: Meter
    ) -> None:
        self._settings, self.client, self._objects, self._reader, self.meter = settings, client, store, reader, meter
        self.partials = Partials(store.state)
        self.login: Login | None = None

    def visit(self, job: Job) -> Result:
        """Raises FetchError, RefusedError, BusyError or StoppedError."""
        if job.doc.roles & roles.SITEMAP:
            return self._sitemap(job)
        for last_try in (False, True):
            turn = self.login.turn if self.login else 0
            try:
                return self._follow(job)
            except _LoggedOutError as error:
                if last_try or not self.login:
                    refusal = error.args[0] in (401, 403) and not job.doc.hash
                    reason = statuses.status_text(error.args[0]) if refusal else "the site asks for the login again"
                    return Result(job, DEAD if refusal else FAILED, reason=reason)
                self.login.renew(turn)
        raise AssertionError("the last try returns")

    def _follow(self, job: Job) -> Result:
        """Follows only those redirects that lead to another spelling of the same document."""
        url, headers, asked = job.url, job.headers, [job.url]
        peeks = self._settings.forecast and media.expected_at(url) not in _READ_IN_FORECAST and not url.endswith("/")
        while len(asked) <= limits.REDIRECTS and asked.count(url) <= 2:
            largest = self._settings.max_file_size or limits.FILE_SIZE
            download = Download(self.partials, job.doc.key, self.meter, largest)
            reply = self.client.open(Request(url, "HEAD" if peeks else "GET", download.headers() or headers))
            try:
                if target := statuses.redirect_target(reply):
                    discard(reply)
                    self._check_login(reply, b"")
                    if not target.startswith(urls.SCHEMES):
                        return Result(job, DEAD, reason=f"redirect to an address that is never fetched: {target[:99]}")
                    if not self._settings.flat and urls.identity(self._settings.scope.stripped(target)) != job.doc.key:
                        version = Version(max(reply.status, 301), fragment=target[len(target.partition("#")[0]) :])
                        return Result(job, REDIRECTED, url, version, location=urls.clean(target))
                    url = urls.clean(target)
                elif reply.status == 304 and job.doc.hash and self._is_older(reply, headers):
                    headers = {name: value for name, value in headers.items() if not name.startswith("If-")}
                elif reply.status == 416 and download.kept:
                    download.forget()
                elif peeks and (reply.status in (405, 501) or self._is_read_in_forecast(reply)):
                    peeks = False
                else:
                    return self._answer(job, reply, download, conditional=headers, peeks=peeks)
            finally:
                reply.close()
            asked.append(url)
        return Result(job, DEAD, reason=REDIRECT_LOOP)

    @staticmethod
    def _is_read_in_forecast(reply: Reply) -> bool:
        return reply.status == 200 and media.declared(reply.header("content-type"))[0] in _READ_IN_FORECAST

    @staticmethod
    def _is_older(reply: Reply, headers: dict[str, str]) -> bool:
        """Whether a 304 may hide that the file was replaced by one with an earlier date."""
        then, now = headers.get("If-Modified-Since"), reply.header("last-modified")
        return bool(then and now and now != then and (moment(now) or 0) < (moment(then) or 0))

    def _check_login(self, reply: Reply, body: bytes) -> None:
        if self.login and self.login.is_wall(reply, body):
            raise _LoggedOutError(reply.status)

    def _answer(
        self, job: Job, reply: Reply, download: Download, *, conditional: dict[str, str], peeks: bool
    ) -> Result:
        if reply.status in (200, 201, 203) or (reply.status == 206 and download.kept):
            return self._body(job, reply, download, peeks)
        body = discard(reply)
        if reply.status == 304 and any(name.startswith("If-") for name in conditional):
            return Result(job, UNCHANGED, reply.url, Version(304))
        statuses.raise_if_trouble(reply, body)
        self._check_login(reply, body)
        text = statuses.status_text(reply.status)
        if reply.status in (206, 304):
            raise FetchError(f"{text}, which was not asked for")
        lost_access = reply.status in (401, 403) and (job.doc.hash or job.doc.target)
        advice = "; Auth-User and Auth-Passwd give a login" * (reply.status == 401)
        return Result(job, FAILED if lost_access else DEAD, reply.url, Version(reply.status), text + advice)

    def _body(self, job: Job, reply: Reply, download: Download, peeks: bool) -> Result:
        kind, charset = media.declared(reply.header("content-type"))
        if is_live_stream(reply, kind):
            raise RefusedError(LIVE_STREAM)
        patience = min(self._settings.timeout, limits.STREAM_SECONDS) if may_be_live(reply, kind) else None

        def inspect(head: bytes) -> None:
            nonlocal kind
            kind = media.decide(kind, reply.url, head[:1445], for_display=bool(job.doc.roles & roles.REQUISITE))
            if kind in media.PAGES:
                statuses.refuse_challenge(reply, head)
                self._check_login(reply, head)
            elif rule := self._settings.scope.rule_against_type(kind):
                raise RefusedError(rules.IGNORED_TYPE, str(rule))

        body: bytes | str
        if peeks:
            inspect(b"\0")
            body, hash, size = b"", objects.digest(job.url.encode()), reply.length or 0
        else:
            try:
                body, hash = download.take(reply, inspect, patience)
            except FetchError as error:
                if download.kept < job.furthest + _WORTH_RESUMING or not error.transient:
                    raise
                job.furthest = download.kept
                raise ProgressError(str(error)) from None
            except (RefusedError, _LoggedOutError):
                download.forget()
                raise
            size = download.size
        words = robot_words(reply.every("x-robots-tag"), self._settings.agent) & {"nofollow", "noindex", "none"}
        filename = LISTING if reply.header("x-w3mir-listing") else statuses.offered_name(reply)
        validators = reply.header("etag")[:500], reply.header("last-modified")[:100]
        version = Version(
            200, hash, size, kind, charset, *validators, filename, " ".join(sorted(words)), int(time.time())
        )
        return Result(job, FETCHED, reply.url, version, body=body)

    def digest(self, result: Result) -> None:
        """What is left to do once the connection is free: reads the links, and puts the body on disk."""
        job, version, body = result.job, result.version, result.body
        doc = job.doc
        same = (doc.hash, doc.type, doc.charset, doc.robots) == (
            version.hash,
            version.type,
            version.charset,
            version.robots,
        )
        if same and job.has_original and not doc.adopted:
            result.outcome = UNCHANGED
            if isinstance(body, str):
                objects.discard(body)
            result.body = b""
            return
        if self._reader.reads(job.url, version.type) and (body or not version.size):
            result.reading = self._reader.read(body, result.url, version, job.neighbours, drafting=job.drafting)
            result.version = version._replace(scanned=self._reader.kind)
            if self._settings.list_urls and version.size <= limits.PARSED_SIZE:
                result.listed = body if isinstance(body, bytes) else Path(body).read_bytes()
        if version.type in media.PAGES and isinstance(body, bytes) and Variants.watches(job.url):
            from w3mirpy.links.visible import visible_lines

            result.text = objects.digest(
                ascii(without_tokens("\n".join(visible_lines(body, version.type, version.charset)))).encode()
            )
        if result.reading and result.reading.draft and result.reading.draft.temporary:
            if isinstance(body, str):
                objects.discard(body)
            result.body = result.reading.draft.temporary
        elif isinstance(body, bytes):
            result.body = self._objects.write_temporary(body)
        else:
            result.body = self._objects.adopt_temporary(body)

    def _sitemap(self, job: Job) -> Result:
        reply = self.client.follow(Request(job.url, headers=job.headers))
        data = read_at_most(reply, limits.SITEMAP_SIZE)
        self.meter.add(len(data))
        if reply.status == 304:
            return Result(job, UNCHANGED, job.url)
        statuses.raise_if_trouble(reply, data[: 64 << 10])
        if reply.status != 200:
            outcome = FAILED if reply.status in (401, 403) and job.doc.status == 200 else DEAD
            return Result(job, outcome, job.url, Version(reply.status), statuses.status_text(reply.status))
        try:
            listings = parse_sitemap(data := unpacked(data), reply.url)
        except ValueError as error:
            raise FetchError(str(error), transient=False) from None
        if not is_whole(data):
            if job.doc.status == 200 and not self._settings.force:
                raise FetchError(f"the reply is not a whole sitemap{IF_RIGHT}")
            return Result(job, FETCHED if listings else DEAD, job.url, reason="not a whole sitemap", listings=listings)
        version = Version(200, etag=reply.header("etag"), modified=reply.header("last-modified"))
        return Result(job, FETCHED, job.url, version, listings=listings)

    def is_alive(self, url: str) -> bool:
        """Asks for something that the host has answered before."""
        try:
            reply = self.client.open(Request(url, "HEAD"))
        except (FetchError, RefusedError):
            return False
        reply.close()
        return reply.status not in (429, 503)
