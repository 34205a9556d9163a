"""Media types as a browser decides them, and the file name extensions that go with them."""

import re
from urllib.parse import unquote

HTML, XHTML, CSS, SCRIPT = "text/html", "application/xhtml+xml", "text/css", "text/javascript"
SVG, XML, PDF, TEXT, JSON = "image/svg+xml", "application/xml", "application/pdf", "text/plain", "application/json"
BINARY = "application/octet-stream"
PAGES = (HTML, XHTML)
FEEDS = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
XMLS = (XHTML, SVG, XML, *FEEDS)
SCANNED = (HTML, CSS, SCRIPT, PDF, *XMLS)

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
    "text/xml": XML,
    "text/xsl": XML,
    "application/x-pdf": PDF,
    "application/x-gzip": "application/gzip",
    "image/jpg": "image/jpeg",
    "image/vnd.microsoft.icon": "image/x-icon",
    "audio/x-wav": "audio/wav",
}
_SIGNATURES = {
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!DOCTYPE HTML|HTML|HEAD|SCRIPT|IFRAME|H1|DIV|FONT|TABLE|A|STYLE|TITLE"
    rb"|B|BODY|BR|P)[\s>])": HTML,
    rb"\s*<\?xml": XML,
    rb"%PDF-": PDF,
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
    rb"PK\x03\x04": "application/zip",
    rb"\x1f\x8b\x08": "application/gzip",
}
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_COMMENTS = re.compile(rb"(?s)\A\xef\xbb\xbf|/\*.*?\*/")
_CODE = {
    SCRIPT: re.compile(
        rb"""\s*+(?://|(?:var|let|const)\s+[\w$]+\s*[=;,]|[;!(]*function\b[\s\w$]*\(|["']use strict"""
        rb"|(?:document|window)\.\w|[\w$.]+\([\"'{f]|if\s*\()"
    ),
    CSS: re.compile(
        rb"(?s)(?!.*</[a-z]+>\s)\s*+(?:@(?:import|charset|media|font-face|layer)\b|[^{}<;]++\{\s*+[-*\w]++\s*+:)"
    ),
}
_UNKNOWN = ("", "unknown/unknown", "application/unknown", "*/*")


def extension_of(name: str) -> str:
    stem, _, extension = name.rpartition("/")[2].rpartition(".")
    return extension.lower() if stem and len(extension) <= 12 else ""


def by_extension(name: str) -> str:
    return _BY_EXTENSION.get(extension_of(name), "")


def expected_at(url: str) -> str:
    return by_extension(unquote(url.partition("?")[0].split("/", 3)[-1]))


def declared(content_type: str) -> tuple[str, str]:
    """The media type and charset label of a Content-Type header."""
    essence = re.findall(r"(?:^|,)\s*([-\w.+*]+/[-\w.+*]+)\s*(?=[;,]|$)", content_type[:1000].lower(), re.A)
    charset = re.search(r"""(?i);\s*charset=["']?([-\w.:]{1,40})""", content_type, re.A)
    kind = essence[-1] if essence else ""
    return _ALIASES.get(kind, kind), charset[1].lower() if charset else ""


def decide(kind: str, url: str, head: bytes, *, for_display: bool = False) -> str:
    """The type that a browser would treat a body as, given the declared one and its first bytes."""
    if kind not in (*_UNKNOWN, BINARY, TEXT, HTML) and not kind.startswith("image/"):
        return kind
    expected = expected_at(url)
    sniffed = next((found for signature, found in _SIGNATURES.items() if re.match(signature, head)), "")
    if sniffed.startswith("image/") or (sniffed == PDF and kind != HTML):
        return sniffed
    # Stylesheets and scripts are used under a wrong type too, and from disk only their own extension works.
    if expected in (CSS, SCRIPT) and kind == BINARY:
        return expected
    if for_display and not kind.startswith("image/") and not head.lstrip().startswith(b"<"):
        if expected in (CSS, SCRIPT):
            return expected
        text = b"" if kind == TEXT and expected == TEXT else _COMMENTS.sub(b"", head)
        if code := next((found for found, pattern in _CODE.items() if pattern.match(text)), ""):
            return code
    is_binary = bool(_BINARY_BYTE.search(head)) and not head.startswith(_WIDE_MARKS)
    if kind in _UNKNOWN:
        if sniffed in ("", XML, HTML) and expected in SCANNED and (expected != PDF or not sniffed):
            return expected
        return sniffed or expected or (BINARY if is_binary else TEXT)
    # Some servers call whatever they do not know plain text.
    if kind == TEXT and is_binary and expected != TEXT:
        return sniffed if sniffed not in ("", HTML, XML) else BINARY
    return kind
