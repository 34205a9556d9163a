"""Leads a site's search forms to the disc's search, where they would ask a server that is no longer there."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from w3mirpy.base import limits
from w3mirpy.links import charset, media, tags
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded, escaped
from w3mirpy.links.model import Edit
from w3mirpy.links.scripts.pages import script_elements
from w3mirpy.links.tags import Attributes, attributes_in, keyword_of, value_of
from w3mirpy.outputs.disc.files import DiscFile, Scratch
from w3mirpy.outputs.disc.relink import reference_from

_FORM = compiled(rb"form(?=[\s>])(?P<attributes>%s)(?P<inside>(?:[^<]++|<(?!/?form\b))*+)" % tags.ATTRIBUTES)
_OPENING = re.compile(rb"<(?:!--|script\b|form\b)")
_CLOSING = {b"<!--": b"-->", b"<script": b"</script"}
_CONTROL = compiled(rb"(?i)<(input|textarea)(?=[\s/>])(%s)" % tags.ATTRIBUTES)
_NOT_TYPED_IN = (b"hidden", b"submit", b"image", b"button", b"reset", b"checkbox", b"radio")
_QUERY_NAMES = (b"q", b"s", b"query", b"keys", b"keyword", b"keywords", b"terms", b"words")
_SEARCH_WORD = re.compile(rb"(?i)(?<!re)search|such|recherch|busca|busqueda|cerca|zoek")
_SEARCH_SCRIPT = re.compile(rb"(?i)search|lunr|fuse|pagefind")
_READS_QUERY = re.compile(rb"location\)?\.search|URLSearchParams")
_REPLACED = (b"action", b"method", b"accept-charset")


class _SearchForm(NamedTuple):
    start: int
    """Where its tag can take an attribute."""
    attributes: Attributes
    field: bytes
    """The name of the box for the words."""


def _forms(lowered: bytes) -> Iterator[re.Match[bytes]]:
    """Yields the forms of a page in lower case, passing over comments and scripts."""
    position, last = 0, lowered.rfind(b"<form")
    while position <= last and (opening := _OPENING.search(lowered, position)):
        position = opening.end()
        if closing := _CLOSING.get(opening[0]):
            position = lowered.find(closing, position)
            if position < 0:
                return
        elif form := _FORM.match(lowered, opening.start() + 1):
            yield form
            position = form.end()


def _search_forms(page: bytes) -> Iterator[_SearchForm]:
    """Yields the forms that have one box to type in, and that look like a search."""
    for form in _forms(page.lower()):
        controls = [
            (each, attributes_in(page, *each.span(2))) for each in _CONTROL.finditer(page, *form.span("inside"))
        ]
        boxes = [(each, found) for each, found in controls if keyword_of(found, b"type") not in _NOT_TYPED_IN]
        if len(boxes) != 1:
            continue
        tag, box = boxes[0]
        is_text = tag[1].lower() == b"input" and keyword_of(box, b"type") in (b"", b"text", b"search")
        is_search = keyword_of(box, b"name") in _QUERY_NAMES or _SEARCH_WORD.search(form["attributes"] + tag[2])
        if is_text and is_search and (field := value_of(box, b"name")):
            yield _SearchForm(form.start("attributes"), attributes_in(page, *form.span("attributes")), field)


def _has_search_script(page: bytes) -> bool:
    for script in script_elements(page):
        source = value_of(script.attributes, b"src")
        if (b"//" not in source and _SEARCH_SCRIPT.search(source)) or _READS_QUERY.search(script.text):
            return True
    return False


class SearchForms:
    """Changes the search forms in a disc's pages. In doubt a form is changed, since our search works in any case."""

    def __init__(self, files: Mapping[str, DiscFile], scratch: Scratch) -> None:
        self._files, self._scratch = files, scratch
        self._searches_itself: dict[str, bool] = {}

    def led_to_front_page(self, file: DiscFile) -> DiscFile:
        """Returns the page with each search form that needs a server sent to the front page instead."""
        if file.size > limits.PARSED_SIZE:
            return file
        original = file.read()
        codec, _ = charset.decide(original, media.HTML, "")
        page = charset.scannable(original, codec)
        edits: list[Edit] = []
        for form in _search_forms(page):
            if not self._works_from_disk(form, file.path, page, codec):
                # A browser puts the fields into the query, and keeps the fragment that says how to read them.
                how = urlencode({"field": decoded(form.field, codec), "in": file.path.partition("/")[0]})
                action = escaped(f"{reference_from(file.path, 'index.html')}#{how}", "h")
                edits.append((form.start, form.start, f' action="{action}" method="get" accept-charset="utf-8"'))
                edits += ((old.start, old.end, "") for name, old in form.attributes.items() if name in _REPLACED)
        return self._scratch.add(file.path, charset.edited(original, codec, edits)) if edits else file

    def _works_from_disk(self, form: _SearchForm, path: str, page: bytes, codec: str) -> bool:
        """Says whether the form is sent to a page whose own scripts do the search, as in a manual made by Sphinx."""
        if keyword_of(form.attributes, b"method") == b"post":
            return False
        action = re.split("[?#]", decoded(value_of(form.attributes, b"action"), codec))[0]
        if not action:
            return _has_search_script(page)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(action)))
        if target not in self._files or not _SEARCH_WORD.search(target.partition("/")[2].encode()):
            return False
        if target not in self._searches_itself:
            self._searches_itself[target] = _has_search_script(next(self._files[target].blocks()))
        return self._searches_itself[target]
