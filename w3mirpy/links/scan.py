"""Picks the scanner for a document."""

from collections.abc import Sequence

from w3mirpy.links import charset, media
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.markup import Markup
from w3mirpy.links.model import WHOLE, Scan
from w3mirpy.links.playlists import scan_playlist
from w3mirpy.links.scripts.guesses import scan_script


def scan_text(
    data: bytes,
    url: str,
    media_type: str,
    header_charset: str = "",
    neighbours: Sequence[str] = (),
    old: bool = False,
    loader_codec: str = "",
) -> Scan:
    """Returns the links of markup, a stylesheet, a script or a playlist. Bytes that are not text have none.

    `neighbours` are the page that loads it and the top of the scope. `old` marks a page saved by w3mir 1.0.10.
    `loader_codec` is as for `charset.decide`.
    """
    if media.is_binary(data, header_charset):
        return Scan()
    if media_type == media.PLAYLIST:
        found = Collector(url, "utf-8")
        scan_playlist(data, found)
        return found.finish()
    codec, edits = charset.decide(data, media_type, header_charset, loader_codec)
    found = Collector(url, codec, neighbours)
    data = charset.scannable(data, codec)
    if codec.startswith("utf-16"):
        found.byte_codec = "utf-8"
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
