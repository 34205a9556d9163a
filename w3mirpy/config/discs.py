"""The media that a disc can be made for."""

from w3mirpy.base.discs import MEDIA
from w3mirpy.base.text import human_size
from w3mirpy.config import values

_SMALLEST_MEDIUM = 256 << 10


def capacity_of(medium: str) -> int:
    """Returns the bytes that fit on a medium, named by its kind or its size. Raises ValueError for any other text."""
    if medium.lower() in MEDIA:
        return MEDIA[medium.lower()].capacity
    try:
        size = values.size(medium)
    except ValueError as error:
        cause = str(error) if medium[:1].isdigit() else f"expected {', '.join(MEDIA)} or a size, not '{medium}'"
        raise ValueError(f"{cause}{values.suggestion(medium, MEDIA)}") from None
    if size < _SMALLEST_MEDIUM:
        raise ValueError(f"{human_size(size)} is too small for any disc; a size takes a unit, as in 650M")
    return size
