"""One tab of the browser. Every request that it makes is stopped, and answered by the page's `Traffic`."""

import asyncio
import base64
import contextlib
import time
from functools import cache
from pathlib import Path
from typing import Any

from playwright import async_api as playwright

from w3mirpy.crawl.render.requests import BrowserReply, BrowserRequest
from w3mirpy.crawl.render.traffic import Traffic
from w3mirpy.scope import urls

_SCRIPT_PARTS = ("confine", "activity", "findings", "controls", "scrolling", "explorer")
_BYTES_DIGESTED_A_SECOND = 4_000_000
_SCREEN = {"width": 1280, "height": 900, "deviceScaleFactor": 1, "mobile": False, "dontSetVisibleSize": True}
"""Pages are laid out for a desktop, but only the corner in the small window is drawn."""


@cache
def _page_script() -> str:
    parts = (Path(__file__).with_name("page").joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPT_PARTS)
    return '(() => {\n"use strict";\n%s})();' % "\n".join(parts)  # noqa: UP031


class Tab:
    """It shows one page after another, since a new tab is costly."""

    def __init__(self, page: playwright.Page, session: playwright.CDPSession, main_frame: str) -> None:
        self._page, self._session, self._main_frame = page, session, main_frame
        self._traffic: Traffic | None = None
        self._document: BrowserReply | None = None
        self._cached: dict[str, BrowserRequest] = {}
        self._origin = ""
        self._is_spoilt = self._has_fetched = False
        self.pages_shown = 0
        self.pending: set[asyncio.Task[None]] = set()
        """The page's requests that have no reply yet."""
        self.busy_until = 0.0
        """When the page should be done with the replies that it has had, in the time of `time.monotonic`."""
        self.fault: BaseException | None = None
        """An error of ours while answering, which must end the run."""

    @classmethod
    async def open(cls, browser: playwright.Browser) -> "Tab":
        context = await browser.new_context(no_viewport=True, service_workers="block", accept_downloads=False)
        await context.add_init_script(_page_script())
        page = await context.new_page()
        # Playwright's own routing would not be shown the request that follows a redirect.
        session = await context.new_cdp_session(page)
        frames = await session.send("Page.getFrameTree")
        tab = cls(page, session, frames["frameTree"]["frame"]["id"])
        session.on("Fetch.requestPaused", tab._on_request)
        page.on("websocket", tab._on_socket)
        page.on("crash", lambda page: tab.spoil())
        page.on("popup", lambda popup: tab.spoil())
        await session.send("Fetch.enable")
        await session.send("Emulation.setDeviceMetricsOverride", _SCREEN)
        return tab

    @property
    def is_sound(self) -> bool:
        return not (self._is_spoilt or self._page.is_closed())

    def spoil(self) -> None:
        """Keeps the tab from being used for another page."""
        self._is_spoilt = True

    async def close(self) -> None:
        await self._page.context.close()

    async def show(self, url: str, document: BrowserReply, traffic: Traffic) -> None:
        """Loads `document` as the page at `url`, in a tab that remembers nothing."""
        # The last page must not go on asking, and a mere change of fragment would load nothing.
        if self._has_fetched or (self.pages_shown and "#" in url):
            await self._page.goto("about:blank", timeout=0)
        if self._origin:
            kinds = "cookies,local_storage,indexeddb,cache_storage"
            await self._session.send("Storage.clearDataForOrigin", {"origin": self._origin, "storageTypes": kinds})
        self._origin = urls.origin(url)
        self._traffic, self._document, self._has_fetched = traffic, document, False
        self.pages_shown += 1
        await self._page.goto(url, wait_until="commit", timeout=0)

    def from_cache(self, loaded: list[str]) -> list[BrowserRequest]:
        """Of the URLs that a page has loaded, the requests that it may not have had to make."""
        return [self._cached[url] for url in loaded if url in self._cached]

    def leave(self) -> None:
        """From now on the page's requests fail."""
        self._traffic = None
        if self.pending:
            self.spoil()
        for task in self.pending:
            task.cancel()

    async def call(self, method: str, *arguments: object) -> Any:
        """Calls a method of the object that `page/explorer.js` makes."""
        return await self._page.evaluate("([name, given]) => __w3mirExplorer[name](...given)", [method, arguments])

    def _on_socket(self, socket: playwright.WebSocket) -> None:
        if self._traffic:
            self._traffic.withhold("WebSocket", socket.url, "a socket")

    def _on_request(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._answer(event))
        self.pending.add(task)
        task.add_done_callback(self._on_answered)

    def _on_answered(self, task: asyncio.Task[None]) -> None:
        self.pending.discard(task)
        if not task.cancelled():
            self.fault = self.fault or task.exception()

    async def _reply_to(self, event: dict[str, Any]) -> BrowserReply | None:
        request = BrowserRequest.from_event(event)
        if request.kind == "Document" and event["frameId"] == self._main_frame:
            document, self._document = self._document, None
            # With status 204 the browser stays on its page.
            return document or BrowserReply(204, {})
        if not self._traffic or self._document:
            return None
        self._has_fetched = self._has_fetched or request.is_by_script
        reply = await self._traffic.reply_to(request)
        if reply and reply.may_be_cached:
            self._cached[request.url] = request
        return reply

    async def _answer(self, event: dict[str, Any]) -> None:
        reply, named = await self._reply_to(event), {"requestId": event["requestId"]}
        # The browser refuses a malformed status or header, and any reply once the page has given up the request.
        if reply:
            with contextlib.suppress(playwright.Error):
                await self._session.send("Fetch.fulfillRequest", named | _fulfilment(reply))
                self.busy_until = max(self.busy_until, time.monotonic() + len(reply.body) / _BYTES_DIGESTED_A_SECOND)
                return
        with contextlib.suppress(playwright.Error):
            await self._session.send("Fetch.failRequest", named | {"errorReason": "ConnectionFailed"})


def _fulfilment(reply: BrowserReply) -> dict[str, object]:
    headers = reply.headers | {"cache-control": "max-age=86400" if reply.may_be_cached else "no-store"}
    return {
        "responseCode": reply.status,
        "responsePhrase": "Recorded",
        "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
        "body": base64.b64encode(reply.body).decode(),
    }
