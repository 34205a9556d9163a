"""`w3mir -n`: what a run would fetch, whether that fits a disc, and what `remove` would take."""

from collections.abc import Iterator

from w3mirpy.config.settings import Settings
from w3mirpy.publish.report import print_lines
from w3mirpy.publish.sizes import sizes_of
from w3mirpy.store import database
from w3mirpy.store.record import DEAD, EXCLUDED, REDIRECTED
from w3mirpy.store.store import Store, reading
from w3mirpy.text import counted, human_size

_SECTOR = 2048
_DISCS = {"a CD": 359_847 * _SECTOR, "a DVD": 2_295_104 * _SECTOR, "a Blu-ray disc": 12_219_392 * _SECTOR}


def _fit(size: int) -> str:
    fitting = next((name for name, room in _DISCS.items() if size <= room), "")
    cd = _DISCS["a CD"]
    if fitting == "a CD":
        return f"It fits on a CD, and fills {size / cd:.0%} of one."
    return f"It does not fit on one CD, but takes {-(-size // cd):,}." + f" It fits on {fitting}." * bool(fitting)


def _leaving(forecast: Store, mirror: Store) -> Iterator[str]:
    walk = forecast.db.get("walk")
    for doc in mirror.record.where("hash != '' AND NOT adopted AND NOT twin"):
        now = forecast.record.find(doc.key)
        is_absent = now and now.outcome == DEAD and now.status in (404, 410)
        if is_absent or not now or now.walk != walk or now.outcome in (EXCLUDED, REDIRECTED):
            yield doc.name


def _lines(store: Store, settings: Settings) -> Iterator[str]:
    sizes = sizes_of(store.record.copies())
    for title, shares in (("folder", sizes.folders), ("type", sizes.types)):
        yield f"{'files':>9} {'bytes':>10}  {title}"
        yield from map(str, shares)
        yield ""
    total = sizes.total
    yield f"{counted(total.files, 'file')}, {human_size(total.bytes)} ({total.bytes:,} bytes) in all."
    if unknown := sum(1 for _ in store.record.where("hash != '' AND size = 0")):
        yield f"For {counted(unknown, 'file')} the server gave no size."
    # On a disc each file takes whole sectors, and an entry in each of two folder trees.
    yield _fit(total.bytes + total.files * (_SECTOR // 2 + 400))
    if database.is_mirror(settings.root) and not database.is_old_mirror(settings.root):
        with reading(settings.root) as mirror:
            names = sorted(_leaving(store, mirror))
        yield ""
        yield f"remove would take {counted(len(names), 'file')}{':' if names else '.'}"
        yield from (f"  {name}" for name in names)


def print_forecast(store: Store, settings: Settings) -> None:
    """`store` holds the forecast's own pass, and `settings.root` is the real mirror's folder."""
    print_lines(_lines(store, settings))
