"""Gives the browser what the record has. What this pass has not visited is queued ahead of all else, and waited for.

So a page's requests are visits like any other, under the same rules, pace and budgets, and each is made once a pass.
"""

import asyncio
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.crawl.planner import Planner
from w3mirpy.crawl.render.requests import BrowserReply
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.links.answers import ScriptRequest, unpack_answer
from w3mirpy.links.rendering import NOT_FOUND, NOTHING
from w3mirpy.scope import urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.frontier import Rank
from w3mirpy.store.model import MISSING_STATUSES, LastCheck, Outcome, Resource, Response
from w3mirpy.store.store import Store


class Supplied(NamedTuple):
    resource: Resource
    response: Response
    """The newest that the record has. After a failure that is the old one, since a failure says nothing."""
    state: str
    """As `Need.state`."""


class Supply:
    def __init__(self, store: Store, traversal: Traversal, planner: Planner) -> None:
        self._store, self._traversal, self._planner = store, traversal, planner
        self._waiting: dict[int, asyncio.Event] = {}

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def find(self, url: str) -> Resource | None:
        return self._store.resources.at(self._traversal.scope.stripped(url))

    def reach(self, rendering: Resource, url: str, role: int) -> Resource:
        """Notes that the rendering leads to `url`, which is queued if the rules allow."""
        url = self._traversal.scope.stripped(urls.clean(url))
        resource_id = self._store.resources.id_of(urls.identity(url), url)
        self._traversal.expand(rendering, [(resource_id, role)])
        return self._store.resources.get(resource_id)

    async def get(self, rendering: Resource, url: str, role: int, request: ScriptRequest | None = None) -> Supplied:
        """For an answer, `request` is what to send in place of the recorded one."""
        resource = await self._visited(self.reach(rendering, url, role), request)
        if request and resource.last_check.reason == Reason.STALE_REQUEST:
            self._store.resources.ask_again(resource.id)
            resource = await self._visited(self._store.resources.get(resource.id), request)
        return self.as_recorded(resource)

    def as_recorded(self, resource: Resource) -> Supplied:
        response = self._store.held.newest_response(resource)
        return Supplied(resource, response, self._state(resource.last_check, response))

    def _state(self, check: LastCheck, response: Response) -> str:
        if check.outcome in (Outcome.EXCLUDED, Outcome.SKIPPED):
            return NOTHING
        if response.target:
            return self._store.resources.get(response.target).url
        if response.status in MISSING_STATUSES:
            return NOT_FOUND
        return response.hash or NOTHING

    async def _visited(self, resource: Resource, request: ScriptRequest | None) -> Resource:
        if resource.last_check.outcome is not Outcome.QUEUED:
            return resource
        if resource.id not in self._waiting:
            if request:
                self._planner.script_requests[resource.id] = request
            self._store.frontier.add(resource.id, Rank.AWAITED)
            self._waiting[resource.id] = asyncio.Event()
        await self._waiting[resource.id].wait()
        return self._store.resources.get(resource.id)

    def wake(self) -> None:
        """Lets those go on whose visits have been recorded."""
        for resource_id in list(self._waiting):
            if self._store.resources.get(resource_id).last_check.outcome is not Outcome.QUEUED:
                self._waiting.pop(resource_id).set()

    def body(self, supplied: Supplied) -> bytes | None:
        resource, response, state = supplied
        if state in (NOTHING, NOT_FOUND) or response.size > limits.PARSED_SIZE + limits.API_BODY_SIZE:
            return None
        is_held = response.hash != resource.response.hash
        return self._store.objects.read(response.hash) if is_held else self._store.original(resource)

    def reply(self, supplied: Supplied) -> BrowserReply | None:
        """What the browser gets. With None, its request fails."""
        response = supplied.response
        if supplied.state == NOT_FOUND:
            return BrowserReply(404, {})
        if response.target and supplied.state != NOTHING:
            return BrowserReply(302, {"location": supplied.state, "access-control-allow-origin": "*"})
        if (body := self.body(supplied)) is None:
            return None
        if response.type == media.ANSWER:
            head, body = unpack_answer(body)
            return BrowserReply(head.status, head.headers, body)
        media_type = f"{response.type}; charset={response.charset}" if response.charset else response.type
        # The record does not keep this header. A script that reads another origin's reply gets an answer, which does.
        return BrowserReply(200, {"content-type": media_type, "access-control-allow-origin": "*"}, body)
