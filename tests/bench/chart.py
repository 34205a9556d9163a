"""The first copies as a bar chart."""

_WIDTH, _LEFT, _ROW = 640, 110, 22
_STYLE = """text { font: 14px system-ui, sans-serif; fill: #1d2329 } .title { font-weight: 600 }
rect { fill: #9aa5b0 } rect.ours { fill: #3b74c4 } rect.paper { fill: #fff }"""


def chart(groups):
    """`groups` maps a title to each tool's seconds. Each group has its own scale."""
    parts, y = [], 8
    for title, times in groups.items():
        y += _ROW
        parts.append(f'<text class="title" x="12" y="{y - 4}">{title}</text>')
        for tool, seconds in sorted(times.items(), key=lambda item: item[1]):
            length = (_WIDTH - _LEFT - 70) * seconds / max(times.values())
            kind = "ours" if tool == "w3mir" else "theirs"
            parts += [
                f'<text x="12" y="{y + 16}">{tool}</text>',
                f'<rect class="{kind}" x="{_LEFT}" y="{y + 3}" width="{length:.0f}" height="16"/>',
                f'<text x="{_LEFT + length + 6:.0f}" y="{y + 16}">{seconds:.1f} s</text>',
            ]
            y += _ROW
        y += 12
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" viewBox="0 0 {_WIDTH} {y}">'
    paper = f'<rect class="paper" width="{_WIDTH}" height="{y}"/>'
    return "\n".join([head, f"<style>{_STYLE}</style>", paper, *parts, "</svg>\n"])
