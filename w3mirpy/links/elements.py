"""The links in one element's attributes."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from w3mirpy.base import limits
from w3mirpy.links import vocabulary
from w3mirpy.links.collector import Collector
from w3mirpy.links.css import scan_css
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded, escaped, html_unescaped, unescaped_at
from w3mirpy.links.model import Edit, Place, Use
from w3mirpy.links.scripts.guesses import file_names, scan_script, scan_settings
from w3mirpy.links.tags import Attributes, keyword_of, value_of
from w3mirpy.links.vocabulary import LAZY, MEDIA, NAMES, PAINTS, SRCSETS, URL_ATTRIBUTES
from w3mirpy.scope import actions
from w3mirpy.scope.roles import ACTION, COMMAND, GUESS, HINT, PAGE, REQUISITE

_CANDIDATE = compiled(rb"[ \t\n\f\r,]*+([^ \t\n\f\r]++)")
_DESCRIPTORS = compiled(rb"(?:[^,(]++|\([^)]*+\)?)*+")
_REFRESH = compiled(rb"""(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+(?:"([^"]*+)|'([^']*+)|(.+))""")
_ROOTED_PICTURE = compiled(rb"(?i)(?:https?:)?/[^\s?#]*\.(?:png|jpe?g|gif|svg|webp|avif)(?:\?\S*+)?")
_USES = {b"use": Use.SPRITE, b"track": Use.EMBED}
_MOVIE_PARAMETERS = (b"movie", b"src", b"url", b"filename")
_NEVER_LINKS = frozenset(b"< class id title rel type alt width height lang target accesskey".split())
"""The commonest attributes, which are not worth a closer look."""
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
        is_parameter = tag == b"param" and name == b"value"
        return REQUISITE if is_parameter and keyword_of(attributes, b"name") in _MOVIE_PARAMETERS else 0
    relations = set(keyword_of(attributes, b"rel").split())
    if relations & vocabulary.EDIT_RELATIONS:
        return ACTION | COMMAND
    if tag in (b"link", b"atom:link"):
        if relations & vocabulary.DISPLAY_RELATIONS:
            return REQUISITE | PAGE if b"enclosure" in relations else REQUISITE
        if relations & vocabulary.NOT_DOCUMENTS:
            return HINT
    if tag == b"form" and keyword_of(attributes, b"method") == b"post":
        return ACTION
    if tag in (b"a", b"area") and keyword_of(attributes, b"data-method") not in (b"", b"get"):
        return ACTION
    if role == PAGE and _is_button(attributes, name):
        return ACTION | COMMAND if actions.has_verb(value_of(attributes, name).decode("latin-1")) else ACTION
    return role


def _is_button(attributes: Attributes, name: bytes) -> bool:
    """Shops mark their "add to basket" links in this way."""
    return b"nofollow" in keyword_of(attributes, b"rel").split() and b"?" in value_of(attributes, name)


def _mail_link(attributes: Attributes, href: bytes) -> str:
    """Returns the `mailto:` link that Cloudflare has scrambled: a key, then each byte combined with it, all in hex."""
    digits = href.partition(b"#")[2] or value_of(attributes, b"data-cfemail")
    if not re.fullmatch(rb"(?:[0-9A-Fa-f]{2}){2,2000}", digits):
        return ""
    key, *scrambled = bytes.fromhex(digits.decode())
    return "mailto:" + quote(html_unescaped(bytes(byte ^ key for byte in scrambled)), "@?&=%+,")


def _is_lazy(tag: bytes, name: bytes, value: bytes) -> bool:
    """Whether a script is likely to load the `data-` attribute's value as it stands."""
    if name not in LAZY:
        return tag in MEDIA and bool(_ROOTED_PICTURE.fullmatch(value))
    is_address = re.match(rb"[^\s{]*[/.?]" if tag in MEDIA else rb"(?:https?:|\.\.?)?/[^{]*+$", value.strip())
    return bool(is_address or file_names(b'"%s"' % value.strip()))


def _cuts(attributes: Attributes, place: Place, found: Collector, *names: bytes) -> list[Edit]:
    """Returns the edits that remove those of the named attributes that are present."""
    return [found.edit(attributes[name].start, attributes[name].end, place) for name in names if name in attributes]


def _sandbox(attributes: Attributes, place: Place, found: Collector) -> list[Edit]:
    """A frame with no origin may load nothing from disk. If it runs no scripts, an origin gives it nothing more."""
    words = re.findall(r"[-a-z]+", keyword_of(attributes, b"sandbox").decode("latin-1"))
    if "allow-scripts" in words or "allow-same-origin" in words:
        return []
    text = escaped(f'sandbox="{" ".join([*words, "allow-same-origin"])}"', place.syntax)
    return [found.edit(attributes[b"sandbox"].start, attributes[b"sandbox"].end, place, text)]


