"""The report as text, and the outline of it that the HTML page shares."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from w3mirpy.config.settings import Settings
from w3mirpy.publish.findings import Findings, RobotsSeen, gather
from w3mirpy.scope import rules
from w3mirpy.store.store import Store
from w3mirpy.text import counted, human_size, printable

_MOST_SHOWN = 10
_STATES = {0: "complete", 1: "could not work", 3: "partial"}


class Item(NamedTuple):
    text: str
    below: list[str]


def state_of(found: Findings) -> str:
    return _STATES[found.exit]


def _robots_item(seen: RobotsSeen) -> Item:
    state = f"kept out {counted(len(seen.kept_out), 'URL')}" if seen.text else f"none (status {seen.status})"
    lines = [f"kept out {url}" for url in seen.kept_out] + [f"| {line}" for line in seen.text.splitlines() if line]
    return Item(f"{seen.origin}/robots.txt: {state}{'; it changed since last time' * seen.changed}", lines)


def _skipped_items(found: Findings) -> Iterator[Item]:
    for reason, skips in found.skipped_by_reason().items():
        if reason == rules.OUTSIDE:
            yield Item(f"{reason}: {len(skips):,}", [])
            continue
        for detail, count in Counter(skip.detail for skip in skips).most_common(50):
            title = f"{reason}: {count:,}" + f" ({detail})" * bool(detail)
            yield Item(title, [skip.url for skip in skips if skip.detail == detail])


def outline(found: Findings) -> dict[str, list[Item]]:
    """The sections that have something to say."""

    def failures(dead: bool) -> list[Item]:
        chosen = (each for each in found.failed if each.dead == dead)
        return [Item(f"{each.url}: {each.reason}", [f"linked from {url}" for url in each.referers]) for each in chosen]

    sections = {
        "Problems": [Item(problem, []) for problem in found.problems],
        "Failed": failures(False),
        "Dead links": failures(True),
        "Needed for display, but kept out": [Item(rule, kept) for rule, kept in found.kept_from_display.items()],
        "No longer on the site": [Item(name, []) for name in found.gone],
        "Scripts": [Item(note, []) for note in found.notes],
        "Skipped": list(_skipped_items(found)),
        "Links that leave the mirror": [
            Item(
                f"{counted(host.links, 'link')} – {host.also}",
                [f"{counted(each.links, 'link')} – {each.also}" for each in host.folders if each.prefix != host.prefix],
            )
            for host in found.outside
        ],
        "robots.txt": [_robots_item(seen) for seen in found.robots],
    }
    return {title: items for title, items in sections.items() if items}


def _shortened(lines: list[str], indent: str, most: int) -> Iterator[str]:
    yield from (indent + line for line in lines[:most])
    if len(lines) > most:
        yield f"{indent}and {len(lines) - most:,} more"


def text_lines(found: Findings) -> Iterator[str]:
    dead = sum(failure.dead for failure in found.failed)
    yield f"{', '.join(found.urls[:3])}: {state_of(found)}, {found.began}"
    yield (
        f"{found.fetched:,} fetched, {found.unchanged:,} unchanged, {found.removed:,} removed,"
        f" {len(found.failed) - dead:,} failed, {counted(dead, 'dead link')};"
        f" {human_size(found.received)} in {found.seconds:.1f} s"
    )
    yield f"{counted(found.sizes.total.files, 'file')}, {human_size(found.sizes.total.bytes)} as served"
    for title, items in outline(found).items():
        yield from ("", f"{title}:")
        shown = items[: 2 * _MOST_SHOWN] if title.startswith("Links") else items
        for item in shown:
            yield "  " + item.text
            yield from _shortened(item.below, "      ", _MOST_SHOWN)
        if len(shown) < len(items):
            yield f"  and {len(items) - len(shown):,} more hosts"


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_link_check(store: Store, settings: Settings) -> int:
    """Prints the report of a run that kept nothing, and returns its exit code."""
    found = gather(store)
    found.exit = found.exit or 3 * any(failure.dead for failure in found.failed)
    if not settings.list_urls:
        print_lines(text_lines(found))
    return found.exit
