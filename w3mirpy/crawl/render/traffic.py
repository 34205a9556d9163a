"""The requests of one page in the browser: which are sent, as what the record keeps them, and what they were."""

import json
import re
import time
from urllib.parse import unquote

from w3mirpy.base import limits
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.answers import CREDENTIAL, recordable
from w3mirpy.crawl.render.invented import Sources, is_now
from w3mirpy.crawl.render.markup import Written
from w3mirpy.crawl.render.reading_only import ReadingOnly
from w3mirpy.crawl.render.requests import BrowserReply, BrowserRequest
from w3mirpy.crawl.render.supply import Supply
from w3mirpy.links import media
from w3mirpy.links.answers import ScriptRequest
from w3mirpy.links.rendering import NOTHING, Need
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.store.layout import says_its_type
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import digest

_ASKED = roles.REQUISITE | roles.SCRIPTED
_ONLY_SHOWN = ("Image", "Font", "Media", "TextTrack", "Stylesheet", "Manifest")
"""A change in one of these does not change what a page asks for, or says."""
_OF_THE_MOMENT = re.compile(r"trace|baggage|request-?id|correlation|timestamp|current-url")
_JSONP = re.compile(r"(?i)[?&]\w*(?:callback|jsonp|cb)=")


class Traffic:
    def __init__(
        self, rendering: Resource, supply: Supply, rule: ReadingOnly, written: Written, settings: Settings
    ) -> None:
        self._settings = settings
        self._awaited_since: dict[str, float] = {}
        self.rendering, self._supply, self._rule, self.written = rendering, supply, rule, written
        self.sources = Sources()
        self.needs: dict[str, Need] = {}
        self.links: dict[str, int] = {}
        self.withheld: set[tuple[str, str]] = set()
        self.count = 0
        self.has_unwritten_requests = False
        self.is_after_click = False
        self.is_on_another_page = False
        """A link is being tried, so what is asked for now does not shape this page."""

    def withhold(self, method: str, url: str, reason: str) -> None:
        if len(self.withheld) < limits.WITHHELD_A_PAGE:
            self.withheld.add((f"{method} {urls.clean(url).partition('?')[0][:300]}", reason))

    def link(self, url: str, role: int) -> None:
        self.links[url] = self.links.get(url, 0) | role

    async def begin(self, url: str, document: BrowserReply) -> None:
        """Notes the page and the scripts that it names, which the browser may take from its cache."""
        self.sources.add(f"{url} {unquote(url)}".encode(errors="replace"))
        self.sources.add(document.body)
        for script in self.written.scripts:
            await self.reply_to(BrowserRequest("Script", "GET", script, {}, b""))

    def end(self) -> None:
        """What was asked for just as the time ran out is no need. Its coming would make each update look changed."""
        for url, since in self._awaited_since.items():
            if time.monotonic() - since < self._settings.render_time / 2:
                self.link(url, self.needs.pop(url).role)

    async def reply_to(self, request: BrowserRequest) -> BrowserReply | None:
        """With None, the request fails."""
        self.count += 1
        is_preflight = request.method == "OPTIONS" and "access-control-request-method" in request.headers
        if is_preflight:
            return _allowing(request)
        is_too_much = self.count > limits.REQUESTS_A_PAGE or len(request.body or b"") > limits.API_BODY_SIZE
        is_browsers_own = request.kind == "Other" and request.url.endswith("/favicon.ico")
        if is_too_much or is_browsers_own or not request.url.startswith("http") or made_up.MARK in request.url:
            return None
        url, script_request = self._identify(request)
        known = self._supply.find(url) if script_request else None
        if objection := self._rule.objection(
            request, is_after_click=self.is_after_click, was_answered_before=bool(known and known.has_copy)
        ):
            self.withhold(request.method, request.url, objection)
            return None
        is_read = request.is_by_script or (request.kind in ("Script", "Other") and url not in self.written.roles)
        role = _ASKED | roles.READ if is_read else _ASKED
        self.has_unwritten_requests |= is_read
        is_need = request.kind not in _ONLY_SHOWN and not self.is_on_another_page
        if is_need:
            self.needs.setdefault(
                url, Need(url, role, NOTHING, script_request and recordable(script_request, self._settings))
            )
            self._awaited_since.setdefault(url, time.monotonic())
        elif is_read or url not in self.written.roles:
            self.link(url, role)
        if request.kind == "Media":
            return None
        supplied = await self._supply.get(self.rendering, url, role, script_request)
        if is_need:
            self._awaited_since.pop(url, None)
        if is_need and supplied.state != NOTHING:
            self.needs[url] = Need(url, role | self.needs[url].role, supplied.state)
        reply = self._supply.reply(supplied)
        if reply and request.kind not in ("Image", "Font"):
            self.sources.add(reply.body)
        # What markup names comes with most pages, and handing it over each time costs more than all the rest.
        return reply._replace(may_be_cached=True) if reply and url in self.written.roles and not is_read else reply

    def _identify(self, request: BrowserRequest) -> tuple[str, ScriptRequest | None]:
        """The address under which the record keeps the reply, and for an answer, the request to send."""
        url = urls.clean(request.url)
        plain_url = self.sources.without_cache_busters(url)
        is_jsonp = request.kind == "Script" and bool(_JSONP.search(url)) and url not in self.written.roles
        if (
            request.method == "GET"
            and not is_jsonp
            and (not request.is_by_script or _is_for_a_file(request, plain_url))
        ):
            return plain_url, None
        body = request.body or b""
        text = f"{unquote(url)}\n{body.decode(errors='replace')}"
        pieces = self.sources.pieces(text, len(urls.origin(url)))
        timeless = ["" if number % 2 and is_now(piece) else piece for number, piece in enumerate(pieces)]
        headers = {
            name: value
            for name, value in sorted(request.headers.items())
            if not (CREDENTIAL.search(name) or _OF_THE_MOMENT.search(name) or is_now(value))
        }
        binary = "" if "\ufffd" not in text else digest(body)
        identity = digest(json.dumps([request.method, "".join(timeless), binary, headers]).encode())[:20]
        for piece in filter(is_now, pieces[1::2]):
            plain_url = plain_url.replace(piece, "").replace(piece.replace(":", "%3A"), "")
        script_request = ScriptRequest(request.method, url, request.headers, body.decode("latin-1"), pieces)
        return made_up.answer_url(plain_url, identity), script_request


def _is_for_a_file(request: BrowserRequest, url: str) -> bool:
    """Whether a script's GET is for a plain file, whose URL says all. That is mirrored under its own name."""
    has_own_headers = request.headers.keys() - {"accept", "origin", "content-type"}
    is_named_as_one = "?" not in url and says_its_type(urls.split(url)[2])
    wants_a_page_as_data = media.expected_at(url) in media.PAGES and "html" not in request.headers.get("accept", "html")
    return is_named_as_one and not wants_a_page_as_data and not has_own_headers and not request.is_cross_origin


def _allowing(preflight: BrowserRequest) -> BrowserReply:
    """The request itself is judged when it comes, and its answer says whether the page may read it."""
    allowed = {
        "access-control-allow-origin": preflight.headers.get("origin", "*"),
        "access-control-allow-methods": preflight.headers["access-control-request-method"],
        "access-control-allow-headers": preflight.headers.get("access-control-request-headers", "*"),
        "access-control-allow-credentials": "true",
    }
    return BrowserReply(204, allowed)
