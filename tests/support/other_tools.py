"""A small site with what makes saving hard, and real wget and HTTrack to save it with."""

import hashlib
import subprocess

from support.commands import environment
from support.site import Answer, page, picture, redirect

DATE, SECONDS = "Tue, 03 Mar 2009 10:00:00 GMT", 1236074400


def dated(routes):
    answers = {path: each if isinstance(each, Answer) else Answer(each) for path, each in routes.items()}
    for answer in answers.values():
        answer.headers["Last-Modified"] = DATE
    return answers


def handbook(serve):
    """Lies under /docs/, with a stylesheet beside that and a picture on another host."""
    other = serve(dated({"/logo.png": picture(9)}), host="127.0.0.2")
    style = '<link rel="stylesheet" href="/static/site.css?v=1">'
    links = ["a.html#part", "sub/", "sub", "/docs/list.php?p=1&amp;q=a/b", "B%C3%BCcher%20x.html", "pretty", "big.bin"]
    routes = {
        "/docs/": page(*links, "gone.html", f'<img src="{other.url}/logo.png">', '<img src="p.png">', head=style),
        "/docs/a.html": page("./", "$SITE/docs/sub/", text="aardvark"),
        "/docs/sub": redirect("/docs/sub/"),
        "/docs/sub/": page("../a.html", "/docs/pretty", text="below", head=style),
        "/docs/list.php?p=1&q=a/b": page("?p=2", text="first"),
        "/docs/list.php?p=2": page("a.html", text="second"),
        "/docs/Bücher x.html": page(text="books"),
        "/docs/pretty": page("/docs/", text="no extension"),
        "/docs/big.bin": b"".join(hashlib.sha256(str(n).encode()).digest() for n in range(5000)),
        "/docs/p.png": picture(1),
        "/static/site.css?v=1": "p { background: url(/static/back.png) }",
        "/static/back.png": picture(2),
        "/robots.txt": "User-agent: *\nDisallow: /private/\n",
    }
    return serve(dated(routes))


def wget(folder, url, *flags):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(["wget", "--no-config", "-q", *flags, url], cwd=folder, env=environment(), timeout=60)
    # 8 is for a dead link, and 3 for a file whose name is a folder's.
    assert done.returncode in (0, 3, 8)
    return folder


def httrack(folder, url, *flags):
    folder.mkdir()
    arguments = ["httrack", url, "-O", folder, "--near", "--quiet", *flags]
    subprocess.run(arguments, cwd=folder, env=environment(), timeout=100, check=True, capture_output=True)
    return folder


def fingerprint(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}
