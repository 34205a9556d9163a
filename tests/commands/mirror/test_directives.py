"""Each directive changes what happens. Those for one-offs, logins and proxies are in the files named for them."""

import gzip
import importlib
import time
from itertools import pairwise

import pytest
from support.covering import COVERED, covers
from support.places import TESTS
from support.site import Answer, page, picture

from w3mirpy.config import table


def test_every_entry_of_the_tables_has_a_test():
    for path in TESTS.rglob("test_*.py"):
        if "@covers(" in path.read_text():
            importlib.import_module(".".join(path.relative_to(TESTS).with_suffix("").parts))
    flags = [flag for flag in table.FLAGS if f"-{flag.name}" in COVERED]
    covered = COVERED | {f"{flag.key}: {flag.value}" for flag in flags} | {flag.key for flag in flags}
    declared = [f"-{flag.name}" for flag in table.FLAGS]
    for directive in table.DIRECTIVES:
        declared += [f"{directive.name}: {word.name}" for word in directive.words] or [directive.name]
    assert [name for name in declared if name not in covered] == []


@covers("URL", "Also", "Also-queue", "Queue", "Options: recurse", "Fixup: run", "Options: list-nonmirrored")
def test_scope(serve, mirror):
    routes = dict.fromkeys(("/d/hidden.html", "/more/", "/i/b.txt", "/i/unused.txt", "/out.html"), "text")
    site = serve(routes | {"/d/": page("/i/b.txt", "/out.html")})
    lines = "Also: $/i/ pics", "Also-quene: $/more/ a/b", "Quene: $/d/hidden.html", "Option: list-nonmirrored"
    mirror.of(site, *(line.replace("$", site.url) for line in lines), "Fixup: run", path="/d/ top").w3mir()
    assert list(mirror.files()) == ["a/b/index.html", "pics/b.txt", "top/hidden.html", "top/index.html"]
    assert mirror.links("top/index.html") == ["../pics/b.txt", f"{site.url}/out.html"]
    assert mirror.text(".notmirrored") == f"{site.url}/out.html\n"


@covers("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type", "Include", "Max-File-Size", "Depth")
def test_rules(serve, mirror):
    names = ["a.bin", "keep.bin", "v1.txt", "v2.txt", "my file.txt", "a.png", "a.gif", "big.bin", "far.html"]
    site = serve({f"/{name}": "x" for name in names} | {"/": page(*names), "/big.bin": b"x" * 3000})
    site.routes |= {"/far.html": page("farther.html"), "/farther.html": "x"}
    (mirror / ".rules").write_text("Fetch: keep\nIgnore: /?.bin\nIgnore: *p.bin\nIgnore: *my file*\n")
    types = "Fetch-Type: image/png", "Ignore-Type: image/*"
    expressions = r"Fetch-RE: m{v2\.}", r"Ignore-RE: m/V\d/i"
    mirror.of(site, "Include: .rules", *expressions, *types, "Max-File-Size: 2k", "Depth: 1").w3mir()
    assert list(mirror.files()) == ["a.png", "far.html", "index.html", "keep.bin", "v2.txt"]


@covers("Apply", "Strip-Query", "Index-name", "Names", "Cd", "-umask", "-lc")
def test_names(serve, mirror):
    other = serve({"/x.txt": "x"})
    links = "Up.TXT#Part", "a.txt?utm_x=1", "what%3F.txt", "v1/b.txt", f"{other.url}/x.txt"
    site = serve({"/": page(*links)} | dict.fromkeys(("/Up.TXT", "/a.txt", "/what?.txt", "/v1/b.txt"), "x"))
    folded = rf"Apply: s~\Q{other.url}\E/(.*)~{site.url}/other/$1~"
    lines = folded, r"Apply: s{/v(\d)/}{/version-$1/}", "Strip-Query: utm_*", "Index-name: Welcome.html"
    mirror.of(site, *lines, "Names: native", "cd: in/here", "Fixup: run").w3mir("-umask", "077", "-lc")
    names = ["a.txt", "other/x.txt", "up.txt", "version-1/b.txt", "welcome.html", "what?.txt"]
    assert [name for name in mirror.files() if "/." not in name] == [f"in/here/{name}" for name in names]
    assert mirror.links("in/here/welcome.html") == ["up.txt#Part", "a.txt", links[2], "version-1/b.txt", "other/x.txt"]
    assert {(mirror / "in/here" / name).stat().st_mode & 0o777 for name in [*names, "other"]} == {0o600, 0o700}


