"""Runs the real commands in a folder, and looks at what they left there."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


def command(program):
    return str(Path(sys.executable).with_name(program))


def environment(**extra):
    """This process's, without what would send a request anywhere but to the test's own servers."""
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    return kept | {"NETRC": os.devnull} | extra


@dataclass
class Ran:
    code: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode(errors="replace")


class _References(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found += [value for name, value in attributes if name in ("href", "src") and value is not None]


class Mirror:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.root / name

    def configure(self, *lines):
        (self.root / ".w3mirrc").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self

    def of(self, site, *lines, path="/"):
        """Configures a recursive mirror of `site` whose retries do not wait."""
        return self.configure(f"URL: {site.url}{path}", "Options: recurse", "Retry-Pause: 0.01", *lines)

    def command(self, program):
        return [command(program)]

    def run(self, program, *arguments, expect=0, stdin=b"", env=None, **options):
        """`expect` is the exit code, or None for any."""
        done = subprocess.run(
            [*self.command(program), *map(str, arguments)],
            cwd=self.root,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=environment(**env or {}),
            timeout=120,
            **options,
        )
        ran = Ran(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        assert "Traceback" not in ran.err, ran.err
        assert expect in (None, ran.code), f"exit {ran.code}\n{ran.err}"
        return ran

    def w3mir(self, *arguments, **options):
        return self.run("w3mir", *arguments, **options)

    def w3mfix(self, *arguments, **options):
        return self.run("w3mfix", *arguments, **options)

    def start(self, *arguments):
        """A running w3mir, for a test that interrupts it."""
        # A suite that runs in the background would pass on its deafness to Ctrl-C.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(
                [command("w3mir"), *arguments], cwd=self.root, stderr=subprocess.PIPE, env=environment()
            )
        finally:
            signal.signal(signal.SIGINT, before)

    def report(self):
        return json.loads(self.w3mir("report", "--json").stdout)

    def files(self):
        """The contents of every file by name, without config and state."""
        paths = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*") if path.is_file()}
        return {name: path.read_bytes() for name, path in sorted(paths.items()) if not name.startswith(".")}

    def text(self, name):
        return (self.root / name).read_text(encoding="utf-8", errors="replace")

    def links(self, name):
        return _References(self.text(name)).found

    def dangling(self):
        """Each page and reference in it that leads to no file of the mirror, though it is not absolute."""
        return [
            (name, link)
            for name in self.files()
            if name.endswith(".html")
            for link in self.links(name)
            if not (parts := urlsplit(link)).scheme
            and parts.path
            and (link.startswith("/") or not ((self.root / name).parent / unquote(parts.path)).is_file())
        ]
