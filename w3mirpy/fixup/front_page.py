"""The `index.html` of a mirror in which no document has that name."""

import html
import posixpath

from w3mirpy.config.settings import Settings
from w3mirpy.fixup.generated import Put
from w3mirpy.fixup.links import relative
from w3mirpy.scope.rules import Scope
from w3mirpy.store.layout import FRONT_PAGE
from w3mirpy.store.redirects import start_file
from w3mirpy.store.store import Store

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="robots" content="noindex">
<meta http-equiv="refresh" content="0; url={0}"><title>Start page</title>
<p><a href="{0}">Open the start page</a>
"""


def generate(store: Store, settings: Settings, scope: Scope, put: Put) -> None:
    """Offers a page that leads on to the start page, if the config may have moved that. A copy keeps the name."""
    if settings.layouts:
        path = FRONT_PAGE
    elif scope.preset.names:
        path = posixpath.join(settings.scope.areas[0].directory, settings.index_name)
    else:
        return
    if start := start_file(store, settings):
        reference = relative(posixpath.dirname(path), start.relative_to(store.root).as_posix())
        page = _PAGE.format(html.escape(reference)).encode()
        put(path, reference, lambda: page)
