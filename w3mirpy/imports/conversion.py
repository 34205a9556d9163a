"""Undoes link conversion: a link to a saved file becomes one to the address that the file came from."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote_to_bytes

from w3mirpy.links.model import Edit, Link, Scan, Use
from w3mirpy.links.rewriting import replacing, rewritten
from w3mirpy.scope import urls

_NOT_RELATIVE = re.compile(r"[/\\?]|[A-Za-z][-+.\w]*:|$")

UrlOf = Callable[[str, str], str]
"""From a file's name and the query of a link to it, the file's address. Empty if it is not known."""


def relative_links(scan: Scan) -> Iterator[Link]:
    """Those that conversion may have written."""
    return (link for link in scan.links if link.use is not Use.TEXT and not _NOT_RELATIVE.match(link.written))


def names_in(link: Link, own_name: str, codec: str) -> list[str]:
    """The files that a relative link may mean. wget writes a name's bytes, whatever the page's encoding."""
    path = link.written.partition("?")[0]
    spellings = dict.fromkeys(unquote_to_bytes(path.encode(each, "replace")) for each in ("utf-8", codec))
    names = (spelling.decode(errors="surrogateescape") for spelling in spellings)
    return [posixpath.normpath(posixpath.join(posixpath.dirname(own_name), name)) for name in names]


def query_of(link: Link) -> str:
    """With its question mark, if there is one."""
    return "".join(link.url.partition("?")[1:])


def _reference(url: str, target: str) -> str:
    """A link from `url` to `target`, which still holds if the site moves."""
    if urls.origin(url) != urls.origin(target):
        return target
    here, (_, _, path, query) = urls.split(url)[2].split("/")[:-1], urls.split(target)
    there = path.split("/")
    shared = len(os.path.commonprefix([here, there[:-1]]))  # noqa: RUF071
    reference = "../" * (len(here) - shared) + "/".join(there[shared:])
    if _NOT_RELATIVE.match(reference) or ":" in reference.partition("/")[0]:
        reference = "./" + reference
    return f"{reference}?{query}" if query else reference


def unconverted(data: bytes, scan: Scan, name: str, url: str, url_of: UrlOf) -> bytes:
    """The file `name`, which came from `url` and was scanned as being there, with its links led back."""
    if scan.base and scan.base != url:
        # Conversion drops or empties the base, so these links are the site's own.
        return data
    edits: list[Edit] = []
    for link in relative_links(scan):
        targets = (url_of(each, query_of(link)) for each in names_in(link, name, scan.codec))
        target = next(filter(None, targets), "")
        if target and urls.identity(target) != urls.identity(link.url):
            edits += replacing(link, _reference(url, target))
    return rewritten(data, scan, edits) if edits else data
