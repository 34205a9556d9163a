import json

import pytest
from support.site import Answer, page, picture, redirect


@pytest.fixture
def site(serve):
    links = ["dead.html", "hop", "broken.html", "big/film.mp4", "ads/x.html", '<img src="ads/banner.png">', "%3Cb%3E/"]
    return serve(
        {
            "/docs/": page(*links, "/blog/one.html", "/blog/two.html", "http://127.0.0.2:9/x"),
            "/docs/%3Cb%3E/": page("../dead.html", '<img src="../logo.png">'),
            "/docs/hop": redirect("moved-and-dead.html"),
            "/docs/broken.html": Answer(status=500),
            "/docs/big/film.mp4": bytes(50_000),
            "/docs/logo.png": picture(),
            "/robots.txt": "User-agent: *\nDisallow: /<script>",
        }
    )


def test_the_report_in_all_its_forms(site, mirror):
    ran = mirror.of(site, "Ignore: /ads/", "Names: native", path="/docs/").w3mir(expect=3)
    assert ".w3mirrc:4: Ignore: /ads/" in ran.err
    report, docs = mirror.report(), f"{site.url}/docs/"
    assert (report["fetched"], report["unchanged"], report["removed"]) == (4, 0, 0)
    assert [(each["url"], each["reason"], each["referers"]) for each in report["failed"]] == [
        (f"{docs}broken.html", "500 Internal Server Error", [docs]),
        (f"{docs}dead.html", "404 Not Found", [docs, f"{docs}%3Cb%3E/"]),
        (f"{docs}moved-and-dead.html", "404 Not Found", [docs]),
    ]
    assert report["kept_from_display"] == {".w3mirrc:4: Ignore: /ads/": [f"{docs}ads/banner.png"]}
    assert [each["reason"] for each in report["skipped"]].count("outside the scope") == 3

    text = mirror.w3mir("report").out
    assert f"2 links – Also: {site.url}/blog/" in text
    assert f"linked from {docs}" in text

    log = [json.loads(line) for line in mirror.w3mir("report", "--log").out.splitlines()]
    assert sorted(entry["url"] for entry in log) == sorted(site.url + asked.path for asked in site.log)

    mirror.w3mir("report", "--html", ".report.html")
    html = mirror.text(".report.html")
    assert '<th>big/<td><div class="bar" style="width:100.0%">' in html
    assert "<th>&lt;b&gt;/" in html
    assert "<script" not in html
    assert html.index("<h2>Failed") < html.index("<h2>Dead links") < html.index("Where the bytes are")
    assert "add its Also: line to the config" in html
    assert mirror.links(".report.html") == []


def test_one_dead_link_is_not_several(serve, mirror):
    mirror.of(serve({"/": page("dead.html")})).w3mir()
    mirror.w3mir("report", "--html", ".report.html")
    assert "<b>1</b>dead link<" in mirror.text(".report.html")


def test_a_link_check_keeps_nothing_and_fails_on_dead_links(site, mirror):
    del site.routes["/docs/broken.html"]
    ran = mirror.w3mir("-r", "-f", f"{site.url}/docs/", expect=3)
    assert f"{site.url}/docs/dead.html: 404 Not Found\n      linked from" in ran.out
    assert list(mirror.root.iterdir()) == []


def test_a_forecast_writes_nothing_and_fetches_only_pages(site, mirror):
    del site.routes["/docs/broken.html"]
    mirror.of(site, path="/docs/").w3mir()
    del site.routes["/docs/logo.png"]
    site.routes["/docs/big/film.mp4"] = Answer(headers={"Content-Length": 900 << 20})
    site.log.clear()
    before = {path: path.stat().st_mtime_ns for path in mirror.root.rglob("*")}
    told = mirror.w3mir("-n").out
    assert {path: path.stat().st_mtime_ns for path in mirror.root.rglob("*")} == before
    assert [asked.method for asked in site.log if asked.path.endswith((".mp4", "logo.png"))] == ["HEAD", "HEAD"]
    assert "900.0 MB  big/" in told
    assert "900.0 MB  video/mp4" in told
    assert "does not fit on one CD" in told
    assert "remove would take 1 file:\n  logo.png" in told
