"""Measures w3mir in turns with wget, wget2, HTTrack and an older w3mir. man/speed.md has the method and the results.

    python tests/bench/run.py [--older FOLDER] [--rounds N] [--patience N] [--chart FILE] [ROW ...]

It needs Linux, root (for a network namespace of its own), and Debian's nginx-light, libnginx-mod-http-echo, iproute2,
wget, wget2, httrack, python3.11-doc and postgresql-doc-15.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from chart import chart
from sites import Nginx
from tools import BIN, PEERS, emptied, first_copy, pages_in, timed

MAIN_ROWS = "http2 http2-far delayed python postgresql small update sitemap large links rules robots 2000 20000".split()
OTHER_ROWS = ["offline", "200000", "1000000"]
PATIENCE, PATIENCE_WITH_PEERS = 12, 5
"""A tool has no more turns in a row of the table once its runs there have taken this many seconds."""


def _mirroring(programs, url, *flags):
    return [programs / "w3mir", "-q", "-r", *flags, url]


def _print(title, runs):
    """`runs` has a list for each tool, with w3mir's first."""
    print(f"{title} (load {os.getloadavg()[0]:.1f})")
    ours = median(run.seconds for run in next(iter(runs.values())))
    for tool, each in runs.items():
        times = sorted(run.seconds for run in each)
        spread = f"{median(times):7.3f} s ({len(times)} runs, {times[0]:.2f} to {times[-1]:.2f})"
        cost = f"{median(run.cpu for run in each):.2f} s of processor, {max(run.megabytes for run in each):.0f} MB"
        print(f"  {tool:12} {spread}, {cost}; w3mir takes {ours / median(times):.2f} of that time")


