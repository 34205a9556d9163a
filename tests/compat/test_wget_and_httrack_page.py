"""The page for users of wget and HTTrack has lines that the parser takes, and says what the command line says."""

import re

import pytest
from support.places import PROJECT

from w3mirpy.cli.wget import advice_for_unknown
from w3mirpy.config.load import load

PAGE = (PROJECT / "man" / "wget-and-httrack.md").read_text(encoding="utf-8")
TABLE = PAGE[PAGE.index("## Options") : PAGE.index("## Your old copies")]
ROWS = [line.split("|")[1:-1] for line in TABLE.splitlines() if line.startswith("|")][2:]


def lines_in(text):
    return re.findall(r"`([A-Z][\w-]+: [^`]+)`", text)


def keys_in(text):
    return set(re.findall(r"[`']([A-Z][\w-]+):", text))


def test_every_example_is_a_sound_config(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "secret")
    (tmp_path / "cookies.txt").touch()
    configs = [
        "\n".join(["URL: https://example.org/", *lines_in(line)]) for line in PAGE.splitlines() if lines_in(line)
    ]
    configs += re.findall(r"(?s)```w3mirrc\n(.*?)```", PAGE)
    assert len(configs) > 30
    for config in configs:
        (tmp_path / ".w3mirrc").write_text(config)
        assert load(tmp_path).warnings == (), config


@pytest.mark.parametrize("column", [1, 2])
def test_each_tool_has_twenty_options(column):
    assert sum("`" in row[column] for row in ROWS) >= 20


def test_the_refusal_of_a_wget_flag_names_the_same_directives():
    for _, flags, _, ours in ROWS:
        for name in re.findall(r"`-+([\w-]+)", flags):
            advice = advice_for_unknown("--" + name)
            assert advice, name
            assert keys_in(ours) <= keys_in(advice) if lines_in(ours) else "leave it out" in advice, name