@covers("Header", "Remove-Nomirror", "Fixup: noindex", "-nnc", "-abs", "Fixup: off", "-cfgfile", "-C", "-e")
def test_edits_to_pages(serve, mirror):
    served = page("/d/", "<!--NOMIRROR-->secret<!--/NOMIRROR-->", text="1 < 2\r\n")
    site = serve({"/": served, "/d/": "d"})
    (mirror / "m").mkdir()
    (mirror / "m/w3mir.cfg").write_text(f"URL: {site.url}\nHeader: <b>From $url # 1</b>\nRemove-nomirror: true\n")
    common = "-C", "m", "-cfgfile", "w3mir.cfg"
    mirror.w3mir(*common, "-r", "-nnc", "-e", "Fixup: off")
    assert (mirror / "m/index.html").read_bytes() == served.encode()
    mirror.w3mfix(*common, "-e", "Fixup: noindex")
    fixed = (mirror / "m/index.html").read_bytes().decode()
    assert f"<body>\n<b>From {site.url}/ # 1</b><p>1 < 2\r\n" in fixed and "secret" not in fixed
    assert mirror.links("m/index.html") == ["d/"]
    mirror.w3mir(*common, "-r", "-abs")
    assert mirror.links("m/index.html") == [f"{site.url}/d/"]


@covers("Fixup: placeholders", "Fixup: offline", "Fixup: pdf", "Options: requisites")
def test_helpers_for_reading_from_disk(serve, mirror):
    from io import BytesIO

    from pypdf import PdfReader, PdfWriter
    from pypdf.annotations import Link

    site, writer, pdf = serve({"/p.png": picture(), "/d/s.js": "fetch('a.json')"}), PdfWriter(), BytesIO()
    writer.add_blank_page(9, 9)
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url=f"{site.url}/d/"))
    writer.write(pdf)
    body = page("/out.html", "a.pdf", '<img src="/p.png">', '<script src="s.js"></script>')
    site.routes |= {"/d/": body, "/d/a.pdf": pdf.getvalue(), "/d/a.json": "{}"}
    mirror.of(site, "Options: requisites", "Fixup: placeholders, offline, pdf", path="/d/").w3mir()
    links = mirror.links("index.html")
    assert not mirror.dangling()
    assert any(link.startswith("_w3mir/") and link.endswith(".js") for link in links)
    assert any(link.endswith(".html") and f"{site.url}/out.html" in mirror.text(link) for link in links)
    assert any(link.startswith("_external/") for link in links)
    assert "index.html" in str(PdfReader(mirror / "a.pdf").pages[0]["/Annots"][0].get_object()["/A"])
    mirror.of(site, path="/d/").w3mfix()
    assert (mirror / "a.pdf").read_bytes() == pdf.getvalue()


@covers("Options: sitemaps", "Options: trust-sitemap", "Sitemap")
def test_sitemaps(serve, mirror):
    listing = "<urlset><url><loc>$SITE/{}</loc><lastmod>2020-01-01</lastmod></url></urlset>"
    site = serve({"/": "top", "/a.html": "a", "/b.html": "b"})
    site.routes |= {"/sitemap.xml": listing.format("a.html"), "/other.xml": listing.format("b.html")}
    mirror.of(site, "Options: sitemaps", f"Sitemap: {site.url}/other.xml").w3mir()
    assert list(mirror.files()) == ["a.html", "b.html", "index.html"]
    site.log.clear()
    mirror.w3mir("-e", "Options: trust-sitemap")
    assert sorted(site.asked()) == ["/", "/other.xml", "/sitemap.xml"]


