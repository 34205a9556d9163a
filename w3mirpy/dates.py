"""Dates as HTTP writes them."""

from functools import lru_cache


@lru_cache(256)
def moment(date: str) -> float | None:
    """Seconds since 1970, or None if `date` is no date."""
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(parts) if (parts := parsedate_tz(date[:100])) else None
    except (ValueError, OverflowError, IndexError):
        return None
