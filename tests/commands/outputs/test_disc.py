"""`w3mir disc`: what is on an image, and what is refused."""

import os
import random
import signal
import subprocess
import time
import zipfile

import pytest
from support.commands import Mirror
from support.discs import extracted, listing, passes_sha256sum, titled, tree
from support.evidence import Authority, fingerprint, make_key, ssh_keygen_accepts
from support.faults import limit_file_size
from support.pdfs import make_pdf, uri
from support.site import Answer, page, picture, redirect


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def test_image_zip_and_folder_hold_the_mirror_unchanged_and_nothing_private(serve, mirror, tmp_path):
    deep = "/d" * 18 + "/deep.txt"
    routes = {"/Bücher & mehr.html": page(), f"/{'n' * 59}.html": page(), deep: "deep", "/e" + deep: "deeper"}
    site = serve(listing(routes | {"/empty.bin": b"", "/even.bin": noise(2 << 20), "/odd.bin": noise((1 << 20) + 1)}))
    address = site.url.replace("//", "//ann:hunter1@")
    secrets = ["Auth-User: hunter2", "Auth-Passwd: hunter3", "Request-Header: X-Key: hunter4", "# hunter5"]
    mirror.configure(f"URL: {address}/", "Options: recurse", "Ignore: *.tmp", *secrets).w3mir()
    mirrored = mirror.files()
    (mirror / ".git").mkdir()
    (mirror / ".git/config").write_text("hunter6")
    (mirror / "notes.txt").write_text("hunter7")
    for name in ("disc.iso", "disc.zip", "disc"):
        mirror.w3mir("disc", tmp_path / name, "--label", "Handbücher")

    expected = tree(tmp_path / "disc")
    assert {name[7:]: data for name, data in expected.items() if name.startswith("mirror/")} == mirrored
    assert set(os.listdir(tmp_path / "disc")) == {"index.html", "SHA256SUMS", "mirror", "mirror.w3mirrc.txt", "_disc"}
    assert tree(joliet := extracted(tmp_path / "disc.iso")) == expected
    assert tree(extracted(tmp_path / "disc.iso", "rock")) == expected
    with zipfile.ZipFile(tmp_path / "disc.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == expected
    assert passes_sha256sum(joliet)
    assert expected["SHA256SUMS"].count(b"\n") == len(expected) - 1
    assert expected["mirror.w3mirrc.txt"].decode().endswith(f"URL: {site.url}/\nOptions: recurse\nIgnore: *.tmp\n")
    assert b"hunter" not in (image := (tmp_path / "disc.iso").read_bytes())
    assert image[0x8028:0x8048].rstrip() == b"Handbucher"
    assert "all is well" in mirror.w3mir("verify", tmp_path / "disc.iso").err


def test_the_same_mirror_gives_the_same_bytes(serve, mirror):
    mirror.of(serve(listing({f"/{word}.html": titled(word, page("/", text=word)) for word in "abc"}))).w3mir()
    for name in ("first.iso", "first.zip"):
        mirror.w3mir("disc", name, env={"TZ": "UTC", "PYTHONHASHSEED": "1"})
    time.sleep(1)
    mirror.w3mir()
    os.utime(mirror / "a.html", (1, 1))
    for kind in (".iso", ".zip"):
        mirror.w3mir("disc", f"second{kind}", env={"TZ": "XXX-9", "PYTHONHASHSEED": "2"})
        assert (mirror / f"first{kind}").read_bytes() == (mirror / f"second{kind}").read_bytes()


def test_links_between_the_mirrors_of_a_shelf_become_local_on_the_disc_only(serve, tmp_path):
    other = serve(listing({"/a b.html": page(), "/old": redirect("/a b.html"), "/s.css": "p {}"}, "Other"))
    sheet = f'<link rel=stylesheet href="{other.url}/s.css" integrity="sha256-x">'
    leaving = page(f"{other.url}/a%20b.html#part", f"{other.url}/old", f"{other.url}/absent", head=sheet)
    site = serve(listing({"/in/out.html": leaving, "/out.pdf": make_pdf(uri(f"{other.url}/old"))}))
    first = Mirror(tmp_path / "one/docs").of(site, "Fixup: pdf, placeholders")
    second = Mirror(tmp_path / "two/docs").of(other)
    first.w3mir(), second.w3mir()
    before = first.files()
    first.w3mir("disc", tmp_path / "shelf", ".", second.root)

    shelf = Mirror(tmp_path / "shelf")
    *local, absent = shelf.links("docs/in/out.html")
    assert local == ["../../docs-2/s.css", "../../docs-2/a%20b.html#part", "../../docs-2/a%20b.html"]
    assert absent == first.links("in/out.html")[-1]
    assert "integrity" not in shelf.text("docs/in/out.html")
    qpdf = subprocess.run(["qpdf", "--json", shelf / "docs/out.pdf"], capture_output=True, text=True, check=True)
    assert "../docs-2/a%20b.html" in qpdf.stdout
    assert {"docs/index.html", "docs-2/index.html"} <= set(shelf.links("index.html"))
    assert first.files() == before
    assert "network" not in shelf.w3mir("verify").out


def test_a_mirror_larger_than_the_medium_is_split_with_each_page_whole(serve, mirror, tmp_path):
    style = '<link rel=stylesheet href="/s.css"><script src="/s.js"></script>'
    routes = {"/s.css": "p { background: url(bg.png) }", "/bg.png": picture(), "/all.bin": noise(600_000)}
    routes |= {"/s.js": 'fetch("/data.json")', "/data.json": "[]"}
    for number in range(8):
        links = f'<img src="{number}.png">', f"{(number + 1) % 8}.html#top", "all.bin"
        routes[f"/{number}.html"] = page(*links, head=style)
        routes[f"/{number}.png"] = picture() + noise(250_000, number)
    mirror.of(serve(listing(routes)), "Fixup: offline").w3mir()
    ran = mirror.w3mir("disc", tmp_path / "set.iso", "--media", "1M")

    images = sorted(tmp_path.glob("set*.iso"))
    assert [image.name for image in images] == [f"set-{number}.iso" for number in range(1, 5)]
    discs = [Mirror(extracted(image)) for image in images]
    crossings = 0
    for image, disc in zip(images, discs, strict=True):
        assert (size := image.stat().st_size) <= 1 << 20
        assert f"{size / (1 << 20):.1%} of 1M" in next(line for line in ran.out.splitlines() if image.name in line)
        assert passes_sha256sum(disc.root) and not disc.dangling()
        for path in disc.root.glob("mirror/?.html"):
            scripted = [name for name in mirror.files() if name.startswith("_w3mir/")]
            for name in (f"{path.stem}.png", "s.css", "bg.png", "s.js", "data.json", *scripted):
                assert (disc / "mirror" / name).exists(), (path, name)
            for link in (link for link in disc.links(f"mirror/{path.name}") if "_disc/disc-" in link):
                stub, target = link.removeprefix("../").split("#")[:2]
                assert link.endswith((".html#top", "all.bin"))
                number = int(stub.removesuffix(".html").rpartition("-")[2])
                assert f"on disc {number} of 4" in disc.text(stub) and (discs[number - 1] / target).exists()
                crossings += 1
    assert crossings > 8
    held = {name[7:] for disc in discs for name in disc.files() if name.startswith("mirror/")}
    assert held == set(mirror.files())


def test_what_cannot_be_done_is_refused_and_leaves_nothing(serve, mirror, tmp_path):
    gallery = page('<img src="1.png">', '<img src="2.png">')
    pictures = {f"/{number}.png": picture() + noise(600_000, number) for number in (1, 2)}
    mirror.of(serve(listing({"/gallery.html": gallery} | pictures))).w3mir()
    (folder := tmp_path / "out").mkdir()
    (image := folder / "disc.iso").write_text("the earlier image")

    def refusal(*arguments, **options):
        message = mirror.w3mir("disc", *arguments, expect=1, **options).err
        assert tree(folder) == {"disc.iso": b"the earlier image"} and len(os.listdir(folder)) == 1
        return message

    def small_disk():
        limit_file_size(500_000)

    assert "mirror/2.png (586.0 kB) is too large" in refusal(image, "--media", "500k").replace("/1.", "/2.")
    assert "gallery.html with what it shows (1.1 MB) is too large" in refusal(image, "--media", "1M")
    assert f"cannot write {image}: File too large" in refusal(image, preexec_fn=small_disk)
    assert "is not an empty folder" in refusal(folder)
    assert "part of the mirror" in refusal(".w3mir/disc.iso")
    assert "No such file or directory" in refusal(folder / "absent/disc.iso")
    assert "there is no mirror" in refusal(image, tmp_path)
    (mirror / "1.png").write_bytes(pictures["/2.png"])
    assert "1.png is damaged or was edited" in refusal(image)


def test_unportable_names_are_refused_with_a_way_out(serve, mirror):
    site = serve(listing({"/a:b.html": page(), "/Case/x.txt": "1", "/case/y.txt": "2", f"/{'é' * 40}.txt": "3"}))
    mirror.of(site, "Names: native").w3mir()
    message = mirror.w3mir("disc", "disc.iso", expect=1).err
    assert "a:b.html: the name is not allowed" in message and "longer than 64 bytes" in message
    assert "mirror/case: Windows and macOS cannot tell it from mirror/Case" in message
    assert not (mirror / "disc.iso").exists()
    mirror.of(site, "Names: portable").w3mfix()
    mirror.w3mir("disc", "disc.iso")


def test_an_interrupt_leaves_nothing(serve, mirror, tmp_path):
    text = " ".join(map(str, range(150_000)))
    mirror.of(serve(listing({"/long.txt": text}))).w3mir()
    with mirror.start("disc", tmp_path / "disc.iso") as running:
        assert b"indexing" in running.stderr.readline()
        running.send_signal(signal.SIGTERM)
        assert running.wait() == 130
    assert os.listdir(tmp_path) == ["mirror"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name what to make"),
        (["a.iso", "--media", "dvdd"], "did you mean 'dvd'"),
        (["a.iso", "--media", "650"], "takes a unit"),
    ],
)
def test_bad_arguments(mirror, arguments, message):
    assert message in mirror.w3mir("disc", *arguments, expect=2).err


