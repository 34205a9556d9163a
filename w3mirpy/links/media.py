"""Media types as a browser decides them, and the file name extensions that go with them."""

import re
from functools import lru_cache
from urllib.parse import unquote

from w3mirpy.base.patterns import lazy

HTML, XHTML, CSS, SCRIPT = "text/html", "application/xhtml+xml", "text/css", "text/javascript"
SVG, XML, PDF, TEXT, JSON = "image/svg+xml", "application/xml", "application/pdf", "text/plain", "application/json"
BINARY = "application/octet-stream"
PLAYLIST, TRANSPORT_STREAM = "application/vnd.apple.mpegurl", "video/mp2t"
RENDERING, ANSWER = "application/x-w3mir-rendering", "application/x-w3mir-answer"
"""Our own: see `links.rendering` and `links.answers`."""
PAGES = (HTML, XHTML)
FEEDS = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
XMLS = (XHTML, SVG, XML, *FEEDS)
SCANNED_TEXTS = (HTML, CSS, SCRIPT, PLAYLIST, *XMLS)
SCANNED = (*SCANNED_TEXTS, PDF)

# A table of our own, because names must not depend on the machine's mime.types. The first is the one to add.
EXTENSIONS = {
    media_type: tuple(extensions.split())
    for media_type, extensions in {
        HTML: "html htm shtml",
        XHTML: "xhtml xht",
        CSS: "css",
        SCRIPT: "js mjs",
        SVG: "svg svgz",
        XML: "xml xsl xslt xsd",
        PDF: "pdf",
        TEXT: "txt text",
        JSON: "json",
        PLAYLIST: "m3u8 m3u",
        FEEDS[0]: "rss",
        FEEDS[1]: "atom",
        FEEDS[2]: "rdf",
        "image/png": "png apng",
        "image/jpeg": "jpg jpeg jpe jfif",
        "image/gif": "gif",
        "image/webp": "webp",
        "image/avif": "avif",
        "image/bmp": "bmp",
        "image/x-icon": "ico cur",
        "image/tiff": "tif tiff",
        "audio/mpeg": "mp3",
        "audio/ogg": "ogg oga opus",
        "audio/wav": "wav",
        "audio/flac": "flac",
        "audio/mp4": "m4a",
        "video/mp4": "mp4 m4v",
        "video/webm": "webm",
        "video/ogg": "ogv",
        "font/woff2": "woff2",
        "font/woff": "woff",
        "font/ttf": "ttf",
        "font/otf": "otf",
        "text/vtt": "vtt",
        "text/csv": "csv",
        "application/wasm": "wasm",
        "application/zip": "zip",
        "application/gzip": "gz tgz",
        "application/epub+zip": "epub",
    }.items()
}
_BY_EXTENSION = {extension: kind for kind, extensions in EXTENSIONS.items() for extension in extensions}
_ALIASES = {
    **dict.fromkeys(
        ("application/javascript", "application/x-javascript", "application/ecmascript", "text/ecmascript"), SCRIPT
    ),
    # What a site sends is never a document of our own, whatever it is called.
    **dict.fromkeys((RENDERING, ANSWER), BINARY),
    "text/xml": XML,
    "text/xsl": XML,
    "application/x-mpegurl": PLAYLIST,
    "application/x-pdf": PDF,
    "application/x-gzip": "application/gzip",
    "image/jpg": "image/jpeg",
    "image/vnd.microsoft.icon": "image/x-icon",
    "audio/x-wav": "audio/wav",
}
_SIGNATURES = {
    rb"(?:\xef\xbb\xbf)?\s*<(?i:!--|(?:!DOCTYPE HTML|HTML|HEAD|SCRIPT|IFRAME|H1|DIV|FONT|TABLE|A|STYLE|TITLE"
    rb"|B|BODY|BR|P)[\s>])": HTML,
    rb"\s*<\?xml": XML,
    rb"(?:\xef\xbb\xbf)?\s*%PDF-": PDF,
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF(?s:....)WEBP": "image/webp",
    rb"\s*PK(?:\x03\x04|\x05\x06)": "application/zip",
    rb"\x1f\x8b\x08": "application/gzip",
}
_ANY_SIGNATURE = lazy(b"|".join(b"(%s)" % signature for signature in _SIGNATURES))
_SIGNED_TYPES = tuple(_SIGNATURES.values())
# Formats that need no type of their own, and whose first bytes may hold few control characters.
_OTHER_SIGNATURES = lazy(
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0|\x7fELF|MZ\x90|!<arch>\n|%!PS"
    rb"|\{\\rtf1|ID3[\x02-\x04]|OggS\0|fLaC|wOF[F2]|[FCZ]WS[\x01-\x1f]"
)
_CONTROLS = bytes(range(33))
_BYTES_PER_STRAY_CONTROL = 32
_TEXT_ENDING = lazy(r"(?i)\.(?:txt|text|[ct]sv|json|vtt|md|asc|sig|md5|sha\d*|patch|diff|log|[ch]|py|sh)$|SUMS$")
_COMMON_TAG = lazy(rb"(?i)\A\W*<|<(?:html|body|p|br|div|a href)\b")
SNIFFED = 1445
"""How many bytes a browser looks at to decide a type."""
_BINARY_BYTE = lazy(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_COMMENTS = lazy(rb"(?s)\A\xef\xbb\xbf|/\*.*?\*/")
_CODE = {
    SCRIPT: lazy(
        rb"""\s*+(?://|(?:var|let|const)\s+[\w$]+\s*[=;,]|[;!(]*function\b[\s\w$]*\(|["']use strict"""
        rb"|(?:document|window)\.\w|[\w$.]+\([\"'{f]|if\s*\()"
    ),
    CSS: lazy(
        rb"(?s)(?!.*</[a-z]+>\s)\s*+(?:@(?:import|charset|media|font-face|layer)\b|[^{}<;]++\{\s*+[-*\w]++\s*+:)"
    ),
}
_PLAYLIST = lazy(rb"(?s)(?:\xef\xbb\xbf)?#EXTM3U.*#EXT-X-")
_TRANSPORT_STREAM = lazy(rb"(?s)(?:G.{187}){3}G")
_UNKNOWN = ("", "unknown/unknown", "application/unknown", "*/*")


def extension_of(name: str) -> str:
    """Returns the extension of a file name or path, in lower case and without its dot. It may be empty."""
    stem, _, extension = name.rpartition("/")[2].rpartition(".")
    return extension.lower() if stem and len(extension) <= 12 else ""


@lru_cache(1024)
def by_extension(name: str) -> str:
    """Returns the media type that a file name suggests, or "" if its extension is unknown."""
    return _BY_EXTENSION.get(extension_of(name), "")


@lru_cache(1024)
def expected_at(url: str) -> str:
    """Returns the media type that a URL's path suggests, or "" if its extension is unknown."""
    return by_extension(unquote(url.partition("?")[0].split("/", 3)[-1]))


@lru_cache(64)
def declared(content_type: str) -> tuple[str, str]:
    """Returns the media type and the charset label of a Content-Type header. Either may be empty."""
    essence = re.findall(r"(?:^|,)\s*([-\w.+*]+/[-\w.+*]+)\s*(?=[;,]|$)", content_type[:1000].lower(), re.A)
    charset = re.search(r"""(?i);\s*charset=["']?([-\w.:]{1,40})""", content_type, re.A)
    kind = essence[-1] if essence else ""
    label = charset[1].lower() if charset else ""
    return _ALIASES.get(kind, kind), label


def _sniffed(head: bytes) -> str:
    found = _ANY_SIGNATURE.match(head)
    return _SIGNED_TYPES[found.lastindex - 1] if found and found.lastindex else ""


def _kind_of_code(head: bytes) -> str:
    text = _COMMENTS.sub(b"", head)
    for media_type, pattern in _CODE.items():
        if pattern.match(text):
            return media_type
    return ""


def is_binary(data: bytes, charset: str = "") -> bool:
    """Tells whether a body is of some other format than text, whatever it is called. `charset` is its header's."""
    head = data[:SNIFFED]
    if _sniffed(head) not in ("", HTML, XML) or _OTHER_SIGNATURES.match(head):
        return True
    if head.startswith(_WIDE_MARKS) or charset.startswith(("utf-16", "unicode", "ucs-2")):
        return False
    controls = len(_BINARY_BYTE.findall(head))
    if controls * _BYTES_PER_STRAY_CONTROL <= len(head) or (controls < 3 and b"\0" not in head):
        return False
    return _sniffed(head.lstrip(_CONTROLS)) not in (HTML, XML) and not _CODE[SCRIPT].match(_COMMENTS.sub(b"", head))


def corrected(kind: str, url: str, head: bytes, charset: str = "") -> str:
    """Returns `kind`, unless that is a type that we would edit and the body's first bytes are not of it."""
    if kind not in SCANNED_TEXTS:
        return kind
    path = url.partition("?")[0]
    if is_binary(head, charset):
        # A packed drawing has the right name already, and a type would add another extension.
        return BINARY if extension_of(path) == "svgz" else _sniffed(head) or BINARY
    if kind == HTML and _TEXT_ENDING.search(path) and head and not _COMMON_TAG.search(head.replace(b"\0", b"")):
        return expected_at(url) or TEXT
    return kind


def decide(kind: str, url: str, head: bytes, *, for_display: bool = False, charset: str = "") -> str:
    """Returns the type of a body, given the declared type and charset and the first bytes.

    `for_display` says that a page loads the body, so that it may be a script or a stylesheet under a wrong type.
    """
    # Players go by the bytes, so servers get away with any type for these two.
    if _PLAYLIST.match(head):
        return PLAYLIST
    if _TRANSPORT_STREAM.match(head) and _BINARY_BYTE.search(head) and not _sniffed(head):
        return TRANSPORT_STREAM
    return corrected(_as_a_browser(kind, url, head, for_display), url, head, charset)


def _as_a_browser(kind: str, url: str, head: bytes, for_display: bool) -> str:
    if kind not in (*_UNKNOWN, BINARY, TEXT, HTML) and not kind.startswith("image/"):
        return kind
    expected = expected_at(url)
    sniffed = _sniffed(head)
    if sniffed.startswith("image/") or (sniffed == PDF and kind != HTML):
        return sniffed
    # Stylesheets and scripts are used under a wrong type too, and from disk only their own extension works.
    if expected in (CSS, SCRIPT) and kind == BINARY:
        return expected
    if for_display and not kind.startswith("image/") and not head.lstrip().startswith(b"<"):
        if expected in (CSS, SCRIPT):
            return expected
        is_plain_text = kind == TEXT and expected == TEXT
        if not is_plain_text and (code := _kind_of_code(head)):
            return code
    has_controls = bool(_BINARY_BYTE.search(head)) and not head.startswith(_WIDE_MARKS)
    if kind in _UNKNOWN:
        if sniffed in ("", XML, HTML) and expected in SCANNED and (expected != PDF or not sniffed):
            return expected
        fallback = BINARY if has_controls else TEXT
        return sniffed or expected or fallback
    # Some servers call whatever they do not know plain text.
    if kind == TEXT and has_controls and expected != TEXT:
        return sniffed if sniffed not in ("", HTML, XML) else BINARY
    return kind
