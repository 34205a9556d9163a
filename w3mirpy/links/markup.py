"""A scanner for HTML and XML that gives byte spans, so that links can be changed and nothing else."""

from collections import Counter

from w3mirpy.links import elements, vocabulary
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import html_unescaped, unescaped_at
from w3mirpy.links.menus import Menus
from w3mirpy.links.model import Place, Use
from w3mirpy.links.scripts.guesses import scan_script
from w3mirpy.links.tags import (
    ATTRIBUTES,
    CDATA,
    COMMENT,
    GAP,
    NAME,
    NEXT_TOKEN,
    RAW_TEXT,
    TAG_NAME,
    VALUE,
    Attribute,
    Attributes,
    attributes_in,
    keyword_of,
    raw_text_end,
    value_of,
)
from w3mirpy.scope import roles

_NOTABLE_TAGS = b"|".join(RAW_TEXT) + b"|svg|math|base|meta|param|applet|object|form|select"
_PLAIN_NAMES = b"|".join(sorted(name for name in vocabulary.NAMES if not name.startswith(b"data-")))
_DULL_NAME = rb"(?!(?i:(?:%s)[ \t\n\f\r/>=]|on|data-))%s" % (_PLAIN_NAMES, NAME)
_COMMON_ATTRIBUTES = rb"""(?: (?:class|id|title|name|accesskey|target)="[^"]*+")*+"""
_AROUND_HREF = rb"""(?:[ \t\n\r]++(?:class|id|title|name|accesskey|target)="[^"]*+")*+[ \t\n\r]*+"""
# Text and tags that can name no URL are skipped inside the engine, the commonest shapes first.
_SKIP = (
    rb"(?:[^<]*+<(?:/[a-z0-9]++>|(?:span|code|p|li|em|td|div|ul|d[dlt])%s>" % _COMMON_ATTRIBUTES
    + rb"|(?!a%s href=|(?i:%s)[ \t\n\f\r/>])" % (_COMMON_ATTRIBUTES, _NOTABLE_TAGS)
    + rb"%s(?:%s%s%s)*+%s>" % (TAG_NAME, GAP, _DULL_NAME, VALUE, GAP)
    + rb"|/%s%s%s>?|%s|[!?/][^>]*+>?|(?![A-Za-z])))*+[^<]*+" % (TAG_NAME, ATTRIBUTES, GAP, COMMENT[1:])
)
_NEXT_IN_HTML = compiled(
    _SKIP
    + rb"""(?:<a%shref="(?!(?i:javascript|data|blob):|/cdn-cgi/l/)([^"#&\x00-\x20]*+)((?:#[^"]*+)?)"%s>"""
    % (_AROUND_HREF + rb"(?<=[ \t\n\r])", _AROUND_HREF)
    + rb"|<(%s)(%s)(%s)>)?" % (TAG_NAME, ATTRIBUTES, GAP)
)
_TEXT = compiled(rb"%s|%s|(?P<text>[^<]++)" % (CDATA, COMMENT))
_DEEPEST_SRCDOC = 8


