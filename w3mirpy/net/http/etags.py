"""Makes a conditional request work against a server that alters the ETag of what it compresses.

Apache sends `"abc-gzip"` for the file `"abc"`, and then compares If-None-Match with `"abc"` alone. So we name both.
"""

import re

from w3mirpy.net.reply import Reply, Request
from w3mirpy.scope import urls

_ALTERED = re.compile(r'((?:W/)?"[^"]+?)(?:-(?:gzip|br|deflate|zstd))+"')


class Etags:
    """Remembers for each origin whether to name both tags, since a simple server cannot read a list of them."""

    def __init__(self) -> None:
        self._wants_one_tag: dict[str, bool] = {}

    def headers_for(self, request: Request) -> dict[str, str]:
        """Returns the request's headers as they are to be sent."""
        altered = _ALTERED.fullmatch(request.headers.get("If-None-Match", ""))
        if not altered or self._wants_one_tag.get(urls.origin(request.url)):
            return request.headers
        return request.headers | {"If-None-Match": f'{altered[0]}, {altered[1]}"'}

    def learn(self, request: Request, sent: dict[str, str], reply: Reply) -> None:
        """If the server did not recognise its own tag, the next request names it in the other way."""
        tag = request.headers.get("If-None-Match", "")
        if reply.status == 200 and reply.header("etag") == tag and _ALTERED.fullmatch(tag):
            named_both = sent["If-None-Match"] != tag
            self._wants_one_tag[urls.origin(request.url)] = named_both
