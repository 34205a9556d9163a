"""`Layout` lines are a view of the record."""

import pytest
from support.covering import covers
from support.site import Answer, page, picture

from w3mirpy.config.templates import layout_line


@pytest.fixture
def site(serve):
    style = '<link rel="stylesheet" href="/css/site.css">'
    return serve(
        {
            "/": page("a/", "b/", "a/notes.txt", "b/notes.txt", head=style),
            "/a/": page("../b/", '<img src="logo.png">', "index.html", text="a", head=style),
            "/a/index.html": page("../b/", '<img src="logo.png">', "index.html", text="a", head=style),
            "/b/": page("/", '<img src="logo.png">', "LICENSE", ".hidden", text="b"),
            "/a/logo.png": picture(1),
            "/b/logo.png": picture(2),
            "/a/notes.txt": "first",
            "/b/notes.txt": "second",
            "/b/LICENSE": Answer(b"\0\1\2", type="application/octet-stream"),
            "/b/.hidden": Answer(b"\0\1\3", type="application/octet-stream"),
            "/css/site.css": "p { background: url(../a/logo.png) }",
        }
    )


def follow(mirror, name, *indexes):
    """The file that a reader comes to by these links."""
    path = mirror / name
    for index in indexes:
        path = path.parent / mirror.links(path)[index]
    return path.resolve()


@covers("Layout")
def test_a_change_of_layout_needs_no_network_and_can_be_undone(mirror, site):
    mirror.of(site).w3mir()
    trees = {"": mirror.files()}
    site.log.clear()
    for layout in ("flat", "by-kind", "", "flat"):
        mirror.of(site, f"Layout: {layout}" if layout else "").w3mfix()
        assert trees.setdefault(layout, mirror.files()) == mirror.files()
        assert mirror.dangling() == []
    assert not [path for path in mirror.root.iterdir() if path.is_dir() and path.name != ".w3mir"]
    assert follow(mirror, "index.html", 1, 2).read_bytes() == picture(1)
    assert follow(mirror, "index.html", 2, 1).read_bytes() == picture(2)
    folders = {name.rpartition("/")[0] for name in trees["by-kind"]}
    assert folders == {"", "pages", "images", "styles", "documents", "other"}
    assert b"url=pages/index" in trees["by-kind"]["index.html"]
    assert site.log == []


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["flat", "by-kind", "by-host", "{ext}x/{dir}/{name}.{ext}"])
def test_a_fresh_mirror_is_sound_and_quiet(mirror, site, tmp_path, layout):
    mirror.of(site, f"Layout: {layout}").w3mir()
    files = mirror.files()
    assert "index.html" in files and not [name for name in files if "/." in name]
    assert {b"first", b"second", picture(1), picture(2), b"\0\1\3"} <= set(files.values())
    site.log.clear()
    mirror.w3mir()
    assert (site.bodies(), mirror.files()) == ([], files)
    mirror.w3mir("verify")
    mirror.w3mir("disc", tmp_path / "disc")
    mirror.w3mir("verify", tmp_path / "disc")


@pytest.mark.slow
def test_the_first_matching_line_names_a_file_and_the_rest_stay(mirror, site):
    mirror.of(site, "Layout: */a/*.txt mine/{name}.{ext}", 'Layout: *.txt "all texts/{dir}-{name}.{ext}"')
    assert "mine/notes.txt" in mirror.w3mir("explain", site.url + "/a/notes.txt").out
    mirror.w3mir()
    assert (mirror.text("mine/notes.txt"), mirror.text("all texts/b-notes.txt")) == ("first", "second")
    assert {"index.html", "a/index.html", "b/logo.png"} <= set(mirror.files())


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{nmae}.{ext}", "unknown placeholder '{nmae}'.*{name}"),
        ("{name.{ext}", "brace"),
        ("../{name}.{ext}", "leave the mirror"),
        ("a\\..\\..\\{name}", "leave the mirror"),
        ("/tmp/{name}", "leave the mirror"),
        ("C:/{name}", "leave the mirror"),
        (".git/{name}", "starts with a dot"),
        ("{dir}.{name}", "starts with a dot"),
        ("_w3mir/{name}", "fills itself"),
        ("con/{name}", "device"),
        ("flta", "flat"),
        ("*.pdf", "not allowed"),
    ],
)
def test_a_bad_template_is_refused_with_its_cause(template, cause):
    with pytest.raises(ValueError, match=cause):
        layout_line(template)


def test_a_bad_template_is_a_config_error(mirror, site):
    assert ".w3mirrc:4: Layout: " in mirror.of(site, "Layout: ../{name}").w3mir(expect=2).err
    assert site.log == []
