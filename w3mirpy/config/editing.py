"""Edits of a config's text that leave its other lines, comments and line ends as they are."""

import re

from w3mirpy.config import table

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_DIRECTIVE = re.compile(r"(?s)(?P<start>\s*(?P<key>[\w-]+)\s*[:：][^\S\r\n]*)(?P<value>.*?)(?P<rest>\s+#.*|\s*)")
_MAY_LET_IN = {"Ignore": ("Fetch", "Fetch-RE", "Include"), "Ignore-Type": ("Fetch-Type", "Include")}
"""The first rule that matches decides, so a new rule must stand before these."""


def _key_of(line: str) -> str:
    match = _DIRECTIVE.fullmatch(line)
    directive = table.directive_named(match["key"]) if match else None
    return directive.name if directive else ""


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _inserted(lines: list[str], index: int, line: str) -> str:
    before, after = "".join(lines[:index]), "".join(lines[index:])
    first_end = re.search(r"\r*\n|\r", before + after)
    line_end = first_end[0] if first_end else "\n"
    if before and not before.endswith(("\r", "\n")):
        before += line_end
    return before + line + line_end + after


def with_line(text: str, line: str) -> str:
    """Adds a line where it takes effect: beside its like if there are any. A line is not added twice."""
    lines, key = _LINE.findall(text), _key_of(line)
    keys = [_key_of(each) for each in lines]
    limit = next((index for index, each in enumerate(keys) if each in _MAY_LET_IN.get(key, ())), len(lines))
    if line in (each.strip() for each in lines[:limit]):
        return text
    if alike := [index for index in range(limit) if key and keys[index] == key]:
        return _inserted(lines, alike[-1] + 1, line)
    # Comments belong to the line below them.
    while 0 < limit < len(lines) and _is_comment(lines[limit - 1]):
        limit -= 1
    return _inserted(lines, limit, line)


def with_value(text: str, key: str, value: str | None) -> str:
    """Gives the directive `key` this value, in the line that decides it now. None turns its lines into comments."""
    lines = _LINE.findall(text)
    name = _key_of(f"{key}:")
    places = [index for index, line in enumerate(lines) if name and _key_of(line) == name]
    if value is None:
        return "".join(f"# {line}" if index in places else line for index, line in enumerate(lines))
    if not places:
        return with_line(text, f"{key}: {value}")
    match = _DIRECTIVE.fullmatch(lines[places[-1]])
    assert match
    lines[places[-1]] = match["start"] + value + match["rest"]
    return "".join(lines)
