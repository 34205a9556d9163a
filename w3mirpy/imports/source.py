"""Tells which tool wrote a source, reads it, and finds the site's start address in it."""

import os
import re
from collections import Counter
from pathlib import Path

from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.imports import httrack, warc
from w3mirpy.imports.catalog import Capture, Catalog
from w3mirpy.imports.folders import Folder
from w3mirpy.imports.wget import WgetReader
from w3mirpy.scope import urls
from w3mirpy.store.model import OK

_PAGES_TO_TELL_SCHEME = 20


def is_document(capture: Capture) -> bool:
    """Every tool fetches robots.txt for its own use."""
    return capture.status == OK and urls.split(capture.url)[2] != "/robots.txt"


def read_source(source: Path, start: str, catalog: Catalog) -> str:
    """Fills the catalog. Returns the start address: `start`, or else what the source tells.

    Raises ConfigError if that is needed and not told, and MirrorError if the source has no document.
    """
    if archives := _archives_in(source):
        told = _read_archives(archives, catalog) or _first_page(catalog)
    elif httrack.is_httrack(source):
        told = httrack.told_start(source)
        httrack.HttrackReader(source, start or told, catalog).read()
    else:
        told = ""
        if not start and not Folder(source, start, catalog).tells_addresses:
            raise ConfigError(
                f"{source} does not tell where it came from: its pages lie in no folder that is named after a host."
                " Give the start address too:  w3mir import SOURCE https://example.org/docs/"
            )
        WgetReader(source, start, catalog).read()
    if not any(map(is_document, catalog)):
        raise MirrorError("\n".join([*catalog.problems, f"found no document in {source}"]))
    if start or not told:
        return start or _top_of_largest_site(catalog)
    end = catalog.end_of(first) if (first := catalog.get(told)) else None
    return end.url if end and end.status == OK else told


def _archives_in(source: Path) -> list[Path]:
    """A folder stands for its WARC files, unless it has saved pages too."""
    if not source.is_dir():
        if not (source.is_file() and warc.is_warc(source)):
            raise ConfigError(f"{source} is neither a WARC or WACZ file, nor a folder")
        return [source]
    if any(source.rglob("*.htm*")):
        return []
    return sorted(each for each in source.rglob("*") if each.name.lower().endswith(warc.ENDINGS) and each.is_file())


def _read_archives(paths: list[Path], catalog: Catalog) -> str:
    reader = warc.WarcReader(catalog)
    for path in paths:
        try:
            reader.read(path)
        except PermissionError as error:
            catalog.note(path, error)
    reader.finish()
    return reader.start


def _first_page(catalog: Catalog) -> str:
    """A recording begins with its start page."""
    ends = (catalog.end_of(each) for each in catalog if urls.split(each.url)[2] != "/robots.txt")
    return next((end.url for end in ends if end.is_page), "")


def _top_of_largest_site(catalog: Catalog) -> str:
    """The deepest folder that holds all pages of the host that has most, or a page in it if it has no index."""
    has_pages = any(each.is_page for each in catalog)
    hosts: Counter[str] = Counter()
    tops: dict[str, str] = {}
    for capture in filter(is_document, catalog):
        if capture.is_page or not has_pages:
            host, folder = urls.split(capture.url)[1], urls.folder(capture.url)
            hosts[host] += 1
            tops[host] = urls.folder(os.path.commonprefix([tops.get(host, folder), folder]))  # noqa: RUF071
    top = tops[hosts.most_common(1)[0][0]]
    in_top = (each.url for each in catalog if each.is_page and urls.folder(each.url) == top)
    start = min(
        in_top,
        key=lambda url: (url != top, not url.startswith((top + "index.", top + "default.")), len(url)),
        default=top,
    )
    return "https" + start.removeprefix("http") if _links_to_itself_securely(catalog, start) else start


def _links_to_itself_securely(catalog: Catalog, start: str) -> bool:
    """The name of a folder does not tell the scheme."""
    if not start.startswith("http:"):
        return False
    own = re.compile(rb"http(s?)://%s[/\"']" % re.escape(urls.split(start)[1].encode()))
    pages = (each for each in catalog if each.is_page and urls.origin(each.url) == urls.origin(start))
    schemes: Counter[bytes] = Counter()
    for _, page in zip(range(_PAGES_TO_TELL_SCHEME), pages, strict=False):
        schemes.update(own.findall(next(catalog.read(page.body), b"")))
    is_same_document = urls.identity("https" + start.removeprefix("http")) == urls.identity(start)
    return is_same_document and schemes[b"s"] > schemes[b""]
