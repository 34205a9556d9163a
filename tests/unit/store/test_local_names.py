"""Local names are distinct, portable and stable, for any set of URLs in any order."""

import re
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w3mirpy.config.load import load
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.model import OK, Response
from w3mirpy.store.naming import Naming
from w3mirpy.store.store import writing

CONFIG = ["URL: http://h/d/", "Options: recurse, requisites"]
PIECES = [
    *(
        "a",
        "A",
        "a.html",
        "index.html",
        "a.css",
        ".png",
        ".php",
        "é",
        "e%CC%81",
        "É",
        "ß",
        "ss",
        "İ",
        "ǰ",
        "%E2%84%AA",
        "k",
    ),
    *(".", "%2E", "%20", "_", "~", ":", "%3F", "%2F", "%5C", "*", ";", "%00", "%FF", "%25FF", "😀", "%E2%80%8C"),
    *("con", "LPT1", ".git", "w3mir.ini", "_external", "_w3mir", ".w3mir", "x" * 31, "日" * 21, "y" * 64),
]
SEGMENT = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
PATH = st.lists(SEGMENT, min_size=1, max_size=6).map("/".join)
TYPES = st.sampled_from([media.HTML, media.XHTML, media.CSS, media.SVG, media.TEXT, media.BINARY, "image/png"])
QUERY = st.sampled_from(["", "", "?v=1", "?V=1"]) | SEGMENT.map("?".__add__)


@st.composite
def documents(draw):
    """Most paths are the start of another, or another in capitals, so that they compete for names."""
    found = {}
    for path in draw(st.lists(PATH, min_size=1, max_size=3)):
        parts = path.split("/")
        for _ in range(draw(st.integers(1, 8))):
            spelling = draw(st.sampled_from([str, str.upper]))("/".join(parts[: draw(st.integers(1, len(parts)))]))
            url = urls.join(
                draw(st.sampled_from(["http://h/d/", "http://h/d/", "http://o:8/"])), "./" + spelling + draw(QUERY)
            )
            found[urls.identity(url)] = url, draw(TYPES), draw(st.just("") | SEGMENT)
    return draw(st.permutations(list(found.values())))


def assert_portable(path):
    assert len(path) <= 200
    for name in path.split("/"):
        assert 0 < len(name.encode()) <= 64
        assert not re.search('[<>:"\\\\|?*;\0-\x1f\U00010000-\U0010ffff]|^\u200c*\\.|[. ]$', name)
        assert not re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", name)
    assert path.lower() not in ("w3mir.ini", "_external")
    assert not path.lower().startswith(("_w3mir/", "w3mir.ini/"))


def name_all(root, batch):
    """Names the documents as one run would, and returns the names of all that the record holds."""
    config = load(root, None, CONFIG)
    with writing(root, print) as store:
        allocator = NameAllocator(store, config, config.scope)
        for url, media_type, filename in batch:
            resource_id = store.resources.id_of(urls.identity(url), url)
            store.resources.set_response(resource_id, Response(OK, url, type=media_type, filename=filename))
            allocator.give(store.resources.get(resource_id))
        return {resource.url: resource.copy.name for resource in store.queries.copies()}


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(documents(), st.integers(0, 10))
def test_names_are_distinct_portable_and_stable(batch, split):
    with tempfile.TemporaryDirectory() as folder:
        earlier = name_all(Path(folder), batch[:split])
        names = name_all(Path(folder), batch[split:])
    assert earlier.items() <= names.items()
    assert len(set(names.values())) == len(batch)
    folders = {str(parent) for name in names.values() for parent in Path(name).parents}
    assert folders.isdisjoint(names.values())
    paths = [*folders, *names.values()]
    assert len({unicodedata.normalize("NFC", path).casefold() for path in paths}) == len(paths)
    for url, media_type, _ in batch:
        assert_portable(names[url])
        if media_type in media.SCANNED:
            assert media.by_extension(names[url]) == media_type


@pytest.mark.parametrize(
    ("reference", "media_type", "name"),
    [
        ("", media.HTML, "index.html"),
        ("a/", media.XHTML, "a/index.xhtml"),
        ("read%20m%C3%A9.txt", media.TEXT, "read mé.txt"),
        ("README", media.TEXT, "README"),
        ("run.sh", media.TEXT, "run.sh"),
        ("./File:a.png", media.HTML, "File_a.png.html"),
        ("a.pdf", media.TEXT, "a.pdf.txt"),
        ("view.php?id=7", media.HTML, "view.php_id=7.html"),
        ("app.js?anything", media.SCRIPT, "app.js"),
        ("font.woff2?v=4.7", "font/woff2", "font.woff2"),
        ("a.png?size=2", "image/png", "a_size=2.png"),
        ("feed", media.FEEDS[0], "feed.xml"),
        ("api", "application/ld+json", "api.json"),
        ("a.tar.gz", "application/gzip", "a.tar.gz"),
        (".git/aux.c", media.TEXT, "_git/_aux.c"),
        (".w3mir/lock", media.TEXT, "_w3mir~827679/lock"),
        ("GIT~1/config", media.TEXT, "_GIT~1/config"),
        ("//cdn:8/a.css", media.CSS, "_external/cdn_8/a.css"),
    ],
)
def test_the_names_that_a_release_must_keep(tmp_path, reference, media_type, name):
    config = load(tmp_path, None, CONFIG)
    assert Naming(config, config.scope).wanted(urls.join("http://h/d/", reference), media_type) == name
