"""How a replay tells apart the answers to requests other than GET: by their bodies, written as a query."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote, urlencode

from w3mirpy.links.answers import ScriptRequest

_RESERVED = re.compile(r"(?i)%(?=2[346bcf]|3[abdf]|40)")


def _decoded(query: str) -> str:
    """As JavaScript's `decodeURI`, which leaves the characters that part a URL escaped."""
    return unquote(_RESERVED.sub("%25", query))


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(name, each)
    elif value != "":
        yield name, value if isinstance(value, str) else json.dumps(value)


def _json_query(body: bytes) -> str:
    """A name that comes again is numbered: `id`, `id.2_`."""
    uses, fields = Counter[str](), []
    for name, value in _leaves("", json.loads(body)):
        uses[name] += 1
        fields.append((name if uses[name] == 1 else f"{name}.{uses[name]}_", value))
    return urlencode(fields, errors="replace")


def body_as_query(request: ScriptRequest) -> str:
    """Returns the body as ReplayWeb.page writes it into the address that it looks up."""
    body = request.body.encode("latin-1")
    if not body or request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        return _decoded(body.decode(errors="replace"))
    try:
        return _decoded(_json_query(body))
    except (ValueError, RecursionError):
        return f"__wb_post_data={base64.b64encode(body).decode()}"
