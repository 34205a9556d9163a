"""A page's `<script>` elements, and the edits that put the helper before them and in charge of modules."""

import html
from collections.abc import Callable, Iterator
from typing import NamedTuple

from w3mirpy.links import charset
from w3mirpy.links.collector import Collector
from w3mirpy.links.engine import compiled
from w3mirpy.links.markup import Markup
from w3mirpy.links.model import WHOLE, Edit
from w3mirpy.links.tags import Attributes, attributes_in, keyword_of
from w3mirpy.offline.scripts import Script

HELPER, FILE_LIST = "_w3mir/offline.js", "_w3mir/files.js"
_OPENERS = (b"<script", b"<SCRIPT", b"<Script")
_ELEMENT = compiled(rb"""(?i)<script(?![^\s/>])((?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+)>?((?:[^<]++|<(?!/script))*+)""")
_LEADING_METAS = compiled(rb"""(?i)(?:\s*+<meta\s(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)*+""")
_CLASSIC = compiled(rb"|(?:text|application)/(?:x-)?(?:java|ecma)script")


class Element(NamedTuple):
    start: int
    attributes: Attributes
    text: bytes
    text_start: int

    @property
    def is_module(self) -> bool:
        return keyword_of(self.attributes, b"type") == b"module"

    @property
    def runs(self) -> bool:
        return self.is_module or bool(_CLASSIC.fullmatch(keyword_of(self.attributes, b"type")))

    def retyped(self, kind: str) -> Edit:
        if given := self.attributes.get(b"type"):
            return given.start, given.end, f'type="{kind}"'
        return self.start + len(b"<script"), self.start + len(b"<script"), f' type="{kind}"'


def script_elements(page: bytes) -> Iterator[Element]:
    """A quick look, which also finds what only seems to be an element, in a comment or an attribute."""
    for opener in _OPENERS:
        position = 0
        while (start := page.find(opener, position)) >= 0:
            match = _ELEMENT.match(page, start)
            position = match.end() if match else start + 1
            if match:
                yield Element(start, attributes_in(page, *match.span(1)), match[2], match.start(2))


class _Tags(Markup):
    """The slow, exact look."""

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
    name: str, page: bytes, base: str, is_set_aside: Callable[[Element], bool] = lambda element: False
) -> list[Edit]:
    """`name` is the page's path in the mirror, and `base` what its `<base>` gave."""
    elements = [element for element in script_elements(page) if element.runs]
    if not elements:
        return []
    wanted = {element.start: edits for element in elements if (edits := _element_edits(element, is_set_aside))}
    # The declaration of the encoding must stay near the top.
    metas = _LEADING_METAS.match(page, charset.head_start(page))
    assert metas
    top, data_base = "../" * name.count("/"), f' data-base="{html.escape(base)}"' if base else ""
    helper_tags = f'<script src="{top}{FILE_LIST}"></script><script src="{top}{HELPER}"{data_base}></script>'
    edits = [(metas.end(), metas.end(), helper_tags)]
    if wanted:
        tags = _Tags(page)
        edits += [edit for start in tags.scripts & wanted.keys() for edit in wanted[start]] + tags.preloads
    return edits


def _element_edits(element: Element, is_set_aside: Callable[[Element], bool]) -> list[Edit]:
    is_module = element.is_module
    script = Script(element.text, module=is_module)
    if is_set_aside(element) or (is_module and script.unreadable):
        return [element.retyped("w3mir-set-aside")]
    inner = element.text and (script.module_edits("") if is_module else script.edits(""))
    edits = [(element.text_start + start, element.text_start + end, text) for start, end, text in inner or ()]
    return [element.retyped("w3mir-module"), *edits] if is_module else edits
