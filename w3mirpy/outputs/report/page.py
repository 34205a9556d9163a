"""The report as one HTML page that loads nothing and runs nothing."""

import html
from collections.abc import Iterator
from importlib.resources import files

from w3mirpy.base.text import counted, human_size, printable, shortened
from w3mirpy.outputs.report.findings import Findings
from w3mirpy.outputs.report.sizes import FileKind, Share
from w3mirpy.outputs.report.text import ADVICE, OutlineEntry, Section, outline, state_of

_MOST_ENTRIES, _MOST_BELOW, _OPEN_ENTRIES = 2000, 200, 15
_TROUBLE = (Section.PROBLEMS, Section.FAILED, Section.DEAD_LINKS, Section.KEPT_OUT)
"""These stand above the charts."""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _chart(title: str, shares: list[Share]) -> Iterator[str]:
    largest = max((share.bytes for share in shares), default=0) or 1
    yield f"<h2>{title}</h2><table>"
    for share in shares:
        parts = "".join(
            f'<i style="flex:{size};background:var(--k{index})" title="{kind}: {human_size(size)}"></i>'
            for index, kind in enumerate(FileKind)
            if (size := share.kinds.get(kind))
        )
        yield (
            f'<tr><th>{_text(share.name)}<td><div class="bar" style="width:{100 * share.bytes / largest:.1f}%">'
            f'{parts}</div><td class="number">{human_size(share.bytes)}'
            f'<td class="number faint">{counted(share.files, "file")}'
        )
    yield "</table>"


def _entry(entry: OutlineEntry, is_open: bool) -> str:
    if not entry.below:
        return f"<li>{_text(entry.text)}"
    below = "".join(f"<li>{_text(line)}" for line in shortened(entry.below, _MOST_BELOW))
    details = "<details open>" if is_open else "<details>"
    return f"<li>{details}<summary>{_text(entry.text)}</summary><ul>{below}</ul></details>"


def _section(title: Section, entries: list[OutlineEntry]) -> Iterator[str]:
    is_open = title in (Section.FAILED, Section.DEAD_LINKS)
    advice = f'<p class="faint">{ADVICE[title]}</p>' if title in ADVICE else ""
    yield f"<section><h2>{title}</h2>{advice}<ul>"
    yield from (_entry(entry, is_open and len(entry.below) <= 5) for entry in entries[:_OPEN_ENTRIES])
    if len(entries) > _OPEN_ENTRIES:
        yield f"<li><details><summary>{len(entries) - _OPEN_ENTRIES:,} more</summary><ul>"
        yield from (_entry(entry, False) for entry in entries[_OPEN_ENTRIES:_MOST_ENTRIES])
        rest = "<li>w3mir report --json has the rest" if len(entries) > _MOST_ENTRIES else ""
        yield f"{rest}</ul></details>"
    yield "</ul></section>"


def page(found: Findings) -> str:
    """Returns the whole HTML page."""
    title, total = _text(found.urls[0] if found.urls else "mirror"), found.sizes.total
    dead = found.dead_links
    counts = {
        "fetched": f"{found.fetched:,}",
        "unchanged": f"{found.unchanged:,}",
        "removed": f"{found.removed:,}",
        "failed": f"{len(found.failed) - dead:,}",
        "dead link" if dead == 1 else "dead links": f"{dead:,}",
        "received": human_size(found.received),
    }
    sections = outline(found)
    legend = [(index, kind) for index, kind in enumerate(FileKind) if kind in total.kinds]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Report: {title}</title>",
        f"<style>{files(__package__).joinpath('report.css').read_text(encoding='utf-8')}</style>",
        f'<h1>{title}</h1><p><b class="{"incomplete" if found.exit else "complete"}">{state_of(found).capitalize()}</b>'
        f' <span class="faint">· {found.began.replace("T", " ").replace("Z", " UTC")} · {found.seconds:.1f} s'
        f" · the mirror has {counted(total.files, 'file')}, {human_size(total.bytes)}</span></p>",
        '<div class="counts">',
        *(f"<div><b>{count}</b>{name}</div>" for name, count in counts.items()),
        "</div>",
        *(part for each, entries in sections.items() if each in _TROUBLE for part in _section(each, entries)),
        *_chart("Where the bytes are, by folder", found.sizes.folders),
        '<p class="legend">',
        *(f'<span><i style="background:var(--k{index})"></i>{kind}</span>' for index, kind in legend),
        "</p>",
        *_chart("By type", found.sizes.types),
        *(part for each, entries in sections.items() if each not in _TROUBLE for part in _section(each, entries)),
    ]
    return "\n".join(parts) + "\n"
