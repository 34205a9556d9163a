"""What `Fixup: offline` reads out of scripts: their code, their imports, and the files that they load."""

import base64
import gzip
import random

import pytest
from support.browser import tab

from w3mirpy.links import media
from w3mirpy.links.scripts.discover import discover, reads
from w3mirpy.links.scripts.lexer import code_of
from w3mirpy.links.scripts.script import Script
from w3mirpy.links.splicing import splice

TOP = "http://h/site/"


def found(path, text):
    data, url = text if isinstance(text, bytes) else text.encode(), TOP + path
    kind = media.expected_at(url) or media.BINARY
    assert reads(url, kind)
    return {each.removeprefix(TOP) for each in discover(data, url, kind, (TOP + "guide/a.html", TOP))}


@pytest.mark.parametrize(
    "script",
    [
        'a = \'no\' + "no \\" no" + yes // no',
        "/* no ' */ yes / 2 / yes",
        "x = /no[/'\"]no/g.test(yes)",
        "if (yes(1)) /no'/.test(yes); (yes) / yes / 2",
        "return /no/; a.return / yes / 2; i++ / yes / 2",
        "`no ${yes + `no ${{a: yes}.a} no`} no \\` $ {no}` + yes",
        "#!no\n<!-- no\nyes",
    ],
)
def test_code_is_told_from_text(script):
    code = code_of(script.encode())
    assert len(code) == len(script)
    assert b"no" not in code
    assert code.count(b"yes") == script.count("yes")


@pytest.mark.parametrize("script", ["'open", "`open ${", "/* open", "f(", "x = /open\n/"])
def test_what_is_not_a_script_is_not_changed(script):
    assert Script(script.encode() + b" location.href", module=True).edits("") == []


def test_imports_are_found_in_every_form_and_not_in_text():
    script = """import"a";import b,{c as from}from'b';import * as d from "c"
        import {\n e, // import "no"\n "f-g" as h\n} from "d"; export*from"e"; export {i} from "f"; export {j}
        x.import("no"); const k = 'import l from "no"'; import("no")"""
    assert sorted(Script(script.encode()).imports()) == list("abcdef")


def test_a_rewritten_script_sees_the_pretended_address_and_means_the_same_otherwise():
    sees = [
        "location.pathname",
        "window.location.pathname",
        "(w => w.location.pathname)(window)",
        "window?.location?.pathname",
        "(() => { const {pathname} = location; return pathname })()",
        "(() => { const {location: {pathname: p}} = window; return p })()",
        "(() => { const l = location; return [l][0].pathname })()",
        "[...location.pathname].join('')",
        "`${location.pathname}`",
    ]
    same = [
        "(location => location.href)({href: 1})",
        "((a, location) => ({location}).location)(0, 1)",
        "((o) => ([o.location] = [1], o.location))(Object.create(null))",
        "((o) => (new o.URL).n)({URL: class { n = 1 }})",
        "((o) => o.href())({n: 1, href() { return this.n }})",
        "((o) => o?.a.href ?? 1)(null)",
        "({import(a) { return a }}).import(1)",
        "new (class { #a = {href: 1}; b = this.#a.href })().b",
        "(() => { let a = 1\nlocation.href\nreturn a })()",
        "'window.location.href'.length / 20",
    ]
    source = f"var result = [{','.join(sees + same)}]".encode()
    rewritten = splice(source, Script(source, module=True).edits("")).decode()
    helper = """var fake = {pathname: "/fake"};
        var __w3mir = {seen: x => x === location ? fake : x === window ? {location: fake} : x};"""
    with tab() as browser:
        assert browser.page.evaluate("text => (0, eval)(text + ';result')", rewritten) == (
            ["blank"] * len(sees) + [1] * len(same)
        )
        assert browser.page.evaluate("text => (0, eval)(text + ';result')", helper + rewritten) == (
            ["/fake"] * len(sees) + [1] * len(same)
        )


@pytest.mark.parametrize(
    "runtime",
    [
        'r.u=e=>"js/"+({1:"main"}[e]||e)+"."+{1:"aa",2e3:"bb"}[e]+".js",r.p="/site/"',
        'r.u=function(e){return"js/"+(({1:"main"})[e]||e)+"."+({1:"aa",2000:"bb"})[e]+".js"}',
        's.src=function(e){return a.p+"js/"+({1:"main"}[e]||e)+"."+{1:"aa",2e3:"bb"}[e]+".js"}(e)',
        'r.u=e=>`js/${{1:"main"}[e]??e}.${{1:"aa",2e3:"bb"}[e]}.js`',
        'r.u = (id) => {\n return "js/" + ({"1":"main"}[id] || id) + "." + {"1":"aa","2000":"bb"}[id] + ".js";\n}',
        'r.u=e=>1===e?"js/main.aa.js":"js/"+e+".bb.js";r.e(2e3)',
    ],
)
def test_chunk_names_in_each_spelling(runtime):
    assert found("js/runtime.js", runtime) == {"js/main.aa.js", "js/2000.bb.js"}


def packed(*numbers):
    return base64.b64encode(bytes(numbers)).decode()


RUSTDOC = """<meta name="rustdoc-vars" data-root-path="../" data-static-root-path="../static/" data-current-crate="c"
    data-resource-suffix="-1" data-search-js="s.js" %s>"""
