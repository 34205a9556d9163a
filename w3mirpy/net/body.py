"""A reply's body as the document that it stands for."""

from collections.abc import Iterator

from w3mirpy.net.codings import DECODERS, gzip_file, names_in
from w3mirpy.net.reply import FetchError, Reply

_MOST_CODINGS = 3
_FILE_ENDINGS = {"gzip": (".gz", ".tgz"), "x-gzip": (".gz", ".tgz"), "br": (".br",), "zstd": (".zst", ".tzst")}
"""Servers label a file that has such a name with its own compression, which is then part of the file."""
_UNREADABLE = frozenset(("compress", "x-compress", "bzip2", "x-bzip2", "xz", "lzma", "sdch", "dcb", "dcz"))
"""Real compressions that we cannot undo."""


def codings(reply: Reply) -> list[str]:
    """Returns the content codings that we undo, in the order in which the server applied them.

    Servers put all sorts in that header, such as charsets and `aws-chunked`. Like browsers, we pass over those.
    """
    return [name for name in names_in(reply.every("content-encoding")) if name in DECODERS]


def decoded_body(reply: Reply, raw: Iterator[bytes] | None = None) -> Iterator[bytes]:
    """Returns the body without its content codings. `raw` is read in place of `reply.raw`, if it is given.

    Raises FetchError, now or as it is read, if the body is damaged, cut short, or a page that we cannot unpack.
    """
    chunks = reply.raw if raw is None else raw
    if not reply.every("content-encoding"):
        return chunks
    is_page = "html" in reply.header("content-type").lower()
    unreadable = _UNREADABLE.intersection(names_in(reply.every("content-encoding")))
    if is_page and unreadable:
        raise FetchError(f"the server used the coding '{min(unreadable)}', which was not asked for", transient=False)
    names = codings(reply)
    if len(names) > _MOST_CODINGS:
        raise FetchError(f"the body is compressed more than {_MOST_CODINGS} times over", transient=False)
    if not names:
        return chunks
    innermost, *outer = names
    for name in reversed(outer):
        chunks = DECODERS[name](chunks)
    path = reply.url.partition("?")[0].lower()
    if is_page or not path.endswith(_FILE_ENDINGS.get(innermost, ())):
        return DECODERS[innermost](chunks)
    # We ask only for gzip, so only that can have been added on the way.
    return gzip_file(chunks) if innermost.endswith("gzip") else chunks


def read_at_most(reply: Reply, size: int) -> bytes:
    """Returns the decoded body, or a little over `size` bytes of a longer one. Closes the reply."""
    data = bytearray()
    try:
        for chunk in decoded_body(reply):
            data += chunk
            if len(data) > size:
                break
    finally:
        reply.close()
    return bytes(data)


def discard(reply: Reply) -> bytes:
    """Reads a short body that is of no use, to keep the connection, and returns what it got."""
    try:
        return read_at_most(reply, 1 << 16)
    except FetchError:
        return b""
