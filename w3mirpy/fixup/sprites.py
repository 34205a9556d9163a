"""Copies an icon out of an SVG sprite file, since from disk `<use>` can only refer to its own document."""

import re
from collections.abc import Callable, Iterator
from html import escape
from xml.etree.ElementTree import Element, ParseError, fromstring

from w3mirpy.links import vocabulary
from w3mirpy.links.engine import compiled

SVG = "http://www.w3.org/2000/svg"
_RENAMED = {"{http://www.w3.org/1999/xlink}href": "href", "{http://www.w3.org/XML/1998/namespace}space": "xml:space"}
# A sprite's scripts never run, and HTML's own element names would end the drawing.
_LEFT_OUT = {name.decode() for name in vocabulary.LEAVES_SVG} | {"script", "foreignobject", "font", "style", "metadata"}
_TEXT_ONLY = ("title", "desc")
_LOCAL_URL = re.compile(r"""(?i)(url\(\s*+["']?#)([^"')\s]{1,500}+)""")
_COMMENT = compiled(r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?")
_RULE = re.compile(r"([^{};]*+)(?:\{([^{}]*+)\}|[{};])?")
_SHORT_ENTITY = re.compile(r"""<!ENTITY\s++[^\s<]++\s++(?:"[^"&]{0,200}+"|'[^'&]{0,200}+')""")
_MOST_ENTITY_USES = 50_000
_DEEPEST = 100

Outside = Callable[[str, str], str]
"""Takes an element's name and its reference to another file, and gives the reference to write."""


def _name(element: Element) -> str:
    namespace, _, name = element.tag.rpartition("}")
    return name if namespace[1:] == SVG else ""


def _animates_a_link(element: Element) -> bool:
    return any(key.lower() == "attributename" and "href" in value for key, value in element.items())


def _top_rules(css: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of the rules that no at-rule encloses."""
    depth = 0
    for rule in _RULE.finditer(_COMMENT.sub("", css)):
        if rule[2] is None:
            depth += {"{": 1, "}": -1}.get(rule[0][-1:], 0)
        elif not depth and not rule[1].lstrip().startswith("@"):
            yield rule[1].strip(), rule[2]


class Sprite:
    def __init__(self, text: str) -> None:
        """Raises ValueError if it is not well-formed, or if its DTD could make it swell."""
        entities = text.count("<!ENTITY")
        is_modest = entities == len(_SHORT_ENTITY.findall(text)) and text.count("&") <= _MOST_ENTITY_USES
        if "<!ATTLIST" in text or (entities and not is_modest):
            raise ValueError("its DTD defines too much")
        try:
            self._root = fromstring(text)
        except ParseError as error:
            raise ValueError(error) from None
        self._by_id = {each.get("id"): each for each in reversed(list(self._root.iter()))} | {"": self._root}
        self._rules = list(_top_rules("".join(each.text or "" for each in self._root.iter(f"{{{SVG}}}style"))))

    def copy(self, wanted: str, prefix: str, outside: Outside, room: int) -> str:
        """A `<defs>` that holds the element with the id `wanted` and all it refers to, with `prefix` on each id.

        It takes no further element once it is `room` characters long.
        """
        queue, written = [wanted], set[Element]()

        def local(name: str) -> str:
            queue.append(name)
            return prefix + name

        def with_local_urls(text: str) -> str:
            return _LOCAL_URL.sub(lambda match: match[1] + local(match[2]), text)

        def markup(element: Element, depth: int, own_id: str | None) -> Iterator[str]:
            name = _name(element)
            if not name or name.lower() in _LEFT_OUT or depth > _DEEPEST or _animates_a_link(element):
                return
            written.add(element)
            yield f"<{name} data-{prefix}=''" if self._rules else f"<{name}"
            given = {_RENAMED.get(key, key): value for key, value in sorted(element.items(), reverse=True)}
            for key, value in (given if own_id is None else given | {"id": prefix + own_id}).items():
                if key.lower() == "href":
                    value = "#" + local(value[1:]) if value.startswith("#") else outside(name, value)
                if "{" not in key and not key.lower().startswith("on"):
                    yield f' {key}="{escape(with_local_urls(value))}"'
            yield ">" + escape(element.text or "")
            for child in element if name.lower() not in _TEXT_ONLY else ():
                yield from markup(child, depth + 1, child.get("id"))
                yield escape(child.tail or "")
            yield f"</{name}>"

        # Each rule is confined to this copy, or it would restyle the page.
        rules = "".join(
            f":is({selector.replace('#', '#' + prefix)})[data-{prefix}]{{{with_local_urls(body)}}}"
            for selector, body in self._rules
        )
        pieces = [f"<style>{escape(rules)}</style>"] if rules else []
        for each in queue:
            if (element := self._by_id.get(each)) is not None and element not in written and room > 0:
                pieces.append("".join(markup(element, 0, each)))
                room -= len(pieces[-1])
        return f'<defs xmlns="{SVG}">{"".join(pieces)}</defs>'
