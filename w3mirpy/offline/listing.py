"""The list of the mirror's files that the helper reads, and the copies through which scripts read those files."""

import base64
import hashlib
import itertools
import json
import zlib
from collections.abc import Callable, Container

from w3mirpy import limits
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import media
from w3mirpy.scope import roles, urls
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store

FORMAT = 1
_ALWAYS_READ = (media.JSON, "application/wasm")
_ONLY_SHOWN = ("image/", "font/", "audio/", "video/", media.PDF, media.CSS)


def needs_copy(doc: Doc, *, guessed: Container[int], pages: bool) -> bool:
    """Whether a script may want to read it: data, whatever a script names, and `pages` if asked for."""
    if doc.size > limits.PARSED_SIZE:
        return False
    if doc.type in _ALWAYS_READ or doc.type.endswith("+json") or (pages and doc.type in media.PAGES):
        return True
    is_named = bool(doc.roles & roles.GUESS) or doc.id in guessed
    return is_named and (doc.type == media.SVG or not doc.type.startswith(_ONLY_SHOWN))


def copy_id(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def packed_copy(doc: Doc, data: bytes) -> bytes:
    media_type = f"{doc.type}; charset={doc.charset}" if doc.charset else doc.type
    return b'__w3mir.copy(%s,"%s")\n' % (json.dumps(media_type).encode(), base64.b64encode(zlib.compress(data, 1)))


def file_list(store: Store, destinations: Destinations, has_copy: Callable[[Doc], bool]) -> bytes:
    """Rows of address, name and copy, grouped by the folders that they share. See `Files` in helper/addresses.js."""
    aliases: dict[str, str] = {}
    folder_addresses: dict[int, str] = {}
    for doc in itertools.chain(store.record.redirects(), store.record.twins()):
        if doc.url.startswith("http") and (to := destinations.behind(doc)):
            aliases[doc.url] = to.name
            # An app knows its page as `/`, even if the mirror came to it as `/index.html` first.
            if doc.twin and doc.url.endswith("/"):
                folder_addresses[doc.twin] = doc.url
    folders: dict[tuple[str, str], list[str]] = {}
    for doc in store.record.copies():
        if doc.twin or not doc.name or not doc.url.startswith("http") or "\t" in doc.name or "\n" in doc.name:
            continue
        url = folder_addresses.get(doc.id, doc.url)
        address, path = urls.folder(url), doc.name[: doc.name.rfind("/") + 1]
        leaf, name = url[len(address) :], doc.name[len(path) :]
        row = f"{leaf}\t{name * (name != leaf)}\t{copy_id(doc.name) if has_copy(doc) else ''}"
        folders.setdefault((address, path), []).append(row.rstrip("\t"))
    listed = [(*key, "\n".join(sorted(rows))) for key, rows in sorted(folders.items())]
    content = {"version": FORMAT, "folders": listed, "aliases": sorted(aliases.items())}
    return b"window.__w3mirFiles=%s\n" % json.dumps(content, separators=(",", ":")).encode()
