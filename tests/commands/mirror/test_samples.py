"""The sample configs load, however they are saved, and do what their comments say."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.places import PROJECT
from support.saving import WAYS

from w3mirpy.config.load import load

SAMPLES = PROJECT / "sample-configs"
NAMES = sorted(path.name for path in SAMPLES.iterdir() if path.is_file() and re.search("(?m)^URL:", path.read_text()))


def typed(pattern, change):
    return lambda text: re.sub(pattern, change, text, flags=re.M).encode()


HABITS = {
    "lower-case keys": typed(r"^[\w-]+:", lambda key: key[0].lower()),
    "upper-case keys": typed(r"^[\w-]+:", lambda key: key[0].upper()),
    "tabs": typed(r"^([\w-]+): ", r"\1:\t"),
    "no-break spaces": typed(r"^([\w-]+): ", "\\1\xa0:\xa0"),
    "no space": typed(r"^([\w-]+): ", r"\1:"),
    "comments": typed(r"^(?!Login-Field|.*passwd)(\w.*)", r"\1  # why"),
    "quoted directories": typed(r"^((?:URL|Also): \S+) (.+)", r'\1 "\2"'),
    "quoted values": typed(r"^(?!URL|Also|Login-Field|HTTP-Proxy-)([\w-]+): (.+)", r'\1: "\2"'),
    "an option a line": typed(r"^Options:.*", lambda line: line[0].replace(",", "\nOption:")),
    "options last": typed(r"^(Options:.*\n)((?:.*\n)*)", r"\2\1"),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in NAMES:
        text = (folder / name).read_text()
        for variable in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(variable, "secret")
        for key in re.findall(r"(?m)^Sign-Key: (\S+)", text):
            path = folder / Path(key).expanduser()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    return folder


def meaning(settings):
    return (
        re.sub(r"place='[^']*'", "", repr(replace(settings, entries=()))),
        settings.login_fields,
        settings.proxy_password,
    )


@pytest.mark.parametrize("name", NAMES)
def test_reads_the_same_however_saved(folder, name):
    text, expected = (folder / name).read_text(), load(folder, Path(name))
    assert expected.starts and not expected.warnings
    for way, save in (WAYS | HABITS).items():
        (folder / name).write_bytes(save(text))
        assert meaning(load(folder, Path(name))) == meaning(expected), way


@pytest.mark.parametrize(
    ("name", "fetched", "skipped"),
    [
        ("also-pictures", "~ada/pictures/rose.jpg", "~ada/cv.html"),
        ("no-heavy-media", "course/exercises.zip", "course/all.zip"),
        ("expressions", "wiki/releases/3.12/ wiki/page.php?id=7", "wiki/releases/2.7/ wiki/a?action=edit wiki/a.TIF"),
        ("shared-rules", "forum/attachments/a.zip", "forum/a.zip forum/print/1"),
    ],
)
def test_rules(folder, name, fetched, skipped):
    scope = load(folder, Path(f"{name}.w3mirrc")).scope
    paths = f"{fetched} {skipped}".split()
    assert [path for path in paths if scope.judge(f"https://example.org/{path}").fetch] == fetched.split()
