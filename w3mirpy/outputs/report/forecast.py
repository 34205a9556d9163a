"""`w3mir -n`: what a run would fetch, whether that fits a disc, and what `remove` would take."""

import math
from collections.abc import Iterator

from w3mirpy.base.discs import MEDIA, SECTOR
from w3mirpy.base.text import counted, human_size
from w3mirpy.config.settings import Settings
from w3mirpy.outputs.report.sizes import sizes_of
from w3mirpy.store import database
from w3mirpy.store.model import MISSING_STATUSES, Outcome, Resource
from w3mirpy.store.store import Store, reading


def _fit(size: int) -> str:
    fitting = next((medium.title for medium in MEDIA.values() if size <= medium.capacity), "")
    cd = MEDIA["cd"].capacity
    if size <= cd:
        return f"It fits on a CD, and fills {size / cd:.0%} of one."
    too_large = f"It does not fit on one CD, but takes {math.ceil(size / cd):,}."
    return f"{too_large} It fits on {fitting}." if fitting else too_large


def _leaving(forecast: Store, mirror: Store) -> Iterator[str]:
    """Yields the names of the mirror's files that the forecast's pass did not find on the site."""
    traversal = forecast.state.traversal_number
    for resource in mirror.queries.copies():
        if resource.has_own_file and not resource.copy.adopted:
            now = forecast.resources.find(resource.key)
            if not now or not now.was_reached_by(traversal) or _has_left(now):
                yield resource.copy.name


def _has_left(resource: Resource) -> bool:
    if resource.last_check.outcome is Outcome.DEAD:
        return resource.response.status in MISSING_STATUSES
    return resource.last_check.outcome is Outcome.REDIRECTED


def forecast_lines(store: Store, settings: Settings) -> Iterator[str]:
    """Yields the forecast as text.

    `store` holds the forecast's own pass, and `settings.root` is the real mirror's folder.
    """
    sizes = sizes_of(store.queries.copies())
    for title, shares in (("folder", sizes.folders), ("type", sizes.types)):
        yield f"{'files':>9} {'bytes':>10}  {title}"
        yield from map(str, shares)
        yield ""
    total = sizes.total
    yield f"{counted(total.files, 'file')}, {human_size(total.bytes)} ({total.bytes:,} bytes) in all."
    if unknown := sum(1 for each in store.queries.copies() if not each.response.size):
        yield f"For {counted(unknown, 'file')} the server gave no size."
    # On a disc each file takes whole sectors, and an entry in each of two folder trees.
    yield _fit(total.bytes + total.files * (SECTOR // 2 + 400))
    if settings.render:
        yield ""
        yield "A forecast runs no scripts. What they fetch is not counted, and what remove would take is not known."
    elif database.has_record(settings.root):
        with reading(settings.root) as mirror:
            names = sorted(_leaving(store, mirror))
        yield ""
        yield f"remove would take {counted(len(names), 'file')}{':' if names else '.'}"
        yield from (f"  {name}" for name in names)
