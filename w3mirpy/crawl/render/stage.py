"""The part of a pass in which renderings are visited.

It runs an event loop in the thread that owns the record, so pages in the browser can be answered from that directly.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor

from w3mirpy.base import limits
from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.bodies import digest_of_lines
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Downloaded, Fetched, Result, Skipped
from w3mirpy.crawl.fetch.session import Session
from w3mirpy.crawl.loop import BudgetError, Loop
from w3mirpy.crawl.planner import Planner
from w3mirpy.crawl.render.pages import PageRenderer
from w3mirpy.crawl.render.supply import Supply
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.links.rendering import Rendering
from w3mirpy.scope import made_up
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import Extracted
from w3mirpy.store.frontier import Rank
from w3mirpy.store.model import OK, Resource, Response
from w3mirpy.store.objects import digest
from w3mirpy.store.store import Store

_AT_ONCE = 8
"""More than the browser has tabs, since most renderings of an update only wait for their needs to be checked."""
_BUSY_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.003, 0.02


class RenderStage:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        traversal: Traversal,
        session: Session,
        planner: Planner,
        loop: Loop,
        stop: Stop,
        tell: Callable[[str], None],
    ) -> None:
        self._store, self._session, self._loop, self._stop = store, session, loop, stop
        self._traversal = traversal
        self._supply = Supply(store, traversal, planner)
        self._renderer = PageRenderer(store, settings, traversal, self._supply, tell)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._routes: Counter[str] = Counter()
        self._has_finished_one = False

    def drain(self) -> None:
        """Visits the queued renderings. Raises as `Loop.drain` does."""
        self._run(self._drain())
        # A page may have left requests behind.
        self._loop.drain(Rank.AWAITED)

    def close(self) -> None:
        """Ends the browser."""
        self._run(self._renderer.close())
        _outside_any_event_loop(self._runner.close)

    def _run(self, work: Coroutine[None, None, None]) -> None:
        _outside_any_event_loop(lambda: self._runner.run(work))

    async def _drain(self) -> None:
        visits: dict[asyncio.Task[Result], Job] = {}
        try:
            while True:
                self._stop.check()
                exhausted = self._loop.exhausted()
                # A run that has got nothing done waits for its page, or no run would ever get past that one.
                if exhausted and visits and (self._has_finished_one or self._supply.is_waiting):
                    self._loop.drain(Rank.AWAITED)
                    raise BudgetError(exhausted)
                for entry in self._store.frontier.take(Rank.RENDERINGS, _AT_ONCE - len(visits)):
                    if resource := self._loop.to_visit(entry):
                        job = Job(entry.number, resource, resource.url, {}, self._traversal.scope)
                        visits[asyncio.create_task(self._visit(job))] = job
                if not visits and not self._store.frontier.has(Rank.RENDERINGS):
                    return
                self._loop.turn(Rank.AWAITED)
                self._supply.wake()
                if visits:
                    seconds = _BUSY_POLL_SECONDS if self._supply.is_waiting else _IDLE_POLL_SECONDS
                    done, _ = await asyncio.wait(visits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
                    # Ctrl-C also reaches the browser, and its end then says nothing about the page.
                    self._stop.check()
                    for task in done:
                        self._loop.record(visits.pop(task), task.result())
                        self._has_finished_one = True
        finally:
            for task in visits:
                task.cancel()
            await asyncio.gather(*visits, return_exceptions=True)

    async def _visit(self, job: Job) -> Result:
        if self._is_one_route_too_many(job.resource):
            return Skipped(Reason.TRAP, f"a page may have {limits.ROUTES_A_PAGE:,} routes")
        rendering = await self._renderer.visit(job.resource)
        return self._as_document(job, rendering) if isinstance(rendering, Rendering) else rendering

    def _is_one_route_too_many(self, resource: Resource) -> bool:
        if not made_up.route_of(resource.url):
            return False
        page = made_up.real_url(resource.url)
        self._routes[page] += 1
        return self._routes[page] > limits.ROUTES_A_PAGE and not resource.has_copy

    def _as_document(self, job: Job, rendering: Rendering) -> Result:
        data = rendering.pack()
        response = Response(OK, digest(data), len(data), media.RENDERING, fetched=int(time.time()))
        job.has_original = self._store.has_original(job.resource)
        result = self._session.bodies.process(job, Downloaded(job.resource.url, response, data))
        if isinstance(result, Fetched):
            result.text_digest = digest_of_lines(rendering.text)
            if rendering.cut_short and isinstance(result.links, Extracted):
                # With a problem, its earlier links stay as well.
                result.links = result.links._replace(problems=[f"cut short in the browser: {rendering.cut_short}"])
        return result


def _outside_any_event_loop(work: Callable[[], None]) -> None:
    """A caller of the API may be inside one, as in a notebook. Another thread then has the record while this waits."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_inside = False
    else:
        is_inside = True
    if not is_inside:
        work()
        return
    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()
