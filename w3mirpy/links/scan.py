"""Picks the scanner for a document."""

from collections.abc import Sequence

from w3mirpy.links import charset, media
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.markup import Markup
from w3mirpy.links.model import WHOLE, Scan
from w3mirpy.links.script import scan_script


def scan_text(
    data: bytes, url: str, media_type: str, header_charset: str = "", neighbours: Sequence[str] = (), old: bool = False
) -> Scan:
    """Scans markup, a stylesheet or a script.

    `neighbours` are the page that loads it and the top of the scope. `old` marks a page of w3mir 1.0.10.
    """
    codec, edits = charset.decide(data, media_type, header_charset)
    found = Collector(url, codec, neighbours)
    if codec in charset.NOT_ASCII_BASED:
        data, found.byte_codec = charset.scannable(data, codec), "utf-8"
        if codec == "iso2022_jp":
            edits = charset.decide(data + b"\xc3\xa9", media_type, "iso-2022-jp")[1]
    found.scan.edits = edits
    if media_type == media.HTML:
        Markup(data, WHOLE, found, old=old).scan_html()
    elif media_type == media.CSS:
        scan_css(data, WHOLE, found)
    elif media_type == media.SCRIPT:
        scan_script(data, found, ("", *neighbours))
    else:
        Markup(data, WHOLE, found).scan_xml()
    return found.finish()
