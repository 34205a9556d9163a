"""The report as one HTML page that loads nothing and runs nothing."""

import html
from collections.abc import Iterator
from importlib.resources import files

from w3mirpy.publish.findings import Findings
from w3mirpy.publish.report import Item, outline, state_of
from w3mirpy.publish.sizes import KINDS, Share
from w3mirpy.text import counted, human_size, printable

_MOST_ITEMS, _MOST_BELOW, _OPEN_ITEMS = 2000, 200, 15


def _text(text: str) -> str:
    return html.escape(printable(text))


def _chart(title: str, shares: list[Share]) -> Iterator[str]:
    largest = max((share.bytes for share in shares), default=0) or 1
    yield f"<h2>{title}</h2><table>"
    for share in shares:
        parts = "".join(
            f'<i style="flex:{size};background:var(--k{index})" title="{kind}: {human_size(size)}"></i>'
            for index, kind in enumerate(KINDS)
            if (size := share.kinds.get(kind))
        )
        yield (
            f'<tr><th>{_text(share.name)}<td><div class="bar" style="width:{100 * share.bytes / largest:.1f}%">'
            f'{parts}</div><td class="number">{human_size(share.bytes)}'
            f'<td class="number faint">{counted(share.files, "file")}'
        )
    yield "</table>"


def _item(item: Item, is_open: bool) -> str:
    if not item.below:
        return f"<li>{_text(item.text)}"
    lines = item.below[:_MOST_BELOW] + [f"and {len(item.below) - _MOST_BELOW:,} more"] * (len(item.below) > _MOST_BELOW)
    below = "".join(f"<li>{_text(line)}" for line in lines)
    return f"<li><details{' open' * is_open}><summary>{_text(item.text)}</summary><ul>{below}</ul></details>"


def _section(title: str, items: list[Item]) -> Iterator[str]:
    is_open = title in ("Failed", "Dead links")
    yield f"<section><h2>{title}</h2><ul>"
    yield from (_item(item, is_open and len(item.below) <= 5) for item in items[:_OPEN_ITEMS])
    if len(items) > _OPEN_ITEMS:
        yield f"<li><details><summary>{len(items) - _OPEN_ITEMS:,} more</summary><ul>"
        yield from (_item(item, False) for item in items[_OPEN_ITEMS:_MOST_ITEMS])
        yield "<li>w3mir report --json has the rest" * (len(items) > _MOST_ITEMS) + "</ul></details>"
    yield "</ul></section>"


def page(found: Findings) -> str:
    title, total = _text(found.urls[0] if found.urls else "mirror"), found.sizes.total
    dead = sum(failure.dead for failure in found.failed)
    counts = {
        "fetched": f"{found.fetched:,}",
        "unchanged": f"{found.unchanged:,}",
        "removed": f"{found.removed:,}",
        "failed": f"{len(found.failed) - dead:,}",
        "dead links": f"{dead:,}",
        "received": human_size(found.received),
    }
    legend = [(index, kind) for index, kind in enumerate(KINDS) if kind in total.kinds]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Report: {title}</title>",
        f"<style>{files(__package__).joinpath('report.css').read_text()}</style>",
        f'<h1>{title}</h1><p><b class="{"incomplete" if found.exit else "complete"}">{state_of(found).capitalize()}</b>'
        f' <span class="faint">· {found.began.replace("T", " ").replace("Z", " UTC")} · {found.seconds:.1f} s'
        f" · the mirror has {counted(total.files, 'file')}, {human_size(total.bytes)}</span></p>",
        '<div class="counts">',
        *(f"<div><b>{count}</b>{name}</div>" for name, count in counts.items()),
        "</div>",
        *_chart("Where the bytes are, by folder", found.sizes.folders),
        '<p class="legend">',
        *(f'<span><i style="background:var(--k{index})"></i>{kind}</span>' for index, kind in legend),
        "</p>",
        *_chart("By type", found.sizes.types),
    ]
    for name, items in outline(found).items():
        parts += _section(name, items)
    return "\n".join(parts) + "\n"
