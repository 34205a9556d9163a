"""A page's `<script>` elements, and the edits that put the helper before them and in charge of modules."""

import html
from collections.abc import Callable, Iterator
from typing import NamedTuple

from w3mirpy.links import charset
from w3mirpy.links.collector import Collector
from w3mirpy.links.engine import compiled
from w3mirpy.links.markup import Markup
from w3mirpy.links.model import WHOLE, Edit, Scan
from w3mirpy.links.scripts.script import Script
from w3mirpy.links.tags import Attributes, attributes_in, keyword_of

HELPER, FILE_LIST = "_w3mir/offline.js", "_w3mir/files.js"
_OPENERS = (b"<script", b"<SCRIPT", b"<Script")
_ELEMENT = compiled(rb"""(?i)<script(?![^\s/>])((?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+)>?((?:[^<]++|<(?!/script))*+)""")
_CLASSIC = compiled(rb"|(?:text|application)/(?:x-)?(?:java|ecma)script")


class Element(NamedTuple):
    """A `<script>` element. `start` and `text_start` are offsets in the page."""

    start: int
    attributes: Attributes
    text: bytes
    text_start: int

    @property
    def is_module(self) -> bool:
        """Whether its type is `module`."""
        return keyword_of(self.attributes, b"type") == b"module"

    @property
    def runs(self) -> bool:
        """Whether a browser runs it, as opposed to taking it for data."""
        return self.is_module or bool(_CLASSIC.fullmatch(keyword_of(self.attributes, b"type")))

    def retyped(self, kind: str) -> Edit:
        """Returns the edit that gives it the type `kind`."""
        if given := self.attributes.get(b"type"):
            return given.start, given.end, f'type="{kind}"'
        return self.start + len(b"<script"), self.start + len(b"<script"), f' type="{kind}"'


def script_elements(page: bytes) -> Iterator[Element]:
    """Yields a page's scripts quickly, along with what only seems to be one, in a comment or an attribute."""
    for opener in _OPENERS:
        position = 0
        while (start := page.find(opener, position)) >= 0:
            match = _ELEMENT.match(page, start)
            if match:
                position = match.end()
                yield Element(start, attributes_in(page, *match.span(1)), match[2], match.start(2))
            else:
                position = start + 1


class _Tags(Markup):
    """Finds the real script elements and module preloads, which takes a whole scan of the page."""

    def __init__(self, page: bytes) -> None:
        super().__init__(page, WHOLE, Collector("", "utf-8"))
        self.scripts: set[int] = set()
        self.preloads: list[Edit] = []
        self.scan_html()

    def _element(self, tag: bytes, attributes: Attributes, start: int, end: int, *, svg: bool) -> None:
        if tag == b"script" and not svg:
            self.scripts.add(start)
        elif tag == b"link" and keyword_of(attributes, b"rel") == b"modulepreload":
            self.preloads.append((attributes[b"rel"].start, attributes[b"rel"].end, 'rel="w3mir-modulepreload"'))


def page_edits(
    name: str,
    page: bytes,
    scan: Scan,
    is_set_aside: Callable[[Element], bool] = lambda element: False,
    *,
    rendered: bool = False,
) -> list[Edit]:
    """Returns the edits that load the helper and hand it the page's modules. A page without scripts or menus
    needs none.

    `name` is the page's path in the mirror. A script for which `is_set_aside` is true is kept from running.
    `rendered` is as for `Script`.
    """
    elements = [element for element in script_elements(page) if element.runs]
    if not elements and not scan.menus:
        return []
    wanted = {
        element.start: edits for element in elements if (edits := _element_edits(element, is_set_aside, rendered))
    }
    top = "../" * name.count("/")
    data_base = f' data-base="{html.escape(scan.base)}"' if scan.base else ""
    helper_tags = f'<script src="{top}{FILE_LIST}"></script><script src="{top}{HELPER}"{data_base}></script>'
    top_of_head = charset.after_metas(page)
    edits = [(top_of_head, top_of_head, helper_tags)]
    edits += [(at, at, f' data-w3mir-menu="{html.escape(action)}"') for at, action in scan.menus]
    if wanted:
        tags = _Tags(page)
        for start in tags.scripts & wanted.keys():
            edits += wanted[start]
        edits += tags.preloads
    return edits


def _element_edits(element: Element, is_set_aside: Callable[[Element], bool], rendered: bool) -> list[Edit]:
    is_module = element.is_module
    script = Script(element.text, module=is_module, rendered=rendered)
    if is_set_aside(element) or (is_module and script.unreadable):
        return [element.retyped("w3mir-set-aside")]
    inner: list[Edit] = []
    if element.text:
        inner = script.module_edits("") if is_module else script.edits("")
    edits = [(element.text_start + start, element.text_start + end, text) for start, end, text in inner]
    return [element.retyped("w3mir-module"), *edits] if is_module else edits
