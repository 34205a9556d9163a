"""The public API, and the manual's example of it."""

import re
import subprocess
import sys

import pytest
from support.commands import environment
from support.places import PROJECT
from support.site import page

import w3mirpy

MANUAL = (PROJECT / "man/api.md").read_text()
ROUTES = {"/": page("/a.txt#x", "a.txt"), "/a.txt": "a"}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_the_example(serve, mirror):
    site = serve(ROUTES)
    example = [sys.executable, "-c", re.search("```python\n(.*?)```", MANUAL, re.S)[1]]
    printed = subprocess.check_output(example, cwd=mirror.of(site).root, env=environment(), text=True)
    assert printed == f"{site.url}/ {len(ROUTES['/'])} 1\n2 fetched, 0 unchanged\n"


def test_the_manual_names_everything_public():
    fields = [*w3mirpy.Document.__annotations__, *w3mirpy.Summary.__annotations__]
    assert [name for name in [*w3mirpy.__all__, *fields] if f"`{name}" not in MANUAL] == ["__version__"]


def test_mirror_then_fix_in_silence(serve, mirror, capfd):
    site = serve(ROUTES)
    config = w3mirpy.load_config(mirror.root, directives=[f"URL: {site.url}", "Options: recurse", "Fixup: off"])
    assert w3mirpy.mirror(config).start_file == mirror / "index.html"
    assert (w3mirpy.fix(config), mirror.links("index.html")) == (1, ["a.txt#x", "a.txt"])
    site.routes["/a.txt"], seen = "b", []
    w3mirpy.mirror(config, on_document=lambda document: seen.append(document.read()))
    assert seen == [b"b"] and capfd.readouterr() == ("", "")


def test_an_analyser_need_keep_nothing(serve, mirror, capfd):
    site, seen = serve(ROUTES), []
    config = w3mirpy.load_config(mirror.of(site, "File-Disposition: forget").root)
    w3mirpy.mirror(config, on_document=lambda document: seen.append(document.read()))
    assert seen == [text.encode() for text in ROUTES.values()]
    assert [path.name for path in mirror.root.iterdir()] == [".w3mirrc"] and capfd.readouterr() == ("", "")


def test_a_callbacks_error_reaches_the_caller(serve, mirror):
    def fail(document):
        raise KeyError

    config = w3mirpy.load_config(mirror.of(serve(ROUTES)).root)
    with pytest.raises(KeyError):
        w3mirpy.mirror(config, on_document=fail)
    assert w3mirpy.mirror(config).fetched == 2
