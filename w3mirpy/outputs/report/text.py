"""The report as text, and the outline of it that the HTML page shares."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from w3mirpy.base.text import counted, human_size, shortened
from w3mirpy.outputs.report.findings import Findings, RobotsSeen
from w3mirpy.scope.reasons import Reason

_MOST_SHOWN = 10
_STATES = {0: "complete", 1: "could not work", 3: "partial"}


class Section(StrEnum):
    """The parts of the report, by their headings."""

    PROBLEMS = "Problems"
    FAILED = "Failed"
    DEAD_LINKS = "Dead links"
    KEPT_OUT = "Needed for display, but kept out"
    GONE = "No longer on the site"
    SCRIPTS = "Scripts"
    CUT_SHORT = "Cut short in the browser"
    WITHHELD = "Requests that were withheld"
    SKIPPED = "Skipped"
    OUTSIDE = "Links that leave the mirror"
    OUTSIDE_DOCUMENTS = "Documents that are linked to outside the scope"
    ROBOTS = "robots.txt"


ADVICE = {Section.OUTSIDE: "To mirror one of these too, add its Also: line to the config, and run w3mir again."}
"""What to do about a section, where its lines do not say."""


class OutlineEntry(NamedTuple):
    """One line of a section, and the lines that are indented below it."""

    text: str
    below: list[str]


def state_of(found: Findings) -> str:
    """Returns the word for how the run ended."""
    return _STATES[found.exit]


def _robots_entry(seen: RobotsSeen) -> OutlineEntry:
    state = f"kept out {counted(len(seen.kept_out), 'URL')}" if seen.text else f"none (status {seen.status})"
    lines = [f"kept out {url}" for url in seen.kept_out] + [f"| {line}" for line in seen.text.splitlines() if line]
    if seen.changed:
        state += "; it changed since last time"
    return OutlineEntry(f"{seen.origin}/robots.txt: {state}", lines)


def _skipped_entries(found: Findings) -> Iterator[OutlineEntry]:
    for reason, skips in found.skipped_by_reason().items():
        if reason == Reason.OUTSIDE:
            yield OutlineEntry(f"{reason}: {len(skips):,}", [])
            continue
        for detail, count in Counter(skip.detail for skip in skips).most_common(50):
            title = f"{reason}: {count:,} ({detail})" if detail else f"{reason}: {count:,}"
            yield OutlineEntry(title, [skip.url for skip in skips if skip.detail == detail])


def outline(found: Findings) -> dict[Section, list[OutlineEntry]]:
    """Returns the sections that have something to say, in order."""

    def failures(dead: bool) -> list[OutlineEntry]:
        chosen = (each for each in found.failed if each.dead == dead)
        return [
            OutlineEntry(f"{each.url}: {each.reason}", [f"linked from {url}" for url in each.referers])
            for each in chosen
        ]

    sections = {
        Section.PROBLEMS: [OutlineEntry(problem, []) for problem in found.problems],
        Section.FAILED: failures(dead=False),
        Section.DEAD_LINKS: failures(dead=True),
        Section.KEPT_OUT: [OutlineEntry(rule, kept) for rule, kept in found.kept_from_display.items()],
        Section.GONE: [OutlineEntry(name, []) for name in found.gone],
        Section.SCRIPTS: [OutlineEntry(note, []) for note in found.notes],
        Section.CUT_SHORT: [OutlineEntry(f"{each.url}: {each.reason}", []) for each in found.cut_short],
        Section.WITHHELD: [
            OutlineEntry(f"{each.request}: {each.reason}", [f"made by {url}" for url in each.pages])
            for each in found.withheld
        ],
        Section.SKIPPED: list(_skipped_entries(found)),
        Section.OUTSIDE: [
            OutlineEntry(
                f"{counted(host.links, 'link')} – {host.also}",
                [f"{counted(each.links, 'link')} – {each.also}" for each in host.folders if each.prefix != host.prefix],
            )
            for host in found.outside
        ],
        Section.OUTSIDE_DOCUMENTS: [
            OutlineEntry(f"{counted(each.documents, 'file')} on {counted(each.hosts, 'host')} – {each.line}", [])
            for each in found.outside_documents
        ],
        Section.ROBOTS: [_robots_entry(seen) for seen in found.robots],
    }
    return {title: entries for title, entries in sections.items() if entries}


def text_lines(found: Findings) -> Iterator[str]:
    """Yields the report line by line. What a site wrote is in it as it came, so print it with care."""
    dead = found.dead_links
    yield f"{', '.join(found.urls[:3])}: {state_of(found)}, {found.began}"
    yield (
        f"{found.fetched:,} fetched, {found.unchanged:,} unchanged, {found.removed:,} removed,"
        f" {len(found.failed) - dead:,} failed, {counted(dead, 'dead link')};"
        f" {human_size(found.received)} in {found.seconds:.1f} s"
    )
    yield f"{counted(found.sizes.total.files, 'file')}, {human_size(found.sizes.total.bytes)} as served"
    for title, entries in outline(found).items():
        yield from ("", f"{title}:")
        if title in ADVICE:
            yield "  " + ADVICE[title]
        shown = entries[: 2 * _MOST_SHOWN] if title is Section.OUTSIDE else entries
        for entry in shown:
            yield "  " + entry.text
            yield from ("      " + line for line in shortened(entry.below, _MOST_SHOWN))
        if len(shown) < len(entries):
            yield f"  and {len(entries) - len(shown):,} more hosts"
