"""Applies edits to a document's bytes."""

from w3mirpy.links.model import Edit


def splice(data: bytes, edits: list[Edit]) -> bytes:
    """Of edits that overlap, the one that starts first wins, and then the longer. Insertions go before the rest."""
    pieces: list[bytes | memoryview] = []
    position, view = 0, memoryview(data)
    for start, end, text in sorted(edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
        if start >= position:
            pieces += view[position:start], text.encode("ascii", "xmlcharrefreplace")
            position = end
    return b"".join([*pieces, view[position:]])
