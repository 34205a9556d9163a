"""A mirror made by any release opens whole. Each archive in released/ is one such, and is never made again."""

import tarfile

import pytest
from support.commands import Mirror
from support.places import TESTS
from support.site import Answer, page, picture, redirect

ARCHIVES = sorted((TESTS / "released").glob("format-?.tar.gz"))


def routes(edition):
    """The site that they were made from, in editions 1 and 2, with `History: on`."""
    links = ["/docs/guide", "caf%C3%A9.html", "list.php?id=1", "A.html", "a.html", "index.html", '<img src="p.png">']
    start = page(*links, head='<link rel="stylesheet" href="/docs/s.css?v=1">')
    found = dict.fromkeys(("", "index.html"), start) | {
        "guide": redirect("guide/"),
        "guide/": page("../", text=edition),
    }
    found |= {name: page("./", text=name) for name in ("café.html", "list.php?id=1", "A.html", "a.html")}
    found |= {"p.png": picture(), "s.css?v=1": Answer("p { background: url(/docs/p.png) }")}
    return {f"/docs/{name}": answer for name, answer in found.items()}


def test_there_is_one_for_the_current_format():
    from w3mirpy.store.database import FORMAT

    assert f"format-{FORMAT}.tar.gz" in [path.name for path in ARCHIVES]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_it_opens_and_updates_under_the_same_names(archive, mirror, serve, tmp_path):
    with tarfile.open(archive) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (mirror / member.name).parent.mkdir(parents=True, exist_ok=True)
            (mirror / member.name).write_bytes(tar.extractfile(member).read())
    names = list(mirror.files())
    assert len(names) == 8
    mirror.w3mfix()
    mirror.w3mir("verify")
    mirror.w3mir("restore", "1", tmp_path / "first")
    assert "<p>1</p>" in Mirror(tmp_path / "first").text("guide/index.html")
    assert "<p>2</p>" in mirror.text("guide/index.html")

    mirror.of(serve(routes(3)), "History: on", "Options: remove", path="/docs/").w3mir()
    assert list(mirror.files()) == names
    assert "<p>3</p>" in mirror.text("guide/index.html")
    assert not (mirror / ".w3mir/displaced").exists()
    mirror.w3mir("verify")
