"""Makes the rendering of one page, or finds that the recorded one still holds."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from w3mirpy.base.caches import BoundedDict
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.results import Failed, NotModified, Skipped
from w3mirpy.crawl.render.markup import written_in
from w3mirpy.crawl.render.reading_only import ReadingOnly
from w3mirpy.crawl.render.requests import BrowserReply
from w3mirpy.crawl.render.shown_links import add_shown_links
from w3mirpy.crawl.render.supply import Supplied, Supply
from w3mirpy.crawl.render.system import find_browser
from w3mirpy.crawl.render.traffic import Traffic
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.links.rendering import Need, Rendering
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import OK, Resource
from w3mirpy.store.store import Store

# A quiet update starts no browser, so it need not import Playwright either.
if TYPE_CHECKING:
    from w3mirpy.crawl.render.browser import Browser

_NO_PAGE = Skipped(Reason.NOTHING_TO_FETCH, "its page is not in the mirror")


class PageRenderer:
    def __init__(
        self, store: Store, settings: Settings, traversal: Traversal, supply: Supply, tell: Callable[[str], None]
    ) -> None:
        self._store, self._settings, self._traversal, self._supply = store, settings, traversal, supply
        self._tell = tell
        self._browser: Browser | None = None
        self._rule = ReadingOnly()
        self._tried_links = BoundedDict[str, bool](40_000)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    async def visit(self, resource: Resource) -> Rendering | NotModified | Failed | Skipped:
        page = self._supply.find(made_up.real_url(resource.url))
        if not page or not self._traversal.has_reached(page):
            return _NO_PAGE
        supplied = self._supply.as_recorded(page)
        recorded = self._newest_rendering(resource)
        if recorded and await self._still_holds(resource, recorded, supplied):
            return NotModified(resource.url)
        document = self._supply.reply(supplied)
        if not document or document.status != OK or supplied.response.type != media.HTML:
            return _NO_PAGE
        return await self._render(resource, supplied, document)

    def _newest_rendering(self, resource: Resource) -> Rendering | None:
        held = self._store.held.get(resource.id)
        if not (held or resource.has_copy):
            return None
        data = self._store.objects.read(held.hash) if held else self._store.original(resource)
        return Rendering.unpack(data) if data else None

    async def _still_holds(self, resource: Resource, recorded: Rendering, page: Supplied) -> bool:
        """Needs are asked for in turn, so that none is that only an outdated script wanted."""
        has_more_time = recorded.cut_short and self._settings.render_time > recorded.seconds
        if self._settings.no_date_check or has_more_time or recorded.needs[0].state != page.state:
            return False
        for need in recorded.needs[1:]:
            now = await self._supply.get(resource, need.url, need.role, need.request)
            if now.state != need.state:
                return False
        return True

    async def _render(self, resource: Resource, page: Supplied, document: BrowserReply) -> Rendering | Failed:
        from w3mirpy.crawl.render.browser import Browser, BrowserDiedError
        from w3mirpy.crawl.render.exploring import Exploration, NotShownError

        self._browser = self._browser or Browser(find_browser(self._settings), self._tell)
        scope, seconds = self._traversal.scope, self._settings.render_time
        url = urls.join(scope.request_url(page.resource.url), made_up.route_of(resource.url))
        written, known_lines = written_in(self._store, page.resource), self._shown_without_route(resource)
        # If the whole browser dies, that may be the other tab's fault, so the page has a second try.
        for _ in range(2):
            traffic = Traffic(resource, self._supply, self._rule, written, self._settings)
            await traffic.begin(url, document)
            try:
                async with self._browser.tab(len(document.body)) as tab:
                    seen = await Exploration(tab, traffic, seconds).run(url, document, known_lines, self._untried)
            except BrowserDiedError:
                continue
            except NotShownError as error:
                return Failed(f"in the browser: {error}")
            traffic.end()
            await add_shown_links(seen, page, traffic, self._supply, scope)
            return Rendering(
                title=seen.title,
                text=list(seen.lines),
                needs=[Need(page.resource.url, roles.PAGE, page.state), *traffic.needs.values()],
                links=sorted(traffic.links.items()),
                withheld=sorted(traffic.withheld),
                cut_short=seen.cut_short,
                seconds=seconds,
            )
        return Failed("in the browser: it ended the browser twice")

    def _shown_without_route(self, resource: Resource) -> set[str]:
        """For a route, the lines that its page has shown anyway."""
        if not made_up.route_of(resource.url):
            return set()
        own = self._supply.find(made_up.rendering_url(made_up.real_url(resource.url)))
        rendering = self._newest_rendering(own) if own else None
        return set(rendering.text if rendering else ())

    def _untried(self, links: list[str]) -> list[str]:
        """Each link is tried once a run, and only if the rules let it be followed."""
        fresh = [url for url in links if url not in self._tried_links]
        for url in fresh:
            self._tried_links[url] = True
        return [url for url in fresh if url.startswith("http") and self._traversal.scope.judge(url).fetch]
