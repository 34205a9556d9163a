"""The links in one element's attributes."""

import re
from collections.abc import Iterator

from w3mirpy import limits
from w3mirpy.links import vocabulary
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded, escaped, unescaped_at
from w3mirpy.links.model import Edit, Place
from w3mirpy.links.script import file_names, scan_script
from w3mirpy.links.tags import Attributes, keyword_of, value_of
from w3mirpy.links.vocabulary import LAZY, MEDIA, NAMES, PAINTS, SRCSETS, URL_ATTRIBUTES
from w3mirpy.scope.roles import ACTION, GUESS, HINT, PAGE, REQUISITE

_CANDIDATE = compiled(rb"[ \t\n\f\r,]*+([^ \t\n\f\r]++)")
_DESCRIPTORS = compiled(rb"(?:[^,(]++|\([^)]*+\)?)*+")
_REFRESH = compiled(rb"""(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+(?:"([^"]*+)|'([^']*+)|(.+))""")
_ROOTED_PICTURE = compiled(rb"(?i)(?:https?:)?/[^\s?#]*\.(?:png|jpe?g|gif|svg|webp|avif)(?:\?\S*+)?")
_USES = {b"use": "sprite", b"track": "embed"}
_ANIMATED = (b"from", b"to", b"values")


def _srcset(value: bytes) -> Iterator[tuple[bytes, int]]:
    position = 0
    while match := _CANDIDATE.match(value, position):
        url, position = match[1].rstrip(b","), match.end()
        yield url, match.start(1)
        if url == match[1] and (descriptors := _DESCRIPTORS.match(value, position)):
            position = descriptors.end()


def _role(tag: bytes, name: bytes, attributes: Attributes) -> int:
    role = URL_ATTRIBUTES.get((tag, b"href" if name == b"xlink:href" else name), 0)
    if not role:
        is_movie = tag == b"param" and name == b"value"
        return REQUISITE * (is_movie and keyword_of(attributes, b"name") in (b"movie", b"src", b"url", b"filename"))
    if tag in (b"link", b"atom:link"):
        relations = set(keyword_of(attributes, b"rel").split())
        if relations & vocabulary.DISPLAY_RELATIONS:
            return REQUISITE | PAGE * (b"enclosure" in relations)
        return HINT if relations & vocabulary.NOT_DOCUMENTS else PAGE
    if tag == b"form" and keyword_of(attributes, b"method") == b"post":
        return ACTION
    if tag in (b"a", b"area"):
        basket = b"nofollow" in keyword_of(attributes, b"rel").split() and b"?" in value_of(attributes, name)
        if basket or keyword_of(attributes, b"data-method") not in (b"", b"get"):
            return ACTION
    return role


def _is_lazy(tag: bytes, name: bytes, value: bytes) -> bool:
    """Whether a script is likely to load the `data-` attribute's value as it stands."""
    if name not in LAZY:
        return tag in MEDIA and bool(_ROOTED_PICTURE.fullmatch(value))
    is_address = re.match(rb"[^\s{]*[/.?]" if tag in MEDIA else rb"(?:https?:|\.\.?)?/[^{]*+$", value.strip())
    return bool(is_address or file_names(b'"%s"' % value.strip()))


def _cuts(attributes: Attributes, place: Place, found: Collector, *names: bytes) -> list[Edit]:
    return [found.edit(attributes[name].start, attributes[name].end, place) for name in names if name in attributes]


def _sandbox(attributes: Attributes, place: Place, found: Collector) -> list[Edit]:
    """A frame with no origin may load nothing from disk. If it runs no scripts, an origin gives it nothing more."""
    words = re.findall(r"[-a-z]+", keyword_of(attributes, b"sandbox").decode("latin-1"))
    if "allow-scripts" in words or "allow-same-origin" in words:
        return []
    text = escaped(f'sandbox="{" ".join([*words, "allow-same-origin"])}"', place.syntax)
    return [found.edit(attributes[b"sandbox"].start, attributes[b"sandbox"].end, place, text)]


