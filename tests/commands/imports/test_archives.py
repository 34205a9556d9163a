"""WARC and WACZ files, as wget, w3mir and warcio write them, whole and damaged."""

import contextlib
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pytest
from support.commands import Mirror, command, environment
from support.other_tools import SECONDS, handbook, wget
from support.site import page
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from w3mirpy.base.stop import Stop
from w3mirpy.imports.catalog import CHUNK, Catalog
from w3mirpy.imports.source import read_source

slow = pytest.mark.slow
SITE = "https://site.invalid/"


class Recording:
    def __init__(self, *, packed=True):
        self.file = io.BytesIO()
        self.writer = WARCWriter(self.file, gzip=packed)

    def reply(self, path, body, status="200 OK", date="2011-05-06T07:08:09Z", method="GET", **headers):
        body = body.encode() if isinstance(body, str) else body
        fields = [("Content-Type", "text/html"), *((name.replace("_", "-"), value) for name, value in headers.items())]
        response = self.writer.create_warc_record(
            SITE + path,
            "response",
            io.BytesIO(body),
            len(body),
            http_headers=StatusAndHeaders(status, fields, "HTTP/1.1"),
            warc_headers_dict={"WARC-Date": date},
        )
        asked = StatusAndHeaders(f"{method} /{path} HTTP/1.1", [], is_http_request=True)
        request = self.writer.create_warc_record(SITE + path, "request", http_headers=asked)
        self.writer.write_request_response_pair(request, response)
        return response.rec_headers["WARC-Payload-Digest"]

    def revisit(self, path, digest, earlier):
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        date = "2011-05-06T07:08:09Z"
        self.writer.write_record(self.writer.create_revisit_record(SITE + path, digest, SITE + earlier, date, headers))

    def save(self, path):
        path.write_bytes(self.file.getvalue())
        return path


def test_a_warc_of_wget_gives_the_fresh_mirror(mirror, serve, tmp_path):
    site, fresh = handbook(serve), Mirror(tmp_path / "fresh")
    fresh.w3mir("init", site.url + "/docs/")
    fresh.w3mir()
    source = wget(tmp_path / "old", site.url + "/docs/", "-mpH", "--warc-file=site") / "site.warc.gz"
    site.log.clear()
    mirror.w3mir("import", source)
    assert (site.log, mirror.files()) == ([], fresh.files())
    assert (mirror / "big.bin").stat().st_mtime == SECONDS
    mirror.w3mir()
    assert (site.bodies(), mirror.files()) == (["/robots.txt"], fresh.files())


@slow
def test_the_warc_folder_of_several_runs_gives_the_last_state(mirror, serve, tmp_path):
    site, fresh = handbook(serve), Mirror(tmp_path / "fresh")
    fresh.w3mir("init", site.url + "/docs/")
    fresh.w3mir("-e", f"WARC: {tmp_path / 'warcs'}")
    site.routes["/docs/a.html"] = page("twin.bin", text="changed")
    site.routes["/docs/twin.bin"] = site.routes["/docs/big.bin"]
    fresh.w3mir("-e", f"WARC: {tmp_path / 'warcs'}")
    mirror.w3mir("import", tmp_path / "warcs")
    assert mirror.files() == fresh.files()


@slow
def test_which_capture_counts(mirror, tmp_path):
    warc = Recording()
    warc.reply("robots.txt", "User-agent: *\nDisallow: /")
    warc.reply("", page("form.html", "twice.html", "copy.html", "dropped.html", "packed.html", "down.html"))
    warc.reply("form.html", page(text="asked"))
    warc.reply("form.html", page(text="posted"), date="2012-01-01T00:00:00Z", method="POST")
    warc.reply("twice.html", page(text="later"), date="2013-01-01T00:00:00Z")
    warc.reply("twice.html", page(text="earlier"))
    warc.revisit("copy.html", Recording().reply("x", page(text="shared")), "unlinked.html")
    warc.reply("unlinked.html", page(text="shared"))
    warc.reply("dropped.html", page(text="kept"))
    warc.reply("dropped.html", "", "404 Not Found", date="2014-01-01T00:00:00Z")
    packed = gzip.compress(page(text="unpacked").encode())
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    warc.reply("packed.html", chunked, Content_Encoding="gzip", Transfer_Encoding="chunked")
    warc.reply("down.html", "busy", "503 Unavailable", Retry_After="600")
    mirror.w3mir("import", warc.save(tmp_path / "site.warc.gz"))
    texts = {"form": "asked", "twice": "later", "copy": "shared", "unlinked": "shared", "dropped": "kept"}
    for name, text in (texts | {"packed": "unpacked"}).items():
        assert f"<p>{text}</p>" in mirror.text(f"{name}.html")
    assert mirror.links("index.html")[-1] == SITE + "down.html"
    assert (mirror / "twice.html").stat().st_mtime == 1356998400
    assert f"URL: {SITE}\n" in mirror.text(".w3mirrc")


def three_pages(*, packed):
    warc = Recording(packed=packed)
    warc.reply("", page("a.html", "b.html", "c.html"))
    for name in "abc":
        warc.reply(f"{name}.html", page(text=os.urandom(3000).hex()))
    data = warc.file.getvalue()
    records = ArchiveIterator(io.BytesIO(data))
    offsets = [records.get_record_offset() for record in records if record.rec_type == "response"]
    return data, offsets


