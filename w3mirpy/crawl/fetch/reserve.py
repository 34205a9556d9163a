"""Takes a body from the reserve, where the server has said that it is still current."""

import time
from dataclasses import replace
from pathlib import Path

from w3mirpy.crawl.fetch.results import Downloaded
from w3mirpy.net.reply import FetchError
from w3mirpy.store.model import Response
from w3mirpy.store.objects import Objects


def from_reserve(objects: Objects, url: str, response: Response) -> Downloaded:
    """Raises FetchError if the body has been damaged since."""
    if not (temporary := objects.copy_out(response.hash)):
        objects.drop(response.hash)
        raise FetchError("its body from an earlier run is damaged; the next run fetches it again", transient=False)
    return Downloaded(url, replace(response, fetched=int(time.time()), scanner_id=""), Path(temporary))
