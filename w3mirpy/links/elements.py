"""Which attributes of HTML, SVG, MathML and feeds name a URL, and in what role."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.escapes import decoded, html_unescaped, unescaped_at
from w3mirpy.links.model import Edit, Place
from w3mirpy.links.script import file_names, scan_script
from w3mirpy.scope.roles import ACTION, GUESS, HINT, PAGE, REQUISITE


class Attribute(NamedTuple):
    value: bytes
    """Still escaped."""
    value_start: int
    start: int
    end: int


Attributes = dict[bytes, Attribute]

_SVG_USERS = "image use feimage script pattern lineargradient radialgradient filter textpath mpath tref cursor"
_TABLE = (
    ("href", "a area math mi mo mn ms mtext mrow mfrac msqrt", PAGE),
    ("href", "link", PAGE),
    ("href", _SVG_USERS + " font-face-uri", REQUISITE),
    (
        "src",
        "img image script iframe frame embed source track audio video input bgsound layer ilayer mglyph",
        REQUISITE,
    ),
    ("src", "amp-img amp-video", REQUISITE),
    ("lowsrc dynsrc", "img", REQUISITE),
    ("poster", "video", REQUISITE),
    ("data", "object", REQUISITE),
    ("altimg", "math", REQUISITE),
    ("background", "body table thead tbody tfoot tr td th layer ilayer", REQUISITE),
    ("longdesc", "img frame iframe", PAGE),
    ("cite", "blockquote q ins del", PAGE),
    ("action", "form", PAGE),
    ("formaction", "button input", ACTION),
    ("manifest", "html", HINT),
    ("url", "enclosure media:content", PAGE | REQUISITE),
    ("url", "media:thumbnail", REQUISITE),
    ("href", "itunes:image", REQUISITE),
    ("href", "atom:link", PAGE),
    ("src", "content", PAGE),
)
URL_ATTRIBUTES = {
    (tag.encode(), name.encode()): role
    for names, tags, role in _TABLE
    for name in names.split()
    for tag in tags.split()
}
LAZY = frozenset(
    b"data-src data-original data-lazy data-lazy-src data-original-src data-echo data-bg data-background"
    b" data-background-image data-bg-src data-poster data-thumb data-hi-res-src".split()
)
SRCSETS = frozenset(b"srcset imagesrcset data-srcset data-lazy-srcset data-original-set data-bgset".split())
PAINTS = frozenset(b"fill stroke filter mask clip-path marker marker-start marker-mid marker-end cursor".split())
NAMES = {name for _, name in URL_ATTRIBUTES} | LAZY | SRCSETS | {b"style", b"srcdoc"}

_MEDIA = frozenset(b"img source video audio iframe embed script".split())
_DISPLAY_RELATIONS = frozenset(
    b"stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image mask-icon"
    b" manifest preload modulepreload enclosure".split()
)
_NOT_DOCUMENTS = frozenset(b"preconnect dns-prefetch pingback profile edituri hub".split())
_CANDIDATE = re.compile(rb"[\s,]*+(\S++)")
_DESCRIPTORS = re.compile(rb"(?:[^,(]++|\([^)]*+\)?)*+")
_REFRESH = re.compile(rb"""(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:"([^"]*+)|'([^']*+)|(.+))""")


def text_of(attributes: Attributes, name: bytes) -> bytes:
    return html_unescaped(attributes[name].value).strip().lower() if name in attributes else b""


def _srcset(value: bytes) -> Iterator[tuple[bytes, int]]:
    position = 0
    while match := _CANDIDATE.match(value, position):
        url, position = match[1].rstrip(b","), match.end()
        yield url, match.start(1)
        if url == match[1] and (descriptors := _DESCRIPTORS.match(value, position)):
            position = descriptors.end()


def _role(tag: bytes, name: bytes, attributes: Attributes) -> int:
    role = URL_ATTRIBUTES.get((tag, name), 0)
    if tag in (b"link", b"atom:link") and role:
        relations = set(text_of(attributes, b"rel").split())
        return REQUISITE if relations & _DISPLAY_RELATIONS else HINT if relations & _NOT_DOCUMENTS else PAGE
    if tag == b"form" and role and text_of(attributes, b"method") == b"post":
        return ACTION
    if tag in (b"a", b"area") and role:
        basket = b"nofollow" in text_of(attributes, b"rel").split() and b"?" in text_of(attributes, name)
        if basket or text_of(attributes, b"data-method") not in (b"", b"get"):
            return ACTION
    if tag == b"param" and name == b"value":
        return REQUISITE * (text_of(attributes, b"name") in (b"movie", b"src", b"url", b"filename"))
    return role


def _cuts(attributes: Attributes, place: Place, found: Collector, *names: bytes) -> list[Edit]:
    return [found.edit(attributes[name].start, attributes[name].end, place) for name in names if name in attributes]


def scan_element(tag: bytes, attributes: Attributes, place: Place, found: Collector, *, svg: bool, old: bool) -> None:
    """`old` is set for pages of w3mir 1.0.10, whose W3MIR attributes hold the original addresses."""
    for name, attribute in attributes.items():
        role = _role(tag, b"href" if name.endswith(b":href") else name, attributes)
        is_paint = svg and name in PAINTS
        if old and name.startswith(b"w3mir"):
            found.scan.edits.append(found.edit(attribute.start, attribute.end, place))
        if not (role or is_paint or name in NAMES or name.startswith((b"on", b"data-"))):
            continue
        if attribute.value_start == attribute.end or (not attribute.value and name != b"href"):
            continue
        value, inner = unescaped_at(attribute.value, attribute.value_start, place)
        if name.startswith(b"on") or value[:11].lower() == b"javascript:":
            scan_script(value, found)
        elif role:
            marker = old and (attributes.get(b"w3mir" + name) or attributes.get(b"w3mir-" + name))
            url = decoded(html_unescaped(marker.value), found.byte_codec) if marker else ""
            use = {b"use": "sprite", b"track": "embed"}.get(tag, "")
            edits = _cuts(attributes, place, found, b"integrity", b"crossorigin")
            if use == "sprite":
                edits = [found.edit(attributes[b"<"].start, attributes[b"<"].start, place)]
            if tag == b"object" and (codebase := _codebase(attributes, found)) and b":" not in value:
                url = decoded(value if value.startswith(b"/") else codebase + value, found.byte_codec)
                edits += _cuts(attributes, place, found, b"codebase")
            found.link(value, 0, inner, role, use=use, edits=edits, url=url)
        elif name in SRCSETS:
            edits = _cuts(attributes, place, found, b"crossorigin")
            for url_bytes, start in _srcset(value):
                found.link(url_bytes, start, inner.shifted(0, "s"), REQUISITE, edits=edits)
        elif name == b"style" or is_paint or (name in LAZY and value.startswith(b"url(")):
            scan_css(value, inner, found, name if is_paint else b"")
        elif name in LAZY and (file_names(b'"%s"' % value) or (tag in _MEDIA and re.match(rb"[^\s{]*[/.?]", value))):
            found.link(value, 0, inner, REQUISITE, edits=_cuts(attributes, place, found, b"crossorigin"))
        elif name.startswith(b"data-") and b"." in value:
            scan_script(b'"%s"' % value, found)
    if tag in (b"applet", b"object"):
        _applet(attributes, found)


def _codebase(attributes: Attributes, found: Collector) -> bytes:
    value = html_unescaped(attributes[b"codebase"].value).strip() if b"codebase" in attributes else b""
    # With a class id, the attribute says where to get a plug-in.
    return value.rstrip(b"/") + b"/" if value and not text_of(attributes, b"classid").startswith(b"clsid") else b""


def _applet(attributes: Attributes, found: Collector) -> None:
    archives = (
        html_unescaped(attributes[b"archive"].value).replace(b",", b" ").split() if b"archive" in attributes else []
    )
    role = REQUISITE
    if not archives and b"code" in attributes:
        archives, role = [attributes[b"code"].value.removesuffix(b".class").replace(b".", b"/") + b".class"], GUESS
    for name in archives:
        found.unwritten(decoded(_codebase(attributes, found) + name, found.byte_codec), role)


def scan_meta(attributes: Attributes, end: int, place: Place, found: Collector) -> None:
    pragma = text_of(attributes, b"http-equiv")
    if pragma == b"content-security-policy":
        found.scan.edits.append(found.edit(attributes[b"<"].start, end, place))
    elif pragma == b"refresh" and (content := attributes.get(b"content")):
        value, inner = unescaped_at(content.value, content.value_start, place)
        if (match := _REFRESH.match(value)) and match.lastindex:
            found.link(match[match.lastindex], match.start(match.lastindex), inner, PAGE)
    elif text_of(attributes, b"name") in (b"robots", b"w3mir"):
        found.scan.robots += re.findall(r"[a-z]+", text_of(attributes, b"content").decode("latin-1"))