@covers("-r", "-R", "-fa", "-fs", "-force", "-q", "-c", "-d")
def test_kinds_of_update(serve, mirror):
    site = serve({"/": page("a.html", "b.html", "c.html"), "/a.html": "a", "/b.html": "b", "/c.html": "c"})
    assert mirror.w3mir("-q", "-r", site.url).err == ""
    for flag, asked, bodies, said in (("-fs", 0, 0, "a.html: unchanged"), ("-fa", 4, 4, f"GET {site.url}/a.html: 200")):
        site.log.clear()
        assert said in mirror.w3mir("-c", "-d", "1", flag, "-r", site.url).err
        assert (len(site.asked()), len(site.bodies())) == (asked, bodies)
    site.routes = {"/": "coming soon"}
    mirror.w3mir("-R", "-r", site.url, expect=3)
    assert len(mirror.files()) == 4
    mirror.w3mir("-R", "-r", site.url, "--force")
    assert list(mirror.files()) == ["index.html"]


@covers("-agent", "Contact", "-ir", "-drr", "-p", "Disable-Headers: referer", "Disable-Headers: user", "Connections")
def test_requests(serve, mirror):
    names = [f"{number}.txt" for number in range(4)]
    site = serve({f"/{name}": "x" for name in names} | {"/": page(*names), "/robots.txt": "User-agent: *\nDisallow: /"})
    mirror.of(site, "Contact: https://me.example/", "Robot-Rules: on")
    mirror.w3mir("-agent", "Mozilla/3.01 (X11; #1)", "-ir", "http://from.example/", "-drr", "-p", "0.05")
    assert {each.headers["User-Agent"] for each in site.log} == {"Mozilla/3.01 (X11; #1) (+https://me.example/)"}
    assert [each.headers["Referer"] for each in site.log] == ["http://from.example/", *[site.url + "/"] * 4]
    assert site.log[-1].at - site.log[0].at > 0.15
    site.log.clear()
    site.routes |= dict.fromkeys((f"/{name}" for name in names), lambda asked: time.sleep(0.02) or "x")
    mirror.w3mir("-drr", "-e", "Disable-headers: referer, user", "-e", "Connections: 1")
    assert {(each.headers["Referer"], each.headers["From"]) for each in site.log} == {(None, None)}
    assert len({each.connection for each in site.log}) == 1


@covers("-t", "-rp", "Timeout")
def test_retries(serve, mirror):
    site = serve({"/": page("bad", "slow"), "/bad": Answer(status=500), "/slow": lambda asked: time.sleep(5)})
    ran = mirror.of(site, "Timeout: 0.3").w3mir("-t", "1", "-rp", "0.2", expect=3)
    ((first, second),) = pairwise(each.at for each in site.log if each.path == "/bad")
    assert second - first > 0.15 and "silent for 0.3 s" in ran.err


@covers("Max-Files", "Max-Bytes", "Max-Time", "Rate")
@pytest.mark.parametrize("lines", [["Max-Files: 2"], ["Max-Bytes: 30k"], ["Max-Time: 0.3", "Rate: 100k"]], ids=str)
def test_budgets(serve, mirror, lines):
    names = [f"{number}.bin" for number in range(30)]
    site = serve({f"/{name}": name.encode() * 4000 for name in names} | {"/": page(*names)})
    assert lines[0].partition(":")[0] in mirror.of(site, "Connections: 1", *lines).w3mir(expect=3).err
    assert 1 <= len(mirror.files()) < 20


@covers("History", "WARC", "Sign-Key", "Timestamp-URL")
def test_evidence(serve, mirror, tmp_path):
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    (tmp_path / "key").write_bytes(key)
    site = serve({"/": "as served"})
    lines = "History: on", "WARC: ../warc", "Sign-Key: ../key", f"Timestamp-URL: {site.url}/no-authority"
    mirror.of(site, *lines).w3mir(expect=3)
    assert [each.path for each in site.log if each.method == "POST"][:1] == ["/no-authority"]
    assert len(list((mirror / ".w3mir").rglob("*.sig"))) == 1
    assert b"as served" in gzip.decompress(next((tmp_path / "warc").glob("*.warc.gz")).read_bytes())


@covers("-v", "-h")
def test_version_and_help(mirror):
    assert mirror.w3mir("-v").out.startswith("w3mir ")
    words = mirror.w3mir("-?").out.split()
    assert all(f"-{flag.name}" in words or f"--{flag.name}" in words for flag in table.FLAGS)
