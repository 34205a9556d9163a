"""Reads presets, and fills in what they learn from a start page. `man/presets.md` describes their format."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.patterns import lazy
from w3mirpy.config import values
from w3mirpy.config.preset_rules import expression_line
from w3mirpy.config.settings import Entry, Preset
from w3mirpy.config.source import ConfigReader

AUTO, NONE = "auto", "none"

_SHIPPED = Path(__file__).parent.with_name("presets")
_PLACEHOLDER = lazy(r"\$\{([A-Za-z_]\w*)\}")
_GROUP_NAME = lazy(r"\(\?P?<([A-Za-z_]\w*)>")
_ABOUT_THE_START_PAGE = ("Detect", "Learn", "Set")
_PLAIN_TEXT = ("List", "Changes", "Strip-Query", "Ignore", "Fetch")
_KEPT_IN_ADDRESS = "/:?=&%@!$()*+,;"


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.preset"))


def is_file(name: str) -> bool:
    """Tells a user's own preset from one that ships with the program."""
    return "/" in name


def names_in(value: str) -> tuple[str, ...]:
    """Parses the value of a `Preset` line. The names are checked when they are read."""
    words = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^\s,]+)', value)]
    names = tuple(dict.fromkeys(word if is_file(word) else word.lower() for word in words))
    if names in ((NONE,), ("off",), ("no",)):
        return ()
    if NONE in names:
        raise ValueError("none cannot stand beside other presets")
    return names


def read(name: str, folder: Path = Path()) -> Preset:
    """Reads a shipped preset, or a file relative to `folder`.

    Raises ValueError if there is no such preset, and ConfigError for lines that are no directives.
    """
    if not is_file(name) and name not in shipped_names():
        known = [AUTO, NONE, *shipped_names()]
        hint = values.suggestion(name, known) or f"; known are {', '.join(known)}, and ./FILE is your own"
        raise ValueError(f"unknown preset '{name}'{hint}")
    reader = ConfigReader(folder)
    entries = reader.preset(folder / values.path(name) if is_file(name) else _SHIPPED / f"{name}.preset", name)
    if reader.problems:
        raise ConfigError(*reader.problems)
    return Preset(name, tuple(entries))


def detect(page: str) -> str:
    """Returns the name of the shipped preset that recognises this start page, or ""."""
    for preset in map(read, shipped_names()):
        if any(expression_line(entry).matches(page) for entry in preset.entries if entry.key == "Detect"):
            return preset.name
    return ""


def _set_values(preset: Preset) -> dict[str, str]:
    parts = (entry.value.partition("=") for entry in preset.entries if entry.key == "Set")
    return {name.strip(): text.strip() for name, _, text in parts}


def learn(preset: Preset, page: str) -> dict[str, str]:
    """Returns the values that the `Learn` lines find in a start page, spelled as in an address. The first find wins."""
    learnt: dict[str, str] = {}
    defaults = _set_values(preset)
    for entry in preset.entries:
        if entry.key == "Learn" and (line := _filled(entry, defaults | learnt)):
            for name, text in expression_line(line).named_groups(page).items():
                learnt.setdefault(name, quote(text, _KEPT_IN_ADDRESS))
    return learnt


def _filled(entry: Entry, known: Mapping[str, str]) -> Entry | None:
    """The line with its values in place, or None if one of them is not known."""
    if not all(name in known for name in _PLACEHOLDER.findall(entry.value)):
        return None

    def literal(placeholder: re.Match[str]) -> str:
        text = known[placeholder[1]]
        return text if entry.key in _PLAIN_TEXT else re.sub(r"\W", r"\\\g<0>", text)

    return entry._replace(value=_PLACEHOLDER.sub(literal, entry.value))


def entries_of(preset: Preset, learnt: Mapping[str, str]) -> Iterator[Entry]:
    """Yields the lines that hold for a site, ready to be compiled."""
    known = _set_values(preset) | dict(learnt)
    for entry in preset.entries:
        if entry.key not in _ABOUT_THE_START_PAGE and (line := _filled(entry, known)):
            yield line


def with_stand_ins(preset: Preset) -> Preset:
    """Returns the preset with some text for every value, so that all of its lines can be checked before a run.

    Raises ConfigError for a value that no line gives, and for the problems of the lines about the start page.
    """
    learning = (entry.value for entry in preset.entries if entry.key == "Learn")
    known = {name: "/x" for value in learning for name in _GROUP_NAME.findall(value)} | _set_values(preset)
    entries, problems = [], []
    for entry in preset.entries:
        try:
            entries.append(_checked(entry, known))
        except ValueError as error:
            problems.append(f"{entry.place}: {entry.key}: {error}")
    if problems:
        raise ConfigError(*problems)
    return preset._replace(entries=tuple(entries))


def _checked(entry: Entry, known: Mapping[str, str]) -> Entry:
    line = _filled(entry, known)
    if not line:
        name = next(name for name in _PLACEHOLDER.findall(entry.value) if name not in known)
        raise ValueError(f"no Learn or Set line gives ${{{name}}}{values.suggestion(name, known)}")
    if entry.key == "Set" and not re.match(r"[A-Za-z_]\w*\s*=", entry.value):
        raise ValueError("expected name = text")
    if entry.key in ("Detect", "Learn"):
        expression_line(line)
    return line
