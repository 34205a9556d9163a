"""`Options: render`: what a browser finds is in the copy, and works there without the site."""

import gzip
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from support.browser import tab
from support.commands import Mirror, command, environment
from support.covering import covers
from support.rendering import RENDER, by_path, data, hosted, rendering, shell
from support.site import Answer, Site, page, picture, redirect

slow = pytest.mark.slow

SHOP = """
const item = location.pathname.match(/item\\/(\\w+)/)?.[1];
if (item) get(`/api/item/${item}`).then(text => show(`${text} <img src="/photos/${item}.png">`));
else get(`/api/items?at=${Date.now()}&r=${Math.random()}`).then(items => {
  for (const name of items) show(`<a href="/item/${name}">${name}</a>`);
});
addEventListener("popstate", () => location.reload());
"""
ASKING = """
const language = code => get("/api/greeting", {headers: {"Accept-Language": code}}).then(show);
language("fr"), language("de");
for (const id of [1, 2]) post("/graphql", {query: "query($id: ID) { book(id: $id) }", variables: {id}}).then(show);
post("/api/search", {word: "tea", sent: new Date().toISOString(), id: crypto.randomUUID()}).then(show);
fetch("/api/" + "moved").then(async reply => show(`${await reply.json()} of ${reply.headers.get("X-Total-Count")}`));
for (const url of ["/api/none", "/none.json"]) fetch(url).then(reply => show(`${url} gave ${reply.status}`));
get(`${OTHER}/api/far`, {headers: {"X-Client": "shop"}}).then(show);
const name = "back" + Math.random().toString(36).slice(2);
window[name] = show;
document.head.append(Object.assign(document.createElement("script"), {src: `/api/jsonp?callback=${name}`}));
const old = new XMLHttpRequest();
old.open("GET", "/api/" + "old");
old.onload = () => show(`${old.response} ${old.getResponseHeader("Link")}`);
old.send();
"""
ANSWERED = [
    *("greeting in fr", "greeting in de", "book 1", "book 2", "found tea", "moved here of 7", "/api/none gave 404"),
    *("/none.json gave 404", "from afar", "called back", '"old style" next'),
]
EXPLORING = """
const list = name => { let at = 0; return () => at < 3 && get(`/api/${name}?at=${at++}`).then(show) };
on("#more", list("more"));
on("#second", () => get("/api/tab").then(show));
document.querySelector("details").ontoggle = () => get("/api/fold").then(show);
const further = list("scrolled");
new IntersectionObserver(([end]) => end.isIntersecting && further()).observe(document.querySelector("footer"));
setTimeout(() => get("/api/late").then(show), 600);
"""
CONTROLS = """<button id=more>Load more</button> <button role=tab id=second>Second</button>
<details><summary>Small print</summary></details> <div style="height: 4000px"></div><footer>end</footer>"""
ROUTES = """
const draw = () => get(`/api/text${location.hash.slice(1) || "/"}`).then(html => {
  document.querySelector("main").innerHTML = html;
});
addEventListener("hashchange", draw);
draw();
"""


def field(asked, name):
    return parse_qs(urlsplit(asked.path).query)[name][0]


def whole_site(other):
    echo = {f"/api/{name}": lambda asked: data(f"{asked.path[5:]}") for name in ("more", "scrolled", "tab", "fold")}
    routes = {
        "/": page("shop.html", "asking.html", "exploring.html", "routes.html"),
        **dict.fromkeys(("/shop.html", "/item/lamp", "/item/rope"), shell(SHOP)),
        "/api/items": data(["lamp", "rope"]),
        "/api/item/lamp": data("A paraffin lamp"),
        "/api/item/rope": data("A hempen rope"),
        **dict.fromkeys(("/photos/lamp.png", "/photos/rope.png"), picture(200)),
        "/asking.html": shell(f'const OTHER = "{other.url}"; {ASKING}'),
        "/api/greeting": lambda asked: data(
            f"greeting in {asked.headers['Accept-Language']}", headers={"Vary": "Accept-Language"}
        ),
        "/graphql": lambda asked: data(f"book {json.loads(asked.body)['variables']['id']}"),
        "/api/search": lambda asked: data(f"found {json.loads(asked.body)['word']}"),
        "/api/moved": redirect("/api/here"),
        "/api/here": data("moved here", headers={"X-Total-Count": "7"}),
        "/api/jsonp": lambda asked: Answer(f"{field(asked, 'callback')}('called back')", type="text/javascript"),
        "/api/old": data("old style", headers={"Link": "next"}),
        "/exploring.html": shell(EXPLORING, CONTROLS),
        "/api/late": data("after a while"),
        **echo,
        "/routes.html": shell(ROUTES),
        "/api/text/": data('<a href="#/kiln">kiln</a>'),
        "/api/text/kiln": data('<a href="#/glaze">glaze</a>'),
        "/api/text/glaze": data("Sieve the applewood ash"),
    }
    return by_path(Site(), routes)


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    """A mirror of a site that is gone."""
    other = Site({"/api/far": data("from afar", headers={"Access-Control-Allow-Origin": "*"})}, host="127.0.0.2")
    site = whole_site(other)
    try:
        mirror = rendering(Mirror(tmp_path_factory.mktemp("render") / "copy"), site, "History: on")
        mirror.w3mir()
    finally:
        site.close()
        other.close()
    mirror.log = site.log + other.log
    return mirror


