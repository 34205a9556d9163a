"""Finds the files of rustdoc's search tree. Each holds a run of nodes, which name their children by hash.

Only as much of the format is read as it takes to step from one node to the next. No hash is worked out, so a child
in the same file may be taken for another file, at the cost of a request.
"""

import contextlib
from collections.abc import Iterator

_SUFFIXES_ONLY, _STACKED, _LONG_TAG, _SHARED_TEXT = 1, 2, 4, 8
_NO_LEAVES, _SPECIAL = 0x80, 0x40
_ALPHABET_SIZES = {0xFF: 32, 0xF0: 16, 0xFE: 4, 0xFD: 3, 0xFC: 2}


class _Nodes:
    """The format of rustdoc 1.95."""

    ID_SIZE = 6

    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > len(self.data):
            raise EOFError
        return self.data[self.position - size : self.position]

    def number(self, size: int = 1) -> int:
        return int.from_bytes(self.take(size), "little")

    def step(self) -> Iterator[bytes]:
        """Passes one node, and gives its children."""
        tag = self.number()
        if tag & _LONG_TAG:
            tag |= self.number() << 8
        suffixes_only = bool(tag & _SUFFIXES_ONLY)
        flags = _NO_LEAVES if suffixes_only and tag & _SHARED_TEXT else self.number()
        if not tag & (_SUFFIXES_ONLY | _SHARED_TEXT):
            self.take(flags & 0x3F)
        if self.skip_if_inline(tag, flags):
            return
        lists = 1 if suffixes_only else 2
        count, labels_size = (0, 0) if flags & _SPECIAL else self.branches(lists)
        all_here = (tag & (0xF0 | _LONG_TAG)) == 0xF0
        for child in range(count):
            is_here = all_here or tag & (0x10 << (child % 32))
            if not is_here:
                yield self.take(self.ID_SIZE)
            elif not tag & _STACKED:
                self.take(1)
        self.take(labels_size)
        if not flags & _NO_LEAVES:
            for _ in range(lists):
                self.skip_bitmap(self.number())

    def branches(self, lists: int) -> tuple[int, int]:
        """How many children there are, and the size of their labels."""
        counts = self.take(lists)
        if counts == b"\xff\xff":
            return 256, 256
        if min(counts) < 0x80:
            return sum(counts), sum(counts)
        width, mask = (4, 0x3F) if min(counts) >= 0xC0 else (3, 0x7F)
        return sum(count & mask for count in counts), sum(width for count in counts if count & mask)

    def skip_if_inline(self, tag: int, flags: int) -> bool:
        """Passes the rest of a node that holds its children in itself. Tells whether it was one."""
        if not flags & _SPECIAL:
            return False
        count = (tag >> 8) + 1 if tag & _LONG_TAG else 0
        self.skip_inline(tag, count, least=1)
        self.take(count)
        if not flags & _NO_LEAVES:
            self.take(_leaves_size((tag >> 4) & 15, 1))
        return True

    def skip_inline(self, tag: int, count: int, least: int) -> None:
        self.take(2)
        for _ in range(count):
            leaves, text_size = divmod(self.number(), 16)
            self.take(_leaves_size(leaves, least))
            if not tag & _SUFFIXES_ONLY:
                self.take(text_size)

    def skip_bitmap(self, first: int) -> None:
        """Passes a Roaring bitmap, or one of the shorter forms, given its first byte."""
        further_entries = max((first & 15) - 1, 0)
        if first > 0xF0:
            self.take(4 + 2 * further_entries)
        elif first > 0xE0:
            self.take(4)
        elif first > 0xD0:
            self.take(4 + further_entries)
        elif first < 0x3A:
            self.take(4 * first)
        else:
            self.skip_roaring(has_runs=first == 0x3B)

    def skip_roaring(self, *, has_runs: bool) -> None:
        if has_runs:
            self.take(1)
            count = self.number(2) + 1
            run_flags = self.number((count + 7) // 8)
        else:
            self.take(3)
            count = self.number(4)
            run_flags = 0
        sizes = [(self.number(4) >> 16) + 1 for _ in range(count)]
        has_offsets = count >= 4 or not has_runs
        if has_offsets:
            self.take(4 * count)
        for container, size in enumerate(sizes):
            if (run_flags >> container) & 1:
                self.take(4 * self.number(2))
            else:
                self.take(min(2 * size, 8192))


class _ShortNodes(_Nodes):
    """The format of rustdoc 1.97, with shorter hashes, and labels as bits of an alphabet."""

    ID_SIZE = 5

    def labels(self, first: int) -> tuple[int, int]:
        if first <= 0x80:
            return first, first
        if first in _ALPHABET_SIZES:
            return self.number(_ALPHABET_SIZES[first]).bit_count(), 0
        further_bits = self.number(2) if first >= 0xC0 else 0
        return (first & 0x1F).bit_count() + further_bits.bit_count(), 0

    def branches(self, lists: int) -> tuple[int, int]:
        counts, sizes = zip(*(self.labels(self.number()) for _ in range(lists)), strict=True)
        return sum(counts), sum(sizes)

    def skip_if_inline(self, tag: int, flags: int) -> bool:
        if not (flags & _SPECIAL and flags & _NO_LEAVES):
            return False
        count, labels_size = self.labels(tag >> 8)
        self.skip_inline(tag, count, least=0)
        self.take(labels_size + _leaves_size((tag >> 4) & 15, 0))
        return True

    def skip_bitmap(self, first: int) -> None:
        if 0xE0 < first <= 0xF0:
            runs = (first & 15) + 1
            self.take(4 * runs + (runs + 1) // 2)
        elif 0x80 < first <= 0xD0:
            self.take(4)
        else:
            super().skip_bitmap(first)


def _leaves_size(field: int, least: int) -> int:
    return 2 if field & 8 else 2 * (field + least)


def node_ids(data: bytes, id_size: int) -> Iterator[str]:
    """Yields the ids of the children that a run of nodes names, until the data ends or stops making sense."""
    nodes = _ShortNodes(data) if id_size == _ShortNodes.ID_SIZE else _Nodes(data)
    with contextlib.suppress(EOFError):
        while True:
            # With its top bit set, an id holds the node itself.
            yield from (child.hex() for child in nodes.step() if child[0] < 0x80)
