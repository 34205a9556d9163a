"""Configs, tasks and what is in a mirror, through the REST API."""

import io
import zipfile

import pytest
from support.commands import Mirror
from support.service import Stall, ask, until
from support.site import page, picture

CONFIG = """\
# Müller's notes\r
URL: http://localhost:9/docs/\r
\r
  every:   1d   # not too often\r
# The one big file that we want.\r
Fetch: */big/keep.zip"""
EDITED = """\
# Müller's notes\r
URL: http://localhost:9/docs/\r
\r
  every:   7d   # not too often\r
Ignore: */big/*\r
# The one big file that we want.\r
Fetch: */big/keep.zip\r
Also: http://localhost:9/img/\r
"""


def test_a_config_is_edited_without_loss(shelf, web):
    service, route = web(), "/mirrors/docs/config"
    path = Mirror(shelf / "docs") / ".w3mirrc"
    for encoding in ("utf-16", "cp1252", "utf-8-sig", "utf-8"):
        path.write_bytes(CONFIG.encode(encoding))
        path.chmod(0o600)
        assert service.call("GET", route).body.decode() == CONFIG
        lines = ["Ignore: */big/*", "Also: http://localhost:9/img/", "Ignore: */big/*"]
        service.call("PATCH", route, {"add": lines, "set": {"Every": "7d"}})
        assert (path.read_bytes(), path.stat().st_mode & 0o777) == (EDITED.encode(encoding), 0o600)

    etag = {"If-Match": service.call("GET", route).headers["ETag"]}
    wrong = "URL: localhost\nDepht: 1\n\nEvery: often\nLogin-Field: nameless\n"
    errors = service.call("PUT", route, body=wrong, headers=etag, expect=422).json["errors"]
    assert [error["line"] for error in errors] == [2, 4, 5]
    assert service.call("POST", f"{route}/check", body=wrong).json["errors"] == errors
    assert path.read_bytes() == EDITED.encode()

    with_secret = EDITED + "Request-Header: X-Key: ${ONLY_CRON_HAS_THIS}\r\n"
    service.call("PUT", route, body=with_secret.encode(), headers=etag)
    service.call("PUT", route, body=EDITED.encode(), headers=etag, expect=412)
    assert path.read_bytes() == with_secret.encode()
    assert service.call("POST", "/mirrors/docs/start", expect=422).json["errors"][0]["line"] == 9
    assert service.get("/mirrors/docs")["every"] == 7 * 86400
    service.call("PATCH", route, {"set": {"Every": None}})
    assert service.get("/mirrors/docs")["every"] is None
    assert b"# not too often" in path.read_bytes()

    verdict = service.call("POST", "/mirrors/docs/explain", {"url": "localhost:9/docs/big/a.zip"}).json
    assert (verdict["fetch"], verdict["rule"]) == (False, ".w3mirrc:5: Ignore: */big/*")
    assert [each.name for each in path.parent.iterdir()] == [".w3mirrc"]


@pytest.mark.slow
def test_a_forecast_says_what_a_mirror_would_hold(shelf, web, serve):
    site = serve(
        {"/d/": page("x/a.html", '<img src="p.png">', "/more/"), "/d/x/a.html": "a" * 900, "/d/p.png": picture()}
    )
    service = web()
    found = service.task("/forecasts", {"url": f"{site.url}/d/"})["result"]
    assert (found["files"], found["is_whole"], found["omits_scripts"]) == (3, True, False)
    assert found["folders"] == [{"name": f"{site.url}/d/x/", "files": 1, "bytes": 900}]
    assert [each["also"] for each in found["outside"]] == [f"Also: {site.url}/more/"]
    assert service.task("/forecasts", {"url": f"{site.url}/d/", "lines": ["Ignore: */x/*"]})["result"]["files"] == 2
    rendered = {"url": f"{site.url}/d/", "lines": ["Options: render"]}
    assert service.task("/forecasts", rendered)["result"]["omits_scripts"]
    assert "404" in service.task("/forecasts", {"url": f"{site.url}/none/"})["errors"][0]["message"]

    site.routes["/slow/"] = Stall(type="text/html")
    task = f"/tasks/{service.call('POST', '/forecasts', {'url': f'{site.url}/slow/'}, expect=202).json['id']}"
    until(lambda: "/slow/" in site.asked())
    assert service.call("DELETE", task).json["state"] == "cancelled"
    assert not list(shelf.root.iterdir())


@pytest.mark.slow
def test_a_mirror_is_searched_compared_verified_and_put_on_a_disc(shelf, web, serve):
    site = serve(
        {"/": page("a.html", "b.html"), "/a.html": page(text="Green tea"), "/b.html": page(text="Café 日本茶")}
    )
    mirror = Mirror(shelf / "tea").of(site, "History: on")
    mirror.w3mir()
    service = web()

    def found(query):
        return [hit["snippet"] for hit in service.get(f"/mirrors/tea/search?q={query}")["hits"]]

    assert service.task("/mirrors/tea/index")["result"] == {"documents": 3}
    assert (found("GREEN+te"), found("cafe"), found("%E6%9C%AC%E8%8C%B6")) == (["Green tea"], *[["Café 日本茶"]] * 2)
    assert found("green+cafe") == found('"+OR+*') == []
    assert b"Green tea" in ask(service.get("/mirrors/tea/search?q=green")["hits"][0]["copy"]).body

    site.routes["/a.html"] = page(text="Black tea")
    mirror.w3mir()
    service.task("/mirrors/tea/index")
    assert (found("green"), found("black")) == ([], ["Black tea"])
    assert service.get("/mirrors/tea/changes?from=1&to=latest") == [{"kind": "M", "url": f"{site.url}/a.html"}]
    lines = service.get(f"/mirrors/tea/changes/text?url={site.url}/a.html")["lines"]
    assert lines[-2:] == [{"kind": "removed", "text": "Green tea"}, {"kind": "added", "text": "Black tea"}]

    for ending in (".iso", ".zip"):
        (made,) = service.task("/mirrors/tea/exports", {"ending": ending, "medium": "cd"})["result"]["made"]
        route = f"/mirrors/tea/exports/{made['name']}"
        data = service.call("GET", route).body
        assert ask(service.url + service.call("POST", f"{route}/link").json["url"]).body == data
        (shelf / f"got{ending}").write_bytes(data)
        shelf.w3mir("verify", f"got{ending}")
    assert "tea/a.html" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    service.call("DELETE", route, expect=204)
    assert [file["name"][-4:] for file in service.get("/mirrors/tea/exports")["files"]] == [".iso"]

    assert service.task("/mirrors/tea/verify")["result"]["faults"] == 0
    (mirror / "b.html").write_text("decayed")
    verified = service.task("/mirrors/tea/verify")["result"]
    assert (verified["faults"], verified["remarks"][0]["kind"], verified["can_be_repaired"]) == (1, "damaged", True)
    assert "b.html is damaged" in service.task("/mirrors/tea/exports", {})["errors"][0]["message"]