class Markup:
    """Scans `data`, which lies at `place`, into `found`. `old` marks a page saved by w3mir 1.0.10."""

    def __init__(self, data: bytes, place: Place, found: Collector, *, old: bool = False) -> None:
        self.data = data
        self.place = place
        self.found = found
        self.old = old
        self._menus = Menus(data, place, found)

    def scan_html(self) -> None:
        """Reads the data as a browser reads HTML."""
        data, position, plain = self.data, 0, self.found.plain
        nested = bool(self.place.syntax)
        next_tag = _NEXT_IN_HTML.match
        while (match := next_tag(data, position)) and (last := match.lastindex):
            position = match.end()
            # Groups 1 and 2 are a plain link's reference and fragment. Groups 3 to 5 are any other tag's parts.
            if last != 2:
                tag = match[3].lower()
                self._element(tag, attributes_in(data, *match.span(4)), match.start(3) - 1, position, svg=tag == b"svg")
                if tag in (b"svg", b"math") and not match[5].endswith(b"/"):
                    position = self._foreign(tag, position)
                elif tag in RAW_TEXT:
                    position = self._raw_text(tag, position)
            elif nested:
                self.found.link(match[1] + match[2], match.start(1), self.place.shifted(0, "h"), roles.PAGE)
            elif (spans := plain.get(match[1])) is None:
                plain[match[1]] = [match.start(1), match.end(2)]
            else:
                spans += match.start(1), match.end(2)

    def scan_xml(self) -> None:
        """Reads the data as XHTML, SVG, MathML or a feed. Of other XML, only the stylesheet is found."""
        position, root = 0, b""
        namespaces: dict[bytes, bytes] = {}
        while token := NEXT_TOKEN.search(self.data, position):
            position = token.end()
            if token["sheet"]:
                self._stylesheet(attributes_in(self.data, *token.span("sheet")))
            if not token["closed"] or token["slash"]:
                continue
            attributes = attributes_in(self.data, *token.span("attributes"))
            for name in [name for name in attributes if b":" in name or name == b"xmlns"]:
                prefix, _, local = name.partition(b":")
                if prefix == b"xmlns":
                    namespaces[local] = value_of(attributes, name)
                elif local == b"href" and namespaces.get(prefix) == b"http://www.w3.org/1999/xlink":
                    attributes[b"xlink:href"] = attributes.pop(name)
            prefix, _, local = token["tag"].lower().rpartition(b":")
            known = vocabulary.PREFIXES.get(namespaces.get(prefix, b""))
            tag = token["tag"].lower() if known is None else known + local
            if not root:
                root = tag
                has_links = root in vocabulary.XML_ROOTS or any(name in self.data for name in vocabulary.PREFIXES)
                # The addresses in an XSLT stylesheet are templates, and belong to the document that it makes.
                if not has_links or local in (b"stylesheet", b"transform"):
                    return
                if root in vocabulary.FEEDS and b"xml:base" in attributes:
                    base = attributes[b"xml:base"]
                    self._base(base, (base.start, base.end))
            is_feed = root in vocabulary.FEEDS
            if known is not None or root in vocabulary.XML_ROOTS:
                self._element(tag, attributes, token.start(), position, svg=True)
                if not token["gap"].endswith(b"/"):
                    self._content(tag, position, vocabulary.FEED_TEXTS.get(tag, 0) if is_feed else 0)

    def _stylesheet(self, attributes: Attributes) -> None:
        if href := attributes.get(b"href"):
            value, inner = unescaped_at(href.value, href.value_start, self.place)
            is_transform = keyword_of(attributes, b"type") not in (b"", b"text/css")
            self.found.link(value, 0, inner, roles.REQUISITE, use=Use.EMBED if is_transform else Use.PLAIN)

    def _base(self, href: Attribute, cut: tuple[int, int]) -> None:
        if self.found.base is None:
            self.found.base = html_unescaped(href.value).strip()
            self.found.base_at = self.place.offset(href.start)
        self.found.scan.edits.append(self.found.edit(*cut, self.place))

    def _element(self, tag: bytes, attributes: Attributes, start: int, end: int, *, svg: bool) -> None:
        found, place = self.found, self.place
        if tag == b"form":
            self._menus.note_form(attributes, start, end)
        elif tag == b"select":
            self._menus.scan_select(attributes, end)
        if not attributes:
            return
        attributes[b"<"] = Attribute(b"", start, start, start)
        if tag == b"base" and (href := attributes.get(b"href")):
            # In XML, the start tag cannot go without its end tag.
            self._base(href, (href.start, href.end) if len(attributes) > 2 or svg else (start, end))
        elif tag == b"meta":
            elements.scan_meta(attributes, end, place, found, xml=svg)
        else:
            if tag == b"iframe" and (inline := attributes.get(b"srcdoc")) and len(place.syntax) < _DEEPEST_SRCDOC:
                Markup(*unescaped_at(inline.value, inline.value_start, place), found.nested()).scan_html()
            elements.scan_element(tag, attributes, place, found, svg=svg, old=self.old)

    def _raw_text(self, tag: bytes, start: int) -> int:
        end = raw_text_end(self.data, tag, start)
        if tag == b"script":
            scan_script(self.data[start:end], self.found)
        elif tag == b"style":
            scan_css(self.data[start:end], self.place.shifted(start), self.found)
        return end

    def _content(self, tag: bytes, position: int, role: int = 0) -> None:
        """Scans the text of an XML element, each piece of which is escaped or in a CDATA section."""
        while (role or tag in (b"style", b"script")) and (piece := _TEXT.match(self.data, position)):
            position = piece.end()
            if piece["cdata"] is None:
                value, inner = unescaped_at(piece["text"] or b"", piece.start(), self.place)
            else:
                value, inner = piece["cdata"], self.place.shifted(piece.start("cdata"))
            if tag == b"style":
                scan_css(value, inner, self.found)
            elif tag == b"script":
                scan_script(value, self.found)
            elif value.strip():
                self.found.link(value, 0, inner, role)
                return

    def _foreign(self, root: bytes, position: int) -> int:
        """Scans SVG or MathML within HTML, where nothing is raw text, and returns where it ends."""
        # Each open element, and whether its content is HTML.
        stack = [(root, False)]
        is_open = Counter([root])
        while stack and (token := NEXT_TOKEN.search(self.data, position)):
            position = token.end()
            if not token["closed"]:
                continue
            tag, in_html = token["tag"].lower(), stack[-1][1]
            if token["slash"]:
                if not is_open[tag] and not in_html and tag in vocabulary.ENCLOSES_SVG:
                    return position
                while is_open[tag]:
                    closed, _ = stack.pop()
                    is_open[closed] -= 1
                    if closed == tag:
                        break
                continue
            attributes = attributes_in(self.data, *token.span("attributes"))
            is_html_font = tag == b"font" and any(name in attributes for name in (b"color", b"face", b"size"))
            is_html = is_html_font or tag in vocabulary.LEAVES_SVG
            while is_html and not in_html:
                closed, _ = stack.pop()
                is_open[closed] -= 1
                if not stack:
                    return token.start()
                in_html = stack[-1][1]
            in_html = in_html and tag not in (b"svg", b"math")
            if in_html or tag != b"base":
                self._element(tag, attributes, token.start(), position, svg=not in_html)
            if in_html:
                if tag in RAW_TEXT:
                    position = self._raw_text(tag, position)
            elif not token["gap"].endswith(b"/"):
                holds_html = tag in vocabulary.HOLDS_HTML or b"html" in keyword_of(attributes, b"encoding")
                stack.append((tag, holds_html))
                is_open[tag] += 1
                self._content(tag, position)
        return len(self.data) if stack else position
