"""A scanner for HTML and XML that gives byte spans, so that links can be changed and nothing else.

Every pattern is possessive and ends at the end of input if it must, which keeps unclosed markup linear.
"""

import re
from collections import Counter

from w3mirpy.links import elements
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.elements import Attribute, Attributes
from w3mirpy.links.escapes import unescaped_at
from w3mirpy.links.model import Place
from w3mirpy.links.script import scan_script
from w3mirpy.scope import roles

_SPACE = rb"[ \t\n\f\r]"
_GAP = rb"[ \t\n\f\r/]*+"
_NAME = rb"[^ \t\n\f\r/>][^ \t\n\f\r/>=]*+"
_VALUE = rb"""(?:%s*+=%s*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\f\r>]*+))?+""" % (_SPACE, _SPACE)
_ATTRIBUTES = rb"(?:%s%s%s)*+" % (_GAP, _NAME, _VALUE)
_ATTRIBUTE = re.compile(
    rb"""%s(%s)(?:%s*+=%s*+(?:"([^"]*+)"?|'([^']*+)'?|([^ \t\n\f\r>]*+)))?+""" % (_GAP, _NAME, _SPACE, _SPACE)
)
_COMMENT = rb"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)"
_RAW_TEXT = (b"script", b"style", b"title", b"textarea", b"xmp", b"iframe", b"noembed", b"noframes", b"plaintext")
_NOTABLE_TAGS = b"|".join((*_RAW_TEXT, b"svg", b"math", b"base", b"meta", b"param", b"applet", b"object"))
_DULL_NAME = rb"(?!(?i:(?:%s)[ \t\n\f\r/>=]|on|data-))%s" % (b"|".join(sorted(elements.NAMES)), _NAME)
_COMMON_ATTRIBUTES = rb"""(?: (?:class|id|title|name|accesskey|target)="[^"]*+")*+"""
# Text and tags that can name no URL are skipped inside the engine, the commonest shapes first.
_SKIP = (
    rb"(?:[^<]*+<(?:/[a-z0-9]++>|(?:span|code|p|li|em|td|div|ul|d[dlt])%s>" % _COMMON_ATTRIBUTES
    + rb"|(?!a%s href=|(?i:%s)[ \t\n\f\r/>])" % (_COMMON_ATTRIBUTES, _NOTABLE_TAGS)
    + rb"[A-Za-z][^ \t\n\f\r/>]*+(?:%s%s%s)*+%s>" % (_GAP, _DULL_NAME, _VALUE, _GAP)
    + rb"|/[A-Za-z][^ \t\n\f\r/>]*+%s%s>?|%s|[!?/][^>]*+>?|(?![A-Za-z])))*+[^<]*+" % (_ATTRIBUTES, _GAP, _COMMENT[1:])
)
_NEXT_IN_HTML = re.compile(
    _SKIP
    + rb"""(?:<a%s href="(?!(?i:javascript|data|blob):)([^"#&\x00-\x20]*+)((?:#[^"]*+)?)"%s>"""
    % (_COMMON_ATTRIBUTES, _COMMON_ATTRIBUTES)
    + rb"|<([A-Za-z][^ \t\n\f\r/>]*+)(%s)(%s)>)?" % (_ATTRIBUTES, _GAP)
)
_NEXT_TOKEN = re.compile(
    rb"<!\[CDATA\[(?P<cdata>(?:[^\]]++|\](?!\]>))*+)(?:\]\]>)?|%s" % _COMMENT
    + rb"|<\?xml-stylesheet(?P<sheet>[^>]*+)|<!DOCTYPE[^>\[]*+\[[^\]]*+|<(?:[!?]|/(?![A-Za-z]))[^>]*+"
    + rb"|<(?P<slash>/?)(?P<tag>[A-Za-z][^ \t\n\f\r/>]*+)(?P<attributes>%s)(?P<gap>%s)(?P<closed>>?)"
    % (_ATTRIBUTES, _GAP)
)
_END_TAGS = {name: re.compile(rb"(?i)</%s[ \t\n\f\r/>]" % name) for name in _RAW_TEXT}
_SCRIPT_MARKS = re.compile(rb"(?i)<!(?=--)|-->|<(/?)script[ \t\n\f\r/>]")
_LEAVES_SVG = frozenset(
    b"b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu"
    b" meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var".split()
)
_HOLDS_HTML = frozenset(b"foreignobject desc title mi mo mn ms mtext annotation-xml".split())
_FEEDS = (b"rss", b"feed", b"rdf:rdf")
_FEED_TEXTS = {b"link": roles.PAGE, b"comments": roles.PAGE} | dict.fromkeys(
    (b"url", b"icon", b"logo"), roles.REQUISITE
)
_TEXT = re.compile(rb"\s*+<!\[CDATA\[(?P<cdata>(?:[^\]]++|\](?!\]>))*+)|[^<]*+")
_DEEPEST_SRCDOC = 8


def attributes_in(data: bytes, start: int, end: int) -> Attributes:
    attributes: Attributes = {}
    while match := _ATTRIBUTE.match(data, start, end):
        start, group = match.end(), match.lastindex or 1
        value, at = (match[group], match.start(group)) if group > 1 else (b"", start)
        attributes.setdefault(match[1].lower(), Attribute(value, at, match.start(1), start))
    return attributes


