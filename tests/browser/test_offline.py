"""`Fixup: offline`: a site's scripts do from disk what they do from the server."""

import base64
import re
import zlib

import pytest
from support.browser import tab
from support.commands import Mirror
from support.discs import extracted
from support.rendering import hosted
from support.site import Answer, Site, page, picture, redirect

OFFLINE = "Fixup: run, offline"
WASM = b"\0asm\1\0\0\0\1\5\1`\0\1\x7f\3\2\1\0\7\5\1\1f\0\0\n\6\1\4\0A*\x0b"

# Each probe is an expression, run in the page, and what it must come to.
PROBES = {
    "fetch": ('fetch("../data/a.json?v=2").then(r => r.json())', {"word": "größe"}),
    "fetch from the top": (
        'fetch(new Request("/site/data/a.json")).then(r => r.headers.get("content-type"))', "application/json"),
    "fetch by location": ('fetch(new URL("../data/rows.csv", location.href)).then(r => r.text())', "a,b"),
    "fetch by origin": ('fetch(location.origin + "/site/data/rows.csv").then(r => r.text())', "a,b"),
    "fetch by Firefox's origin": (
        'fetch(location.origin.replace("file://", "null") + "/site/data/rows.csv").then(r => r.text())', "a,b"),
    "fetch with a query": ('fetch("/site/api?id=7").then(r => r.json())', 7),
    "fetch through a redirect": ('fetch("/site/old.json").then(r => r.json())', {"word": "größe"}),
    "fetch what is not there": ('fetch("nothing.json").then(r => [r.ok, r.status])', [False, 404]),
    "fetch a page": ('fetch("/site/other/").then(r => r.text()).then(t => /href="(.*?)"/.exec(t)[1])', "/site/"),
    "wasm": ('WebAssembly.instantiateStreaming(fetch("/site/f.wasm")).then(w => w.instance.exports.f())', 42),
    "xhr": ('xhr("../data/a.json", "json")', [200, {"word": "größe"}]),
    "xhr in an old encoding": ('xhr("../data/latin.txt", "text")', [200, "größe"]),
    "xhr of what is not there": ('xhr("nothing.json", "json")', [404, None]),
    "worker": ('ask(new Worker("/site/js/worker.js"), 20)', ["started", 41, "größe", "/site/js/worker.js"]),
    "module worker": ('ask(new Worker("../js/module-worker.js", {type: "module"}), 1)', ["module", 1, 1]),
    "modules run in order, once": ("order", ["shared", "first", "inline", "ready"]),
    "modules in a cycle": ('import("../js/even.js").then(m => [m.even(10), m.even(7)])', [True, False]),
    "import from a classic file": ("lazily()", "/site/js/shared.js"),
    "import map": ('import("lib/shared.js").then(m => m.count)', 1),
    "json module": ('import("../js/table.js").then(m => m.word)', "größe"),
    "import what is not there": ('import("./nothing.js").catch(e => e.name)', "TypeError"),
    "a module's text": ('import("../js/shared.js").then(m => m.text)', 'import "./x.js"; location.href'),
    "added script": ('added("script", {crossOrigin: "", src: "/site/js/added.js"}).then(() => fromAdded)', "classic"),
    "added module": ('added("script", {type: "module", src: "/site/js/late.js"}).then(() => fromLate)', 1),
    "added module, type last": ('added("script", {src: "/site/js/later.js", type: "module"}).then(() => fromLater)', 1),
    "added style": ('added("link", {rel: "stylesheet", href: "/site/s.css", crossOrigin: ""})'
        ".then(() => getComputedStyle(document.body).width)", "77px"),
    "added picture": ('added("img", {src: "/site/a:b.png"}).then(i => i.width)', 16),
    "picture in markup": ('marked(`<img src="${"/site/a:b.png"}">`)', 16),
    "our scripts are not seen": ("document.scripts[0].type", "importmap"),
}  # fmt: skip
PROBING = """
<script type="importmap">{"imports": {"lib/": "/site/js/"}}</script>
<script>var order = []</script>
<script type="module" src="/site/js/first.js"></script>
<script type="module">
  import {count} from "../js/shared.js";
  order.push(import.meta.url.endsWith("/site/guide/probes.html") && "inline");
  addEventListener("DOMContentLoaded", () => order.push("ready"));
</script>
<!-- <script type="module">import "./commented.js"</script> -->
<p title='<script type="module">'></p>
<script src="../js/classic.js"></script>
<script>
const xhr = (url, responseType) => new Promise(done => {
  const request = Object.assign(new XMLHttpRequest(), {responseType});
  request.onload = () => done([request.status, request.response]);
  request.open("GET", url);
  request.send();
});
const ask = (worker, question) => new Promise(done => {
  const early = [];
  worker.onmessage = ({data}) => Array.isArray(data) ? done([...early, ...data]) : early.push(data);
  worker.postMessage(question);
});
const added = (tag, properties) => new Promise((done, onerror) => {
  const element = Object.assign(document.createElement(tag), properties, {onload: () => done(element), onerror});
  document.body.append(element);
});
const marked = markup => new Promise(done => {
  document.body.insertAdjacentHTML("beforeend", markup);
  document.body.lastChild.onload = event => done(event.target.width);
});
const probes = {PROBES};
</script>
""".replace("PROBES", ",".join(f'"{name}": () => {code}' for name, (code, _) in PROBES.items()))
LINKING = """<p id="links"><a id="original" href="$SITE/elsewhere">original</a></p>
<button id="jump" onclick="location.href = '/site/' + 'other'">jump</button>
<script>
for (const [id, href] of [["top", "/site/other/#part"], ["folder", "../other/"], ["moved", "/site/other"],
                          ["absent", "/site/absent" + "/"]])
  links.insertAdjacentHTML("beforeend", ` <a id="${id}" href="${href}">${id}</a>`);
links.append(Object.assign(document.createElement("a"), {id: "above", href: "../../above/", text: "above"}));
setTimeout(() => links.append(Object.assign(document.createElement("a"),
  {id: "absolute", href: "$SITE/site/other/?q=1", text: "absolute"})));
</script>"""
ROUTES = {
    "/site/": page("guide/probes.html", "guide/links.html", "other", "plain.html"),
    "/site/plain.html": page(),
    "/site/guide/probes.html": f"<!doctype html><meta charset=utf-8><body>{PROBING}",
    "/site/guide/links.html": page(LINKING),
    "/site/other": redirect("/site/other/"),
    "/site/other/": page("/site/", text="the other page"),
    **dict.fromkeys(("/site/data/a.json", "/site/data/a.json?v=2"), '{"word": "größe"}'),
    "/site/old.json": redirect("/site/data/a.json"),
    "/site/api?id=7": Answer("7", type="application/json"),
    "/site/data/rows.csv": Answer("a,b", type="text/csv"),
    "/site/data/latin.txt": Answer("größe".encode("latin-1"), type="text/plain; charset=iso-8859-1"),
    "/site/f.wasm": Answer(WASM, type="application/wasm"),
    "/site/s.css": "body { width: 77px }",
    "/site/a:b.png": picture(),
    "/site/js/worker.js": """postMessage("started"); importScripts("double.js");
        onmessage = async ({data}) => { importScripts("one.js");
            const {word} = await (await fetch("../data/a.json")).json();
            postMessage([double(data) + one, word, location.pathname]) }""",
    "/site/js/double.js": "const double = x => 2 * x",
    "/site/js/one.js": "var one = 1",
    "/site/js/module-worker.js": """import {count} from "./shared.js";
        onmessage = e => postMessage(["module", count, e.data])""",
    "/site/js/shared.js": """self.order?.push("shared"); export const count = self.runs = (self.runs ?? 0) + 1;
        export const url = import.meta.url, text = 'import "./x.js"; location.href'""",
    "/site/js/first.js": 'import "./shared.js"; order.push("first")',
    "/site/js/even.js": 'import {odd} from "./odd.js"; export const even = n => !n || odd(n - 1)',
    "/site/js/odd.js": 'import {even} from "/site/js/even.js"; export const odd = n => !!n && even(n - 1)',
    "/site/js/table.js": 'import table from "../data/a.json" with {type: "json"}; export const {word} = table',
    "/site/js/classic.js": 'const lazily = () => import("./shared.js").then(m => new URL(m.url).pathname)',
    "/site/js/added.js": 'var fromAdded = "classic"',
    "/site/js/late.js": 'import {count} from "./shared.js"; self.fromLate = count',
    "/site/js/later.js": 'import {count} from "./shared.js"; self.fromLater = count',
}  # fmt: skip


