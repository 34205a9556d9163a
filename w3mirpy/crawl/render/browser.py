"""The browser: started when a page first needs it, with no way to the network, and lending its tabs.

Playwright's driver is told by a pipe, and the browser by another. Each ends when its pipe closes, so none of them
outlives a run that is killed.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from playwright import async_api as playwright

from w3mirpy.base.errors import MirrorError
from w3mirpy.crawl.render.exploring import NotShownError
from w3mirpy.crawl.render.system import can_have_sandbox
from w3mirpy.crawl.render.tab import Tab

_TABS = 2
_PAGES_A_TAB = 50
"""A new tab costs as much as several pages, and an old one grows."""
_LARGE_PAGE = 600_000
"""A page of more bytes takes hundreds of megabytes. So only one is open at a time, and its tab is closed after it."""
_START_SECONDS, _CLOSE_SECONDS = 60, 5
_NOWHERE = "http://nowhere.invalid:1"
_UNWANTED_FEATURES = (
    # These would change or add requests.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "MediaRouter", "OptimizationHints", "Translate"),
    # These cost a process for each window, or a new frame for each page.
    *("InitialWebUI", "WebUIReloadButton", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI"),
    *("SpareRendererForSitePerProcess", "RenderDocument", "ProactivelySwapBrowsingInstance", "PaintHolding"),
)
_FLAGS = (
    # What is not intercepted goes to a proxy whose name cannot be looked up.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
    "--enable-low-end-device-mode",
    "--disable-smooth-scrolling",
    "--window-size=200,200",
    # This replaces Playwright's own list.
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
)


class BrowserDiedError(Exception):
    pass


async def _end(closing: Awaitable[None]) -> None:
    with contextlib.suppress(playwright.Error, TimeoutError):
        await asyncio.wait_for(closing, _CLOSE_SECONDS)


class Browser:
    def __init__(self, program: str, tell: Callable[[str], None]) -> None:
        self._program, self._tell = program, tell
        self._driver: playwright.Playwright | None = None
        self._browser: playwright.Browser | None = None
        self._starting = asyncio.Lock()
        self._large_page = asyncio.Lock()
        self._turns = asyncio.Semaphore(_TABS)
        self._idle: list[Tab] = []

    async def _running(self) -> playwright.Browser:
        async with self._starting:
            if not self._driver:
                if not can_have_sandbox():
                    self._tell("as root, the browser runs without its sandbox; another user's run is safer")
                self._driver = await playwright.async_playwright().start()
            if not (self._browser and self._browser.is_connected()):
                self._browser = await self._launch(self._driver)
            return self._browser

    async def _launch(self, driver: playwright.Playwright) -> playwright.Browser:
        try:
            return await driver.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                proxy={"server": _NOWHERE, "bypass": "<-loopback>"},
                chromium_sandbox=can_have_sandbox(),
                handle_sigint=False,
                timeout=_START_SECONDS * 1000,
            )
        except playwright.Error as error:
            said = [line.partition("[err] ")[2] for line in error.message.splitlines() if "[err] " in line]
            cause = said[-1] if said else error.message.splitlines()[0]
            raise MirrorError(f"the browser {self._program} did not start: {cause[:300]}") from None

    @contextlib.asynccontextmanager
    async def tab(self, page_size: int) -> AsyncIterator[Tab]:
        """Waits for a turn. Raises MirrorError if the browser does not start, and BrowserDiedError."""
        is_large = page_size > _LARGE_PAGE
        async with self._large_page if is_large else contextlib.nullcontext(), self._turns:
            browser = await self._running()
            self._idle = [tab for tab in self._idle if tab.is_sound]
            try:
                tab = self._idle.pop() if self._idle else await asyncio.wait_for(Tab.open(browser), _START_SECONDS)
            except (playwright.Error, TimeoutError):
                await _end(browser.close())
                raise BrowserDiedError from None
            if is_large:
                tab.spoil()
            try:
                yield tab
            except NotShownError:
                await self._take_back(tab, browser)
                raise
            await self._take_back(tab, browser)

    async def _take_back(self, tab: Tab, browser: playwright.Browser) -> None:
        if tab.is_sound and tab.pages_shown < _PAGES_A_TAB:
            self._idle.append(tab)
        else:
            await _end(tab.close())
        if not browser.is_connected():
            raise BrowserDiedError

    async def close(self) -> None:
        if self._driver:
            # The driver ends the browser, by force if need be, and deletes its profile.
            await self._driver.stop()