def scan_element(tag: bytes, attributes: Attributes, place: Place, found: Collector, *, svg: bool, old: bool) -> None:
    """`old` is set for pages of w3mir 1.0.10, whose W3MIR attributes hold the original addresses."""
    checks = _cuts(attributes, place, found, b"integrity", b"crossorigin")
    if tag in (b"audio", b"video") or (tag == b"img" and b"src" not in attributes):
        # Their `crossorigin` governs files that other elements name.
        found.scan.edits += checks
        checks = []
    if tag == b"iframe" and b"sandbox" in attributes:
        (found.scan.edits if b"srcdoc" in attributes else checks).extend(_sandbox(attributes, place, found))
    animates = tag in (b"set", b"animate") and keyword_of(attributes, b"attributename").endswith(b"href")
    for name, attribute in attributes.items():
        role = _role(tag, name, attributes) if svg or name != b"xlink:href" else 0
        is_paint, is_animated = svg and name in PAINTS, animates and name in _ANIMATED
        if old and name.startswith(b"w3mir"):
            found.scan.edits.append(found.edit(attribute.start, attribute.end, place))
        if not (role or is_paint or is_animated or name in NAMES or name.startswith((b"on", b"data-"))):
            continue
        if attribute.value_start == attribute.end or (not attribute.value and name != b"href"):
            continue
        value, inner = unescaped_at(attribute.value, attribute.value_start, place)
        if name.startswith(b"on") or value.lstrip()[:11].lower() == b"javascript:":
            scan_script(value, found)
        elif role:
            original = old and (value_of(attributes, b"w3mir" + name) or value_of(attributes, b"w3mir-" + name))
            url, edits = original or b"", checks
            if tag == b"use":
                edits = [found.edit(attributes[b"<"].start, attributes[b"<"].start, place)]
            elif tag == b"object" and (codebase := _codebase(attributes)) and b":" not in value:
                url = value if value.startswith(b"/") else codebase + value
                edits = _cuts(attributes, place, found, b"codebase")
            found.link(value, 0, inner, role, use=_USES.get(tag, ""), edits=edits, url=decoded(url, found.byte_codec))
        elif name in SRCSETS:
            for url, start in _srcset(value):
                found.link(url, start, inner.shifted(0, "s"), REQUISITE, edits=checks)
        elif is_animated or (name == b"ping" and tag in (b"a", b"area")):
            for item in re.finditer(rb"[^;]++" if is_animated else rb"\S++", value):
                found.link(item[0], item.start(), inner, REQUISITE if is_animated else HINT)
        elif name == b"style" or is_paint or (name in LAZY and value.startswith(b"url(")):
            scan_css(value, inner, found, name if is_paint else b"")
        elif name.startswith(b"data-") and _is_lazy(tag, name, value):
            found.link(value, 0, inner, REQUISITE, edits=checks)
        elif name.startswith(b"data-") and b"." in value:
            scan_script(b'"%s"' % value, found)
    if tag in (b"applet", b"object"):
        _applet(attributes, found)


def _codebase(attributes: Attributes) -> bytes:
    value = value_of(attributes, b"codebase")
    # With a class id, the attribute says where to get a plug-in.
    if not 0 < len(value) < limits.URL_LENGTH or keyword_of(attributes, b"classid").startswith(b"clsid"):
        return b""
    return value.rstrip(b"/") + b"/"


def _applet(attributes: Attributes, found: Collector) -> None:
    names, role = value_of(attributes, b"archive").replace(b",", b" ").split(), REQUISITE
    if not names and (code := value_of(attributes, b"code")):
        names, role = [code.removesuffix(b".class").replace(b".", b"/") + b".class"], GUESS
    codebase = _codebase(attributes)
    for name in names:
        found.unwritten(decoded(codebase + name, found.byte_codec), role)


def scan_meta(attributes: Attributes, end: int, place: Place, found: Collector, *, xml: bool) -> None:
    pragma = keyword_of(attributes, b"http-equiv")
    if pragma == b"content-security-policy":
        whole = [found.edit(attributes[b"<"].start, end, place)]
        found.scan.edits += _cuts(attributes, place, found, b"http-equiv") if xml else whole
    elif pragma == b"refresh" and (content := attributes.get(b"content")):
        value, inner = unescaped_at(content.value, content.value_start, place)
        if (match := _REFRESH.match(value)) and match.lastindex:
            found.link(match[match.lastindex], match.start(match.lastindex), inner, PAGE)
    elif keyword_of(attributes, b"name") in (b"robots", b"w3mir"):
        found.scan.robots += re.findall(r"[a-z]+", keyword_of(attributes, b"content").decode("latin-1"))
