"""Decides whether a queued URL needs a request, and with which headers."""

import time
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache, cached_property

from w3mirpy.base.dates import http_date
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import WRONG_BEFORE, Missing, NotModified, Result, Skipped
from w3mirpy.crawl.fetch.statuses import conditions
from w3mirpy.crawl.guards.traps import TrapGuard
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.crawl.trust import ChangeLists
from w3mirpy.links import media
from w3mirpy.links.answers import ScriptRequest, unpack_answer
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import Prerendering, loader_codec_of, neighbours_of
from w3mirpy.store.format1 import signatures
from w3mirpy.store.frontier import QueueEntry
from w3mirpy.store.model import MISSING_STATUSES, NO_STATUS, OK, Outcome, Resource, Response
from w3mirpy.store.store import Store

TRUSTED_FOR = 7 * 86400
"""Under `trust-sitemap`, how long a file that no sitemap dates goes unasked."""

_MOST_START_PAGES = 10

FileDate = Callable[[str], float | None]
"""For a one-off: the date of the file that a URL would be saved as, if there is one."""


def _has_last_answer(job: Job) -> bool:
    """Whether the record has all that the server sent last time, so that it can stand in for a request."""
    resource = job.resource
    if resource.is_sitemap:
        return True
    if resource.has_copy:
        return job.has_original and not resource.copy.adopted
    # A copy that was lost keeps its name.
    return resource.response.status != NO_STATUS and not resource.copy.name


def _as_last_time(resource: Resource) -> NotModified | Missing | Skipped:
    """The result of a visit for which the record is trusted."""
    status = resource.response.status
    if status not in MISSING_STATUSES:
        return NotModified("")
    return WRONG_BEFORE if resource.is_guess else Missing("", status)


