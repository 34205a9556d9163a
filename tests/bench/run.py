"""Measures w3mir beside wget, wget2 and HTTrack. man/speed.md has the method and the results.

    python tests/bench/run.py [--rounds N] [--chart FILE] [PART ...]

It needs Linux, root (for a network namespace of its own), and Debian's nginx-light, libnginx-mod-http-echo, iproute2,
wget, wget2, httrack, python3.11-doc and postgresql-doc-15.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from chart import chart
from sites import Nginx
from tools import BIN, COMMANDS, emptied, first_copy, pages_in, timed

W3MIR = COMMANDS["w3mir"]


class Bench:
    def __init__(self, scratch, rounds):
        self.scratch, self.rounds, self.nginx = scratch, rounds, Nginx(scratch / "nginx")
        self.copy = scratch / "copy"
        self.first_copies = {}

    def _first_copy(self, title, server, manual):
        url, runs, expected = f"{server}/{manual}/", {tool: [] for tool in COMMANDS}, None
        for _ in range(self.rounds):
            for tool in ("wget", "w3mir", "wget2", "HTTrack"):
                run = timed(COMMANDS[tool](url), emptied(self.copy))
                expected = expected or pages_in(self.copy, manual)
                if missing := expected - pages_in(self.copy, manual):
                    print(f"  not counted: {tool} lacks {len(missing)} pages, such as {min(missing)}")
                else:
                    runs[tool].append(run)
        print(f"{title}, {len(expected)} pages")
        self.first_copies[title] = {tool: median(run.seconds for run in each) for tool, each in runs.items() if each}
        for tool, seconds in self.first_copies[title].items():
            times, ratio = sorted(run.seconds for run in runs[tool]), self.first_copies[title]["w3mir"] / seconds
            peak = max(run.megabytes for run in runs[tool])
            spread = f"{times[0]:.2f} to {times[-1]:.2f}"
            print(f"  {tool:8} {seconds:6.2f} s ({spread}), {peak:.0f} MB; w3mir takes {ratio:.2f} of that time")

    def delayed(self):
        self._first_copy("Python manual, 30 ms a reply", self.nginx.slow, "python")

    def first(self):
        self._first_copy("Python manual, no delay", self.nginx.fast, "python")
        self._first_copy("PostgreSQL manual, no delay", self.nginx.fast, "postgresql")

    def update(self):
        url = f"{self.nginx.fast}/python/"
        # With -K, wget2 keeps the originals that it needs to ask whether a converted page has changed.
        commands = {"w3mir": W3MIR(url), "wget2": [*COMMANDS["wget2"](url), "-K"]}
        for tool, command in commands.items():
            timed(command, emptied(self.scratch / tool))
        subprocess.run("tc qdisc add dev lo root tbf rate 20mbit burst 80k latency 200ms".split(), check=True)
        times, bodies = {tool: [] for tool in commands}, {}
        for _ in range(self.rounds):
            for tool, command in commands.items():
                self.nginx.served()
                times[tool].append(timed(command, self.scratch / tool).seconds)
                bodies[tool] = self.nginx.served()[1]
        subprocess.run("tc qdisc del dev lo root".split(), check=True)
        print("Python manual, update with nothing changed, 20 Mbit/s")
        for tool in commands:
            print(f"  {tool:8} {median(times[tool]):6.2f} s, {bodies[tool]} bodies")
        for command in ([BIN / "w3mfix", "-q"], [BIN / "w3mir", "-v"]):
            seconds = median(timed(command, self.scratch / "w3mir").seconds for _ in range(self.rounds))
            print(f"{command[0].name} {command[1]}: {seconds:.3f} s")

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
        command = [*W3MIR(url), "-e", "Options: trust-sitemap"]
        publish(dates)
        timed(command, emptied(self.copy))
        publish(dates | {"7.html": "2024-02-02T12:00:00Z"})
        self.nginx.served()
        timed(command, self.copy)
        assert "2024-02-02" in (self.copy / "7.html").read_text()
        print(f"One changed page of 2,000 with trust-sitemap: {self.nginx.served()[0]} requests")

    def _generated(self, size, rounds):
        firsts, updates, command = [], [], W3MIR(f"{self.nginx.fast}/{size}/")
        for _ in range(rounds):
            firsts.append(timed(command, emptied(self.copy)))
            assert sum(name.endswith(".html") for _, _, names in os.walk(self.copy) for name in names) == size
            self.nginx.served()
            updates.append(timed(command, self.copy))
            assert self.nginx.served()[1] == 0
        figures = (
            f"{median(r.seconds for r in runs):.1f} s, {max(r.megabytes for r in runs):.0f} MB"
            for runs in (firsts, updates)
        )
        print("{:,} pages, {} runs: first copy {}; update {}".format(size, rounds, *figures))

    def scale(self):
        for size in (2_000, 20_000, 200_000):
            self._generated(size, self.rounds if size < 200_000 else 1)

    def million(self):
        self._generated(1_000_000, 1)

    def large(self):
        with open(self.nginx.www / "large.bin", "wb") as file:
            file.truncate(4 << 30)
        run = timed(W3MIR(f"{self.nginx.fast}/large.bin"), emptied(self.copy))
        assert (self.copy / "large.bin").stat().st_size == 4 << 30
        print(f"One 4 GB file: {run.seconds:.1f} s, {run.megabytes:.0f} MB")

    def offline(self):
        runs, sizes = {"run": [], "run, offline": []}, {}
        for _ in range(self.rounds):
            for words, each in runs.items():
                each.append(first_copy(self.copy, f"{self.nginx.fast}/python/", f"Fixup: {words}"))
                files = (path for path in self.copy.rglob("*") if path.is_file())
                sizes[words] = sum(path.stat().st_size for path in files if "/." not in path.as_posix())
        for words, each in runs.items():
            print(f"Fixup: {words}: {median(run.seconds for run in each):.2f} s, {sizes[words] / (1 << 20):.1f} MB")

    def linear(self):
        site = emptied(self.nginx.www / "wide")
        for links, rules in ((10_000, 1), (100_000, 1), (10_000, 100), (10_000, 1000)):
            (site / "index.html").write_text("".join(f'<a href="/wide/{n}.skip">{n}</a>\n' for n in range(links)))
            lines = [f"Ignore: */part{n}/*.zip" if n % 2 else f"Ignore-RE: m/part{n}x+$/" for n in range(1, rules)]
            url, lines = f"{self.nginx.fast}/wide/", [*lines, "Ignore: *.skip"]
            times = [first_copy(self.copy, url, *lines).seconds for _ in range(self.rounds)]
            print(f"One page with {links:,} links, {rules:,} rules: {median(times):.2f} s")


PARTS = ("delayed", "first", "update", "sitemap", "scale", "large", "linear", "offline")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="draw the first copies as SVG")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (the default), or million")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "million"}:
        parser.error(f"no such part: {min(unknown)}")
    if not options.isolated:
        # The manuals link to the internet, and the update is measured with the loopback device slowed down.
        os.execvp("unshare", ["unshare", "-n", sys.executable, "-u", *sys.argv, "--isolated"])
    subprocess.run("ip link set lo up".split(), check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.rounds)
        try:
            for part in options.parts or PARTS:
                getattr(bench, part)()
        finally:
            bench.nginx.close()
    if options.chart:
        options.chart.write_text(chart(bench.first_copies))


if __name__ == "__main__":
    main()
