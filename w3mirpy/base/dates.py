"""Dates as HTTP and ISO 8601 write them."""

import time
from functools import lru_cache


@lru_cache(256)
def moment(date: str) -> float | None:
    """Seconds since 1970, or None if `date` is no date."""
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(parts) if (parts := parsedate_tz(date[:100])) else None
    except (ValueError, OverflowError, IndexError):
        return None


def http_date(seconds: float) -> str:
    """The inverse of `moment`."""
    from datetime import UTC, datetime, timedelta
    from email.utils import format_datetime

    # Windows cannot convert a timestamp from before 1970, which a site can give to a file.
    return format_datetime(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds), usegmt=True)


def iso_date(seconds: float) -> str:
    """Such as `2026-03-31T12:00:00Z`."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