def scan_element(tag: bytes, attributes: Attributes, place: Place, found: Collector, *, svg: bool, old: bool) -> None:
    """Adds the links in one element's attributes to `found`.

    `attributes` has the tag's own position under the name `<`. `old` is set for pages saved by w3mir 1.0.10, whose
    W3MIR attributes hold the original addresses.
    """
    # A copy on disk cannot pass these checks, so they go once the link leads to one.
    checks = _cuts(attributes, place, found, b"integrity", b"crossorigin")
    if tag in (b"audio", b"video") or (tag == b"img" and b"src" not in attributes):
        # Their `crossorigin` governs files that other elements name.
        found.scan.edits += checks
        checks = []
    if tag == b"iframe" and b"sandbox" in attributes:
        if b"srcdoc" in attributes:
            found.scan.edits += _sandbox(attributes, place, found)
        else:
            checks += _sandbox(attributes, place, found)
    animates = tag in (b"set", b"animate") and keyword_of(attributes, b"attributename").endswith(b"href")
    for name, attribute in attributes.items():
        if name in _NEVER_LINKS:
            continue
        role = _role(tag, name, attributes) if svg or name != b"xlink:href" else 0
        is_paint = svg and name in PAINTS
        is_animated = animates and name in _ANIMATED
        if old and name.startswith(b"w3mir"):
            found.scan.edits.append(found.edit(attribute.start, attribute.end, place))
        if not (role or is_paint or is_animated or name in NAMES or name.startswith((b"on", b"data-"))):
            continue
        if attribute.value_start == attribute.end or (not attribute.value and name != b"href"):
            continue
        value, inner = unescaped_at(attribute.value, attribute.value_start, place)
        if name.startswith(b"on") or value.lstrip()[:11].lower() == b"javascript:":
            scan_script(value, found)
        elif role and value.startswith(b"/cdn-cgi/l/email-protection") and (mail := _mail_link(attributes, value)):
            found.scan.edits.append(found.edit(0, len(value), inner, escaped(mail, inner.syntax)))
        elif role:
            url = _original_address(attributes, name) if old else b""
            edits = checks
            if tag == b"use":
                edits = [found.edit(attributes[b"<"].start, attributes[b"<"].start, place)]
            elif tag == b"script" and name == b"src":
                after_name = attributes[b"<"].start + len(b"<script")
                edits = checks if svg else [*checks, found.edit(after_name, after_name, place)]
            elif tag == b"object" and (codebase := _codebase(attributes)) and b":" not in value:
                url = value if value.startswith(b"/") else codebase + value
                edits = _cuts(attributes, place, found, b"codebase")
            if role & COMMAND or (role == ACTION and _is_button(attributes, name)):
                found.buttons.add(found.written(value))
            elif tag in vocabulary.FRAMES:
                found.frames.add(found.written(value))
            if b".swf?" in value:
                scan_settings(value.partition(b"?")[2], found)
            found.link(
                value, 0, inner, role, use=_USES.get(tag, Use.PLAIN), edits=edits, url=decoded(url, found.byte_codec)
            )
        elif name in SRCSETS:
            for url, start in _srcset(value):
                found.link(url, start, inner.shifted(0, "s"), REQUISITE, edits=checks)
        elif is_animated:
            for item in re.finditer(rb"[^;]++", value):
                found.link(item[0], item.start(), inner, REQUISITE)
        elif name == b"ping" and tag in (b"a", b"area"):
            for item in re.finditer(rb"\S++", value):
                found.link(item[0], item.start(), inner, HINT)
        elif name == b"style" or is_paint or (name in LAZY and value.startswith(b"url(")):
            scan_css(value, inner, found, name if is_paint else b"")
        elif name.startswith(b"data-") and _is_lazy(tag, name, value):
            found.link(value, 0, inner, REQUISITE, edits=checks)
        elif name.startswith(b"data-") or name == b"flashvars":
            scan_settings(value, found)
    if tag == b"param" and keyword_of(attributes, b"name") not in _MOVIE_PARAMETERS:
        scan_settings(value_of(attributes, b"value"), found)
    if tag in (b"applet", b"object"):
        _applet(attributes, found)


def _original_address(attributes: Attributes, name: bytes) -> bytes:
    return value_of(attributes, b"w3mir" + name) or value_of(attributes, b"w3mir-" + name)


def _codebase(attributes: Attributes) -> bytes:
    value = value_of(attributes, b"codebase")
    # With a class id, the attribute says where to get a plug-in.
    if not 0 < len(value) < limits.URL_LENGTH or keyword_of(attributes, b"classid").startswith(b"clsid"):
        return b""
    return value.rstrip(b"/") + b"/"


def _applet(attributes: Attributes, found: Collector) -> None:
    names = value_of(attributes, b"archive").replace(b",", b" ").split()
    role = REQUISITE
    if not names and (code := value_of(attributes, b"code")):
        names = [code.removesuffix(b".class").replace(b".", b"/") + b".class"]
        role = GUESS
    codebase = _codebase(attributes)
    for name in names:
        found.unwritten(decoded(codebase + name, found.byte_codec), role)


def scan_meta(attributes: Attributes, end: int, place: Place, found: Collector, *, xml: bool) -> None:
    """Adds what a `<meta>` tag that ends at `end` says to `found`: a refresh, robots words, or a policy to cut."""
    pragma = keyword_of(attributes, b"http-equiv")
    if pragma == b"content-security-policy":
        if xml:
            found.scan.edits += _cuts(attributes, place, found, b"http-equiv")
        else:
            found.scan.edits.append(found.edit(attributes[b"<"].start, end, place))
    elif pragma == b"refresh" and (content := attributes.get(b"content")):
        value, inner = unescaped_at(content.value, content.value_start, place)
        if (match := _REFRESH.match(value)) and match.lastindex:
            found.link(match[match.lastindex], match.start(match.lastindex), inner, PAGE)
    elif keyword_of(attributes, b"name") in (b"robots", b"w3mir"):
        found.scan.robots += re.findall(r"[a-z]+", keyword_of(attributes, b"content").decode("latin-1"))
