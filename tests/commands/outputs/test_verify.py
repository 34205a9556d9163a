"""`w3mir verify` on mirrors, and on discs in each form."""

import contextlib
import os
import random

from support.commands import Mirror
from support.discs import listing
from support.site import page, picture

from w3mirpy.base.errors import MirrorError
from w3mirpy.outputs.verify import sources
from w3mirpy.outputs.verify.check import Totals
from w3mirpy.outputs.verify.disc import verify_disc


def decay(path):
    """Changes a bit, and neither size nor date."""
    status, data = path.stat(), path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_damage_to_a_mirror_is_named_and_the_next_run_repairs_it(serve, mirror):
    routes = {"/a.html": page("$SITE/", '<img src="a.png">'), "/a.png": picture(), "/b.png": picture(9)}
    mirror.of(serve(listing(routes | {"/SHA256SUMS": "the site's own"})), "Fixup: offline").w3mir()
    sound = mirror.files()
    assert mirror.w3mir("verify").out == ""

    for name in ("a.html", "b.png", "_w3mir/offline.js"):
        decay(mirror / name)
    (mirror / "a.png").unlink()
    ran = mirror.w3mir("verify", expect=1)
    assert ran.out.splitlines() == [
        "damaged: _w3mir/offline.js: its SHA-256 is not the recorded one",
        "damaged: a.html: its SHA-256 is not the recorded one",
        "missing: a.png",
        "damaged: b.png: its SHA-256 is not the recorded one",
        "dangling: a.png, linked from index.html",
    ]
    assert "3 damaged, 1 missing, 1 dangling; run w3mir" in ran.err
    mirror.w3mir()
    assert mirror.files() == sound
    mirror.w3mir("verify")


def test_links_that_do_not_open_from_disk_dangle(serve, mirror):
    links = "/in/a.html", "../../a.html", "gone.html", "a.html#x", "./", "mailto:a@b", "<script>'no.png'</script>"
    routes = {"/in/a.html": page(*links), "/in/s.css": "p { background: url(no.gif) }"}
    mirror.of(serve({"/": page("in/a.html", "in/s.css"), **routes}), "Fixup: off").w3mir()
    assert mirror.w3mir("verify", expect=1).out.splitlines() == [
        "note: some links are not made local yet; w3mfix does that",
        "dangling: ../../a.html, linked from in/a.html",
        "dangling: /in/a.html, linked from in/a.html",
        "dangling: in/gone.html, linked from in/a.html",
        "dangling: in/no.gif, linked from in/s.css",
    ]
    mirror.w3mfix()
    mirror.w3mir("verify")


def test_pages_that_need_the_network_are_listed_but_are_no_damage(serve, mirror):
    outside = serve()
    routes = {
        "/direct.html": page(f'<img src="{outside.url}/a.png">'),
        "/styled.html": page(head='<link rel=stylesheet href="a.css">'),
        "/framed.html": page('<iframe src="styled.html"></iframe>'),
        "/linking.html": page(f"{outside.url}/", "direct.html"),
        "/a.css": '@import "b.css";',
        "/b.css": f'@import "a.css"; @font-face {{ src: url({outside.url}/f.woff) }}',
    }
    mirror.of(serve(listing(routes))).w3mir()
    assert mirror.w3mir("verify").out.splitlines() == [
        f"network: direct.html needs {outside.url}/a.png",
        f"network: framed.html needs {outside.url}/f.woff",
        f"network: styled.html needs {outside.url}/f.woff",
    ]
    assert not outside.log


def test_damage_to_a_disc_is_named_in_each_form(serve, mirror, tmp_path):
    mirror.of(serve(listing({"/a.bin": b"first content", "/b.bin": b"second content"}))).w3mir()
    for name in ("disc.iso", "disc.zip", "disc"):
        mirror.w3mir("disc", tmp_path / name)
    image, archive = (tmp_path / "disc.iso").read_bytes(), (tmp_path / "disc.zip").read_bytes()

    def found_in(data):
        (tmp_path / "copy").write_bytes(data)
        ran = mirror.w3mir("verify", tmp_path / "copy", expect=1)
        return ran.out + ran.err

    for data in (image, archive):
        assert "damaged: mirror/a.bin" in (found := found_in(data.replace(b"first content", b"first c0ntent")))
        assert "b.bin" not in found
    assert "damaged: mirror/b.bin" in found_in(image[: image.index(b"second content") + 3])
    assert "damaged: mirror/b.bin" in found_in(image.replace("b.bin".encode("utf-16-be"), "c.bin".encode("utf-16-be")))
    assert "list of files cannot be read" in found_in(archive[:-100])
    assert "is not a folder, an ISO image or a zip file" in found_in(b"text")

    # Wherever the directories are hit, the answer is a finding or a refusal, and never a crash.
    chance = random.Random(7)
    for data, start, end in ((image, 0x8000, image.index(b"  _disc/")), (archive, 0, len(archive))):
        used = [at for at in range(start, end) if data[at]]
        for _ in range(100):
            broken = bytearray(data)
            for at in chance.sample(used, 8):
                broken[at] = chance.randrange(256)
            (tmp_path / "copy").write_bytes(broken)
            with contextlib.suppress(MirrorError), sources.opened(tmp_path / "copy") as tree:
                list(verify_disc(tree, Totals()))

    disc = Mirror(tmp_path / "disc")
    (disc / "Thumbs.db").write_text("")
    assert disc.w3mir("verify").out == "unlisted: Thumbs.db\n"
    (disc / "mirror/b.bin").unlink()
    (disc / "SHA256SUMS").write_text(f"{'0' * 64}  ../mirror/a.bin\n{disc.text('SHA256SUMS')}")
    assert disc.w3mir("verify", "-q", expect=1).out.splitlines() == [
        "damaged: SHA256SUMS: line 1 is not a SHA-256 and a path on the disc",
        "missing: mirror/b.bin",
        "dangling: mirror/b.bin, linked from mirror/index.html",
    ]
    (disc / "SHA256SUMS").unlink()
    assert disc.w3mir("verify", expect=1).out == "missing: SHA256SUMS\n"


def test_a_place_with_nothing_to_verify(mirror):
    assert "there is no mirror" in mirror.w3mir("verify", expect=1).err
    assert "cannot read" in mirror.w3mir("verify", "absent.iso", expect=1).err
