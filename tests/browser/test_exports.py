"""Exports in the programs that they are for, in Chromium."""

import json
import time
import zipfile

import pytest
from playwright.sync_api import expect
from support.browser import tab
from support.commands import Mirror
from support.discs import listing, search, titled
from support.readers import assert_wacz_is_valid, assert_zimcheck_passes, kiwix, replayed
from support.rendering import by_path, data, rendering, shell
from support.site import Answer, picture, redirect

pytestmark = pytest.mark.slow
expect.set_options(timeout=40_000)

HEADER = """<header style="position: fixed; top: 0"><button onclick="ask()">Ask</button></header><p id="said"></p>
<script>const ask = () => fetch("/said.json").then(r => r.json()).then(text => said.textContent = text)</script>"""
APP = """
get("/api/" + "news", {headers: {"X-Client": "app"}}).then(show);
for (const id of [1, 2]) post("/graphql", {query: "query($id: ID) { book(id: $id) }", variables: {id}}).then(show);
const draw = () => location.hash === "#/hours" && get("/api/hours").then(show);
addEventListener("hashchange", draw), draw();
"""


def tea_site(serve):
    tea = titled(
        "Tea", '<h1>Oolong</h1><img src="/cup.png"><a href="/old">Cake</a>', "<link rel=stylesheet href=/s.css>"
    )
    cake = Answer("<title>Cake</title><h1>Crème brûlée</h1>".encode("latin-1"), type="text/html; charset=latin-1")
    routes = {"/tea.html": tea, "/café.html?b=1&a=2": cake, "/old": redirect("/caf%C3%A9.html?b=1&a=2")}
    routes |= {"/s.css": "h1 { color: rgb(1, 2, 3) }", "/cup.png": picture()}
    return serve(listing(routes | {"/ask.html": titled("Ask", HEADER), "/said.json": data("Yes?")}))


def check_tea(shown):
    expect(shown.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    expect(shown.locator("img[src*=cup]")).to_have_js_property("naturalWidth", 16)
    shown.get_by_role("link", name="Cake").click()
    expect(shown.locator("h1")).to_have_text("Crème brûlée")


def test_kiwix_shows_and_searches_a_library(serve, mirror, tmp_path):
    site = tea_site(serve)
    mirror.of(site, "Fixup: offline", "Title: Tea room").w3mir()
    (other := Mirror(tmp_path / "other")).of(serve({"/": titled("Other", f'<a href="{site.url}/tea.html">To tea</a>')}))
    other.w3mir()
    site.close()
    mirror.w3mir("export", zim := tmp_path / "shelf.zim", ".", other.root)
    assert_zimcheck_passes(zim)
    with kiwix(zim) as address, tab(offline=False) as reader:
        page = reader.open(f"{address}/shelf/index.html")
        page.get_by_role("link", name="Other", exact=True).click()
        page.get_by_role("link", name="To tea").click()
        check_tea(page)

        reader.open(f"{address}/search?content=shelf&pattern=oolong").get_by_role(
            "link", name="Tea", exact=True
        ).click()
        expect(page.locator("h1")).to_have_text("Oolong")

        reader.open(f"{address}/shelf/mirror/ask.html").get_by_role("button", name="Ask").click()
        expect(page.locator("#said")).to_have_text("Yes?")
        assert not reader.failed


@pytest.mark.parametrize("lines", [(), ("WARC: warc",)], ids=["reconstructed", "recorded"])
def test_replayweb_shows_the_pages_after_an_update(serve, mirror, tmp_path, lines):
    site = tea_site(serve)
    site.routes["/ask.html"] = titled("News", "<h1>Before</h1>")
    # ReplayWeb.page reads a timestamp only to the second, and shows the first capture that is no older.
    before = time.strftime("%Y%m%d%H%M%S", time.gmtime())
    mirror.of(site, *lines).w3mir()
    time.sleep(1)
    site.routes["/ask.html"] = titled("News", "<h1>After</h1>")
    mirror.w3mir()
    site.close()
    mirror.w3mir("export", wacz := tmp_path / "tea.wacz")
    assert_wacz_is_valid(wacz)
    pages = map(json.loads, zipfile.ZipFile(wacz).read("pages/pages.jsonl").splitlines()[1:])
    listed = {page["title"]: (page["url"], page["ts"]) for page in pages}
    with tab(offline=False) as reader, replayed(wacz, reader) as show:
        check_tea(show(*listed["Tea"]))
        expect(show(*listed["News"]).locator("h1")).to_have_text("After")
        expect(show(f"{site.url}/ask.html", before).locator("h1")).to_have_text("Before" if lines else "After")


@pytest.mark.parametrize("lines", [(), ("WARC: warc",)], ids=["reconstructed", "recorded"])
def test_what_an_app_showed_reaches_the_disc_and_every_export(serve, mirror, tmp_path, lines):
    def book(asked):
        return data(["Moby Dick", "Middlemarch"][json.loads(asked.body)["variables"]["id"] - 1])

    routes = {"/api/news": data("Fresh marzipan"), "/api/hours": data("Closed on Whitsun"), "/graphql": book}
    site = by_path(serve({"/": shell(APP, '<a href="#/hours">Hours</a>')}), routes)
    rendering(mirror, site, *lines).w3mir()
    site.close()
    for form in ("jsonl", "zim", "wacz"):
        mirror.w3mir("export", tmp_path / f"app.{form}")
    mirror.w3mir("disc", tmp_path / "disc")

    texts = {line["url"]: line["text"] for line in map(json.loads, (tmp_path / "app.jsonl").read_bytes().splitlines())}
    assert "Fresh marzipan" in texts[f"{site.url}/"] and texts[f"{site.url}/#/hours"] == "Closed on Whitsun"
    assert b"Whitsun" in zipfile.ZipFile(tmp_path / "app.wacz").read("pages/pages.jsonl")

    def check_app(shown):
        for text in ("Fresh marzipan", "Moby Dick", "Middlemarch"):
            expect(shown.locator("main")).to_contain_text(text)

    with tab() as reader:
        page = reader.open(tmp_path / "disc/index.html")
        assert "Fresh marzipan" in search(page, "marzipan")[0]["snippet"]
        assert [hit["name"] for hit in search(page, "whitsun")] == ["index.html#/hours"]
        page.click("#results a")
        expect(page.locator("main")).to_contain_text("Closed on Whitsun")
    with kiwix(tmp_path / "app.zim") as address, tab(offline=False) as reader:
        reader.open(f"{address}/search?content=app&pattern=whitsun").click(".results a")
        check_app(reader.page)
    with tab(offline=False) as reader, replayed(tmp_path / "app.wacz", reader) as show:
        check_app(show(f"{site.url}/"))
