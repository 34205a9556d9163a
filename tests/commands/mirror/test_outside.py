"""`Outside` lines fetch what pages link to on other hosts, and go no further."""

import itertools

import pytest
from support.covering import covers
from support.site import Answer, page, picture, redirect


@pytest.fixture
def other(serve):
    routes = {
        "/robots.txt": "User-agent: *\nDisallow: /closed/",
        "/paper.txt": "paper",
        "/moved.txt": redirect("/store?id=7"),
        "/store?id=7": Answer("moved", type="text/plain"),
        "/closed/draft.txt": "draft",
        "/broken.txt": Answer("oops", 500),
        "/talk.html": page("next.html", "slides.txt", '<img src="photo.png">'),
        "/next.html": page(),
        "/slides.txt": "slides",
        "/photo.png": picture(),
    }
    return serve(routes, host="127.0.0.2")


@pytest.fixture
def site(serve, other):
    paths = ["paper.txt", "moved.txt", "closed/draft.txt", "broken.txt", "talk.html"]
    return serve({"/": page(*(f"{other.url}/{path}" for path in paths))})


def folder_of(other):
    return f"_external/127.0.0.2_{other.port}"


@covers("Outside")
def test_matching_documents_come_with_manners_and_without_secrets(mirror, site, other):
    secrets = ["Request-Header: X-Token: hush", "Auth-Domain: */*", "Auth-User: me", "Auth-Passwd: hush"]
    other.routes["/talk.html"] = Answer("who?", 401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    mirror.of(site, "Outside: *.txt", "Outside: *talk*", "Retries: 0", "Pause: 0.05", *secrets).w3mir()
    local = [link for link in mirror.links("index.html") if link.startswith(folder_of(other))]
    assert [mirror.text(link.replace("%3D", "=")) for link in local] == ["paper", "moved"]
    assert other.log[0].path == "/robots.txt" and "/closed/draft.txt" not in other.asked()
    assert not [each.path for each in other.log if each.headers["X-Token"] or each.headers["Authorization"]]
    assert all(later.at - earlier.at >= 0.05 for earlier, later in itertools.pairwise(other.log))
    assert other.url + "/broken.txt" in [each["url"] for each in mirror.report()["failed"]]


@pytest.mark.slow
@pytest.mark.parametrize("requisites", [False, True])
def test_an_outside_page_brings_only_its_requisites(mirror, site, other, requisites):
    mirror.of(site, "Outside: *", "Ignore: *broken*", "Options: requisites" if requisites else "").w3mir()
    assert not {"/next.html", "/slides.txt", "/broken.txt"} & set(other.asked())
    photo = "photo.png" if requisites else other.url + "/photo.png"
    assert mirror.links(folder_of(other) + "/talk.html") == [other.url + "/next.html", other.url + "/slides.txt", photo]
    mirror.w3mir("verify")


@pytest.mark.slow
def test_the_report_suggests_the_line_and_it_can_be_taken_back(mirror, site, other):
    mirror.of(site).w3mir()
    before = mirror.files()
    assert other.log == []
    assert "4 files on 1 host – Outside: *.txt" in mirror.w3mir("report").out
    mirror.of(site, "Outside: *.txt").w3mir()
    assert "Outside: *.txt" in mirror.w3mir("explain", other.url + "/paper.txt").out
    assert mirror.text(folder_of(other) + "/paper.txt") == "paper"
    other.log.clear()
    mirror.w3mir()
    assert other.bodies() == []
    mirror.of(site, "Options: remove").w3mir()
    assert mirror.files() == before