PAGEFIND = b"pagefind_dcd\x84a1\x81\x83bp1\x18\x99\x60\x81\x83aaazbi1\x81\x82akbf1"
SITES = [
    ("js/a.js", 'fetch(root + "/index/all.json"); `${x}more.wasm`', {"index/all.json", "js/more.wasm"}),
    ("js/a.js", 'fetch("/site/api/list"); x.open("GET", "rows?n=1")', {"api/list", "guide/rows?n=1"}),
    ("a/b/c.js", 'new URL("search/index.json", base)', {"search/index.json"}),
    ("js/a.js", 'h.pushState("popstate", pathname, [{path:"/site/search"}])', {"search"}),
    ("data/list.json", '["parts/1.json"]', {"data/parts/1.json", "guide/parts/1.json"}),
    ("a.html", '<script type=module src=m.js></script><link rel=modulepreload href="p.lean.js">',
        {"m.js", "p.lean.js", "p.js"}),
    ("js/@localSearchIndexroot.1.js", """export default '{"documentIds":{"0":"/site/lone#top"}}'""", {"lone"}),
    ("assets/js/1.js", '"search-index{dir}.json?_=1"', {"search-index.json?_=1"}),
    ("2.1/a.html", '<html class="docs-doc-page"><link rel="canonical" href="https://x/site/2.1/a">',
        {"2.1/search-index.json"}),
    ("search/search_index.json", '{"config":{"lang":["ja"]},"docs":[{"location":"lone/"}]}',
        {"lone/", "search/lunr.ja.js", "assets/javascripts/lunr/min/lunr.ja.min.js",
            "assets/javascripts/lunr/tinyseg.js"}),
    ("c/a.html", RUSTDOC % 'data-stringdex-js="x.js"', {"static/s.js", "static/x.js", "search.index/root-1.js"}),
    ("c/a.html", RUSTDOC % "", {"search-index-1.js", "search.desc/c/c-desc-0--1.js"}),
    ("search.desc/c/c-desc-0-.js", 'loadedDescShard("c", 0, "")', {"search.desc/c/c-desc-1-.js"}),
    ("search.index/root.js", """rr_('{"name":{"H":"%s"}}')""" % packed(*range(12)),  # noqa: UP031
        {"search.index/name/000102030405.js", "search.index/name/060708090a0b.js"}),
    ("search.index/0123456789ab.js", f'rn_("{packed(0, 1, 97, 0, 0, 1, 7, 0, 0, 0, 0, 1, 0x80, 1, *b"abcdef", 98)}")',
        {"search.index/616263646566.js"}),
    ("search.index/0123456789.js", f'rn_("{packed(1, 0x40, 0x85, 1, 0, 0, 0, 1, 0x80, 0x83, *b"abcdefghij")}")',
        {"search.index/6162636465.js", "search.index/666768696a.js"}),
    ("navtreedata.js", 'var N =\n[\n [ "A", "a.html", "a_dup" ]\n];\nvar NAVTREEINDEX =\n[\n"a.html",\n"b.html"\n];',
        {"a_dup.js", "navtreeindex0.js", "navtreeindex1.js"}),
    ("search/searchdata.js", 'var indexSectionsWithContent =\n{\n 0: "abcdefghijü"\n};\n'
        'var indexSectionNames =\n{\n 0: "all"\n};',
        {"search/all_0.js", "search/all_a.js"}),
    ("js/ui.js", "import(`${path}pagefind.js`)", {"pagefind/pagefind.js"}),
    ("pagefind/pagefind-entry.json", '{"en":{"hash":"en_1","wasm":"en"}}',
        {"pagefind/pagefind.en_1.pf_meta", "pagefind/wasm.en.pagefind"}),
    ("pagefind/a.pf_meta", gzip.compress(PAGEFIND, mtime=0),
        {"pagefind/fragment/p1.pf_fragment", "pagefind/index/i1.pf_index", "pagefind/filter/f1.pf_filter"}),
    ("index.html", "<script>window.$docsify = {}</script>", {"README.md", "_sidebar.md"}),
    ("_sidebar.md", "[a](a.md) [b](/b?id=c) [d](d/)", {"guide/a.md", "guide/b.md", "guide/d/README.md"}),
]  # fmt: skip


@pytest.mark.parametrize(("path", "text", "expected"), SITES, ids=[path for path, *_ in SITES])
def test_what_generators_load(path, text, expected):
    assert found(path, text) >= expected


def test_ordinary_scripts_and_files_cost_no_requests():
    assert (
        found("js/a.js", 'const a = "some.text", b = x + ".js", c = ["guide/a.md"]; fetch(url); fetch("/x", post)')
        == set()
    )
    assert not reads(TOP + "a.png", "image/png")


def test_damaged_files_raise_nothing():
    rng = random.Random(1)
    for path, text, _ in SITES * 40:
        data = bytearray(PAGEFIND if isinstance(text, bytes) else text.encode())
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice([*b"\"'`/{}[]\\\xff\0A", rng.randrange(256)])
        assert all(
            url.startswith(("http:", "https:"))
            for url in discover(bytes(data), TOP + path, media.expected_at(TOP + path), ())
        )
