"""Finds the files of rustdoc's search tree. Each holds a run of nodes, which name their children by hash.

Only as much of the format is read as it takes to step from one node to the next.
"""

import contextlib
from collections.abc import Iterator

ID_SIZE = 6
_SUFFIXES_ONLY, _STACKED, _LONG_TAG, _SHARED_TEXT = 1, 2, 4, 8
_NO_LEAVES, _INLINE_CHILDREN = 0x80, 0x40


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > len(self.data):
            raise EOFError
        return self.data[self.position - size : self.position]

    def number(self, size: int = 1) -> int:
        return int.from_bytes(self.take(size), "little")


def node_ids(data: bytes) -> Iterator[str]:
    """Stops where the data ends or stops making sense."""
    cursor = _Cursor(data)
    with contextlib.suppress(EOFError):
        while True:
            tag = cursor.number()
            tag |= cursor.number() << 8 if tag & _LONG_TAG else 0
            suffixes_only = bool(tag & _SUFFIXES_ONLY)
            flags = _NO_LEAVES if suffixes_only and tag & _SHARED_TEXT else cursor.number()
            if not tag & (_SUFFIXES_ONLY | _SHARED_TEXT):
                cursor.take(flags & 0x3F)
            if flags & _INLINE_CHILDREN:
                _skip_inline_children(cursor, tag, flags)
                continue
            # With its top bit set, an id holds the node itself.
            yield from (child.hex() for child in _children(cursor, tag) if child[0] < 0x80)
            for _ in range(0 if flags & _NO_LEAVES else 2 - suffixes_only):
                _skip_bitmap(cursor)


def _skip_inline_children(cursor: _Cursor, tag: int, flags: int) -> None:
    def leaves_size(field: int) -> int:
        return 2 if field & 8 else 2 * (field + 1)

    count = (tag >> 8) + 1 if tag & _LONG_TAG else 0
    cursor.take(2)
    for _ in range(count):
        leaves, text_size = divmod(cursor.number(), 16)
        cursor.take(leaves_size(leaves) + (0 if tag & _SUFFIXES_ONLY else text_size))
    cursor.take(count + (0 if flags & _NO_LEAVES else leaves_size(tag >> 4 & 15)))


def _children(cursor: _Cursor, tag: int) -> Iterator[bytes]:
    """Those that are not in the same file."""
    counts = list(cursor.take(1 if tag & _SUFFIXES_ONLY else 2))
    if counts == [0xFF, 0xFF]:
        counts, labels_size = [256], 256
    elif (least := min(counts)) >= 0x80:
        width, mask = (4, 0x3F) if least >= 0xC0 else (3, 0x7F)
        counts = [count & mask for count in counts]
        labels_size = width * sum(map(bool, counts))
    else:
        labels_size = sum(counts)
    all_here = tag & (0xF0 | _LONG_TAG) == 0xF0
    for child in range(sum(counts)):
        if not (all_here or tag & 0x10 << child % 32):
            yield cursor.take(ID_SIZE)
        elif not tag & _STACKED:
            cursor.take(1)
    cursor.take(labels_size)


def _skip_bitmap(cursor: _Cursor) -> None:
    """A Roaring bitmap, or one of four shorter forms."""
    first = cursor.number()
    if first > 0xD0:
        cursor.take(4 + max((first & 15) - 1, 0) * (2 if first > 0xF0 else 0 if first > 0xE0 else 1))
        return
    if first < 0x3A:
        cursor.take(4 * first)
        return
    has_runs = first == 0x3B
    cursor.take(1 if has_runs else 3)
    count = cursor.number(2) + 1 if has_runs else cursor.number(4)
    runs = cursor.number((count + 7) // 8) if has_runs else 0
    sizes = [(cursor.number(4) >> 16) + 1 for _ in range(count)]
    cursor.take(4 * count if count >= 4 or not has_runs else 0)
    for container, size in enumerate(sizes):
        cursor.take(4 * cursor.number(2) if runs >> container & 1 else min(2 * size, 8192))
