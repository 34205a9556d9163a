"""Changes that would take a good copy away, and are more likely trouble on the site."""

import shutil

import pytest
from support.site import Answer, page, picture, redirect


def book(folder="/", pages=4, edition=""):
    names = [f"p{number}.html" for number in range(pages)]
    routes = {folder + name: page("./", text=name + edition) for name in names}
    return routes | {folder: page(*names, '<img src="i.png">', text=edition), folder + "i.png": picture()}


def park(site):
    site.routes, site.otherwise = {}, page(text="for sale")


TROUBLES = {
    "page for picture": {"/i.png": Answer(page(text="Not found"), type="text/html")},
    "text for picture": {"/i.png": Answer("database down", type="text/plain")},
    "json for page": {"/p0.html": Answer('{"error": 1}', type="application/json")},
    "empty page": {"/p0.html": b""},
    "empty": {"/i.png": b""},
    "to a failure": {"/p0.html": redirect("/new.html"), "/new.html": Answer(status=500)},
    "to a refusal": {"/p0.html": redirect("/new.html"), "/new.html": Answer(status=401)},
    "to a login": {"/p0.html": redirect("/login?next=p0"), "/login?next=p0": page()},
    "picture to page": {"/i.png": redirect("/p1.html")},
    "out of the scope": {"/p0.html": redirect("http://127.0.0.2:9/")},
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_copy_and_what_lies_behind_it_are_kept(serve, mirror, trouble):
    site = serve(book() | {"/p0.html": page("behind.html"), "/behind.html": page()})
    mirror.of(site, "Options: remove").w3mir()
    before = mirror.files()
    site.routes |= TROUBLES[trouble]
    mirror.w3mir(expect=0 if trouble == "out of the scope" else 3)
    assert before.items() <= mirror.files().items()


def test_a_new_page_that_always_fails_stops_removal_only_once(serve, mirror):
    site = serve(book() | {"/p0.html": page("old.html"), "/old.html": page(), "/new.html": Answer(status=500)})
    mirror.of(site, "Options: remove").w3mir()
    site.routes["/p0.html"] = page("new.html")
    for is_kept in (True, False):
        mirror.w3mir(expect=3)
        assert (mirror / "old.html").exists() == is_kept


def test_no_link_dangles_after_a_parameter_comes_to_be_stripped(serve, mirror):
    site = serve(book() | {"/p0.html": page("a.html?x=1"), "/a.html?x=1": page()})
    mirror.of(site, "Options: remove").w3mir()
    mirror.of(site, "Options: remove", "Strip-Query: x").w3mfix()
    mirror.w3mir()
    assert mirror.links("p0.html") == [f"{site.url}/a.html?x=1"]


@pytest.mark.parametrize("pages", [0, 1])
def test_a_tiny_site_that_is_parked_is_told_from_one_that_dropped_a_link(serve, mirror, pages):
    site = serve(book(pages=pages))
    mirror.of(site, "Options: remove").w3mir()
    before = mirror.files()
    park(site)
    mirror.w3mir(expect=3)
    assert mirror.files() == before
    site.routes = book(pages=pages) | {"/": page(text="shorter")}
    mirror.w3mir()
    assert list(mirror.files()) == ["index.html"]


def test_an_edit_to_an_address_that_is_parked(serve, mirror):
    mirror.of(serve(book()), "Options: remove").w3mir()
    before = mirror.files()
    park(elsewhere := serve())
    mirror.of(elsewhere, "Options: remove").w3mir(expect=3)
    assert mirror.files() == before


def test_a_large_site_does_not_hide_the_death_of_a_small_one(serve, mirror):
    large, small = serve(book(pages=8)), serve(book(pages=2))
    mirror.configure(f"URL: {large.url}/ a", f"URL: {small.url}/ b", "Options: recurse, remove").w3mir()
    before = mirror.files()
    small.routes = {}
    assert small.url in mirror.w3mir(expect=3).err
    assert mirror.files() == before


def test_another_config_neither_blocks_the_mirrors_own_nor_undoes_its_protection(serve, mirror):
    site = serve(book("/d/", 2) | book("/o/", 8))
    mirror.of(site, path="/d/").w3mir()
    (mirror / ".other").write_text(f"URL: {site.url}/o/ o\nOptions: recurse\n")
    mirror.w3mir("-cfgfile", ".other")
    before = mirror.files()
    mirror.w3mfix(".other")
    mirror.w3mir()
    park(site)
    mirror.w3mir("-r", f"{site.url}/d/", expect=3)
    assert mirror.files() == before


def test_a_page_that_fails_at_the_new_address_stays_linked(serve, mirror):
    site = serve({"/latest/": redirect("/1/")} | book("/1/") | book("/2/", edition="2"))
    mirror.of(site, "Options: remove", path="/latest/").w3mir()
    site.routes |= {"/latest/": redirect("/2/"), "/2/p1.html": Answer(status=500)}
    mirror.w3mir(expect=3)
    assert "p1.html" in mirror.links("index.html")
    site.routes |= book("/2/", edition="2")
    mirror.w3mir()
    assert "p1.html2" in mirror.text("p1.html")
    assert len(mirror.files()) == 6


def test_equal_pages_of_two_scopes_do_not_share_a_file(serve, mirror):
    site = serve(book("/a/", 1) | book("/b/", 1) | {"/b/": page("p0.html", text="B")})
    mirror.configure(f"URL: {site.url}/a/", f"URL: {site.url}/b/", "Options: recurse").w3mir()
    assert len({mirror.links(name)[0] for name in mirror.files() if name.startswith("p0")}) == 2


def test_a_folders_page_takes_the_index_name_from_a_stale_copy(serve, mirror):
    site = serve(book() | {"/p0.html": page("s/index.html"), "/s/index.html": "old", "/s/": "new"})
    mirror.of(site).w3mir()
    site.routes["/p0.html"] = page("s/")
    mirror.w3mir()
    assert mirror.text("s/index.html") == "new"


def test_a_folder_left_as_a_symlink_comes_back_whole(serve, mirror, tmp_path):
    site = serve({"/": page("s/")} | book("/s/"))
    mirror.of(site).w3mir()
    (mirror / "s").symlink_to(shutil.move(mirror / "s", tmp_path / "outside"))
    site.routes["/s/p0.html"] = page(text="changed")
    mirror.w3mir()
    assert mirror.dangling() == []
    assert "changed" in mirror.text("s/p0.html")
    assert "changed" not in (tmp_path / "outside/p0.html").read_text()


def test_a_site_gives_up_a_name_that_the_config_comes_to_use(serve, mirror):
    site = serve({"/": page("rules.txt"), "/rules.txt": "the site's"})
    mirror.of(site).w3mir()
    (mirror / "rules.txt").write_text("Depth: 5")
    mirror.of(site, "Include: rules.txt").w3mir()
    assert mirror.text("rules.txt") == "Depth: 5"
    assert mirror.text(mirror.links("index.html")[0]) == "the site's"
