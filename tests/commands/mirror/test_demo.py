import subprocess
import sys

from support.commands import environment
from support.places import TESTS


def test_the_readmes_first_mirror(mirror):
    demo = TESTS / "demo" / "run.py"
    said = subprocess.run([sys.executable, demo, mirror.root], capture_output=True, check=True, env=environment())
    pages = ["brewing/index.html", "card.pdf", "care.html", "index.html", "pictures/teapot.svg"]
    assert list(mirror.files()) == [*pages, "spares.html", "style.css"]
    assert mirror.dangling() == []
    assert (mirror / "index.html").as_uri() in said.stdout.decode()