def outcomes(browser, address):
    browser.open(address).wait_for_function("order.includes('ready')")
    return {name: browser.page.evaluate("name => probes[name]()", name) for name in PROBES}


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    site = Site(ROUTES)
    mirror = Mirror(tmp_path_factory.mktemp("offline") / "a b#é").of(site, OFFLINE, path="/site/")
    mirror.w3mir()
    yield site, mirror
    site.close()


def test_scripts_do_from_a_disc_what_they_do_from_the_server(copied, tmp_path):
    site, mirror = copied
    expected = {name: value for name, (_, value) in PROBES.items()}
    with tab(offline=False) as browser:
        assert outcomes(browser, f"{site.url}/site/guide/probes.html") == expected
    mirror.w3mir("disc", tmp_path / "disc.iso")
    [burned] = extracted(tmp_path / "disc.iso").rglob("probes.html")
    for path in (mirror / "guide/probes.html", burned):
        with tab() as browser:
            assert outcomes(browser, path) == expected
            assert browser.errors == []
            assert [url for url in browser.failed if not url.startswith("file:")] == []


def test_links_that_scripts_make_lead_to_files_or_else_to_the_site(copied):
    site, mirror = copied
    other = (mirror / "other/index.html").as_uri()
    with tab() as browser:
        shown = browser.open(mirror / "guide/links.html")
        shown.wait_for_selector("#absolute")
        assert dict(shown.evaluate("[...document.links].map(a => [a.id, a.href])")) == {
            "original": f"{site.url}/elsewhere",
            "top": f"{other}#part",
            "folder": other,
            "moved": other,
            "absent": f"{site.url}/site/absent/",
            "above": f"{site.url}/above/",
            "absolute": f"{other}?q=1",
        }
        shown.click("#jump")
        shown.wait_for_url(other)