class Planner:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        traversal: Traversal,
        traps: TrapGuard,
        change_lists: ChangeLists,
        must_ask: Container[int],
        file_date: FileDate | None,
        make_prerender: Callable[[], Prerendering | None],
    ) -> None:
        """`make_prerender` is called once, when the start URLs have settled where the scope is."""
        self._store, self._settings, self._traversal, self._traps = store, settings, traversal, traps
        self._change_lists = change_lists
        self._file_date, self._make_prerender = file_date, cache(make_prerender)
        self._last_referer: Resource | None = None
        self._has_reserve = store.held.has_reserve()
        self.script_requests: dict[int, ScriptRequest] = {}
        """By the id of an answer, the request that a page in the browser has just made for it."""
        self._must_ask = must_ask
        """The ids of those for which the record is not to be trusted. The crawl adds to them."""

    def plan(self, entry: QueueEntry, resource: Resource) -> tuple[Job, Result | None]:
        """The visit to make, and its result if that is known without a request."""
        scope, found = self._traversal.scope, resource.discovery
        job = Job(entry.number, resource, scope.request_url(resource.url), {}, scope)
        job.has_original = self._store.has_original(resource)
        referer = self._referer_of(resource)
        file_date = self._file_date(resource.url) if self._file_date else None
        if resource.id not in self._must_ask and self._can_go_unasked(job, referer, file_date):
            return job, _as_last_time(resource)
        if made_up.is_answer(resource.url):
            return job, self._plan_answer(job, referer)
        objection = self._traps.objection(resource, referer)
        if objection and not resource.has_copy and not scope.judge(resource.url, found.roles, found.depth).insisted:
            return job, objection
        if scope.ignored_changes and job.has_original:
            job.original_file = self._store.as_served(resource)
        job.reserve = self._usable_reserve(resource)
        job.headers = self._conditions(job, file_date)
        if referer_header := self._referer_header(job.url, referer):
            job.headers["Referer"] = referer_header
        if found.roles & roles.FOR_DISPLAY or self._settings.offline:
            job.neighbours = neighbours_of(self._store, resource, scope)
            job.loader_codec = loader_codec_of(self._store, resource)
        if not (resource.has_copy or resource.is_start):
            job.prerendering = self._make_prerender()
            job.lookalikes = (*self._start_pages, self._as_newest(referer)) if referer else self._start_pages
        return job, None

    def _plan_answer(self, job: Job, referer: Resource | None) -> Skipped | None:
        """An answer is asked for as the page asks now, or else as it did."""
        if job.has_original and (data := self._store.original(job.resource)):
            job.known_answer, _ = unpack_answer(data)
        known_request = job.known_answer.request if job.known_answer else None
        job.request = self.script_requests.pop(job.resource.id, None) or known_request
        if not job.request:
            return Skipped(Reason.STALE_REQUEST)
        job.url = self._traversal.scope.request_url(job.request.url)
        job.headers = self._conditions(job, None) if job.known_answer else {}
        if referer_header := self._referer_header(job.url, referer):
            job.headers["Referer"] = referer_header
        return None

    @cached_property
    def _start_pages(self) -> tuple[Resource, ...]:
        starts = (self._store.resources.at(start.url) for start in self._settings.starts[:_MOST_START_PAGES])
        ends = (self._traversal.end_of(start) for start in starts if start)
        return tuple(self._as_newest(end) for end in ends if end and end.is_start)

    def _as_newest(self, page: Resource) -> Resource:
        """`page` as the site has it now, which may still be held."""
        held = self._store.held.get(page.id)
        return replace(page, response=held) if held else page

    def _usable_reserve(self, resource: Resource) -> Response | None:
        reserve = self._store.held.in_reserve(resource.id) if self._has_reserve else None
        if not reserve or self._settings.no_date_check or not self._store.objects.path(reserve.hash):
            return None
        if signatures.had_headers(reserve.scanner_id):
            # The reserve does not keep a page's headers, and a 304 need not repeat them.
            return None
        # A date is not enough for what may be applied: a site that is restored gets its older dates back.
        is_never_applied = self._traversal.scope.rule_against_type(reserve.type)
        return reserve if reserve.etag or (reserve.modified and is_never_applied) else None

    def _referer_of(self, resource: Resource) -> Resource | None:
        """The links of one page stand together in the queue, so the last one is kept."""
        via = resource.discovery.via
        if not (self._last_referer and self._last_referer.id == via):
            self._last_referer = self._store.resources.get(via) if via else None
        return self._last_referer

    def _conditions(self, job: Job, file_date: float | None) -> dict[str, str]:
        resource, response = job.resource, job.resource.response
        if job.reserve:
            return conditions(job.reserve.etag, "" if job.reserve.etag else job.reserve.modified)
        if self._settings.no_date_check or resource.copy.adopted or self._must_be_shown_to_preset(resource):
            return {}
        keeps_only_links = resource.is_sitemap or self._traversal.scope.rule_against_type(response.type)
        if job.has_original or (keeps_only_links and not resource.has_copy and response.status == OK):
            return conditions(response.etag, response.modified)
        return conditions("", http_date(file_date)) if file_date else {}

    def _must_be_shown_to_preset(self, resource: Resource) -> bool:
        """Whether a page was stored under other rules, and may now count as a redirect or as gone."""
        preset, state = self._traversal.scope.preset, self._store.state
        if not (preset.redirects or preset.gone) or resource.response.type not in media.PAGES:
            return False
        return state.unfinished_scope != state.applied_scope

    def _referer_header(self, url: str, referer: Resource | None) -> str:
        """The page's address for its own origin, and only its origin for others, as a browser sends it."""
        if not self._settings.send_referer:
            return ""
        while referer and referer.last_check.outcome is Outcome.REDIRECTED:
            via = referer.discovery.via
            # Ids fall on the way back, which also ends any loop.
            referer = self._store.resources.get(via) if via and via < referer.id else None
        if not referer:
            return self._settings.initial_referer
        if referer.url.startswith("https:") and not url.startswith("https:"):
            return ""
        page = made_up.shown_url(referer.url).partition("#")[0]
        return page if urls.origin(page) == urls.origin(url) else urls.origin(page) + "/"

    def _can_go_unasked(self, job: Job, referer: Resource | None, file_date: float | None) -> bool:
        has_good_copy = job.has_original and not job.resource.response.target
        if self._settings.only_nonexistent and (has_good_copy or file_date):
            return True
        if self._settings.no_date_check:
            return False
        if self._is_known_wrong_guess(job.resource, referer):
            return True
        if self._change_lists.vouch_for(job.resource):
            return _has_last_answer(job) and not (referer and referer.last_check.outcome is Outcome.REDIRECTED)
        return self._settings.trust_sitemap and self._is_unchanged_by_sitemap(job.resource, referer, has_good_copy)

    def _is_known_wrong_guess(self, resource: Resource, referer: Resource | None) -> bool:
        """Whether the server has said that it has no such file, and the script that names it has not changed since."""
        if not resource.is_guess or resource.is_sitemap or resource.response.status not in MISSING_STATUSES:
            return False
        may_be_needed = self._has_set_aside and media.expected_at(resource.url) == media.SCRIPT
        was_once_right = bool(resource.response.fetched)
        if may_be_needed or was_once_right:
            return False
        return referer is not None and referer.last_check.outcome is not Outcome.FETCHED

    @cached_property
    def _has_set_aside(self) -> bool:
        """Whether some script cannot run from disk, perhaps for want of a file that the site has by now."""
        findings = self._store.state.script_findings
        return bool(findings and findings.set_aside)

    def _is_unchanged_by_sitemap(self, resource: Resource, referer: Resource | None, has_good_copy: bool) -> bool:
        check, owner = resource.last_check, resource.copy.shares_file_with
        if resource.is_start or resource.is_sitemap or resource.copy.adopted:
            return False
        if (resource.has_copy and not has_good_copy) or not (check.time and resource.response.status):
            return False
        if check.lastmod and resource.discovery.roles & roles.LISTED:
            return has_good_copy and check.lastmod == check.lastmod_then
        if resource.response.type in media.PAGES and resource.has_own_file:
            return False
        if owner and self._store.resources.get(owner).last_check.outcome is not Outcome.UNCHANGED:
            return False
        has_changed_referer = referer and referer.last_check.outcome is Outcome.FETCHED
        # A time in the future was noted while the clock was wrong.
        return 0 <= time.time() - check.time < TRUSTED_FOR and not has_changed_referer
