"""Chromium, for tests of how a copy looks and behaves. One process is shared by all the tests of a worker."""

import atexit
import errno
import shutil
from contextlib import contextmanager
from functools import cache

from playwright.sync_api import sync_playwright

_ALL_TEXT = "document.documentElement.innerText ?? document.documentElement.textContent"
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE localhost"


@cache
def chromium():
    """Only one Playwright can run in a thread, so every test must get its browser here."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        raise FileNotFoundError(errno.ENOENT, "not on PATH", "chromium")
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(executable_path=path, args=[_LOOPBACK_ONLY, "--no-proxy-server"])


class Tab:
    """`page` is Playwright's. `failed` and `errors` list the failed requests and script errors since `open`."""

    def __init__(self, context):
        self.page, self.failed, self.errors = context.new_page(), [], []
        self.page.on("requestfailed", self._note_failure)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def _note_failure(self, request):
        if "ERR_ABORTED" not in request.failure:
            self.failed.append(request.url)

    def open(self, address):
        """`address` is a URL or a Path."""
        self.failed.clear()
        self.errors.clear()
        self.page.goto(address if isinstance(address, str) else address.as_uri())
        return self.page

    def text(self):
        """What the page and its frames say."""
        return "\n".join(frame.evaluate(_ALL_TEXT) for frame in self.page.frames)


@contextmanager
def tab(*, offline=True, width=800, height=600, **options):
    """An offline tab reads the disk alone: a request to any server fails, and is listed in `failed`."""
    context = chromium().new_context(offline=offline, viewport={"width": width, "height": height}, **options)
    context.set_default_timeout(30_000)
    try:
        yield Tab(context)
    finally:
        context.close()
