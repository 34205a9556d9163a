"""Takes one page through its steps: load, scroll and click until nothing is left, then try its links."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from playwright import async_api as playwright

from w3mirpy.base import limits
from w3mirpy.base.shapes import has_type
from w3mirpy.crawl.render.requests import BrowserReply
from w3mirpy.crawl.render.tab import Tab
from w3mirpy.crawl.render.traffic import Traffic

_TIMER_AT_LOAD, _TIMER_AFTER_STEP = 3000, 700
"""The longest of a page's timers that are waited for, in milliseconds."""
_LULL_SECONDS = 0.08
"""How long a page that has asked for something is given to ask for more."""
_BLANK_SECONDS = 2


class NotShownError(Exception):
    """The page hung or crashed before it showed anything."""


@dataclass
class Seen:
    """What a page has shown so far."""

    title: str = ""
    lines: dict[str, None] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    """The markup of its elements that name a URL."""
    addresses: list[str] = field(default_factory=list)
    """Where its scripts tried to go, and its links whose fragment is a route."""
    is_app: bool = False
    """It chooses what to show by the path."""
    cut_short: str = ""


class Exploration:
    def __init__(self, tab: Tab, traffic: Traffic, seconds: float) -> None:
        self._tab, self._traffic, self._seconds = tab, traffic, seconds
        self._deadline = time.monotonic() + seconds
        self._slow: set[asyncio.Task[None]] = set()
        self._seen = Seen()
        self._has_looked = self._is_explored = False

    async def run(
        self, url: str, document: BrowserReply, known_lines: set[str], untried: Callable[[list[str]], list[str]]
    ) -> Seen:
        """Raises NotShownError.

        A page that shows only `known_lines` is not explored. `untried` picks the links to try from those that it has.
        """
        trouble = ""
        try:
            async with asyncio.timeout(self._seconds):
                await self._tab.show(url, document, self._traffic)
                await self._load()
                if not (known_lines and self._seen.lines.keys() <= known_lines):
                    await self._explore()
                await self._note_cached()
                await self._try_links(untried)
                await self._tab.call("finish")
        except TimeoutError:
            trouble = f"it was not done within Render-Time, {self._seconds:g} s"
        except (playwright.Error, ValueError):
            trouble = "it crashed the browser, or could not be read there"
        finally:
            self._tab.leave()
        if self._tab.fault:
            raise self._tab.fault
        if trouble:
            self._tab.spoil()
            if not self._has_looked:
                raise NotShownError(trouble)
            if not self._is_explored:
                self._seen.cut_short = trouble
        if self._traffic.count > limits.REQUESTS_A_PAGE and not self._is_explored:
            self._seen.cut_short = f"it made more than {limits.REQUESTS_A_PAGE:,} requests"
        return self._seen

    async def _load(self) -> None:
        await self._settle(_TIMER_AT_LOAD, is_loading=True)
        await self._look()
        # A page may be waiting for what cannot be watched, such as a worker.
        patience = time.monotonic() + min(_BLANK_SECONDS, self._seconds / 4)
        while not self._seen.lines and time.monotonic() < patience:
            await asyncio.sleep(_LULL_SECONDS)
            await self._settle(_TIMER_AT_LOAD)
            await self._look()

    async def _explore(self) -> None:
        confirmed = None
        for _ in range(limits.STEPS_A_PAGE):
            if self._traffic.count > limits.REQUESTS_A_PAGE:
                return
            step = await self._tab.call("plan", len(self._traffic.needs) + len(self._traffic.links))
            if step:
                self._traffic.is_after_click |= step == "click"
                await self._tab.call("act")
            elif waited_for := self._slow & self._tab.pending:
                await asyncio.wait(waited_for)
            elif self._traffic.has_unwritten_requests and confirmed != len(self._traffic.needs):
                # Nothing tells when a module has been compiled, so an app gets a moment to go on.
                confirmed = len(self._traffic.needs)
                await asyncio.sleep(2 * _LULL_SECONDS)
            else:
                self._is_explored = True
                return
            await self._settle(_TIMER_AFTER_STEP)
            await self._come_back()
            await self._look()
        self._seen.cut_short = f"it had more to scroll to or click after {limits.STEPS_A_PAGE} steps"

    async def _note_cached(self) -> None:
        for request in self._tab.from_cache(_checked_texts(await self._tab.call("loadedUrls"))):
            if request.url not in self._traffic.written.roles:
                await self._traffic.reply_to(request)

    async def _try_links(self, untried: Callable[[list[str]], list[str]]) -> None:
        """An app may ask for other things on the way to a page than when that is opened by its address."""
        if not self._is_explored:
            return
        self._traffic.is_after_click = self._traffic.is_on_another_page = True
        links = untried(_checked_texts(await self._tab.call("links")))
        # What is left when the time is up has a fallback in the helper, so the page is not cut short.
        while links and time.monotonic() < self._deadline - self._seconds / 4:
            if not (taken_and_rest := _checked_texts(await self._tab.call("follow", links))):
                return
            links = taken_and_rest[1:]
            await self._settle(_TIMER_AFTER_STEP)
            await self._come_back()

    async def _come_back(self) -> None:
        if await self._tab.call("comeBack"):
            await self._settle(_TIMER_AFTER_STEP)

    async def _settle(self, longest_timer: int, *, is_loading: bool = False) -> None:
        """Waits until the page is quiet, but for at most half the time that is left, as some never are."""
        tab, traffic = self._tab, self._traffic
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout((self._deadline - time.monotonic()) / 2):
                if is_loading:
                    await tab.call("loaded")
                may_ask_more = is_loading and traffic.has_unwritten_requests
                while True:
                    count, was_waiting = traffic.count, bool(tab.pending - self._slow)
                    awaited_by_page = await tab.call("quiet", longest_timer)
                    has_asked = may_ask_more or was_waiting or count != traffic.count
                    if not has_asked and awaited_by_page in range(len(self._slow & tab.pending) + 1):
                        return
                    may_ask_more = False
                    if waited_for := tab.pending - self._slow:
                        await asyncio.wait(waited_for)
                    await asyncio.sleep(max(tab.busy_until - time.monotonic(), 0) + _LULL_SECONDS)
        self._slow |= tab.pending

    async def _look(self) -> None:
        """Takes what is new. The page's own scripts may have tampered with it, so its form is checked."""
        found, seen = await self._tab.call("look"), self._seen
        if not has_type(found, dict[str, list[str]]) or len(found) != 6:
            raise ValueError("not what explorer.js gives")
        seen.title = seen.title or "".join(found.get("title", []))
        seen.lines |= dict.fromkeys(found.get("lines", []))
        seen.tags += found.get("tags", [])
        seen.addresses += found.get("addresses", [])
        seen.is_app = bool(found.get("routers"))
        for form in found.get("forms", []):
            method, _, url = form.partition(" ")
            self._traffic.withhold(method, url, "a form")
        self._has_looked = True


def _checked_texts(value: object) -> list[str]:
    if not (isinstance(value, list) and has_type(value, list[str])):
        raise ValueError("not what explorer.js gives")
    return value
