"""Sets up one run's workers, and sees that none of them outlives it."""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.bodies import BodyProcessor
from w3mirpy.crawl.fetch.fetcher import Fetcher
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.crawl.fetch.robots import RobotsFiles
from w3mirpy.crawl.fetch.scheduler import Scheduler
from w3mirpy.crawl.guards.catch_all import CatchAllGuard
from w3mirpy.net.client import Client
from w3mirpy.store.extractor import LinkExtractor
from w3mirpy.store.partials import Partials
from w3mirpy.store.store import Store


class Session(NamedTuple):
    client: Client
    scheduler: Scheduler
    robots: RobotsFiles
    meter: Meter
    partials: Partials
    bodies: BodyProcessor


@contextlib.contextmanager
def fetching(
    store: Store, settings: Settings, client: Client, extractor: LinkExtractor, tell: Callable[[str], None]
) -> Iterator[Session]:
    """Logs in, if the config says so. When the block ends, `client` and `extractor` are of no more use.

    `tell` takes a notice, from any thread.
    """
    with store.request_log() as file:

        def log(entry: dict[str, object]) -> None:
            file.write(json.dumps(entry).encode() + b"\n")
            if settings.debug:
                tell(f"{entry['method']} {entry['url']}: {entry['status'] or entry.get('error')}")

        client.log = log
        meter, partials, login = Meter(settings), Partials(store.state_folder), None
        if settings.login:
            from w3mirpy.net.auth.login import Login

            login = Login(settings, client)
            login.enter()
        robots = RobotsFiles(client, settings.agent, store.state.robots_files)
        fetcher = Fetcher(settings, client, partials, meter, login)
        bodies = BodyProcessor(settings, store.objects, extractor)
        catch_all = CatchAllGuard(client)
        scheduler = Scheduler(
            settings, fetcher, bodies, catch_all, store.objects, robots, meter, store.state.paces, tell
        )
        try:
            yield Session(client, scheduler, robots, meter, partials, bodies)
        finally:
            # A worker that lived on would write into the next run's downloads.
            scheduler.stop()
            client.abort()
            extractor.close()
            scheduler.join()
