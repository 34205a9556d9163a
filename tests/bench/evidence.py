"""What History, WARC and seals cost:  PYTHONPATH=tests python tests/bench/evidence.py time|memory|year

Needs nginx, GNU time, ssh-keygen, openssl and Debian's python3.11-doc. man/history.md has the results.
"""

import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.commands import Mirror, command, environment
from support.evidence import Authority, make_key

import w3mirpy

MANUAL = Path("/usr/share/doc/python3.11/html")
NGINX = """daemon off; master_process off; pid {0}.pid; events {{}}
http {{ include /etc/nginx/mime.types; access_log off; server {{ listen 127.0.0.1:{1}; root {0}; }} }}"""


@contextmanager
def serving(site):
    """Gives the config lines for a plain copy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (config := site.with_suffix(".conf")).write_text(NGINX.format(site, port))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", config], stderr=subprocess.DEVNULL) as nginx:
        time.sleep(1)
        try:
            yield [f"URL: http://127.0.0.1:{port}/", "Options: recurse"]
        finally:
            nginx.terminate()


def first_copy(folder, lines):
    """Seconds, CPU seconds, and the peak MB of the largest process."""
    shutil.rmtree(folder, ignore_errors=True)
    Mirror(folder).configure(*lines)
    timed = ["time", "-f", "%e %U %S %M", command("w3mir"), "-q"]
    done = subprocess.run(timed, cwd=folder, env=environment(), stderr=subprocess.PIPE, check=True)
    seconds, user, system, peak = map(float, done.stderr.split()[-4:])
    return seconds, user + system, peak / 1024


def disk_use(folder):
    return sum(path.stat().st_blocks for path in folder.rglob("*")) / 2048


def first_copy_time(work, evidence):
    with serving(shutil.copytree(MANUAL, work / "site")) as plain:
        rounds = [[first_copy(work / "m", plain + more) for more in ([], [*evidence, "WARC: warc"])] for _ in range(7)]
    for name, runs in zip(("plain", "all on"), zip(*rounds, strict=True), strict=True):
        seconds, cpu, peak = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MB")


def memory(work, evidence):
    (site := work / "site").mkdir()
    for pages in (20_000, 60_000):
        for number in range(pages):
            links = "".join(
                f'<a href="{child}.html">x</a>' for child in range(10 * number + 1, 10 * number + 11) if child < pages
            )
            (site / f"{number or 'index'}.html").write_text(f"<p>Page {number}{links}")
        with serving(site) as plain:
            peaks = [first_copy(work / "m", plain + more)[2] for more in ([], [*evidence, "WARC: warc"])]
        print(f"{pages} pages: plain {peaks[0]:.0f} MB, all on {peaks[1]:.0f} MB")


def year(work, evidence):
    """The front page changes every day. A sitemap spares the requests for the rest."""
    site = shutil.copytree(MANUAL, work / "site")
    front = (site / "index.html").read_text()
    with serving(site) as plain:
        pages = (plain[0].removeprefix("URL: ") + path.relative_to(site).as_posix() for path in site.rglob("*.html"))
        entries = "".join(f"<url><loc>{url}</loc><lastmod>2020-01-01</lastmod></url>" for url in pages)
        (site / "sitemap.xml").write_text(f"<urlset>{entries}</urlset>")
        mirror = Mirror(work / "m").configure(*plain, *evidence, "Options: trust-sitemap")
        for day in range(1, 366):
            # The server's ETag has the size in it, and the date only to the second.
            (site / "index.html").write_text(front + "." * day)
            assert w3mirpy.mirror(w3mirpy.load_config(mirror.root)).fetched
            if day in (1, 365):
                parts = (disk_use(mirror / name) for name in (".", ".w3mir/objects", ".w3mir/snapshots"))
                print("day {}: {:.1f} MB on disk, of which {:.1f} are objects and {:.1f} snapshots".format(day, *parts))


if __name__ == "__main__":
    measure = {"time": first_copy_time, "memory": memory, "year": year}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as name, Authority(Path(name, "tsa")).running() as authority:
        key = make_key(Path(name, "key"))
        measure(Path(name), ["History: on", f"Sign-Key: {key}", f"Timestamp-URL: {authority.url}"])
