"""What History, WARC and seals cost:  PYTHONPATH=tests python tests/bench/evidence.py time|memory|year

Needs what run.py does, and ssh-keygen and openssl. man/history.md has the results.
"""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from sites import MANUALS, Nginx
from support.commands import Mirror
from support.evidence import Authority, make_key
from tools import first_copy

import w3mirpy


def disk_use(folder):
    return sum(path.stat().st_blocks for path in folder.rglob("*")) / 2048


def compare(work, url, evidence, rounds):
    runs = [[first_copy(work / "m", url, *more) for more in ([], [*evidence, "WARC: warc"])] for _ in range(rounds)]
    for name, each in zip(("plain", "all on"), zip(*runs, strict=True), strict=True):
        seconds, cpu, peak = map(median, zip(*each, strict=True))
        print(f"{name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MB")


def first_copy_time(work, nginx, evidence):
    compare(work, f"{nginx.fast}/python/", evidence, 7)


def memory(work, nginx, evidence):
    (site := nginx.www / "site").mkdir()
    for pages in (20_000, 60_000):
        for number in range(pages):
            children = range(10 * number + 1, min(10 * number + 11, pages))
            links = "".join(f'<a href="{child}.html">x</a>' for child in children)
            (site / f"{number or 'index'}.html").write_text(f"<p>Page {number}{links}")
        print(f"{pages} pages")
        compare(work, f"{nginx.fast}/site/", evidence, 1)


def year(work, nginx, evidence):
    """The front page changes every day. A sitemap spares the requests for the rest."""
    site, url = shutil.copytree(MANUALS["python"], nginx.www / "site"), f"{nginx.fast}/site/"
    front = (site / "index.html").read_text()
    pages = (url + path.relative_to(site).as_posix() for path in site.rglob("*.html"))
    entries = "".join(f"<url><loc>{page}</loc><lastmod>2020-01-01</lastmod></url>" for page in pages)
    (site / "sitemap.xml").write_text(f"<urlset>{entries}</urlset>")
    mirror = Mirror(work / "m").configure(f"URL: {url}", *evidence, "Options: recurse, trust-sitemap")
    for day in range(1, 366):
        # The server's ETag has the size in it, and the date only to the second.
        (site / "index.html").write_text(front + "." * day)
        assert w3mirpy.mirror(w3mirpy.load_config(mirror.root)).fetched
        if day in (1, 365):
            parts = (disk_use(mirror / name) for name in (".", ".w3mir/objects", ".w3mir/snapshots"))
            print("day {}: {:.1f} MB on disk, of which {:.1f} are objects and {:.1f} snapshots".format(day, *parts))


if __name__ == "__main__":
    measure = {"time": first_copy_time, "memory": memory, "year": year}[sys.argv[1]]
    with (
        tempfile.TemporaryDirectory() as name,
        Authority(Path(name, "tsa")).running() as authority,
        closing(Nginx(Path(name, "nginx"))) as server,
    ):
        key = make_key(Path(name, "key"))
        measure(Path(name), server, ["History: on", f"Sign-Key: {key}", f"Timestamp-URL: {authority.url}"])
