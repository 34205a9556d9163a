"""WARC records made from a mirror's originals, for what no recorded WARC file has.

Their bodies are as served. Their heads are not: they hold only what the record keeps, and each record says so.
"""

import hashlib
import uuid
from collections.abc import Iterator
from http.client import responses
from typing import NamedTuple
from urllib.parse import quote

from w3mirpy.base.dates import iso_date
from w3mirpy.base.errors import DamageError
from w3mirpy.base.version import __version__
from w3mirpy.links.answers import ScriptRequest, unpack_answer
from w3mirpy.outputs.disc.files import BLOCK
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.outputs.warc import records
from w3mirpy.scope import made_up
from w3mirpy.store.model import OK, Resource

_MARK = {"W3mir-Reconstructed": "from the mirror's record; not a capture of the traffic"}
_OF_FRAMING = ("content-encoding", "content-length", "transfer-encoding")
_INFO = {
    "software": f"w3mir/{__version__}",
    "format": "WARC File Format 1.1",
    "description": "Reconstructed from a mirror. The bodies are as served, without chunking or compression."
    " The HTTP headers were made afterwards, and there are no requests.",
}


class Reply(NamedTuple):
    """What a server sent, as far as the mirror still knows."""

    url: str
    date: str
    status: int
    headers: records.Fields
    body: records.Body = tuple
    request: ScriptRequest | None = None
    """For an answer to a script."""

    @property
    def media_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0]


def _original(reader: MirrorReader, resource: Resource) -> Iterator[bytes]:
    """Raises DamageError, at the latest after the last block, unless these are the bytes that were served."""
    digest = hashlib.sha256()
    try:
        with reader.open_original(resource) as stream:
            while block := stream.read(BLOCK):
                digest.update(block)
                yield block
    except LookupError:
        pass
    if digest.hexdigest() != resource.response.hash:
        raise DamageError(
            f"the original of {reader.root / resource.copy.name} is lost or damaged;"
            " 'w3mir verify' lists such files, and 'w3mir' repairs them"
        )


def _answer(stored: bytes, date: str) -> Reply:
    head, body = unpack_answer(stored)
    headers = {name.title(): value for name, value in head.headers.items() if name.lower() not in _OF_FRAMING}
    return Reply(head.request.url, date, head.status, headers, lambda: [body], head.request)


def reply_of(mirror: DiscMirror, resource: Resource) -> Reply:
    """Returns the redirect or the copy that the mirror has for the resource."""
    reader, response = mirror.reader, resource.response
    date = iso_date(mirror.fetched(resource))
    if response.target:
        location = reader.resource(response.target).url + response.fragment
        return Reply(resource.url, date, response.status, {"Location": location})
    if made_up.is_answer(resource.url):
        return _answer(b"".join(_original(reader, resource)), date)
    headers = {
        "Content-Type": f"{response.type}; charset={response.charset}" if response.charset else response.type,
        "Content-Disposition": response.filename and f"inline; filename*=UTF-8''{quote(response.filename)}",
        "Last-Modified": response.modified,
        "ETag": response.etag,
    }
    return Reply(resource.url, date, OK, headers, lambda: _original(reader, resource))


def _record_id(*parts: str) -> str:
    """The same mirror gives the same file."""
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, ' '.join(parts))}>"


def info_record(filename: str, date: str) -> Iterator[bytes]:
    """Yields the record that opens a file of reconstructed records."""
    fields = {"WARC-Record-ID": _record_id(filename, date), "WARC-Date": date, "WARC-Filename": filename}
    return records.record("warcinfo", fields | {"Content-Type": "application/warc-fields"}, records.field_lines(_INFO))


def response_record(reply: Reply) -> tuple[str, Iterator[bytes]]:
    """Returns the digest of the reply's body, and its record."""
    digest, size = records.measure(reply.body())
    status_line = f"HTTP/1.1 {reply.status} {responses.get(reply.status, '')}\r\n".encode()
    head = status_line + records.field_lines(reply.headers | {"Content-Length": str(size)}) + b"\r\n"
    fields = {
        "WARC-Record-ID": _record_id(reply.url, reply.date, digest, str(reply.request)),
        "WARC-Date": reply.date,
        "WARC-Target-URI": reply.url,
        "WARC-Payload-Digest": digest,
        "Content-Type": "application/http; msgtype=response",
    }
    return digest, records.record("response", fields | _MARK, head, reply.body)
