"""The kinds of disc, and how much each holds."""

from typing import NamedTuple

SECTOR = 2048


class Medium(NamedTuple):
    """A kind of blank disc."""

    title: str
    capacity: int


MEDIA = {
    "cd": Medium("a CD", 359_000 * SECTOR),
    "dvd": Medium("a DVD", 2_295_104 * SECTOR),
    "dvd-dl": Medium("a double-layer DVD", 4_171_712 * SECTOR),
    "bd": Medium("a Blu-ray disc", 11_826_176 * SECTOR),
}
"""Of each kind, the smallest blank in common use. A CD keeps room for padding, and a BD for its spare areas."""