def test_a_disc_is_signed_and_dated(serve, mirror, tmp_path):
    key, disc = make_key(tmp_path / "key"), Mirror(tmp_path / "disc")
    site = serve(listing({"/a.txt": Answer("as served")}))
    mirror.of(site).w3mir()
    with Authority(tmp_path / "clock").running() as clock:
        mirror.of(site, f"Sign-Key: {key}", f"Timestamp-URL: {clock.url}").w3mir("disc", disc.root)
        clock.answer = 400, b""
        assert "no timestamp" in mirror.w3mir("disc", tmp_path / "undated", expect=3).err
    assert ssh_keygen_accepts(disc / "SHA256SUMS", key) and clock.openssl_accepts(disc / "SHA256SUMS")
    assert ssh_keygen_accepts(tmp_path / "undated/SHA256SUMS", key)
    assert fingerprint(key) in disc.w3mir("verify").out

    (disc / "SHA256SUMS").write_text("".join(disc.text("SHA256SUMS").splitlines(True)[:-1]))
    found = disc.w3mir("verify", expect=1).out
    assert "signature or timestamp does not hold" in found and "mirror/index.html: it was added after sealing" in found


def test_an_earlier_folder_is_refreshed_unless_something_of_the_users_is_in_it(serve, mirror, tmp_path):
    site = serve(listing({"/old.html": page()}))
    mirror.of(site, "Options: remove").w3mir()
    mirror.w3mir("disc", disc := tmp_path / "disc")
    site.routes = listing({"/new.html": page()})
    mirror.w3mir()
    (disc / "notes.txt").write_text("mine")
    before = tree(disc)
    assert "notes.txt was added" in mirror.w3mir("disc", disc, expect=1).err and tree(disc) == before
    (disc / "notes.txt").unlink()
    mirror.w3mir("disc", disc)
    assert sorted(os.listdir(disc / "mirror")) == ["index.html", "new.html"] and passes_sha256sum(disc)
