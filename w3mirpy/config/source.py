"""Reads config files, as people save them, into entries."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy import limits
from w3mirpy.config import table, values
from w3mirpy.config.settings import Entry
from w3mirpy.text import saved_lines

COMMAND_LINE = "command line"
DEFAULT_NAMES = (".w3mirrc", ".w3mirc", "w3mir.ini")
MOST_PROBLEMS = 100
_MOST_INCLUDES = 200
_SPACES = re.compile("[\t\xa0\u2007\u2009\u202f\u3000]")


def default_config(directory: Path) -> Path | None:
    return next((directory / name for name in DEFAULT_NAMES if os.path.exists(directory / name)), None)


def read_small_text(path: Path) -> list[str]:
    """Raises ValueError, naming the cause, unless `path` is a text file of a config's size."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_SIZE + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if len(data) > limits.CONFIG_SIZE:
        raise ValueError("is larger than 10 MB, the limit for a config")
    return saved_lines(data)


@dataclass
class Reader:
    """Collects the entries of files and command lines, and every problem on the way."""

    directory: Path
    problems: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    _open: list[Path] = field(default_factory=list)

    def file(self, path: Path, included_at: str = "") -> list[Entry]:
        shown = str(path.relative_to(self.directory) if path.is_relative_to(self.directory) else path)
        subject = f"{included_at}: Include: {shown}" if included_at else shown
        try:
            if path.resolve() in self._open:
                raise ValueError("includes itself, in a loop")
            if len(self.files) >= _MOST_INCLUDES:
                raise ValueError(f"is past the limit of {_MOST_INCLUDES} included files")
            lines = read_small_text(path)
        except (ValueError, OSError, RuntimeError) as error:
            self.problems.append(f"{subject}: {error}")
            return []
        self.files.append(path)
        self._open.append(path.resolve())
        entries: list[Entry] = []
        for number, line in enumerate(lines, 1):
            if len(self.problems) >= MOST_PROBLEMS:
                break
            entries += self.line(line, f"{shown}:{number}", path.parent)
        self._open.pop()
        return entries

    def line(self, line: str, place: str, folder: Path) -> list[Entry]:
        line = line.replace("\u200b", "").strip()
        if not line or line.startswith("#"):
            return []
        match = re.match(r"([\w-]{1,40})\s*[:：](?!//)\s*(.*)", line, re.S)
        directive = match and table.directive_named(match[1])
        if not (match and directive):
            self.problems.append(f"{place}: {_why_unknown(line, match[1] if match else '')}")
            return []
        value = match[2]
        if not directive.verbatim and place != COMMAND_LINE:
            value = re.split(r"(?:^| )#", _SPACES.sub(" ", value), maxsplit=1)[0].strip()
        if not value and not directive.secret:
            self.problems.append(f"{place}: {directive.name} needs a value: {directive.name}: {directive.argument}")
            return []
        if directive.name == "Include":
            return self.file(folder / values.path(value), place)
        return [Entry(directive.name, value, place, str(folder))]


def _why_unknown(line: str, key: str) -> str:
    names = [directive.name for directive in table.DIRECTIVES]
    if key:
        return f"unknown directive '{key}'{values.suggestion(key, names)}"
    # The line itself is not shown: it may be a password that lost its key.
    word = re.split(r"[\s=]", line, maxsplit=1)[0]
    if directive := table.directive_named(word):
        return f"a colon is missing: write '{directive.name}: {directive.argument}'"
    if re.match(r"\w+://", line):
        return "a URL alone is not a directive: put 'URL: ' before it"
    return f"expected 'Key: value'{values.suggestion(word, names)}"
