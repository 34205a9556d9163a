"""An answer as it is stored: a line of JSON about a script's request and the reply, and then the body as served."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class ScriptRequest:
    """A request that more than its URL tells from others. The names of the fields are stored."""

    method: str
    url: str
    headers: dict[str, str]
    """Those that the script set, and `origin`. The names are in lower case."""
    body: str
    """Its bytes, read as Latin-1."""
    pieces: list[str]
    """The decoded URL, a line break and the body, cut so that every second piece is a time or a random number."""


@dataclass(frozen=True)
class AnswerHead:
    """The names of the fields are stored."""

    request: ScriptRequest
    status: int
    headers: dict[str, str]
    sha256: str
    """Of the body."""


def pack_answer(head: AnswerHead, body: bytes) -> bytes:
    return json.dumps(asdict(head), separators=(",", ":")).encode() + b"\n" + body


def unpack_answer(data: bytes) -> tuple[AnswerHead, bytes]:
    line, _, body = data.partition(b"\n")
    fields = json.loads(line)
    return AnswerHead(ScriptRequest(**fields["request"]), fields["status"], fields["headers"], fields["sha256"]), body
