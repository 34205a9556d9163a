"""Applies edits to a document's bytes."""

from w3mirpy.links.model import Edit


def _order(edit: Edit) -> tuple[int, bool, int]:
    start, end, _ = edit
    removes_text = end > start
    return start, removes_text, -end


def splice(data: bytes, edits: list[Edit]) -> bytes:
    """Returns `data` with the edits made.

    Of edits that overlap, the one that starts first wins, and then the longer. Insertions go before the rest.
    """
    pieces: list[bytes | memoryview] = []
    position, view = 0, memoryview(data)
    for start, end, text in sorted(edits, key=_order):
        if start >= position:
            pieces += view[position:start], text.encode("ascii", "xmlcharrefreplace")
            position = end
    return b"".join([*pieces, view[position:]])
