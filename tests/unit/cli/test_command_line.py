"""What the command line refuses, and how `diff` pairs lines."""

import pytest

from w3mirpy.base.errors import ConfigError
from w3mirpy.cli.arguments import parse
from w3mirpy.cli.textdiff import changed_lines
from w3mirpy.config.table import FLAGS

REFUSED = {
    "-r -l 2": "Depth",
    "-l inf": "Depth",
    "-l2": "Depth",
    "--level=2": "Depth",
    "-r 2": "not a URL",
    "-np": "scope",
    "--no-parent": "scope",
    "-A pdf": "Fetch",
    "-R *.zip": "Ignore",
    "-m": "recurse",
    "-k": "Fixup",
    "-mkp": "requisites",
    "-r -p": "requisites",
    "-P ./out": "-C",
    "-e robots=off": "Robot-Rules",
}


@pytest.mark.parametrize(("line", "advice"), REFUSED.items())
def test_wget_habits_are_refused_with_advice(line, advice):
    with pytest.raises(ConfigError, match=advice):
        parse([*line.split(), "http://example.org/"], FLAGS).addresses()


def test_our_own_uses_of_those_flags_work():
    found = parse("-l a.org -R b.org -p 0.5s -P proxy:80 -I 127.0.0.1 -C a -C a -t 1 -t 2".split(), FLAGS)
    assert found.addresses() == ["a.org", "b.org", "127.0.0.1"]
    assert found.warnings == ["-t is given twice, and only the last one counts"]


def test_command_lines_that_the_first_release_took_still_work():
    found = parse(["-C", "a", "-C", "b", "-R", "-e=Ignore: *.zip"], FLAGS)
    assert (found.options, found.directives) == ({"C": "b"}, ["Options: remove", "Ignore: *.zip"])
    assert found.warnings == ["-C is given twice, and only the last one counts"]


def test_long_texts_are_paired_rightly():
    old, new = ([line for n in range(20_000) for line in (f"Article {n}", f"{n}.{cents}")] for cents in (10, 20))
    changes = [line for line in changed_lines(old, new, colour=False) if line[0] != " "]
    assert changes == [line for n in range(20_000) for line in (f"- {n}.10", f"+ {n}.20")]