@contextmanager
def from_disk(mirror):
    yield mirror.root.as_uri()


@contextmanager
def from_a_subfolder(mirror):
    with hosted(mirror.root) as address:
        yield address


@contextmanager
def from_serve(mirror):
    arguments = [command("w3mir"), "serve", "-q", "--port", "0"]
    with subprocess.Popen(arguments, cwd=mirror.root, stdout=subprocess.PIPE, env=environment(), text=True) as server:
        try:
            yield server.stdout.readline().strip().rstrip("/")
        finally:
            server.terminate()


def sees(shown, *texts):
    for text in texts:
        shown.get_by_text(text, exact=True).first.wait_for()


def read_everything(top):
    with tab(offline=top.startswith("file:")) as reader:
        shown = reader.open(f"{top}/shop.html")
        shown.click("text=rope")
        sees(shown, "A hempen rope")
        shown.wait_for_function("document.images[0].naturalWidth == 16")
        sees(reader.open(f"{top}/item/lamp.html"), "A paraffin lamp")

        sees(reader.open(f"{top}/asking.html"), *ANSWERED)

        shown = reader.open(f"{top}/exploring.html")
        for selector in ("#more", "#more", "#more", "#second", "summary"):
            shown.click(selector)
        shown.locator("footer").scroll_into_view_if_needed()
        sees(shown, "more?at=2", "tab", "fold", "scrolled?at=0", "after a while")

        sees(reader.open(f"{top}/routes.html#/glaze"), "Sieve the applewood ash")
        assert not [url for url in reader.failed if not url.endswith("favicon.ico")]


@slow
@pytest.mark.parametrize("place", [from_disk, from_a_subfolder, from_serve])
def test_the_copy_works_from(copied, place):
    with place(copied) as top:
        read_everything(top)


@slow
def test_a_request_without_an_answer_fails_as_with_no_network(copied):
    tries = """Promise.all([
        fetch("/api/item/anchor"), fetch("/never.json"), fetch("/api/more?at=7"),
        fetch("/api/greeting", {headers: {"Accept-Language": "sv"}}), fetch("/graphql", {method: "POST", body: "{}"}),
        new Promise((onload, fail) => {
            const request = Object.assign(new XMLHttpRequest(), {onload, onerror: () => fail(new TypeError())});
            request.open("GET", "/api/item/anchor"), request.send();
        }),
    ].map(asked => asked.then(() => "answered", error => error.name)))"""
    with tab() as reader:
        assert reader.open(copied / "asking.html").evaluate(tries) == ["TypeError"] * 6


@slow
def test_each_request_is_ours_and_is_made_once(copied):
    assert {asked.headers["User-Agent"].partition("/")[0] for asked in copied.log} == {"w3mir"}
    asked = [(each.site.url, each.path, each.body, each.headers["Accept-Language"]) for each in copied.log]
    assert len(asked) == len(set(asked))
    assert {each.method for each in copied.log} == {"GET", "POST"}


@slow
def test_answers_outlast_the_other_commands_without_a_browser(copied, tmp_path):
    no_browser = {"env": {"PATH": ""}}
    before = copied.files()
    for name in before:
        if name.startswith("_w3mir/") and not name.startswith(("_w3mir/answers", "_w3mir/renderings")):
            (copied / name).unlink()
    copied.w3mfix(**no_browser)
    assert copied.files() == before
    copied.w3mir("verify", **no_browser)
    copied.w3mir("restore", "1", tmp_path / "restored", **no_browser)
    assert Mirror(tmp_path / "restored").files() == before
    copied.w3mir("disc", tmp_path / "disc", **no_browser)
    copied.w3mir("verify", tmp_path / "disc")
    with tab() as reader:
        shown = reader.open(tmp_path / "disc" / "index.html")
        shown.fill("input[type=search]", "paraffin")
        shown.keyboard.press("Enter")
        shown.click("a[href*='lamp.html']")
        sees(shown, "A paraffin lamp")


@slow
def test_the_stored_forms(copied):
    """A later release must read these."""
    stored = {name: content for name, content in copied.files().items() if name.startswith("_w3mir/")}
    renderings = [json.loads(content) for name, content in stored.items() if "/renderings/" in name]
    (lamp,) = (each for each in renderings if each["text"] == ["A paraffin lamp"])
    assert list(lamp) == ["title", "text", "needs", "links", "withheld", "cut_short", "seconds"]
    assert [(role, len(state), request) for _, role, state, request in lamp["needs"]] == [
        (1, 64, None),
        (12290, 64, None),
    ]
    assert re.fullmatch(r"http://[\d.:]+/api/item/lamp;w3mir=answer-[0-9a-f]{20}", lamp["needs"][1][0])
    (answer,) = (content for name, content in stored.items() if "/answers/" in name and b"paraffin" in content)
    head, body = map(json.loads, answer.split(b"\n"))
    assert (list(head), body) == (["request", "status", "headers", "sha256"], "A paraffin lamp")
    assert list(head["request"]) == ["method", "url", "headers", "body", "pieces"]


