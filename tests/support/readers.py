"""The programs that read our exports: Kiwix, ReplayWeb.page and their checkers. `.ci/run` says how to install them."""

import errno
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from support.service import until
from support.site import Answer, Site

_EMBEDDING = """<!doctype html><script src="/ui.js"></script>
<style>replay-web-page { height: 95vh; display: block }</style>
<replay-web-page source="/site.wacz" url="{url}" ts="{moment}" replayBase="/replay/"></replay-web-page>"""

_START_WORKER = """async () => {
    const registration = await navigator.serviceWorker.register("/replay/sw.js?serveIndex=1");
    while (registration.active?.state !== "activated") await new Promise((resolve) => setTimeout(resolve, 50));
}"""


def _installed(path, name):
    if not (found := Path(sys.prefix, path)).exists():
        raise FileNotFoundError(errno.ENOENT, "see .ci/run", name)
    return found


def assert_zimcheck_passes(zim):
    checked = subprocess.run(["zimcheck", zim], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def assert_wacz_is_valid(wacz):
    command = [_installed("wacz/bin/wacz", "wacz"), "validate", "-f", wacz]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert "Validation succeeded" in checked.stdout, checked.stdout + checked.stderr


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def kiwix(zim):
    """The address of kiwix-serve, with this one book."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        ["kiwix-serve", "-i", "127.0.0.1", "-p", str(port), zim], stdout=subprocess.DEVNULL
    ) as server:
        try:
            until(lambda: _is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _in_ranges(data):
    def answer(asked):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", asked.headers.get("Range", ""))
        if not wanted:
            return Answer(data, type="application/zip")
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        return Answer(
            data[first : last + 1], 206, "application/zip", {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
        )

    return answer


@contextmanager
def replayed(wacz, reader):
    """A function that opens a URL of the WACZ in ReplayWeb.page, as of a moment, and returns its frame."""
    folder = _installed("replaywebpage", "replaywebpage")
    routes = {"/ui.js": (folder / "ui.js").read_bytes(), "/site.wacz": _in_ranges(wacz.read_bytes())}
    worker = Answer((folder / "sw.js").read_bytes(), type="text/javascript")

    with closing(Site(routes)) as site:
        site.otherwise = lambda asked: worker if asked.path.startswith("/replay/sw.js") else Answer(status=404)

        # The embedding reloads only twice for a worker that is still starting.
        site.routes["/blank"] = "<!doctype html>"
        reader.open(f"{site.url}/blank").evaluate(_START_WORKER)

        def show(url, moment=""):
            path = "/?" + urlencode({"url": url, "moment": moment})
            site.routes[path] = _EMBEDDING.replace("{url}", url).replace("{moment}", re.sub(r"\D", "", moment))
            return reader.open(site.url + path).frame_locator("iframe").frame_locator("iframe")

        yield show
