"""`w3mir export`: what each form holds, and what is refused."""

import base64
import gzip
import hashlib
import json
import os
import subprocess
import zipfile

import pytest
from libzim.reader import Archive
from libzim.search import Query, Searcher
from support.commands import Mirror, command, environment
from support.covering import covers
from support.discs import listing, titled
from support.evidence import fingerprint, make_key, ssh_keygen_accepts
from support.pdfs import make_pdf
from support.readers import assert_wacz_is_valid, assert_zimcheck_passes
from support.site import Answer, page, picture, redirect
from support.warcs import checked_warcs, of_kind

FORMS = ("zim", "wacz", "jsonl")
TEA = titled(
    "Tea",
    '<a href="#text">Jump to content</a><nav><a href="/">Home</a></nav>'
    '<main><h1>Oolong</h1><p>Steep it <a href="/old">briefly</a>.<img src="/cup.png"></main><footer>Imprint</footer>',
)


@pytest.fixture
def site(serve):
    latin = Answer("<title>Café</title><p>Crème brûlée".encode("latin-1"), type="text/html; charset=latin-1")
    quoting = titled("Quoting", '<a href="">This page</a> has &lt;a href="nowhere.html"&gt;')
    routes = {"/tea.html": TEA, "/café.html": latin, "/quoting.html": quoting, "/book.pdf": make_pdf()}
    return serve(listing(routes | {"/old": redirect("/quoting.html"), "/cup.png": picture(), "/empty.css": ""}))


def lines_of(data):
    return [json.loads(line) for line in data.splitlines()]


def test_json_lines_have_the_main_text_of_each_page_and_pdf(site, mirror, tmp_path):
    mirror.of(site).w3mir()
    out = tmp_path / "text.JSONL"
    assert "5 pages" in mirror.w3mir("export", out).out
    lines = {line["file"]: line for line in lines_of(out.read_bytes())}
    assert set(lines) == {"index.html", "tea.html", "café.html", "quoting.html", "book.pdf"}
    assert lines["tea.html"].pop("fetched").endswith("Z")
    assert lines["tea.html"] == {
        "url": f"{site.url}/tea.html",
        "mirror": "mirror",
        "file": "tea.html",
        "type": "text/html",
        "title": "Tea",
        "text": "Oolong\nSteep it briefly.",
        "links": [f"{site.url}/", f"{site.url}/old"],
        "sha256": hashlib.sha256(TEA.encode()).hexdigest(),
    }
    assert lines["café.html"]["text"] == "Crème brûlée" and "follow" in lines["book.pdf"]["text"].lower()


@covers("Title")
def test_a_zim_passes_zimcheck_and_is_searched_by_its_main_text(site, mirror, tmp_path):
    mirror.of(site, "Title: Tea & cake").w3mir()
    out = tmp_path / "tea.zim"
    assert mirror.w3mir("export", "-q", out).out == ""
    book = Archive(out)

    def found(words):
        return list(Searcher(book).search(Query().set_query(words)).getResults(0, 10))

    assert book.main_entry.get_item().path == "mirror/index.html" and book.get_metadata("Title") == b"Tea & cake"
    assert found("oolong") == ["mirror/tea.html"] and found("follow") == ["mirror/book.pdf"] and not found("imprint")
    assert "Crème brûlée" in bytes(book.get_entry_by_path("mirror/café.html").get_item().content).decode()
    assert_zimcheck_passes(out)


def test_a_wacz_without_recordings_holds_the_originals_marked_as_reconstructed(site, mirror, tmp_path):
    mirror.of(site).w3mir()
    mirror.w3mir("export", out := tmp_path / "tea.wacz")
    zipfile.ZipFile(out).extractall(tmp_path / "in")
    [records] = checked_warcs(tmp_path / "in/archive")
    replies = {record.fields["WARC-Target-URI"]: record for record in of_kind("response", records)}
    assert all("W3mir-Reconstructed" in record.fields for record in replies.values())
    assert replies[f"{site.url}/tea.html"].block.endswith(TEA.encode())
    assert f"Location: {site.url}/quoting.html".encode() in replies[f"{site.url}/old"].block
    index = gzip.decompress((tmp_path / "in/indexes/index.cdx.gz").read_bytes()).splitlines()
    assert index == sorted(index) and len(index) == len(replies)
    _, *pages = lines_of((tmp_path / "in/pages/pages.jsonl").read_bytes())
    assert {each["title"]: each["text"] for each in pages}["Café"] == "Crème brûlée"


