"""The man pages say what the tables declare."""

import re
import subprocess

import pytest
from support.places import PROJECT

from w3mirpy.base import limits
from w3mirpy.cli.main import COMMANDS
from w3mirpy.cli.running import module_of
from w3mirpy.config import table
from w3mirpy.config.settings import Settings

MAN = PROJECT / "man"


def section(page, first, last):
    text = (MAN / page).read_text().replace("\\-", "-")
    return text[text.index(f".SH {first}") : text.index(f".SH {last}")]


def items(text):
    """Each tagged paragraph, as its tag line and its body."""
    return re.findall(r"^\.TP\n(?:\.B[IR]? )?(.*)\n((?:(?!\.(?:TP|SH|SS|RS|RE|PP)\b).*\n)*)", text, re.M)


def test_every_flag_is_listed_and_no_other():
    listed = [name for tag, _ in items(section("w3mir.1", "FLAGS", "COMMANDS")) for name in re.findall(r"-(\S+)", tag)]
    assert sorted(listed) == sorted(name for flag in table.FLAGS for name in (flag.name, *flag.aliases))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_with_its_flags(name):
    (tag,) = (tag for tag, _ in items(section("w3mir.1", "COMMANDS", "ENVIRONMENT")) if f"w3mir {name}" in tag)
    flags = module_of(name).FLAGS
    assert set(re.findall(r"--([\w-]+)", tag)) == {flag.name for flag in flags}


def test_every_directive_and_word_is_listed_and_no_other():
    listed = {tag.split()[0]: body for tag, body in items(section("w3mirrc.5", "DESCRIPTION", "LIMITS"))}
    declared = {f"{each.name}:" for each in table.DIRECTIVES} | {w.name for d in table.DIRECTIVES for w in d.words}
    assert set(listed) == declared
    for directive in table.DIRECTIVES:
        assert all(alias in listed[f"{directive.name}:"] for alias in directive.aliases)


def test_stated_defaults_are_the_defaults():
    checked = 0
    for tag, body in items(section("w3mirrc.5", "DESCRIPTION", "LIMITS")):
        directive = table.directive_named(tag.partition(":")[0])
        if (stated := re.search(r"^Default: ([\w.]+?)(?:,|\.$)", body, re.M)) and directive.parse:
            assert directive.parse(stated[1]) == getattr(Settings(MAN), directive.field), tag
            checked += 1
    assert checked > 8


def test_every_limit_is_stated():
    units = {"kB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
    figures = re.findall(r"(\d+) (\w+)", section("w3mirrc.5", "LIMITS", "EXAMPLES"))
    stated = {int(number) * units.get(unit, 1) for number, unit in figures}
    assert stated == {value for name, value in vars(limits).items() if name.isupper()}


def test_pages_are_clean():
    result = subprocess.run(["mandoc", "-Tlint", *MAN.glob("*.[15]")], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
