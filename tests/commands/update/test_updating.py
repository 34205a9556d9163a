"""An update changes what the site changed, and never damages the copy."""

import os
import shutil

import pytest
from support.site import Answer, page, picture, redirect

PAGES = [f"{name}.html" for name in "abcdef"]


def routes_below(folder, edition=""):
    routes = {name: page("./", "logo.png", text=f"about {name} {edition}") for name in PAGES}
    routes |= {"": page(*PAGES, "sub/", text=edition), "sub/": page("deep.txt"), "sub/deep.txt": "deep"}
    return {folder + name: answer for name, answer in (routes | {"logo.png": picture(9)}).items()}


@pytest.fixture
def site(serve):
    return serve(routes_below("/"))


def mirrored(mirror, site, *lines, path="/"):
    mirror.of(site, *lines, path=path).w3mir()
    site.log.clear()
    return mirror.files()


def stamps(mirror):
    return {name: ((mirror / name).stat().st_ino, (mirror / name).stat().st_ctime_ns) for name in mirror.files()}


@pytest.mark.parametrize("validators", [{}, {"ETag": None, "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}])
def test_with_nothing_changed_no_body_is_sent_and_no_file_touched(serve, mirror, validators):
    routes = routes_below("/") | {"/robots.txt": "User-agent: *\nDisallow: /private"}
    site = serve({path: Answer(body, headers=validators) for path, body in routes.items()})
    mirrored(mirror, site)
    before = stamps(mirror)
    mirror.w3mir()
    assert [asked.status for asked in site.log] == [304] * len(routes)
    assert stamps(mirror) == before


def test_a_server_without_validators_is_compared_by_hash(serve, mirror):
    site = serve({path: Answer(body, headers={"ETag": None}) for path, body in routes_below("/").items()})
    mirrored(mirror, site)
    before = stamps(mirror)
    site.routes["/a.html"] = page(text="changed")
    mirror.w3mir()
    assert [name for name, stamp in stamps(mirror).items() if stamp != before[name]] == ["a.html"]
    assert (mirror.report()["fetched"], mirror.report()["unchanged"]) == (1, 9)


def test_remove_takes_exactly_what_has_gone(site, mirror):
    before = mirrored(mirror, site)
    (mirror / "notes.txt").write_text("mine")
    site.routes["/"] = page(*PAGES)
    site.routes["/a.html"] = Answer(status=410)
    site.routes["/b.html"] = Answer(status=500)
    mirror.w3mir(expect=3)
    assert set(mirror.files()) == {*before, "notes.txt"}
    assert mirror.report()["gone"] == ["a.html", "sub/deep.txt", "sub/index.html"]
    mirror.w3mir("-R", expect=3)
    assert set(before) - set(mirror.files()) == {"a.html", "sub/deep.txt", "sub/index.html"}
    assert not (mirror / "sub").exists()
    assert (mirror.text("notes.txt"), mirror.files()["b.html"]) == ("mine", before["b.html"])
    assert f"{site.url}/a.html" in mirror.links("index.html")


def test_a_page_that_fails_keeps_what_it_links_to(site, mirror):
    before = mirrored(mirror, site, "Options: remove")
    site.routes["/sub/"] = Answer("no", 403)
    assert "403" in mirror.w3mir(expect=3).err
    assert mirror.files() == before
    assert "/sub/deep.txt" in site.asked()


def parked(site):
    site.routes, site.otherwise = {}, page(text="This domain is for sale")


def coming_soon(site):
    site.routes |= {f"/{name}": page(f"<!-- {name} -->", text="Coming soon") for name in PAGES}


def login_wall(site):
    site.routes |= {f"/{name}": redirect(f"/login?next={name}", 302) for name in PAGES}
    site.otherwise = page(text="Please log in")


def emptied(site):
    site.routes = {"/": page(*PAGES, text="changed")}


def outage(site):
    site.routes, site.otherwise = {"/": page(*PAGES, text="changed"), "/robots.txt": ""}, Answer(status=502)


@pytest.mark.parametrize("disaster", [parked, coming_soon, login_wall, emptied, outage])
def test_a_disaster_replaces_and_removes_nothing(site, mirror, disaster):
    before = mirrored(mirror, site, "Options: remove", "Retries: 0")
    disaster(site)
    for _ in range(2):
        assert "held back" in mirror.w3mir(expect=3).err
        assert before.items() <= mirror.files().items()
    site.routes, site.otherwise = routes_below("/"), Answer(status=404)
    mirror.w3mir()
    assert mirror.files() == before


def test_force_applies_what_was_held_back(site, mirror):
    mirrored(mirror, site, "Options: remove")
    parked(site)
    mirror.w3mir("--force")
    assert list(mirror.files()) == ["index.html"]
    assert "for sale" in mirror.text("index.html")


@pytest.mark.parametrize("answer", [Answer(status=404), Answer(status=503), redirect("http://127.0.0.2:9/")], ids=str)
def test_a_site_that_is_not_there_changes_nothing(site, mirror, answer):
    before = mirrored(mirror, site, "Options: remove")
    site.routes["/"] = answer
    mirror.w3mir(expect=1)
    assert mirror.files() == before


def test_a_new_edition_of_every_page_and_a_config_edit_are_no_disaster(site, mirror):
    mirrored(mirror, site, "Options: remove")
    site.routes = routes_below("/", "second")
    mirror.w3mir()
    assert "second" in mirror.text("f.html")
    mirror.of(site, "Options: remove", "Ignore: *.html").w3mir()
    assert list(mirror.files()) == ["index.html", "sub/deep.txt", "sub/index.html"]


def test_a_config_edit_does_not_excuse_a_disaster(site, mirror):
    before = mirrored(mirror, site, "Options: remove")
    parked(site)
    mirror.of(site, "Options: remove", "Ignore: *.zip").w3mir(expect=3)
    assert mirror.files() == before


def test_the_users_files_are_never_lost_and_deleted_ones_come_back(site, mirror):
    before = mirrored(mirror, site, "Options: remove")
    for name in ("a.html", "logo.png", "new.html", "c.html"):
        (mirror / name).write_text(f"my {name}")
    shutil.rmtree(mirror / "sub")
    (mirror / "b.html").unlink()
    site.routes |= {"/d.html": page("new.html"), "/new.html": page(), "/c.html": Answer(status=404)}
    assert ".w3mir/displaced/a.html" in mirror.w3mir().err
    for name in ("a.html", "logo.png", "new.html"):
        assert mirror.text(f".w3mir/displaced/{name}") == f"my {name}"
    assert mirror.text("c.html") == "my c.html"
    for name in ("a.html", "b.html", "logo.png", "sub/deep.txt", "sub/index.html"):
        assert mirror.files()[name] == before[name]


def test_an_edit_that_keeps_size_and_date_is_noticed_before_it_would_be_replaced(site, mirror):
    mirrored(mirror, site)
    status = (mirror / "sub/deep.txt").stat()
    (mirror / "sub/deep.txt").write_text("mine")
    os.utime(mirror / "sub/deep.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    site.routes["/sub/deep.txt"] = "deeper"
    mirror.w3mir()
    assert (mirror.text("sub/deep.txt"), mirror.text(".w3mir/displaced/sub/deep.txt")) == ("deeper", "mine")


def test_lost_originals_are_fetched_again_and_until_then_the_files_stay(site, mirror):
    before = mirrored(mirror, site)
    shutil.rmtree(mirror / ".w3mir")
    mirror.of(site, "Header: <p>copy</p>")
    assert "original is lost" in mirror.w3mfix(expect=3).err
    assert mirror.files()["a.html"] == before["a.html"]
    mirror.w3mir()
    assert "<p>copy</p>" in mirror.text("a.html")
    assert "/logo.png" not in site.bodies()


def test_w3mfix_leaves_no_link_to_a_deleted_file(site, mirror):
    mirrored(mirror, site)
    (mirror / "logo.png").unlink()
    mirror.w3mfix()
    assert mirror.dangling() == []
    mirror.w3mir()
    assert "logo.png" in mirror.links("a.html")
    assert mirror.dangling() == []


def test_a_file_deleted_in_the_middle_of_a_pass_makes_it_partial(site, mirror):
    mirror.of(site, "Connections: 1").w3mir("-e", "Max-Files: 9", expect=3)
    (mirror / "logo.png").unlink()
    assert "1 file could not be made" in mirror.w3mir(expect=3).err
    mirror.w3mir()
    assert (mirror / "logo.png").exists()


def test_a_folder_and_its_index_share_a_file_until_they_differ(serve, mirror):
    start = page("index.html", "a.html", "b.html")
    site = serve({"/": start, "/index.html": start, "/a.html": page("/"), "/b.html": page("index.html")})
    assert list(mirrored(mirror, site)) == ["a.html", "b.html", "index.html"]
    site.routes["/"] = site.routes["/index.html"] = start + "both"
    mirror.w3mir()
    assert list(mirror.files()) == ["a.html", "b.html", "index.html"]
    site.routes["/"] = start + "only the folder"
    mirror.w3mir()
    assert mirror.text(mirror.links("a.html")[0]).endswith("only the folder")
    assert mirror.text(mirror.links("b.html")[0]).endswith("both")


def test_a_later_version_of_a_script_takes_over_its_name(serve, mirror):
    site = serve({"/": page('<script src="app.js?v=1"></script>'), "/app.js?v=1": "one", "/app.js?v=2": "two"})
    mirrored(mirror, site)
    site.routes["/"] = page('<script src="app.js?v=2"></script>')
    mirror.w3mir()
    assert (mirror.links("index.html"), mirror.text("app.js")) == (["app.js"], "two")
    assert b"one" in mirror.files().values()


def test_a_file_and_a_folder_can_take_each_others_place(serve, mirror):
    site = serve({"/": page("a", *PAGES), "/a": Answer("file", type="text/plain")} | {f"/{n}": n for n in PAGES})
    mirrored(mirror, site, "Options: remove")
    site.routes |= {"/": page("a/b.txt", *PAGES), "/a/b.txt": "below"}
    mirror.w3mir()
    assert mirror.text(mirror.links("index.html")[0]) == "below"
    assert b"file" not in mirror.files().values()


def test_latest_moves_to_a_new_version_in_place(serve, mirror):
    site = serve({"/latest/": redirect("/1.0/", 302)} | routes_below("/1.0/", "one") | routes_below("/2.0/", "two"))
    before = mirrored(mirror, site, "Options: remove", path="/latest/")
    site.routes["/latest/"] = redirect("/2.0/", 302)
    assert f"the scope is {site.url}/2.0/" in mirror.w3mir().err
    assert list(mirror.files()) == list(before)
    assert "two" in mirror.text("a.html")
    assert mirror.dangling() == []
    site.routes["/latest/"] = redirect("/1.0/", 302)
    mirror.w3mir()
    assert mirror.files() == before


def test_a_move_to_a_parked_folder_is_held_back(serve, mirror):
    site = serve(routes_below("/docs/") | {"/parked/": page(text="for sale")})
    before = mirrored(mirror, site, "Options: remove", path="/docs/")
    site.routes["/docs/"] = redirect("/parked/", 302)
    mirror.w3mir(expect=3)
    mirror.w3mfix()
    assert mirror.files() == before
    site.routes |= routes_below("/docs/")
    mirror.w3mir()
    assert mirror.files() == before


def test_a_site_at_a_new_address_updates_in_place(site, serve, mirror):
    before = mirrored(mirror, site, "Options: remove")
    site.close()
    moved = serve(routes_below("/manual/", "moved") | {"/manual/sub/": Answer(status=500)}, host="127.0.0.2")
    mirror.of(moved, "Options: remove", path="/manual/").w3mir(expect=3)
    assert list(mirror.files()) == list(before)
    moved.routes = routes_below("/manual/", "moved")
    mirror.w3mir()
    assert list(mirror.files()) == list(before)
    assert "moved" in mirror.text("a.html")
    assert "sub/index.html" in mirror.links("index.html")


def test_a_run_with_another_config_only_adds(site, serve, mirror):
    before = mirrored(mirror, site, "Options: remove")
    other = serve({"/": page("x.html"), "/x.html": page("/")})
    (mirror / ".other").write_text(f"URL: {other.url}/ other\nOptions: recurse, remove\n")
    assert "only adds" in mirror.w3mir("-cfgfile", ".other").err
    mirror.w3mfix()
    assert before.items() < mirror.files().items()
    assert mirror.links("other/x.html") == ["index.html"]
    mirror.w3mir("-cfgfile", ".other", "--force")
    assert list(mirror.files()) == ["other/index.html", "other/x.html"]


def test_an_edited_file_is_kept_when_the_state_folder_is_a_link(serve, mirror, tmp_path):
    site = serve({"/": page(text="old")})
    mirror.of(site).w3mir()
    (mirror / ".w3mir").symlink_to((mirror / ".w3mir").rename(tmp_path / "state"))
    (mirror / "index.html").write_text("mine")
    site.routes["/"] = page(text="new")
    mirror.w3mir()
    assert "new" in mirror.text("index.html")
    assert (tmp_path / "state/displaced/index.html").read_text() == "mine"
