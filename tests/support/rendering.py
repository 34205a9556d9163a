"""Small sites that scripts build, and the places from which their copies are read."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from support.browser import chromium
from support.site import Answer

RENDER = ("Options: requisites, render", "Fixup: run, offline")
_TOOLS = """
const show = html => document.querySelector("main").insertAdjacentHTML("beforeend", `<p>${html}</p>`);
const get = (url, options) => fetch(url, options).then(reply => reply.json());
const post = (url, value, more) => get(url, {method: "POST", body: JSON.stringify(value), ...more});
const on = (selector, action) => document.querySelector(selector).addEventListener("click", action);
"""


def shell(script, body=""):
    """A page whose script has `show(html)`, `get(url)`, `post(url, value)` and `on(selector, action)`."""
    return f"<!doctype html><meta charset=utf-8><title>App</title>{body}<main></main><script>{_TOOLS}{script}</script>"


def data(value, **options):
    return Answer(json.dumps(value), type="application/json", **options)


def by_path(site, routes):
    """Answers these paths whatever their query is."""
    missing = site.otherwise

    def answer(asked):
        found = routes.get(asked.path.partition("?")[0], missing)
        return found(asked) if callable(found) else found

    site.otherwise = answer
    return site


def rendering(mirror, site, *lines, **options):
    """Configures a mirror with a browser. The test is skipped if there is none."""
    chromium()
    return mirror.of(site, *RENDER, *lines, **options)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def hosted(folder):
    """The address of `folder`, as a subfolder of a plain web server."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/{quote(folder.name)}"
    finally:
        server.shutdown()
        server.server_close()