class Bench:
    """Each public method is a row."""

    def __init__(self, scratch, options):
        self.scratch, self.rounds, self.nginx = scratch, options.rounds, Nginx(scratch / "nginx")
        self.copy, self._pages = scratch / "copy", {}
        self.versions = {"w3mir": BIN} | ({"older w3mir": options.older.absolute()} if options.older else {})
        self.patience, self.first_copies = options.patience, {}

    def _in_turns(self, title, measures, rounds=None):
        """`measures` has, for each tool, a function that makes one run."""
        runs = {tool: [] for tool in measures}
        for _ in range(rounds or self.rounds):
            for tool, measure in measures.items():
                patience = PATIENCE_WITH_PEERS if tool in PEERS else PATIENCE
                if sum(run.seconds for run in runs[tool]) < patience * self.patience:
                    runs[tool].append(measure())
        _print(title, runs)
        return runs

    def _versions(self, title, measure, rounds=None):
        """`measure` is given the folder of each w3mir's programs."""
        return self._in_turns(title, {name: partial(measure, at) for name, at in self.versions.items()}, rounds)

    def _own_folder(self, programs):
        return self.scratch / f"version{list(self.versions.values()).index(programs)}"

    def _first_copy(self, title, manual, commands):
        """A copy must have every page that wget's has."""
        if manual not in self._pages:
            timed(PEERS["wget"](f"{self.nginx.fast}/{manual}/"), emptied(self.copy))
            self._pages[manual] = pages_in(self.copy, manual)
        expected = self._pages[manual]

        def measure(command):
            run = timed(command, emptied(self.copy))
            if missing := expected - pages_in(self.copy, manual):
                raise SystemExit(f"{command[0]} lacks {len(missing)} pages, such as {min(missing)}")
            return run

        runs = self._in_turns(f"{title}, {len(expected)} pages", {t: partial(measure, c) for t, c in commands.items()})
        runs.pop("older w3mir", None)
        self.first_copies[title] = {tool: median(run.seconds for run in each) for tool, each in runs.items()}

    def _over_http1(self, title, server, manual):
        url = f"{server}/{manual}/"
        commands = {name: _mirroring(programs, url) for name, programs in self.versions.items()}
        self._first_copy(title, manual, commands | {tool: command(url) for tool, command in PEERS.items()})

    def http2(self, delay=30):
        url, authority = f"{self.nginx.secure[delay]}/python/", self.nginx.authority
        commands = {name: _mirroring(at, url, "-e", f"CA-File: {authority}") for name, at in self.versions.items()}
        defaults = [word for word in PEERS["wget2"](url) if not word.startswith("--max-threads")]
        commands["wget2"] = [*defaults, f"--ca-certificate={authority}"]
        self._first_copy(f"Python manual, HTTP/2 on offer, {delay} ms a reply", "python", commands)

    def http2_far(self):
        self.http2(150)

    def delayed(self):
        self._over_http1("Python manual, HTTP/1.1, 30 ms a reply", self.nginx.slow, "python")

    def python(self):
        self._over_http1("Python manual, no delay", self.nginx.fast, "python")

    def postgresql(self):
        self._over_http1("PostgreSQL manual, no delay", self.nginx.fast, "postgresql")

    def _copy_python_manual(self):
        """Gives each version a copy of its own, and returns a function that updates it."""

        def update(programs):
            return timed(_mirroring(programs, f"{self.nginx.fast}/python/"), self._own_folder(programs))

        for programs in self.versions.values():
            emptied(self._own_folder(programs))
            update(programs)
        return update

    def small(self):
        self._versions("Python manual, update with nothing changed, no delay", self._copy_python_manual())
        rounds = 4 * self.rounds
        self._versions("w3mfix, nothing to do", lambda at: timed([at / "w3mfix", "-q"], self._own_folder(at)), rounds)
        self._versions("w3mir -v", lambda at: timed([at / "w3mir", "-v"], self.scratch), rounds)

    def update(self):
        update = self._copy_python_manual()
        # With -K, wget2 keeps the originals that it needs to ask whether a converted page has changed.
        wget2 = partial(timed, [*PEERS["wget2"](f"{self.nginx.fast}/python/"), "-K"], emptied(self.copy))
        wget2()
        measures = {name: partial(update, programs) for name, programs in self.versions.items()}
        measures |= {"wget2": wget2}
        bodies = {}

        def counting(tool):
            self.nginx.served()
            run = measures[tool]()
            bodies[tool] = self.nginx.served()[1]
            return run

        subprocess.run("tc qdisc add dev lo root tbf rate 20mbit burst 80k latency 200ms".split(), check=True)
        title = "Python manual, update with nothing changed, 20 Mbit/s"
        self._in_turns(title, {tool: partial(counting, tool) for tool in measures})
        subprocess.run("tc qdisc del dev lo root".split(), check=True)
        print(f"  bodies fetched: {bodies}")

    def sitemap(self):
        site = emptied(self.nginx.www / "listed")
        (site / "style.css").write_text("p { color: green }")

        def publish(dates):
            for name, date in dates.items():
                text = f'<link rel="stylesheet" href="style.css"><a href="./">top</a><p>{name} {date}'
                if not (site / name).exists() or (site / name).read_text() != text:
                    (site / name).write_text(text)
            entries = (f"<url><loc>{url}{name}</loc><lastmod>{date}</lastmod></url>" for name, date in dates.items())
            (site / "sitemap.xml").write_text(f"<urlset>{''.join(entries)}</urlset>")

        url = f"{self.nginx.fast}/listed/"
        dates = dict.fromkeys(("index.html", *(f"{number}.html" for number in range(2000))), "2024-01-01")
        command = _mirroring(BIN, url, "-e", "Options: trust-sitemap")
        publish(dates)
        timed(command, emptied(self.copy))
        publish(dates | {"7.html": "2024-02-02T12:00:00Z"})
        self.nginx.served()
        timed(command, self.copy)
        assert "2024-02-02" in (self.copy / "7.html").read_text()
        print(f"One changed page of 2,000 with trust-sitemap: {self.nginx.served()[0]} requests")

    def generated(self, size):
        url = f"{self.nginx.fast}/{size}/"

        def first(programs):
            folder = emptied(self._own_folder(programs))
            run = timed(_mirroring(programs, url), folder)
            assert sum(name.endswith(".html") for _, _, names in os.walk(folder) for name in names) == size
            return run

        def update(programs):
            self.nginx.served()
            run = timed(_mirroring(programs, url), self._own_folder(programs))
            assert self.nginx.served()[1] == 0
            return run

        self._versions(f"{size:,} pages, first copy", first)
        self._versions(f"{size:,} pages, update", update)

    def large(self):
        with open(self.nginx.www / "large.bin", "wb") as file:
            file.truncate(4 << 30)

        def measure(programs):
            run = timed(_mirroring(programs, f"{self.nginx.fast}/large.bin"), emptied(self.copy))
            assert (self.copy / "large.bin").stat().st_size == 4 << 30
            return run

        # Whoever came first would pay for bringing the file into memory.
        measure(BIN)
        self._versions("One 4 GB file", measure)

    def offline(self):
        sizes = {}

        def measure(words):
            run = first_copy(self.copy, f"{self.nginx.fast}/python/", f"Fixup: {words}")
            files = (path for path in self.copy.rglob("*") if path.is_file())
            sizes[words] = round(sum(path.stat().st_size for path in files if "/." not in path.as_posix()) / 2**20, 1)
            return run

        self._in_turns("Python manual by Fixup", {words: partial(measure, words) for words in ("run, offline", "run")})
        print(f"  MB on disk: {sizes}")

    def _wide_page(self, links, rules):
        site = emptied(self.nginx.www / "wide")
        (site / "index.html").write_text("".join(f'<a href="/wide/{n}.skip">{n}</a>\n' for n in range(links)))
        lines = [f"Ignore: */part{n}/*.zip" if n % 2 else f"Ignore-RE: m/part{n}x+$/" for n in range(1, rules)]
        url, lines = f"{self.nginx.fast}/wide/", [*lines, "Ignore: *.skip"]
        title = f"One page with {links:,} links, {rules:,} rules"
        self._versions(title, lambda programs: first_copy(self.copy, url, *lines, programs=programs))

    def rules(self):
        self._wide_page(10_000, 1000)

    def links(self):
        for links, rules in ((10_000, 1), (100_000, 1), (10_000, 100)):
            self._wide_page(links, rules)

    def robots(self):
        site, robots = emptied(self.nginx.www / "ruled"), self.nginx.www / "robots.txt"
        (site / "index.html").write_text("".join(f'<a href="{n}.html">{n}</a>' for n in range(199)))
        for number in range(199):
            (site / f"{number}.html").write_text(f"<p>Page {number}")
        rules = (f"Disallow: /*/p{n}*.x$\n" if n % 2 else f"Disallow: /ruled/p{n}\n" for n in range(20_000))
        robots.write_text("".join(["User-agent: *\n", *rules, "Disallow: /*/7.html\n"]))

        def measure(programs):
            run = first_copy(self.copy, f"{self.nginx.fast}/ruled/", programs=programs)
            assert len(pages_in(self.copy, "ruled")) == 199
            return run

        self._versions("200 pages under 20,000 rules of robots.txt", measure)
        robots.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--older", type=Path, metavar="FOLDER", help="the folder with another w3mir and w3mfix")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--patience", type=float, default=1, metavar="N", help="give slow runs N times as long to repeat"
    )
    parser.add_argument("--chart", type=Path, help="draw the first copies as SVG")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    rows = f"{' '.join(MAIN_ROWS)} (the default),\nor {' '.join(OTHER_ROWS)}"
    parser.add_argument("rows", nargs="*", metavar="ROW", help=rows)
    options = parser.parse_args()
    if unknown := set(options.rows) - {*MAIN_ROWS, *OTHER_ROWS}:
        parser.error(f"no such row: {min(unknown)}")
    if not options.isolated:
        # The manuals link to the internet, and the update is measured with the loopback device slowed down.
        os.execvp("unshare", ["unshare", "-n", sys.executable, "-u", *sys.argv, "--isolated"])
    subprocess.run("ip link set lo up".split(), check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options)
        try:
            for row in options.rows or MAIN_ROWS:
                if row.isdigit():
                    bench.generated(int(row))
                else:
                    getattr(bench, row.replace("-", "_"))()
        finally:
            bench.nginx.close()
    if options.chart:
        options.chart.write_text(chart(bench.first_copies))


if __name__ == "__main__":
    main()
