"""Each origin's robots.txt: fetched once a run, and remembered for the report and for `explain`."""

from w3mirpy.base import limits
from w3mirpy.crawl.fetch.statuses import BusyError, conditions, raise_if_trouble
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RedirectError, RefusedError, Reply, Request
from w3mirpy.scope.robots import Robots, parse_robots
from w3mirpy.store.state_model import RobotsFile


def _raise_if_unavailable(reply: Reply, data: bytes) -> None:
    try:
        if reply.status >= 500 or reply.status == 429:
            raise_if_trouble(reply, data)
    except BusyError as error:
        raise BusyError(f"robots.txt: {error}", error.seconds) from None
    except FetchError as error:
        reason = f"robots.txt: {error}; without it nothing may be fetched" if error.transient else str(error)
        raise FetchError(reason, transient=error.transient, unreachable=error.transient) from None


def _file_from(reply: Reply, data: bytes, before: RobotsFile | None) -> RobotsFile:
    if before and reply.status == 304:
        return before._replace(changed=False)
    file = RobotsFile(reply.status)
    if 200 <= reply.status < 300:
        data = data[: limits.ROBOTS_SIZE + 1]
        file = RobotsFile(reply.status, data, reply.header("etag"), reply.header("last-modified"))
    return file._replace(changed=before is not None and before.data != file.data)


class RobotsFiles:
    def __init__(self, client: Client, agent: str, recorded: dict[str, RobotsFile]) -> None:
        self._client, self._agent = client, agent
        self.files = recorded
        """By origin, the newest that this run or an earlier one has seen."""
        self.known: dict[str, Robots] = {}
        """By origin, the rules of those that this run has asked for."""

    def fetch(self, origin: str) -> Robots:
        """Raises FetchError or BusyError if the file cannot be had, since then nothing may be fetched."""
        before = self.files.get(origin)
        headers = conditions(before.etag, before.modified) if before else {}
        try:
            reply = self._client.follow(Request(origin + "/robots.txt", headers=headers))
            data = read_at_most(reply, limits.ROBOTS_SIZE)
        except (RefusedError, RedirectError):
            self.known[origin] = Robots()
            return self.known[origin]
        _raise_if_unavailable(reply, data)
        self.files[origin] = _file_from(reply, data, before)
        self.known[origin] = self.last_seen(origin)
        return self.known[origin]

    def last_seen(self, origin: str) -> Robots:
        return parse_robots(self.files.get(origin, RobotsFile()).data, self._agent)