def pages_of(mirror):
    return [name for name in mirror.files() if name.endswith(".html")]


@slow
@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("damage", ["body", "head", "cut"])
def test_damage_costs_only_its_record(mirror, tmp_path, packed, damage):
    data, offsets = three_pages(packed=packed)
    at = offsets[2] + (0 if damage == "head" else 2000)
    source = tmp_path / "site.warc"
    source.write_bytes(data[:at] if damage == "cut" else data[:at] + b"\xff" * 40 + data[at + 40 :])
    ran = mirror.w3mir("import", source, expect=3)
    assert pages_of(mirror) == ["a.html", *([] if damage == "cut" else ["c.html"]), "index.html"]
    (problem,) = (line for line in ran.err.splitlines() if "could not read" in line)
    assert f"site.warc, at byte {offsets[2]}" in problem
    assert damage == "head" or SITE + "b.html" in problem
    assert problem.partition("could not read")[2] in mirror.w3mir("report").out
    mirror.w3mir("verify")


@slow
def test_a_record_may_start_anywhere_in_a_block_that_is_read(tmp_path):
    warc = Recording(packed=False)
    warc.reply("", page())
    record = warc.file.getvalue()
    for before_end in range(1, 40):
        # A gzip header's file name is padding of any length.
        first = gzip.compress(record)
        padding = b"x" * (CHUNK - before_end - len(first) - 1)
        padded = first[:3] + b"\x08" + first[4:10] + padding + b"\0" + first[10:]
        (tmp_path / "site.warc.gz").write_bytes(padded + gzip.compress(record, compresslevel=0))
        with contextlib.closing(Catalog(tmp_path, Stop())) as catalog:
            read_source(tmp_path / "site.warc.gz", "", catalog)
            assert catalog.problems == []


@slow
def test_what_is_only_partly_recorded_is_listed(mirror, tmp_path):
    warc = Recording()
    warc.reply("", page("short.html"))
    warc.reply("short.html", "<p>begin", Content_Length="500")
    warc.reply("film.mp4", "abc", "206 Partial Content", Content_Range="bytes 0-2/900")
    warc.revisit("again.html", "sha1:" + "A" * 32, "absent.html")
    ran = mirror.w3mir("import", warc.save(tmp_path / "site.warc.gz"), expect=3)
    assert [name for name in ("short.html", "film.mp4", "again.html") if f"read {SITE}{name}: " not in ran.err] == []
    assert pages_of(mirror) == ["index.html"]


@slow
@pytest.mark.parametrize("form", ["wacz", "wacz without its end", "one gzip stream"])
def test_other_wrappings(mirror, tmp_path, form):
    source = tmp_path / "download"
    with zipfile.ZipFile(source, "w") as wacz:
        wacz.writestr("archive/data.warc.gz", three_pages(packed=True)[0])
        wacz.writestr("datapackage.json", json.dumps({"mainPageUrl": SITE + "b.html"}))
    if form == "wacz without its end":
        os.truncate(source, source.stat().st_size - 30)
        source = source.rename(tmp_path / "site.wacz")
    elif form == "one gzip stream":
        source.write_bytes(gzip.compress(three_pages(packed=False)[0]))
    mirror.w3mir("import", source, expect=3 if "without" in form else 0)
    assert pages_of(mirror) == ["a.html", "b.html", "c.html", "index.html"]
    assert ("b.html" in mirror.text(".w3mirrc")) == (form == "wacz")


@slow
def test_a_file_with_no_record_makes_no_mirror(mirror, tmp_path):
    (tmp_path / "site.warc.gz").write_bytes(os.urandom(50_000))
    assert "found no document" in mirror.w3mir("import", tmp_path / "site.warc.gz", expect=1).err
    assert os.listdir(mirror.root) == []


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux gives it")
def test_a_large_body_is_not_held_in_memory(mirror, tmp_path):
    size = 300 << 20
    with (tmp_path / "zeros").open("w+b") as body, (tmp_path / "big.warc.gz").open("wb") as file:
        body.truncate(size)
        writer = WARCWriter(file)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "application/octet-stream")], "HTTP/1.1")
        writer.write_record(writer.create_warc_record(SITE + "big.bin", "response", body, size, http_headers=headers))
    # A small parent, since a child's peak starts at that of the process that forked it.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"
    arguments = [sys.executable, "-c", measure, command("w3mir"), "import", tmp_path / "big.warc.gz"]
    peak = int(subprocess.check_output(arguments, cwd=mirror.root, env=environment())) << 10
    assert (mirror / "big.bin").stat().st_size == size
    assert peak < size / 2


@slow
def test_an_import_can_be_exported_and_imported_again(mirror, serve, tmp_path):
    site, again = handbook(serve), Mirror(tmp_path / "again")
    source = wget(tmp_path / "old", site.url + "/docs/", "-mpHkKE")
    mirror.w3mir("import", source)
    for name in ("text.jsonl", "site.zim", "site.wacz"):
        mirror.w3mir("export", tmp_path / name)
    assert "aardvark" in (tmp_path / "text.jsonl").read_text()
    again.w3mir("import", tmp_path / "site.wacz")
    assert again.files() == mirror.files()
