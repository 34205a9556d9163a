"""Reads config files, as people save them, into entries."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import read_small_text, saved_lines
from w3mirpy.config import table, values
from w3mirpy.config.settings import PRESET_PLACE, Entry

COMMAND_LINE = "command line"
DEFAULT_NAMES = (".w3mirrc", ".w3mirc", "w3mir.ini")
MOST_PROBLEMS = 100
_MOST_INCLUDES = 200
_SPACES = lazy("[\t\xa0\u2007\u2009\u202f\u3000]")


def default_config(directory: Path) -> Path | None:
    """Returns the config file that is used in `directory` when none is named, or None if there is none."""
    return next((directory / name for name in DEFAULT_NAMES if os.path.exists(directory / name)), None)


@dataclass
class ConfigReader:
    """Reads files and command lines into entries. It raises nothing, but collects what is wrong in `problems`.

    `files` lists every file that it has read, and messages name them relative to `directory`.
    """

    directory: Path
    problems: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    _open: list[Path] = field(default_factory=list)

    def file(self, path: Path, included_at: str = "", text: str | None = None) -> list[Entry]:
        """Returns the entries of a file and of those that it includes. `included_at` is the line that names it.

        Any `text` is read in place of what the file holds.
        """
        shown = (path.relative_to(self.directory) if path.is_relative_to(self.directory) else path).as_posix()
        subject = f"{included_at}: Include: {shown}" if included_at else shown
        try:
            if path.resolve() in self._open:
                raise ValueError("includes itself, in a loop")
            if len(self.files) >= _MOST_INCLUDES:
                raise ValueError(f"is past the limit of {_MOST_INCLUDES} included files")
            lines = read_small_text(path) if text is None else saved_lines(text.encode())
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

    def preset(self, path: Path, name: str) -> list[Entry]:
        """Returns the entries of a preset. Raises ValueError if it cannot be read."""
        try:
            lines = read_small_text(path)
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
        entries: list[Entry] = []
        for number, line in enumerate(lines, 1):
            if len(self.problems) >= MOST_PROBLEMS:
                break
            entries += self.line(line, f"{PRESET_PLACE}{name}:{number}", path.parent)
        return [entry._replace(folder="") for entry in entries]

    def line(self, line: str, place: str, folder: Path) -> list[Entry]:
        """Returns the entries of one line: none, one, or those of an included file, which is relative to `folder`."""
        line = line.replace("\u200b", "").strip()
        if not line or line.startswith("#"):
            return []
        match = re.match(r"([\w-]{1,40})\s*[:：](?!//)\s*(.*)", line, re.S)
        key, value = match.groups() if match else ("", "")
        in_preset = place.startswith(PRESET_PLACE)
        directive = table.directive_named(key, in_preset=in_preset)
        if not directive:
            self.problems.append(f"{place}: {_why_unknown(line, key, in_preset)}")
            return []
        if not directive.verbatim and place != COMMAND_LINE:
            value = re.split(r"(?:^| )#", _SPACES.sub(" ", value), maxsplit=1)[0].strip()
        if not value and not directive.secret:
            self.problems.append(f"{place}: {directive.name} needs a value: {directive.name}: {directive.argument}")
            return []
        if directive.name == "Include":
            return self.file(folder / values.path(value), place)
        return [Entry(directive.name, value, place, str(folder))]


def _why_unknown(line: str, key: str, in_preset: bool) -> str:
    names = [directive.name for directive in table.DIRECTIVES]
    if in_preset:
        names = [*(directive.name for directive in table.PRESET_DIRECTIVES), *table.ALSO_IN_PRESETS]
        if table.directive_named(key):
            return f"{key} belongs in the config, not in a preset"
    if key:
        return f"unknown directive '{key}'{values.suggestion(key, names)}"
    # The line itself is not shown: it may be a password that lost its key.
    word = re.split(r"[\s=]", line, maxsplit=1)[0]
    if directive := table.directive_named(word, in_preset=in_preset):
        return f"a colon is missing: write '{directive.name}: {directive.argument}'"
    if re.match(r"\w+://", line):
        return "a URL alone is not a directive: put 'URL: ' before it"
    return f"expected 'Key: value'{values.suggestion(word, names)}"
