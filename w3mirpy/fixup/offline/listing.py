"""The list of the mirror's files that the helper reads, and the script copies.

A page opened from disk may load scripts but not read files. So a file that a script reads gets a script copy: its
bytes, wrapped in a script.
"""

import base64
import hashlib
import itertools
import json
import zlib
from collections.abc import Callable, Container

from w3mirpy.base import limits
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import media
from w3mirpy.links.answers import unpack_answer
from w3mirpy.links.rendering import NOT_FOUND, Rendering
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store

FORMAT = 1
_COPIES = "_w3mir/copies"
_ALWAYS_READ = (media.JSON, "application/wasm")
_ONLY_SHOWN = ("image/", "font/", "audio/", "video/", media.PDF, media.CSS)


def needs_copy(resource: Resource, *, guessed: Container[int], pages: bool) -> bool:
    """Says whether a script may want to read it: data, whatever a script names, and `pages` if asked for."""
    media_type = resource.response.type
    if media_type == media.ANSWER:
        return True
    if resource.response.size > limits.PARSED_SIZE:
        return False
    if resource.discovery.roles & roles.READ:
        return True
    if media_type in _ALWAYS_READ or media_type.endswith("+json") or (pages and media_type in media.PAGES):
        return True
    is_named = bool(resource.discovery.roles & roles.GUESS) or resource.id in guessed
    return is_named and (media_type == media.SVG or not media_type.startswith(_ONLY_SHOWN))


def _copy_id(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def copy_path(name: str) -> str:
    """Returns the path of the script copy of the file with this local name."""
    return f"{_COPIES}/{_copy_id(name)}.js"


def packed_copy(resource: Resource, data: bytes) -> bytes:
    """Returns the script copy of `data`."""
    response = resource.response
    if response.type == media.ANSWER:
        _, data = unpack_answer(data)
    media_type = f"{response.type}; charset={response.charset}" if response.charset else response.type
    return b'__w3mir.copy(%s,"%s")\n' % (json.dumps(media_type).encode(), base64.b64encode(zlib.compress(data, 1)))


def _recorded(store: Store) -> dict[str, object]:
    """The answers, the files that pages asked for in vain, and the paths that only an app knows.

    See `Answers` in helper/answers.js.
    """
    answers, missing, routes = [], set(), set()
    # An answer that no page asks for any more comes last, so that it hides no newer one.
    for resource in sorted(store.queries.copies_of_type(media.ANSWER), key=lambda each: (each.copy.gone, each.key)):
        if data := store.original(resource):
            head, _ = unpack_answer(data)
            request = head.request
            asked = {name: value for name, value in request.headers.items() if name != "origin"}
            row = request.method, request.pieces, asked, head.status, head.headers, _copy_id(resource.copy.name)
            answers.append(row)
    for resource in store.queries.copies_of_type(media.RENDERING):
        if made_up.route_of(resource.url).startswith("/"):
            routes.add(made_up.shown_url(resource.url))
        if data := store.original(resource):
            missing |= {need.url for need in Rendering.unpack(data).needs if need.state == NOT_FOUND}
    return {"answers": answers, "missing": sorted(missing), "routes": sorted(routes)}


def file_list(
    store: Store, destinations: Destinations, has_script_copy: Callable[[Resource], bool], *, rendered: bool
) -> bytes:
    """Returns the list as a script.

    It has rows of address, name and script copy, grouped by the folders that they share. See `Files` in
    helper/addresses.js.
    """
    aliases: dict[str, str] = {}
    folder_addresses: dict[int, str] = {}
    for resource in itertools.chain(store.queries.redirects(), store.queries.file_sharers()):
        if resource.url.startswith("http") and (to := destinations.behind(resource)):
            aliases[resource.url] = to.name
            # An app knows its page as `/`, even if the mirror came to it as `/index.html` first.
            if resource.copy.shares_file_with and resource.url.endswith("/"):
                folder_addresses[resource.copy.shares_file_with] = resource.url
    folders: dict[tuple[str, str], list[str]] = {}
    for resource in store.queries.copies():
        file = resource.copy.name
        if not (resource.has_own_file and file and resource.url.startswith("http")) or "\t" in file or "\n" in file:
            continue
        if made_up.MARK in resource.url:
            continue
        url = folder_addresses.get(resource.id, resource.url)
        address, path = urls.folder(url), file[: file.rfind("/") + 1]
        leaf, name = url[len(address) :], file[len(path) :]
        other_name = "" if name == leaf else name
        copy_id = _copy_id(file) if has_script_copy(resource) else ""
        row = f"{leaf}\t{other_name}\t{copy_id}"
        folders.setdefault((address, path), []).append(row.rstrip("\t"))
    listed = [(*key, "\n".join(sorted(rows))) for key, rows in sorted(folders.items())]
    content: dict[str, object] = {"version": FORMAT, "folders": listed, "aliases": sorted(aliases.items())}
    if rendered:
        content["recorded"] = _recorded(store)
    return b"window.__w3mirFiles=%s\n" % json.dumps(content, separators=(",", ":")).encode()
