"""The command line. Flags take one or two dashes, and a value as the next word or after `=`."""

import os
import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import without_userinfo
from w3mirpy.cli import wget
from w3mirpy.config import table
from w3mirpy.config.table import Flag
from w3mirpy.config.values import suggestion

if TYPE_CHECKING:
    from w3mirpy.jobs.place import MirrorPlace

COMMON = tuple(flag for flag in table.FLAGS if flag.name in ("C", "cfgfile", "e", "q", "c", "d", "v", "h"))
_REPEATABLE = ("e", "editref")


@dataclass
class Arguments:
    """A parsed command line."""

    words: list[str] = field(default_factory=list)
    """What is not a flag."""
    directives: list[str] = field(default_factory=list)
    """Config lines, from `-e` and from the flags that stand for one."""
    options: dict[str, str] = field(default_factory=dict)
    """The other flags by name, each with its value or an empty text."""
    warnings: list[str] = field(default_factory=list)

    @property
    def directory(self) -> Path:
        return Path(self.options.get("C", ".")).expanduser().absolute()

    @property
    def config_file(self) -> Path | None:
        return Path(self.options["cfgfile"]).expanduser() if "cfgfile" in self.options else None

    @property
    def place(self) -> "MirrorPlace":
        """The mirror that the flags name."""
        # Imported late, so that -h and -v do not wait for the store.
        from w3mirpy.jobs.place import MirrorPlace

        return MirrorPlace(self.directory, self.config_file, self.directives)

    def path(self, word: str) -> Path:
        """Returns the absolute path that a word names, seen from the folder of `-C`."""
        return Path(os.path.normpath(self.directory / os.path.expanduser(word)))

    def addresses(self) -> list[str]:
        """Returns the words, which are to be URLs. Raises ConfigError for a number, which would pass for a host."""
        for word in self.words:
            if re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?[A-Za-z]?", word.strip()):
                raise ConfigError(f"'{word}' is a number, not a URL; to limit the depth, use -e 'Depth: N'")
        return self.words

    def shelf(self, *, takes_directives: bool = False) -> Path:
        """Returns the folder of a command about many mirrors: its one word, or else `-C`. Raises ConfigError."""
        self.at_most(1)
        if self.config_file:
            raise ConfigError("-cfgfile does not go with this command: each mirror has its own config")
        if not takes_directives and any(not line.startswith("Verbosity:") for line in self.directives):
            raise ConfigError("this command takes no directives; add them to a mirror's config")
        folder = self.path(self.words[0] if self.words else ".")
        if not folder.is_dir():
            raise ConfigError(f"{folder} is not a folder")
        return folder

    def at_most(self, count: int) -> None:
        """Raises ConfigError if there are more than `count` words."""
        if len(self.words) > count:
            raise ConfigError(f"unexpected argument '{without_userinfo(self.words[count])}'; -h shows the usage")


def _by_name(flags: Iterable[Flag]) -> dict[str, Flag]:
    return {name: flag for flag in flags for name in (flag.name, *flag.aliases)}


def first_word(argv: Sequence[str]) -> int | None:
    """Returns the index of the first argument that is neither a flag of w3mir nor a flag's value."""
    known, index = _by_name(table.FLAGS), 0
    while index < len(argv) and argv[index].startswith("-"):
        flag = known.get(argv[index].lstrip("-"))
        index += 2 if flag and flag.argument else 1
    return index if index < len(argv) else None


def parse(argv: Sequence[str], flags: Iterable[Flag]) -> Arguments:
    """Reads `argv`. Raises ConfigError for a flag that is not among `flags`, or has the wrong kind of value."""
    known = _by_name(flags)
    is_mirroring = "r" in known
    found = Arguments()
    given: dict[str, str] = {}
    rest = deque(argv)
    while rest:
        word = rest.popleft()
        if word == "--":
            found.words += rest
            break
        if not word.startswith("-") or word == "-":
            found.words.append(word)
        else:
            name, equals, value = word.lstrip("-").partition("=")
            if not (flag := known.get(name)):
                advice = wget.advice_for_unknown(word) if is_mirroring else ""
                hint = f": {advice}" if advice else suggestion("-" + name, ["-" + each for each in known])
                hint = hint or "; -h lists the flags"
                raise ConfigError(f"unknown flag '{word.partition('=')[0]}'{hint}")
            following = value if equals else next(iter(rest), "")
            if is_mirroring and (advice := wget.advice_for_shared(name, following)):
                raise ConfigError(advice)
            if equals and not flag.argument:
                raise ConfigError(f"-{name} takes no value")
            if flag.argument and not equals:
                if not rest:
                    raise ConfigError(f"-{name} needs a value: -{name} {flag.argument}")
                value = rest.popleft()
            if flag.name not in _REPEATABLE and given.setdefault(flag.name, value) != value:
                found.warnings.append(f"-{name} is given twice, and only the last one counts")
            if flag.key:
                found.directives.append(f"{flag.key}: {flag.value or value}")
            elif flag.name == "e":
                found.directives.append(value)
            else:
                found.options[flag.name] = value
    if "C" in found.options and found.directory.exists() and not found.directory.is_dir():
        raise ConfigError(f"-C: {found.directory} is not a folder")
    return found


def flag_help(flags: Iterable[Flag]) -> str:
    """Returns a line of help for each flag."""
    lines = []
    for flag in flags:
        dashes = "--" if len(flag.name) > 4 else "-"
        spelling = f"{dashes}{flag.name} {flag.argument}"
        lines.append(f"  {spelling:<22}{table.help_for(flag)}")
    return "\n".join(lines)
