"""What a fresh mirror writes into `.referers`, spelled out. Released mirrors hold these forms, so they must not drift.

Everything is read with sqlite3 and compared with literals: a name taken from the package would follow a rename.
"""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from unittest.mock import ANY

import pytest
import zstandard
from support.commands import Mirror
from support.mid_pass import SITE, on_site, through
from support.site import Answer, Site, page, picture, redirect

from w3mirpy import __version__

TOP = f"{SITE}/docs/"
ROBOTS = "User-agent: *\nDisallow: /docs/private.html\n"
DATE = "Wed, 01 Jan 2020 00:00:00 GMT"
SCANNED = (
    '<base href="/docs/"><meta name="robots" content="noarchive">'
    '<a href="a.html#top">a</a><img srcset="p.png 2x" crossorigin><svg><use href="icons.svg#i"/></svg>'
)
LINKED = (
    "a.html moved.html missing.html failing.html loop.html private.html all.zip film.mp4 radio large.bin closed.html"
    " scanned.html long.html x/x/x/x/x/ /shop/"
)
ROUTES = on_site(
    {
        "/robots.txt": Answer(ROBOTS, headers={"ETag": '"r"', "Last-Modified": DATE}),
        "/docs/sitemap.xml": f"<urlset><url><loc>{TOP}listed.html</loc><lastmod>2020-01-01</lastmod></url></urlset>",
        "/docs/": page(
            *LINKED.split(),
            '<a href="edit" data-method="post">edit</a><a href="logout">out</a>',
            f'<a href="{"n" * 8000}">long</a><script src="app.js"></script><img src="banner.zip">',
            head='<link rel="preconnect" href="/docs/hint">',
        ),
        "/docs/a.html": page("deep.html"),
        "/docs/deep.html": page("deeper.html"),
        "/docs/listed.html": page(),
        "/docs/moved.html": redirect("a.html#top"),
        "/docs/failing.html": Answer(status=500),
        "/docs/loop.html": redirect("loop.html"),
        "/docs/film.mp4": b"film",
        "/docs/radio": Answer(b"x", type="multipart/x-mixed-replace"),
        "/docs/large.bin": bytes(200_000),
        "/docs/closed.html": page("unfollowed.html", head='<meta name="robots" content="nofollow">'),
        "/docs/scanned.html": SCANNED,
        "/docs/long.html": page(*(f"/shop/{number}" for number in range(50))),
        "/docs/app.js": 'load("guess.png")',
        "/docs/guess.png": Answer(page(), type="text/html"),
        "/docs/p.png": picture(),
        "/docs/icons.svg": '<svg xmlns="http://www.w3.org/2000/svg"><g id="i"/></svg>',
    }
)
CONFIG = (
    *(f"URL: {TOP}", "Options: recurse, sitemaps", "Ignore: *.zip", "Ignore-Type: video/*", "Depth: 2"),
    *("Max-File-Size: 100k", "Retries: 0", "History: on"),
)

RESPONSE_COLUMNS = """
    status INTEGER NOT NULL DEFAULT 0, hash TEXT NOT NULL DEFAULT '', size INTEGER NOT NULL DEFAULT 0,
    type TEXT NOT NULL DEFAULT '', charset TEXT NOT NULL DEFAULT '', etag TEXT NOT NULL DEFAULT '',
    modified TEXT NOT NULL DEFAULT '', filename TEXT NOT NULL DEFAULT '', robots TEXT NOT NULL DEFAULT '',
    fetched INTEGER NOT NULL DEFAULT 0, target INTEGER NOT NULL DEFAULT 0, fragment TEXT NOT NULL DEFAULT '',
    scanned TEXT NOT NULL DEFAULT ''"""
SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, url TEXT NOT NULL, {RESPONSE_COLUMNS},
    twin INTEGER NOT NULL DEFAULT 0, adopted INTEGER NOT NULL DEFAULT 0, guest INTEGER NOT NULL DEFAULT 0,
    found INTEGER NOT NULL DEFAULT 0, gone INTEGER NOT NULL DEFAULT 0, dirty INTEGER NOT NULL DEFAULT 0,
    moved INTEGER NOT NULL DEFAULT 0, checked INTEGER NOT NULL DEFAULT 0, checked_at INTEGER NOT NULL DEFAULT 0,
    walk INTEGER NOT NULL DEFAULT 0, roles INTEGER NOT NULL DEFAULT 0, depth INTEGER NOT NULL DEFAULT 0,
    redirects INTEGER NOT NULL DEFAULT 0, nesting INTEGER NOT NULL DEFAULT 0, via INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL DEFAULT '', wanted TEXT NOT NULL DEFAULT '', listed TEXT NOT NULL DEFAULT '',
    listed_then TEXT NOT NULL DEFAULT '', outcome TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '',
    detail TEXT NOT NULL DEFAULT '');
CREATE INDEX dirty_urls ON urls (id) WHERE dirty;
CREATE INDEX moved_urls ON urls (id) WHERE moved;
CREATE INDEX twins ON urls (twin) WHERE twin;
CREATE TABLE held (id INTEGER PRIMARY KEY, heir_of INTEGER NOT NULL, {RESPONSE_COLUMNS});
CREATE INDEX heirs ON held (heir_of);
CREATE TABLE links (src INTEGER, dst INTEGER, role INTEGER NOT NULL, PRIMARY KEY (src, dst)) WITHOUT ROWID;
CREATE TABLE scans (id INTEGER PRIMARY KEY, scan BLOB NOT NULL);
CREATE TABLE queue (seq INTEGER PRIMARY KEY, id INTEGER NOT NULL);
CREATE TABLE names (fold TEXT PRIMARY KEY, path TEXT NOT NULL, doc INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, source INTEGER NOT NULL, origin TEXT NOT NULL, hash TEXT NOT NULL,
    size INTEGER NOT NULL, mtime INTEGER NOT NULL, run INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX sourceless_files ON files (source) WHERE source <= 0;
CREATE TABLE staged (temporary TEXT PRIMARY KEY, path TEXT NOT NULL, prior TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pins (hash TEXT PRIMARY KEY) WITHOUT ROWID
"""


def rows(mirror, sql, *parameters):
    with closing(sqlite3.connect(mirror / ".referers")) as db:
        return db.execute(sql, parameters).fetchall()


def meta(mirror):
    return {key: json.loads(value) for key, value in rows(mirror, "SELECT key, value FROM meta")}


def by_name(mirror, columns):
    """These columns of each URL, by what follows TOP in it."""
    return {url.removeprefix(TOP): tuple(rest) for url, *rest in rows(mirror, f"SELECT url, {columns} FROM urls")}


def packed_scan(mirror, name):
    return rows(mirror, "SELECT scan FROM scans JOIN urls USING (id) WHERE name = ?", name)[0][0]


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """A first copy of ROUTES, which tests only read."""
    mirror = Mirror(tmp_path_factory.mktemp("fresh")).configure(*CONFIG)
    with closing(Site(ROUTES)) as site:
        mirror.w3mir(env=through(site), expect=3)
    return mirror


@pytest.fixture
def small_site(serve):
    return serve(on_site({"/docs/": page("a.html", '<script src="app.js"></script>'), "/docs/a.html": page()}))


def test_the_schema(fresh):
    def tokens(statements):
        return sorted(" ".join(re.findall(r"\w+|\S", statement)) for statement in statements)

    stored = [sql for (sql,) in rows(fresh, "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")]
    assert tokens(stored) == tokens(SCHEMA.split(";"))
    assert rows(fresh, "PRAGMA user_version") == [(1,)]
    assert rows(fresh, "PRAGMA application_id") == [(int.from_bytes(b"w3mi"),)]


def test_the_meta_keys_and_their_values(fresh):
    naming = ["portable", "index.html", False, False, [[TOP, ""]], []]
    entries = [[*line.split(": "), f".w3mirrc:{number}", ""] for number, line in enumerate(CONFIG, 1)]
    counts = dict.fromkeys(("fetched", "unchanged", "removed", "failed", "dead", "done", "queued", "received"), ANY)
    manifest = (fresh / ".w3mir/snapshots/1/manifest").read_bytes()
    assert meta(fresh) == {
        "applied": "b14b2eb2bec47ed1",
        "areas": [{"declared": TOP, "directory": "", "prefix": TOP, "former": []}],
        "config": {"file": ".w3mirrc", "given": [], "entries": entries},
        "drafts": None,
        "drafts_absent": [],
        "last_run": counts | {"began": ANY, "seconds": ANY, "exit": 3, "problems": []},
        "last_run_snapshot": 1,
        "naming": naming,
        "notes": [],
        "offline": "",
        "paces": {},
        "pass": 1,
        "robots": {SITE: {"status": 200, "text": ROBOTS, "etag": '"r"', "modified": DATE, "changed": False}},
        "run": 1,
        "snapshot 1": {"manifest": hashlib.sha256(manifest).hexdigest()},
        "unfinished": None,
        "unfixed": False,
        "view": [__version__, *naming, *[False] * 6, [["Ignore", "*.zip"], ["Ignore-Type", "video/*"]], False],
        "walk": 1,
    }


def test_the_meta_keys_of_an_offline_mirror_of_a_busy_host(mirror, small_site):
    replies = [Answer(status=429, headers={"Retry-After": "0"}), "let a = 1"]
    small_site.routes[f"{TOP}app.js"] = lambda asked: replies.pop(0)
    mirror.w3mir("-r", "-e", "Fixup: offline", "-e", "Retry-Pause: 0.01", TOP, env=through(small_site))
    stored = meta(mirror)
    assert stored["paces"] == {"site.test": 0.05}
    assert stored["scripts"] == [ANY, [], [], False]
    assert re.fullmatch("[0-9a-f]{64}", stored["offline"])
    assert (stored["config"]["file"], stored["config"]["given"]) == ("", [TOP])
    assert stored["config"]["entries"][-1] == ["URL", f'"{TOP}"', "command line", ""]
    assert (-1,) in rows(mirror, "SELECT source FROM files"), "the source of a generated file"


def test_the_meta_keys_of_a_mirror_with_presets_and_a_login(mirror, small_site):
    small_site.routes[f"{SITE}/feed"] = "<rss><item><link>/a</link><pubDate>then</pubDate></item></rss>"
    (mirror / "own").write_text("Learn: m/<(?<tag>title)>/\nChanges: /feed")
    lines = "Options: recurse, trust-changes", "Preset: ./own auto cgit", "Auth-User: u", "Auth-Passwd: p"
    mirror.configure(f"URL: {TOP}", *lines).w3mir(env=through(small_site))
    stored = meta(mirror)
    assert stored["presets"] == {
        "detected": "",
        "at": TOP,
        "shipped": {"cgit": ANY},
        "hosts": ["site.test"],
        "values": {"./own": {"tag": "title"}, "cgit": {}},
    }
    assert stored["presets"]["shipped"]["cgit"][0] == ["Detect", ANY, "preset cgit:3", ""]
    assert stored["config"]["entries"][3:5] == [
        ["Site", "site.test", "preset ./own", ""],
        ["Changes", "/feed", "preset ./own:2", ""],
    ]
    assert stored["feeds"] == {f"sitemap:{SITE}/feed": [f"then {SITE}/a"]}
    assert (stored["full_pass"], stored["logged_in"]) == ({"pass": 1, "began": ANY}, True)


def test_the_words_for_outcomes_and_reasons(fresh):
    words = by_name(fresh, "outcome, reason")
    expected = {
        "a.html": ("fetched", ""),
        "moved.html": ("redirected", ""),
        "missing.html": ("dead", "404 Not Found"),
        "loop.html": ("dead", "redirect loop"),
        "failing.html": ("failed", "500 Internal Server Error"),
        "private.html": ("skipped", "robots.txt"),
        "guess.png": ("skipped", "wrong guess"),
        "large.bin": ("skipped", "too large"),
        "radio": ("skipped", "live stream"),
        f"{SITE}/shop/": ("excluded", "outside the scope"),
        "all.zip": ("excluded", "ignored by a rule"),
        "film.mp4": ("excluded", "ignored type"),
        "deeper.html": ("excluded", "deeper than Depth"),
        "logout": ("excluded", "link that acts"),
        "unfollowed.html": ("excluded", "nofollow"),
        "hint": ("excluded", "nothing to fetch"),
        "x/x/x/x/x/": ("excluded", "trap"),
        "n" * 8000: ("excluded", "address too long"),
    }
    assert {name: words.get(name) for name in expected} == expected


def test_the_words_that_need_other_runs(mirror, small_site):
    mirror.configure(f"URL: {TOP}").w3mir(env=through(small_site))
    assert by_name(mirror, "outcome, reason")["a.html"] == ("excluded", "recurse is off")
    mirror.w3mir(env=through(small_site))
    assert by_name(mirror, "outcome, reason")[""] == ("unchanged", "")


def test_the_bits_of_roles_and_the_key_of_a_sitemap(fresh):
    roles = by_name(fresh, "roles")
    expected = {"a.html": 1, "app.js": 2, "guess.png": 4, "edit": 8, "unfollowed.html": 16, "hint": 32}
    expected |= {"sitemap.xml": 64 | 4, "": 128 | 1, "listed.html": 256 | 1}
    assert {name: roles[name][0] for name in expected} == expected
    assert by_name(fresh, "key")["sitemap.xml"] == (f"sitemap:{TOP}sitemap.xml",)


def test_a_new_page_that_failed_has_status_500(fresh):
    assert by_name(fresh, "status, hash")["failing.html"] == (500, "")


def test_an_unfinished_pass(mirror, small_site):
    signature = "3fde0fea22d5f3bf"
    mirror.configure(f"URL: {TOP}", "Options: recurse")
    mirror.w3mir("-e", "Max-Files: 1", env=through(small_site), expect=3)
    assert meta(mirror)["unfinished"] == signature
    assert "applied" not in meta(mirror)
    queued = rows(mirror, "SELECT seq >> 48, url, outcome FROM queue JOIN urls USING (id) ORDER BY url")
    assert queued == [(2, f"{TOP}a.html", "queued"), (2, f"{TOP}app.js", "queued")]

    mirror.w3mir(env=through(small_site))
    assert (meta(mirror)["unfinished"], meta(mirror)["applied"]) == (None, signature)


# Flags that stand side by side in a signature are on in different cases, so that a change in their order shows.
SIGNATURES = {
    "names": {
        "config": [
            *("Options: recurse, lowercase", "Fixup: noindex, pdf, offline", "Names: native", "Index-name: top.html"),
            *(f"Also: {SITE}/more/ more", "Apply: s/old/new/"),
        ],
        "applied": "aadebc9c23efa29b",
        "naming": ["native", "top.html", True, False, [[TOP, ""], [f"{SITE}/more/", "more"]], ["s/old/new/"]],
        "rest of view": [True, True, False, False, False, False, [], True],
        "scanned": "2+1",
    },
    "rules": {
        "config": [
            *("Options: requisites, lowercase, abs", "Fixup: noindex, placeholders", "Strip-Query: utm_* sid"),
            *("Ignore: *.a", "Fetch: *.b", "Ignore-RE: m/c$/", "Fetch-RE: m/d$/"),
            *("Ignore-Type: e/*", "Fetch-Type: f/*", "Header: <hr>"),
        ],
        "applied": "adadd12fffc3987c",
        "naming": ["portable", "index.html", True, True, [[TOP, ""]], []],
        "rest of view": [
            *(True, False, True, False, True, False),
            [
                *(["Strip-Query", "utm_* sid"], ["Ignore", "*.a"], ["Fetch", "*.b"], ["Ignore-RE", "m/c$/"]),
                *(["Fetch-RE", "m/d$/"], ["Ignore-Type", "e/*"], ["Fetch-Type", "f/*"], ["Header", "<hr>"]),
            ],
            False,
        ],
        "scanned": "2(?:utm_[^=]*|sid)(?:=.*)?",
    },
    "starts": {
        "config": [
            *("Options: recurse, sitemaps", "Fixup: pdf, placeholders", "Remove-Nomirror: yes", "Depth: 3"),
            *(f"Also-queue: {SITE}/more/ more", f"Queue: {TOP}a.html", f"Sitemap: {SITE}/map.xml", "Robot-Rules: off"),
        ],
        "applied": "41ed819b8238c087",
        "naming": ["portable", "index.html", False, False, [[TOP, ""], [f"{SITE}/more/", "more"]], []],
        "rest of view": [False, True, True, True, False, False, [], False],
        "scanned": "2",
    },
}


@pytest.mark.parametrize("case", SIGNATURES.values(), ids=SIGNATURES)
def test_the_signatures(case, mirror, small_site):
    """If one came out otherwise, a released mirror would be walked, renamed, rewritten or scanned anew."""
    small_site.routes |= on_site({"/more/": page(), "/map.xml": f"<urlset><url><loc>{TOP}</loc></url></urlset>"})
    mirror.configure(f"URL: {TOP}", *case["config"]).w3mir(env=through(small_site))
    stored = meta(mirror)
    assert stored["naming"] == case["naming"]
    assert stored["view"] == [__version__, *case["naming"], *case["rest of view"]]
    assert (stored["applied"], by_name(mirror, "scanned")[""][0]) == (case["applied"], case["scanned"])


def test_the_order_of_the_fields_of_a_scan(fresh):
    version, codec, links, edits, base, robots, problems = json.loads(packed_scan(fresh, "scanned.html"))
    assert (version, codec, base, robots, problems) == (2, "utf-8", TOP, ["noarchive"], [])
    assert edits == [[0, 20, ""], [109, 120, ""]]
    # url, written, role, syntax, use, size, fragment, spans, edits
    assert links == [
        [f"{TOP}a.html", "a.html", 1, "h", "", 6, "", [69, 79], []],
        [f"{TOP}p.png", "p.png", 2, "sh", "", 5, "", [99, 104], []],
        [f"{TOP}icons.svg", "icons.svg", 2, "h", "sprite", 11, "#i", [137, 148], [[126, 126, ""]]],
    ]


def test_a_long_scan_is_compressed(fresh):
    assert len(json.loads(zstandard.decompress(packed_scan(fresh, "long.html")))[2]) == 50


def test_the_keys_of_the_report(fresh):
    report = fresh.report()
    assert set(report) == {
        *("urls", "began", "seconds", "exit", "problems", "fetched", "unchanged", "removed", "received", "sizes"),
        *("notes", "failed", "skipped", "kept_from_display", "gone", "outside", "robots", "withheld", "cut_short"),
        "outside_documents",
    }
    sizes = report["sizes"]
    assert set(sizes) == {"total", "folders", "types"}
    for share in (sizes["total"], sizes["folders"][0], sizes["types"][0]):
        assert set(share) == {"name", "files", "bytes", "kinds"}
    assert set(sizes["total"]["kinds"]) == {"pages", "pictures", "styles and scripts"}
    assert set(report["failed"][0]) == {"url", "reason", "referers", "dead"}
    assert set(report["skipped"][0]) == {"url", "reason", "detail"}
    assert report["kept_from_display"] == {".w3mirrc:3: Ignore: *.zip": [f"{TOP}banner.zip"]}
    for outside in (report["outside"][0], report["outside"][0]["folders"][0]):
        assert set(outside) == {"prefix", "links", "also", "folders"}
    assert set(report["robots"][0]) == {"origin", "status", "text", "changed", "kept_out"}
