"""`Fixup: placeholders`: a local page for each address that the mirror links to but does not hold."""

import hashlib
import html

from w3mirpy.links import media
from w3mirpy.store.naming import OURS

LINKING_TYPES = (*media.PAGES, media.SVG)

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">
<title>Not in this copy</title>
<body style="font:1.1em/1.5 system-ui,sans-serif;max-width:40em;margin:4em auto;padding:0 1em;overflow-wrap:anywhere">
<h1>Not in this copy</h1>
<p>The link leads to an address that was not mirrored. With a network, you can open it:
<p><a href="{0}" rel="noreferrer">{0}</a>
<script>document.links[0].href += location.hash</script>
"""


def name_of(key: str) -> str:
    """`key` is a URL's identity."""
    return f"{OURS}/outside/{hashlib.sha256(key.encode()).hexdigest()[:20]}.html"


def page(url: str) -> bytes:
    return _PAGE.format(html.escape(url)).encode()