def _script_end(data: bytes, position: int) -> int:
    """Inside `<!-- <script>`, an end tag closes only that inner tag."""
    commented = nested = False
    for mark in _SCRIPT_MARKS.finditer(data, position):
        if mark[0] == b"<!":
            commented = True
        elif mark[0] == b"-->":
            commented = nested = False
        elif not mark[1]:
            nested = commented
        elif nested:
            nested = False
        else:
            return mark.start()
    return len(data)


class Markup:
    def __init__(self, data: bytes, place: Place, found: Collector, *, old: bool = False) -> None:
        self.data, self.place, self.found, self.old = data, place, found, old

    def scan_html(self) -> None:
        data, position, plain = self.data, 0, self.found.plain
        nested = bool(self.place.syntax)
        next_tag = _NEXT_IN_HTML.match
        while (match := next_tag(data, position)) and (last := match.lastindex):
            position = match.end()
            if last != 2:
                tag = match[3].lower()
                self._element(tag, match.start(3) - 1, match.span(4), position, svg=tag == b"svg")
                if tag in (b"svg", b"math") and not match[5].endswith(b"/"):
                    position = self._foreign(tag, position)
                elif tag in _END_TAGS:
                    position = self._raw_text(tag, position)
            elif nested:
                self.found.link(match[1] + match[2], match.start(1), self.place.shifted(0, "h"), roles.PAGE)
            elif (spans := plain.get(match[1])) is None:
                plain[match[1]] = [match.start(1), match.end(2)]
            else:
                spans += match.start(1), match.end(2)

    def scan_xml(self) -> None:
        position, root = 0, b""
        while token := _NEXT_TOKEN.search(self.data, position):
            position = token.end()
            if token["sheet"]:
                if href := attributes_in(self.data, *token.span("sheet")).get(b"href"):
                    value, inner = unescaped_at(href.value, href.value_start, self.place)
                    self.found.link(value, 0, inner, roles.REQUISITE)
            elif token["closed"] and not token["slash"]:
                tag = re.sub(rb"^(?:svg|x?html|h|mml|m):", b"", token["tag"].lower())
                root = root or tag
                if root not in (b"html", b"svg", b"math", *_FEEDS):
                    return
                self._element(tag, token.start(), token.span("attributes"), position, svg=True)
                if not token["gap"].endswith(b"/"):
                    self._content(tag, position, _FEED_TEXTS.get(tag, 0) if root in _FEEDS else 0)

    def _element(self, tag: bytes, start: int, span: tuple[int, int], end: int, *, svg: bool) -> None:
        found, place = self.found, self.place
        attributes = attributes_in(self.data, *span)
        if not attributes:
            return
        attributes[b"<"] = Attribute(b"", start, start, start)
        if tag == b"base" and (href := attributes.get(b"href")):
            if found.base is None and not place.syntax:
                found.base = unescaped_at(href.value, 0, place)[0].strip()
            cut = (href.start, href.end) if len(attributes) > 2 else (start, end)
            found.scan.edits.append(found.edit(*cut, place))
            return
        if tag == b"meta":
            elements.scan_meta(attributes, end, place, found)
        elif tag == b"iframe" and (inline := attributes.get(b"srcdoc")) and len(place.syntax) < _DEEPEST_SRCDOC:
            Markup(*unescaped_at(inline.value, inline.value_start, place), found).scan_html()
        elements.scan_element(tag, attributes, place, found, svg=svg, old=self.old)

    def _raw_text(self, tag: bytes, start: int) -> int:
        if tag == b"script":
            end = _script_end(self.data, start)
            scan_script(self.data[start:end], self.found)
            return end
        closer = tag != b"plaintext" and _END_TAGS[tag].search(self.data, start)
        end = closer.start() if closer else len(self.data)
        if tag == b"style":
            scan_css(self.data[start:end], self.place.shifted(start), self.found)
        return end

    def _content(self, tag: bytes, start: int, role: int = 0) -> None:
        """The text of an XML element, which is escaped or in a CDATA section."""
        if not (role or tag in (b"style", b"script")):
            return
        if opener := re.compile(rb"\s*+(?:/\*\s*+|//\s*+)(?=<!\[CDATA)").match(self.data, start):
            start = opener.end()
        text = _TEXT.match(self.data, start)
        assert text
        if text["cdata"] is None:
            value, inner = unescaped_at(text[0], start, self.place)
        else:
            value, inner = text["cdata"], self.place.shifted(text.start("cdata"))
        if tag == b"style":
            scan_css(value, inner, self.found)
        elif tag == b"script":
            scan_script(value, self.found)
        elif value.strip():
            self.found.link(value, 0, inner, role)

    def _foreign(self, root: bytes, position: int) -> int:
        """Scans SVG or MathML within HTML, where nothing is raw text, and returns where it ends."""
        stack, is_open = [root], Counter([root])
        while stack and (token := _NEXT_TOKEN.search(self.data, position)):
            position = token.end()
            if not token["closed"]:
                continue
            tag, in_html = token["tag"].lower(), stack[-1] in _HOLDS_HTML
            if token["slash"]:
                if not is_open[tag] and not in_html:
                    return position
                while is_open[tag]:
                    is_open[closed := stack.pop()] -= 1
                    if closed == tag:
                        break
                continue
            if not in_html and tag in _LEAVES_SVG:
                return token.start()
            self._element(tag, token.start(), token.span("attributes"), position, svg=not in_html)
            if in_html and tag not in (b"svg", b"math"):
                position = self._raw_text(tag, position) if tag in _END_TAGS else position
            elif not token["gap"].endswith(b"/"):
                stack.append(tag)
                is_open[tag] += 1
                self._content(tag, position)
        return len(self.data) if stack else position
