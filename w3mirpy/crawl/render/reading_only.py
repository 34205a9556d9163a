"""Decides which of a page's requests only read, and may be sent."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl

from w3mirpy.crawl.render.requests import BrowserRequest

BEACON_HEADER = "x-w3mir-beacon"
"""`confine.js` puts it on a `fetch` with `keepalive`, which the browser does not tell from others."""

_STRING_OR_COMMENT = re.compile(r'"""(?:\\"""|[^"]|"(?!""))*+"*|"(?:[^"\\]|\\.)*+"?|#[^\r\n]*+', re.DOTALL)
_TOKEN = re.compile(r"[{}()]|\w+")
_DEFINITIONS = ("query", "mutation", "subscription", "fragment")
_MUTATION_IN_FORM = re.compile(r'"query"\s*:\s*"(?:\s|\\[nrt])*+mutation\b')
_STORED_QUERY_FIELDS = ("doc_id", "documentId", "queryId")
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")


def _definitions(document: str) -> set[str]:
    """The kinds of definition in a GraphQL document. The set is empty for any other text."""
    kinds: set[str] = set()
    depth, kind = 0, ""
    for token in _TOKEN.findall(_STRING_OR_COMMENT.sub(" ", document)):
        if depth == 0 and not kind:
            kind = "query" if token == "{" else token
            if kind not in _DEFINITIONS:
                return kinds - {"query", "fragment"}
        if token in "{(":
            if token == "{":
                kinds.add(kind)
            depth += 1
        elif token in "})":
            depth -= 1
            kind = "" if depth == 0 and token == "}" else kind
    return kinds


def _operations(request: BrowserRequest) -> list[dict[str, Any]]:
    """The sets of fields in a request's query and body. A batch has several."""
    text = (request.body or b"").decode(errors="replace")
    in_query = dict(parse_qsl(request.url.partition("?")[2]))
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        is_document = request.headers.get("content-type", "").startswith("application/graphql")
        return [in_query, {"query": text} if is_document else dict(parse_qsl(text))]
    return [in_query, *(each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict))]


def _stored_query(fields: dict[str, Any]) -> str:
    """Names the operation if the server keeps its text, so that nothing tells whether it is a mutation."""
    extensions = fields.get("extensions")
    ids = [fields.get(name) for name in _STORED_QUERY_FIELDS]
    ids.append(extensions.get("persistedQuery") if isinstance(extensions, dict) else None)
    if "variables" in fields or "operationName" in fields:
        ids += [fields.get("id"), fields.get("operationName")]
    return repr(ids) if any(ids) and not fields.get("query") else ""


class ReadingOnly:
    """The rule for one run. It learns from the POST requests that pages send by themselves."""

    def __init__(self) -> None:
        self._sent_unprompted: set[tuple[str, str]] = set()

    def objection(self, request: BrowserRequest, *, is_after_click: bool, was_answered_before: bool) -> str:
        """Why `request` must not be sent. Empty if it may be."""
        operations = _operations(request)
        documents = [_definitions(each["query"]) for each in operations if isinstance(each.get("query"), str)]
        overrides = [request.headers.get(name) for name in _OVERRIDES] + [each.get("_method") for each in operations]
        if request.kind in ("Ping", "CSPViolationReport") or BEACON_HEADER in request.headers:
            return "a beacon"
        if request.kind == "EventSource" or request.headers.get("accept") == "text/event-stream":
            return "a stream of events"
        is_upload = _MUTATION_IN_FORM.search((request.body or b"").decode(errors="replace"))
        if is_upload or any(kinds & {"mutation", "subscription"} for kinds in documents):
            return "a GraphQL mutation or subscription"
        if any(str(method).upper() not in ("GET", "HEAD", "POST") for method in filter(None, overrides)):
            return "it names another method, which may change something"
        if request.method in ("GET", "HEAD"):
            return ""
        if request.kind == "Document":
            return "a form"
        if request.method != "POST" or request.body is None:
            return "it may change something"
        stored = "".join(map(_stored_query, operations))
        if documents and all("query" in kinds for kinds in documents) and not stored:
            return ""
        if not is_after_click:
            self._sent_unprompted.add((request.endpoint, stored))
        if was_answered_before or (request.endpoint, stored) in self._sent_unprompted:
            return ""
        return "a POST that only a click brought about"
