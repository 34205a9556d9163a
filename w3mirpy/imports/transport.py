"""Answers a crawl's requests from a catalog."""

from collections.abc import Iterator

from w3mirpy.base.dates import http_date
from w3mirpy.imports.catalog import Body, Catalog
from w3mirpy.net.reply import FetchError, RefusedError, Reply, Request, Tap
from w3mirpy.scope.reasons import Reason


class CatalogTransport:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def send(self, request: Request, tap: Tap | None) -> Reply:
        if not (capture := self._catalog.answer(request.url)):
            raise RefusedError(Reason.NOT_IN_SOURCE)
        headers = {"last-modified": http_date(capture.time), **capture.headers}
        fields = [*headers.items(), ("content-length", str(capture.body.size))]
        return Reply(request.url, capture.status, fields, self._chunks(capture.body), saved=capture.time)

    def _chunks(self, body: Body) -> Iterator[bytes]:
        try:
            yield from self._catalog.read(body)
        except OSError as error:
            raise FetchError(f"could not read {body.file}: {error.strerror}", transient=False) from None

    def requests_at_once(self, origin: str) -> int:
        """One, so that namesakes claim their names in the same order each time."""
        return 1

    def abort(self) -> None:
        """Nothing here waits."""

    def close(self) -> None:
        """The catalog is its maker's to close."""
