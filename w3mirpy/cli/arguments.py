"""The command line. Flags take one or two dashes, and a value as the next word or after `=`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy.config import table
from w3mirpy.config.table import Flag
from w3mirpy.config.values import suggestion
from w3mirpy.errors import ConfigError
from w3mirpy.text import without_userinfo

COMMON = tuple(flag for flag in table.FLAGS if flag.name in ("C", "cfgfile", "e", "q", "c", "d", "v", "h"))


@dataclass
class Arguments:
    words: list[str] = field(default_factory=list)
    """What is not a flag."""
    directives: list[str] = field(default_factory=list)
    """Config lines, from `-e` and from the flags that stand for one."""
    options: dict[str, str] = field(default_factory=dict)
    """The other flags by name, each with its value or an empty text."""

    @property
    def directory(self) -> Path:
        return Path(self.options.get("C", ".")).expanduser().absolute()

    @property
    def config_file(self) -> Path | None:
        return Path(self.options["cfgfile"]).expanduser() if "cfgfile" in self.options else None

    def mirror_root(self) -> Path:
        from w3mirpy.store.owner import root_for

        return root_for(self.directory, self.config_file, self.directives)

    def at_most(self, count: int) -> None:
        if len(self.words) > count:
            raise ConfigError(f"unexpected argument '{without_userinfo(self.words[count])}'; -h shows the usage")


def _by_name(flags: Iterable[Flag]) -> dict[str, Flag]:
    return {name: flag for flag in flags for name in (flag.name, *flag.aliases)}


def first_word(argv: Sequence[str]) -> int | None:
    """Where the first argument stands that is neither a flag of w3mir nor a flag's value."""
    known, index = _by_name(table.FLAGS), 0
    while index < len(argv) and argv[index].startswith("-"):
        flag = known.get(argv[index].lstrip("-"))
        index += 2 if flag and flag.argument else 1
    return index if index < len(argv) else None


def parse(argv: Sequence[str], flags: Iterable[Flag]) -> Arguments:
    known, found, rest = _by_name(flags), Arguments(), iter(argv)
    for word in rest:
        if word == "--":
            found.words += rest
        elif not word.startswith("-") or word == "-":
            found.words.append(word)
        else:
            name, equals, value = word.lstrip("-").partition("=")
            if not (flag := known.get(name)):
                hint = suggestion("-" + name, ["-" + each for each in known]) or "; -h lists the flags"
                raise ConfigError(f"unknown flag '{word.partition('=')[0]}'{hint}")
            if equals and not flag.argument:
                raise ConfigError(f"-{name} takes no value")
            if flag.argument and not equals and (value := next(rest, "\0")) == "\0":
                raise ConfigError(f"-{name} needs a value: -{name} {flag.argument}")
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
    rows = [(f"{'--' if len(f.name) > 4 else '-'}{f.name} {f.argument}", table.help_for(f)) for f in flags]
    return "\n".join(f"  {spelling:<22}{text}" for spelling, text in rows)
