"""One run's traffic: the client, with its log, its login and its WARC file."""

import contextlib
import json
from collections.abc import Callable, Iterator

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetcher import Fetcher
from w3mirpy.crawl.meter import Meter
from w3mirpy.net.client import Client
from w3mirpy.reading import Reader
from w3mirpy.store.store import LOG, Store


@contextlib.contextmanager
def fetching(
    store: Store, settings: Settings, client: Client, reader: Reader, tell: Callable[[str], None]
) -> Iterator[Fetcher]:
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open(store.state / LOG, "wb"))

        def log(entry: dict[str, object]) -> None:
            # A download that was abandoned may end after the run has.
            with contextlib.suppress(ValueError):
                file.write(json.dumps(entry).encode() + b"\n")
            if settings.debug:
                tell(f"{entry['method']} {entry['url']}: {entry['status'] or entry.get('error')}")

        client.log = log
        if settings.warc and not settings.forecast:
            from w3mirpy.archive.warc import Warc

            client.tap = stack.enter_context(contextlib.closing(Warc(settings))).tap
        fetcher = Fetcher(settings, client, store.objects, reader, Meter(settings))
        if settings.login:
            from w3mirpy.net.login import Login

            fetcher.login = Login(settings, client)
            fetcher.login.enter()
        yield fetcher
