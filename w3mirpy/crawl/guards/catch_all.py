"""Recognises the page that some sites send, with status 200, for any address that they do not have."""

import re
import threading
from urllib.parse import unquote

from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Downloaded, Redirected, Skipped
from w3mirpy.links import media
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RefusedError, Request
from w3mirpy.scope import roles, traps, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.robots import Robots
from w3mirpy.store.model import OK, Resource

_NO_SUCH_PAGE = "w3mir-no-such-page.html"
_LARGEST_PAGE = 1 << 20
_FOLDER_PAGE = re.compile(r"(?i)(?:(?:index|default)\.\w+)?")


def _last_segment(url: str) -> str:
    return urls.split(url)[2].rpartition("/")[2]


def _wordings(url: str, body: bytes) -> set[str]:
    """What a page says, with its own address and without. One that shows no text goes by its markup."""
    from w3mirpy.links.visible import visible_lines

    text = unnamed = "\n".join(visible_lines(body, media.HTML, "")) or body.decode("latin-1")
    for own in (url, urls.split(url)[2], _last_segment(url)):
        unnamed = unnamed.replace(own, "").replace(unquote(own), "")
    return {traps.without_tokens(text), traps.without_tokens(unnamed)}


def _may_stand_in(page: Resource, url: str) -> bool:
    """Whether the same bytes at `url` as at `page` suggest that the site has nothing at `url`."""
    if urls.folder(url) == urls.folder(page.url) and _FOLDER_PAGE.fullmatch(_last_segment(url)):
        return False
    # An app sends its start page for each of its routes, and those have no extension.
    return not page.is_start or bool(media.extension_of(_last_segment(url)))


def _is_in_subfolder(url: str, page_url: str) -> bool:
    return url.startswith(urls.folder(page_url)) and urls.folder(url) != urls.folder(page_url)


class CatchAllGuard:
    """Asks an origin for an address that cannot exist: at most once, and only when a reply gives cause to."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._catch_alls: dict[str, set[str]] = {}

    def instead_of(
        self, job: Job, downloaded: Downloaded, pause: float, robots: Robots | None
    ) -> Skipped | Redirected | None:
        """What to record if the page is the site's answer to any address. Asking obeys `pause` and any `robots`."""
        response, url, body = downloaded.response, downloaded.url, downloaded.body
        is_vouched_for = job.resource.has_copy or job.resource.discovery.roles & (roles.LISTED | roles.SCRIPTED)
        if is_vouched_for or response.type not in media.PAGES or not isinstance(body, bytes):
            return None
        same = (page for page in job.lookalikes if page.response.hash == response.hash)
        original = next((page for page in same if _may_stand_in(page, url)), None)
        is_guessed_page = job.resource.is_guess and media.expected_at(url) in media.PAGES
        if not (original or is_guessed_page) or not url.startswith("http"):
            return None
        probe = urls.folder(url) + _NO_SUCH_PAGE
        if robots and robots.rule_against(probe):
            return None
        catch_all = self._catch_all_at(probe, pause)
        if not catch_all or catch_all.isdisjoint(_wordings(url, body)):
            return None
        if job.resource.is_guess or not original:
            return Skipped(Reason.WRONG_GUESS)
        if not original.is_start and _is_in_subfolder(url, original.url):
            if job.scope.judge(url, job.resource.discovery.roles, job.resource.discovery.depth).insisted:
                return None
            what = f"the page {original.url} comes back for any address that it links to"
            return Skipped(Reason.TRAP, traps.advice(what, urls.split(urls.folder(url))[2]))
        # Its relative links would lead to ever more such addresses. This way the link still shows the same page.
        return Redirected(url, 302, original.url, "")

    def _catch_all_at(self, probe: str, pause: float) -> set[str]:
        origin = urls.origin(probe)
        with self._lock:
            if origin not in self._catch_alls:
                self._client.pause(pause)
                self._catch_alls[origin] = self._ask(probe)
            return self._catch_alls[origin]

    def _ask(self, url: str) -> set[str]:
        try:
            reply = self._client.open(Request(url))
            body = read_at_most(reply, _LARGEST_PAGE)
        except (FetchError, RefusedError):
            return set()
        return _wordings(url, body) if reply.status == OK else set()