ROUTER = """
const draw = path => get(`/api${path == "/" ? "/start" : path}`).then(html => {
  document.querySelector("main").innerHTML = html;
});
addEventListener("popstate", () => draw(location.pathname));
addEventListener("click", async event => {
  event.preventDefault();
  const path = event.target.pathname;
  await get(`/api/may-go?to=${path}`);
  history.pushState({}, "", path);
  draw(path);
});
draw(location.pathname);
"""


@slow
def test_an_app_is_followed_to_paths_that_its_server_does_not_know(serve, mirror):
    api = {"/api/start": '<a href="/a">first</a>', "/api/a": '<a href="/b">second</a>', "/api/b": "The far end"}
    site = by_path(serve({"/": shell(ROUTER, "<h1>App</h1>")}), {path: data(html) for path, html in api.items()})
    site.routes |= {f"/api/may-go?to=/{name}": data(True) for name in "ab"}
    rendering(mirror, site, "WARC: warc").w3mir()
    assert b"The far end" in gzip.decompress(next(mirror.root.glob("warc/*.warc.gz")).read_bytes())
    with tab() as reader:
        shown = reader.open(mirror / "index.html")
        shown.click("text=first")
        shown.click("text=second")
        sees(shown, "The far end")
        sees(reader.open(shown.url), "The far end")


@slow
def test_a_page_that_goes_by_its_query_finds_it_in_the_copy(serve, mirror):
    item = shell("document.body.click()", """<body onclick="get('/api/item' + location.search).then(show)">""")
    routes = {"/item.html": item, "/api/item": lambda asked: data(f"Item {asked.path[-1]}")}
    site = by_path(serve({"/": page("item.html?id=1", "item.html?id=2")}), routes)
    rendering(mirror, site).w3mir()
    site.close()
    for place in (from_disk, from_a_subfolder, from_serve):
        with place(mirror) as address, tab(offline=place is from_disk) as reader:
            shown = reader.open(f"{address}/index.html")
            shown.click("a[href*='id=2']")
            sees(shown, "Item 2")
            shown.reload()
            sees(shown, "Item 2")


@slow
def test_the_api_renders_from_inside_an_event_loop(serve, mirror):
    site = serve({"/": shell("show(`<a href=${'found'}.html>a</a>`)"), "/found.html": page()})
    rendering(mirror, site)
    code = "import asyncio, w3mirpy\nasync def main(): w3mirpy.mirror(w3mirpy.load_config('.'))\nasyncio.run(main())"
    subprocess.run([sys.executable, "-c", code], cwd=mirror.root, env=environment(), check=True)
    assert "found.html" in mirror.files()


@covers("Options: render", "Browser")
def test_without_a_browser_nothing_is_requested_or_written(serve, mirror):
    site = serve({"/": shell("")})
    assert "apt install chromium" in mirror.of(site, *RENDER).w3mir(expect=2, env={"PATH": ""}).err
    assert "no program at /no/such/edge" in mirror.w3mir("-e", "Browser: /no/such/edge", expect=2).err
    assert (site.log, [path.name for path in mirror.root.iterdir()]) == ([], [".w3mirrc"])


def test_pages_that_are_empty_until_scripts_run_are_counted(serve, mirror):
    words = "This page has enough words of its own to be worth reading, whatever its script may go on to do. " * 2
    site = serve(
        {
            "/": page("app.html", "list.html", "text.html", "short.html"),
            "/app.html": "<noscript>You need scripts</noscript><div id=root></div><script>a()</script>",
            "/list.html": "<h1>News</h1><ul id=news></ul><script>b()</script>",
            "/text.html": f"<p>{words}</p><div id=comments></div><script>c()</script>",
            "/short.html": "<p>Closed today.</p><script>d()</script>",
        }
    )
    for _ in range(2):
        assert "2 pages are empty until scripts run; to copy what those show, add the line  Options: render" in (
            mirror.of(site).w3mir().err
        )
    assert {each["url"] for each in mirror.report()["skipped"]} == {f"{site.url}/app.html", f"{site.url}/list.html"}


def test_a_site_cannot_pass_its_documents_off_as_our_own(serve, mirror):
    links = ("a", "b", "c;w3mir=answer-1", "d;w3mir=rendering-", "moved")
    site = serve({"/": page(*links), "/moved": redirect("/e;w3mir=answer-2")})
    site.routes |= {"/a": Answer("first", type="application/x-w3mir-answer")}
    site.routes |= {"/b": Answer("second", type="application/x-w3mir-rendering")}
    site.otherwise = lambda asked: Answer(
        asked.path[1], type="text/plain", status=200 if "w3mir" in asked.path else 404
    )
    mirror.of(site, "Fixup: run, offline").w3mir()
    kept = {data for name, data in mirror.files().items() if not name.startswith("_w3mir/")}
    assert kept >= {b"first", b"second", b"c", b"d", b"e"}
    mirror.w3mir("verify")
