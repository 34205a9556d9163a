import subprocess
import sys
from pathlib import Path

from support.commands import environment


def test_the_readmes_first_mirror(mirror):
    demo = Path(__file__).with_name("demo") / "run.py"
    said = subprocess.run([sys.executable, demo, mirror.root], capture_output=True, check=True, env=environment())
    pages = ["brewing/index.html", "card.pdf", "care.html", "index.html", "pictures/teapot.svg"]
    assert list(mirror.files()) == [*pages, "spares.html", "style.css"]
    assert mirror.dangling() == []
    assert (mirror / "index.html").as_uri() in said.stdout.decode()
