"""`Fixup: placeholders`: a local page for each address that the mirror links to but does not hold."""

import hashlib
import html
import zlib

from w3mirpy.links import media
from w3mirpy.store.layout import OURS

LINKING_TYPES = (*media.PAGES, media.SVG)

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">
<title>Not in this copy</title>
<body style="font:1.1em/1.5 system-ui,sans-serif;max-width:40em;margin:4em auto;padding:0 1em;overflow-wrap:anywhere">
<h1>Not in this copy</h1>
<p>The link leads to an address that was not mirrored. With a network, you can open it:
<p><a href="{0}" rel="noreferrer">{0}</a>
<p><button hidden onclick="history.back()" style="font:inherit;padding:.4em 1em">Back to the copy</button>
<script>
document.links[0].href += location.hash;
document.querySelector("button").hidden = history.length < 2;
</script>
"""


def name_of(key: str) -> str:
    """`key` is a URL's identity."""
    return f"{OURS}/outside/{hashlib.sha256(key.encode()).hexdigest()[:20]}.html"


def stamp(url: str) -> str:
    """Changes whenever the page for this URL does."""
    return f"{zlib.crc32(_PAGE.encode())} {url}"


def page(url: str) -> bytes:
    return _PAGE.format(html.escape(url)).encode()