def test_scripts_do_the_same_from_a_folder_of_another_server(copied):
    site, mirror = copied
    asked_before = len(site.log)
    with hosted(mirror.root) as address, tab(offline=False) as browser:
        assert outcomes(browser, f"{address}/guide/probes.html") == {name: value for name, (_, value) in PROBES.items()}
        assert browser.errors == []
    assert site.log[asked_before:] == []


def test_pages_without_scripts_and_scripts_without_need_stay_as_served(copied):
    _, mirror = copied
    for name in ("plain.html", "js/worker.js", "js/shared.js", "js/added.js"):
        assert mirror.text(name) == ROUTES[f"/site/{name}"]
    probes = mirror.text("guide/probes.html")
    assert '<!-- <script type="module">import "./commented.js"</script> -->' in probes
    assert """<p title='<script type="module">'>""" in probes


def copies(mirror):
    packed = [data for name, data in mirror.files().items() if name.startswith("_w3mir/copies/")]
    return sorted(zlib.decompress(base64.b64decode(re.search(rb',"(.*)"', data)[1])) for data in packed)


def test_it_is_part_of_the_view(serve, mirror, tmp_path):
    script = 'fetch("a.json"); const later = () => import("./app.js")'
    routes = {"/": page('<script src="app.js"></script>', "b.html"), "/b.html": page(), "/app.js": script}
    site = serve(routes | {"/a.json": "1"})
    mirror.of(site, "History: on").w3mir()
    plain = mirror.files()

    mirror.of(site, "History: on", OFFLINE).w3mfix()
    assert b"1" in copies(mirror)
    assert mirror.text("app.js") != script
    assert mirror.dangling() == []
    site.routes["/a.json"] = "2"
    mirror.w3mir()
    first = mirror.files()
    assert b"2" in copies(mirror)
    assert b"1" not in copies(mirror)

    mirror.w3mir("restore", "latest", tmp_path / "restored")
    assert Mirror(tmp_path / "restored").files() == first
    (mirror / "_w3mir/offline.js").write_text("damaged")
    assert "_w3mir/offline.js" in (ran := mirror.w3mir("verify", expect=1)).err + ran.out
    mirror.w3mir()
    assert mirror.files() == first

    mirror.of(site, "History: on").w3mfix()
    assert mirror.files() == plain | {"a.json": b"2"}


def test_pages_get_copies_only_for_scripts_that_read_pages_and_without_cut_sections(serve, mirror):
    text = page('<script src="s.js"></script>', text="<!--NO MIRROR-->private<!--/NO MIRROR-->public")
    site = serve({"/": text, "/s.js": "fetch(url)"})
    mirror.of(site, OFFLINE, "Remove-Nomirror: on").w3mir()
    assert copies(mirror) == []
    site.routes["/s.js"] = "fetch(url).then(r => r.text()).then(t => new DOMParser().parseFromString(t, type))"
    mirror.w3mir()
    [copy] = copies(mirror)
    assert b"<p>public</p>" in copy
