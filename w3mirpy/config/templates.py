"""`Layout` lines: which URLs a template is for, and whether it can be used."""

import re
from typing import NamedTuple

from w3mirpy.base.patterns import lazy
from w3mirpy.config import values
from w3mirpy.scope.wildcard import compile_wildcard

PLACEHOLDER = lazy(r"\{([^{}]*)\}")
PLACEHOLDERS = ("host", "dir", "name", "ext", "kind")
NAMED = {"flat": "{name}.{ext}", "by-kind": "{kind}/{name}.{ext}", "by-host": "{host}/{dir}/{name}.{ext}"}

_MAY_BE_EMPTY = lazy(r"\{(?:dir|ext)\}")
_NOT_ON_WINDOWS = lazy(r'[<>:"|?*;\x00-\x1f]')
_DEVICE = lazy(r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)")
_OUR_FOLDERS = ("_external", "_w3mir")


class LayoutLine(NamedTuple):
    wildcard: str
    template: str
    """With slashes between its parts, and its placeholders in lower case."""


def layout_line(value: str) -> LayoutLine:
    """Parses `[WILDCARD] TEMPLATE`. Raises ValueError."""
    first, rest = values.first_word(value)
    wildcard, written = (first, rest) if rest else ("*", first)
    if PLACEHOLDER.search(wildcard):
        raise ValueError(f"'{wildcard}' is read as the wildcard; put a template that has a space in quotes")
    compile_wildcard(wildcard)
    template = NAMED.get(written.lower()) or written.replace("\\", "/")
    template = PLACEHOLDER.sub(_known_placeholder, template)
    if problem := _problem_with(template):
        raise ValueError(f"'{written}' {problem}")
    return LayoutLine(wildcard, template)


def _known_placeholder(match: re.Match[str]) -> str:
    if match[1].lower() in PLACEHOLDERS:
        return match[0].lower()
    known = [f"{{{name}}}" for name in PLACEHOLDERS]
    hint = values.suggestion(match[0], known) or f"; known are {', '.join(known)}"
    raise ValueError(f"unknown placeholder '{match[0]}'{hint}")


def _problem_with(template: str) -> str:
    parts = template.split("/")
    if re.search("[{}]", PLACEHOLDER.sub("", template)):
        return "has a brace that belongs to no placeholder"
    if re.match("[/~]|[A-Za-z]:", template) or ".." in parts:
        return "could leave the mirror"
    if any(_MAY_BE_EMPTY.sub("", part).startswith(".") for part in parts):
        return "could make a name that starts with a dot, as those of the config and the record do"
    if character := _NOT_ON_WINDOWS.search(template):
        return f"has {character[0]!r}, which is not allowed in a file name on every system"
    if any(_DEVICE.match(part) or part.endswith((".", " ")) for part in parts):
        return "has a name that Windows does not allow: that of a device, or one that ends in a dot or space"
    if parts[0].lower() in _OUR_FOLDERS:
        return f"starts with {parts[0]}, a folder that w3mir fills itself"
    if "{name}" not in template or not parts[-1]:
        hint = values.suggestion(template, NAMED) or f", or one of {', '.join(NAMED)}"
        return f"does not name a file; expected a template such as papers/{{name}}.{{ext}}{hint}"
    return ""
