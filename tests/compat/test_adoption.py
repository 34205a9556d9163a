"""A mirror that w3mir 1.0.10 made is taken over in place."""

import os

import pytest
from support.site import page, picture, redirect

OLD = '<!DOCTYPE  HTML PUBLIC "html.dtd">\n<HTML><BODY>{}</BODY></HTML>\n'


def marked(local, original, marker="W3MIRHREF"):
    return f'<A {marker}="$SITE/{original}" HREF="{local}">link</A>'


FILES = {
    "docs/index.html": OLD.format(
        marked("sub/index.html", "d/sub")
        + marked("new.html#top", "d/old.html#top", "W3MIR-HREF")
        + marked("a:b.txt".replace(":", "%3A"), "d/a:b.txt")
        + '<A HREF="show.cgi">x</A><A HREF="A.txt">x</A><A HREF="a.txt">x</A><A HREF="unlisted.txt">x</A>'
        + '<IMG SRC="../pics/p.png" W3MIRSRC="$SITE/i/p.png">'
    ),
    "docs/sub/index.html": OLD.format(marked("../index.html", "d/")),
    "docs/new.html": OLD.format("new"),
    "docs/show.cgi": OLD.format("shown"),
    "docs/forgotten.html": OLD.format(marked("new.html", "d/old.html")),
    **{f"docs/{name}": name for name in ("a:b.txt", "A.txt", "a.txt", "unlisted.txt", "my notes.txt")},
    "pics/p.png": "old picture",
}
LISTED = ["d/sub", "d/sub/", "d/old.html", "d/new.html", "d/a:b.txt", "d/show.cgi", "i/p.png"]
STATE = {
    ".w3mirc": "Options: recurse, remove\nURL: $SITE/d/ docs\nAlso: $SITE/i/ pics\nFixup: run\nRetries: 0\n",
    ".referers": "$SITE/d/ <-  $SITE/d/sub/\n" + "".join(f"$SITE/{path} <- $SITE/d/\n" for path in LISTED),
    ".redirs": "$SITE/d/sub -> $SITE/d/sub/\n$SITE/d/old.html -> $SITE/d/new.html\n",
}


@pytest.fixture
def site(serve, mirror):
    site = serve({f"/d/{name}": f"fresh {name}" for name in ("new.html", "show.cgi", "a:b.txt", "A.txt", "a.txt")})
    site.routes |= {
        "/d/": page("sub", "old.html#top", "./a:b.txt", "show.cgi", "A.txt", "a.txt", '<img src="/i/p.png">'),
        "/d/sub": redirect("/d/sub/"),
        "/d/sub/": page("../"),
        "/d/old.html": redirect("/d/new.html"),
        "/i/p.png": picture(),
    }
    for name, text in (FILES | STATE).items():
        (mirror / name).parent.mkdir(parents=True, exist_ok=True)
        (mirror / name).write_text(text.replace("$SITE", site.url))
        os.utime(mirror / name, (1e9, 1e9))
    return site


def assert_sound(mirror):
    assert set(mirror.files()) == set(FILES)
    assert not [name for name, data in mirror.files().items() if b"W3MIR" in data]
    assert not mirror.dangling() and not (mirror / ".w3mir/displaced").exists()


def test_an_update_keeps_the_names_and_spares_what_the_site_has_dropped(site, mirror):
    mirror.w3mir()
    assert_sound(mirror)
    assert not [each.path for each in site.log if each.headers["If-Modified-Since"]]
    texts = [mirror.text(f"docs/{name}") for name in ("show.cgi", "A.txt", "a.txt", "a:b.txt", "unlisted.txt")]
    assert texts == ["fresh show.cgi", "fresh A.txt", "fresh a.txt", "fresh a:b.txt", "unlisted.txt"]
    assert mirror.text(".w3mir/old/referers") == STATE[".referers"].replace("$SITE", site.url)
    site.log.clear()
    mirror.w3mir()
    assert_sound(mirror)
    assert not site.bodies()


def test_urls_that_shared_a_file_get_one_each(site, mirror):
    (mirror / ".referers").write_text(f"{site.url}/d/show.cgi?x=1 <- \n{site.url}/d/show.cgi <- \n")
    site.routes |= {"/d/sub/": page("../show.cgi?x=1"), "/d/show.cgi?x=1": "one"}
    mirror.w3mir()
    assert [mirror.text(f"docs/{name}") for name in ("show.cgi", "show.cgi_x=1.html")] == ["fresh show.cgi", "one"]


def test_w3mfix_adopts_with_no_network(site, mirror):
    mirror.w3mfix("-editref", ".mp3")
    assert_sound(mirror)
    assert not site.log and (mirror / "docs/index.html").stat().st_mtime == 1e9
    assert mirror.links("docs/index.html")[:2] == ["sub/index.html", "new.html#top"]
    assert not [link for link in mirror.links("docs/index.html") if link.startswith("http")]
    assert f"{site.url}/d/old.html -> {site.url}/d/new.html" in mirror.w3mir("referers", "--redirects").out


def test_a_domain_that_was_parked_meanwhile_replaces_nothing(site, mirror):
    site.routes, site.otherwise = {}, "This domain is for sale"
    assert "held back" in mirror.w3mir(expect=3).err
    assert_sound(mirror)
    assert not [name for name, data in mirror.files().items() if b"for sale" in data]


def test_a_mirror_away_from_its_config(site, mirror):
    (mirror / "etc").mkdir()
    for name in STATE:
        (mirror / name).rename(mirror / "etc" / name)
    config = f"Options: recurse\nURL: {site.url}/d/ {mirror / 'docs'}\nAlso: {site.url}/i/ pics\n"
    (mirror / "etc/.w3mirc").write_text(config)
    mirror.w3mir("-C", "etc")
    assert mirror.text("docs/A.txt") == "fresh A.txt" and not list(mirror.root.rglob("displaced"))


def test_a_name_that_is_not_utf8_and_state_that_points_outside(site, mirror, tmp_path):
    (tmp_path / "outside.txt").write_text("not the mirror's")
    (mirror / "docs/link.txt").symlink_to(tmp_path / "outside.txt")
    (mirror / os.fsdecode(b"docs/bl\xe5.txt")).write_text("blue")
    odd = ["d/bl%E5.txt", "d/link.txt", "d/..%2F..%2Foutside.txt", f"d/{tmp_path}/outside.txt", "d/%00"]
    (mirror / ".referers").write_text("junk\n[ <- \n" + "".join(f"{site.url}/{path} <- \n" for path in odd))
    mirror.w3mfix()
    assert list(mirror.files().values()).count(b"blue") == 2
    graph = mirror.w3mir("referers").out
    assert "bl%E5.txt" in graph and "link.txt" not in graph and "outside" not in graph
