"""Why a URL has no copy. The words are shown to users; `store.format1` has the stored ones."""

from enum import StrEnum


class Reason(StrEnum):
    """Why a URL is not fetched, or its body not kept."""

    # Known from the address and the config.
    OUTSIDE = "outside the scope"
    IGNORED = "ignored by a rule"
    NOT_RECURSIVE = "recurse is off"
    TOO_DEEP = "deeper than Depth"
    ACTS = "link that acts"
    NOFOLLOW = "nofollow"
    NOTHING_TO_FETCH = "nothing to fetch"
    TRAP = "trap"
    TOO_LONG = "address too long"
    NOT_RENDERED = "empty until scripts run"

    # Known only from the site.
    ROBOTS = "robots.txt"
    PRIVATE_ADDRESS = "private address"
    IGNORED_TYPE = "ignored type"
    WRONG_GUESS = "wrong guess"
    TOO_LARGE = "too large"
    LIVE_STREAM = "live stream"
    REDIRECT_LOOP = "redirect loop"
    STALE_REQUEST = "only the browser can ask"
    NOT_IN_SOURCE = "not in what was imported"

    ON_REQUEST = "skipped on request"