@pytest.mark.slow
def test_a_signature_covers_the_recorded_warc_files(site, mirror, tmp_path):
    key = make_key(tmp_path / "key")
    mirror.of(site, "WARC: warc", f"Sign-Key: {key}").w3mir()
    site.routes["/tea.html"] = titled("Tea", "Sold out")
    mirror.w3mir()
    mirror.w3mir("export", out := tmp_path / "tea.wacz")
    assert_wacz_is_valid(out)
    assert fingerprint(key) in mirror.w3mir("verify", out).out

    with zipfile.ZipFile(out) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    (package := tmp_path / "package").write_bytes(members["datapackage.json"])
    digest = json.loads(members["datapackage-digest.json"])
    (tmp_path / "package.sig").write_bytes(base64.b64decode(digest["sshSignature"]))
    assert ssh_keygen_accepts(package, key)
    listed = {each["path"]: each["hash"] for each in json.loads(package.read_bytes())["resources"]}
    recorded = {f"archive/{path.name}": path.read_bytes() for path in (mirror / "warc").glob("*.warc.gz")}
    assert len(recorded) == 2 and set(recorded) == {name for name in members if name.startswith("archive/")}
    assert all(listed[name] == f"sha256:{hashlib.sha256(data).hexdigest()}" for name, data in recorded.items())

    def verified(changes):
        with zipfile.ZipFile(tmp_path / "forged.wacz", "w") as archive:
            for name, data in (members | changes).items():
                archive.writestr(name, data)
        return mirror.w3mir("verify", tmp_path / "forged.wacz", expect=1).out

    name = min(recorded)
    assert f"damaged: {name}" in verified({name: b"forged"})
    forged = package.read_bytes().replace(listed[name][7:].encode(), hashlib.sha256(b"forged").hexdigest().encode())
    digest["hash"] = f"sha256:{hashlib.sha256(forged).hexdigest()}"
    changes = {name: b"forged", "datapackage.json": forged, "datapackage-digest.json": json.dumps(digest)}
    assert "damaged: datapackage.json" in verified(changes)

    (mirror / "warc" / name.removeprefix("archive/")).write_bytes(recorded[name][:-9])
    assert "is damaged from byte" in mirror.w3mir("export", out, expect=1).err


def test_a_damaged_file_is_refused_and_the_earlier_export_stays(site, mirror, tmp_path):
    mirror.of(site).w3mir()
    (mirror / "cup.png").write_bytes(picture()[::-1])
    (folder := tmp_path / "out").mkdir()
    for form in FORMS:
        (folder / f"tea.{form}").write_text("earlier")
        assert "cup.png is damaged" in mirror.w3mir("export", folder / f"tea.{form}", expect=1).err
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"] * 3
    assert "must end in one of .zim, .wacz, .jsonl" in mirror.w3mir("export", "tea.iso", expect=2).err
    assert "name what to make" in mirror.w3mir("export", expect=2).err


def test_a_mirror_made_under_a_login_is_warned_of(serve, tmp_path):
    site = serve({"/": page()})
    public = Mirror(tmp_path / "public").of(site)
    private = Mirror(tmp_path / "private").of(
        site, f"Auth-Domain: 127.0.0.1:{site.port}/*", "Auth-User: ann", "Auth-Passwd: x"
    )
    public.w3mir(), private.w3mir()
    warned = public.w3mir("export", tmp_path / "both.jsonl", ".", private.root).err
    assert warned.count("under a login") == 1 and "private was mirrored under a login" in warned


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_terminal_is_shown_progress(site, mirror, tmp_path, form):
    pty = pytest.importorskip("pty")
    mirror.of(site).w3mir()
    screen, terminal = pty.openpty()
    arguments = [command("w3mir"), "export", tmp_path / f"tea.{form}"]
    subprocess.run(arguments, cwd=mirror.root, stderr=terminal, env=environment(TERM="xterm"), check=True)
    assert b"Checking the files" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)


@pytest.mark.slow
def test_the_service_offers_each_form(site, shelf, web):
    Mirror(shelf / "tea").of(site).w3mir()
    service = web()
    offered = {form["ending"]: form["takes_medium"] for form in service.get("/mirrors/tea/exports")["forms"]}
    assert offered == {".iso": True, ".zip": True, ".zim": False, ".wacz": False, ".jsonl": False}
    for form in FORMS:
        (made,) = service.task("/mirrors/tea/exports", {"ending": f".{form}"})["result"]["made"]
        (shelf / f"got.{form}").write_bytes(service.call("GET", f"/mirrors/tea/exports/{made['name']}").body)
    assert_zimcheck_passes(shelf / "got.zim")
    assert_wacz_is_valid(shelf / "got.wacz")
    assert len(lines_of((shelf / "got.jsonl").read_bytes())) == 5
    service.call("POST", "/mirrors/tea/exports", {"ending": ".zim", "medium": "cd"}, expect=422)
