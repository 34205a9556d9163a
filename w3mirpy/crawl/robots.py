"""Each origin's robots.txt: fetched once a run, and remembered for the report and for `explain`."""

from dataclasses import asdict, dataclass, replace

from w3mirpy import limits
from w3mirpy.crawl.job import BusyError
from w3mirpy.crawl.statuses import raise_if_trouble
from w3mirpy.net.body import read_at_most
from w3mirpy.net.client import Client
from w3mirpy.net.reply import FetchError, RefusedError, Request
from w3mirpy.scope.robots import Robots, parse_robots


@dataclass
class RobotsFile:
    status: int = 0
    text: str = ""
    """Its bytes, as Latin-1."""
    etag: str = ""
    modified: str = ""
    changed: bool = False


def conditions(etag: str, modified: str) -> dict[str, str]:
    return {name: value for name, value in (("If-None-Match", etag), ("If-Modified-Since", modified)) if value}


class RobotsFiles:
    def __init__(self, client: Client, agent: str, recorded: dict[str, dict[str, object]]) -> None:
        self._client, self._agent = client, agent
        self._files = {origin: RobotsFile(**file) for origin, file in recorded.items()}  # type: ignore[arg-type]
        self.known: dict[str, Robots] = {}

    def fetch(self, origin: str) -> Robots:
        """Raises FetchError if the file cannot be had, since then nothing may be fetched."""
        before = self._files.get(origin)
        headers = conditions(before.etag, before.modified) if before else {}
        try:
            reply = self._client.follow(Request(origin + "/robots.txt", headers=headers))
            data = read_at_most(reply, limits.ROBOTS_SIZE)
        except RefusedError:
            self.known[origin] = Robots()
            return self.known[origin]
        try:
            if reply.status >= 500 or reply.status == 429:
                raise_if_trouble(reply, data)
        except BusyError as error:
            raise BusyError(f"robots.txt: {error}", error.seconds) from None
        except FetchError as error:
            reason = f"robots.txt: {error}; without it nothing may be fetched" if error.transient else str(error)
            raise FetchError(reason, transient=error.transient, unreachable=error.transient) from None
        if before and reply.status == 304:
            file = replace(before, changed=False)
        else:
            found = 200 <= reply.status < 300
            text = data[: limits.ROBOTS_SIZE + 1].decode("latin-1") * found
            validators = reply.header("etag") * found, reply.header("last-modified") * found
            file = RobotsFile(reply.status, text, *validators, changed=bool(before and before.text != text))
        self._files[origin] = file
        self.known[origin] = self.last_seen(origin)
        return self.known[origin]

    def last_seen(self, origin: str) -> Robots:
        return parse_robots(self._files.get(origin, RobotsFile()).text.encode("latin-1"), self._agent)

    def to_record(self) -> dict[str, dict[str, object]]:
        return {origin: asdict(file) for origin, file in list(self._files.items())}
