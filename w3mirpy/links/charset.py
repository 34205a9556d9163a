"""A document's encoding as a browser decides it, and how to keep it when there is no header to say so."""

import codecs
from functools import lru_cache

import webencodings

from w3mirpy.links import media, tags
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import JIS
from w3mirpy.links.model import Edit
from w3mirpy.links.splicing import splice

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "big5hkscs"}
_CONTENT_LABEL = compiled(rb"""(?i)charset\s*+=\s*+["']?\s*+([-\w.:]++)""")
_IN_HEAD = (b"html", b"head", b"script", b"noscript", b"style", b"link", b"meta", b"object", b"title", b"base")
_CSS_LABEL = compiled(rb'@charset "([^"]{1,40})";')
_XML_DECLARATION = compiled(rb"""<\?xml\s+version\s*=\s*["'][\d.]+["'](?:\s+encoding\s*=\s*["']([-\w.:]+))?""")
_PROLOGUE = rb"(?:\s++|<!--(?:[^-]++|-(?!->))*+-->|<\?[^>]*+>)*+"
_DOCTYPE = compiled(rb"(?i)%s<!doctype[^>]*+>|" % _PROLOGUE)
_HEAD = compiled(rb"""(?i)(?:%s<(?:html|head)(?:\s(?:[^>"']++|"[^"]*+"|'[^']*+')*+)?>){0,2}""" % _PROLOGUE)
_LOADS_TEXT = compiled(rb"(?i)<script|stylesheet")
_PRESCAN = 1024

_LEADING_METAS = compiled(rb"""(?i)(?:\s*+<meta\s(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)*+""")
_JIS_RUN = compiled(rb"\x1b(?:\$[@B]|\(I)[^\x1b]*+|\x1b\([BJ]")
_HIGH_BIT_SET = bytes(byte | 0x80 for byte in range(256))
# Those that browsers detect, each by chardet's name and by its standard one.
_DETECTABLE = {
    **{f"cp{number}": f"windows-{number}" for number in (874, *range(1250, 1258))},
    **{f"iso8859-{number}": f"iso-8859-{number}" for number in (2, 5, 7)},
    **{name: name for name in ("utf-8", "koi8-r", "koi8-u", "cp866", "gb18030")},
    "cp932": "shift_jis",
    "euc_jis_2004": "euc-jp",
    "cp949": "euc-kr",
    "big5hkscs": "big5",
}

_WIDE = ("utf-16-le", "utf-16-be")
NOT_ASCII_BASED = (*_WIDE, JIS)


def standard_name(label: str | bytes) -> str:
    """Returns the standard name of the encoding that a label stands for, or "" if browsers do not know it."""
    encoding = webencodings.lookup(label if isinstance(label, str) else label.decode("latin-1"))
    return encoding.name if encoding and encoding.name not in ("replacement", "x-user-defined") else ""


@lru_cache(64)
def codec_of(name: str) -> str:
    """Returns the Python codec for an encoding's standard name. An unknown name gives Windows-1252."""
    if name in _SUPERSETS:
        return _SUPERSETS[name]
    encoding = webencodings.lookup(name)
    return encoding.codec_info.name if encoding else "cp1252"


def _meta_label(data: bytes) -> tuple[int, int] | None:
    """Returns the span of the charset label in a `<meta>` tag.

    Browsers look for it in the first kilobyte, and beyond that for as long as the head lasts.
    """
    position, in_head = 0, True
    while (in_head or position < _PRESCAN) and (token := tags.NEXT_TOKEN.search(data, position)):
        position, tag = token.end(), (token["tag"] or b"").lower()
        if not tag or (not in_head and token.start() >= _PRESCAN):
            continue
        in_head = in_head and tag in _IN_HEAD and not (tag == b"head" and token["slash"])
        if tag in tags.RAW_TEXT and not token["slash"]:
            position = tags.raw_text_end(data, tag, position)
        elif tag == b"meta" and not token["slash"]:
            attributes = tags.attributes_in(data, *token.span("attributes"))
            if (label := attributes.get(b"charset")) and standard_name(label.value):
                return label.value_start, label.value_start + len(label.value)
            content = attributes.get(b"content")
            if content and tags.keyword_of(attributes, b"http-equiv") == b"content-type":
                found = _CONTENT_LABEL.search(content.value)
                if found and standard_name(found[1]):
                    return content.value_start + found.start(1), content.value_start + found.end(1)
    return None


def _label_span(data: bytes, media_type: str) -> tuple[int, int] | None:
    if media_type == media.HTML and (span := _meta_label(data)):
        return span
    if media_type == media.CSS:
        found = _CSS_LABEL.match(data)
    elif media_type in (media.HTML, *media.XMLS):
        found = _XML_DECLARATION.match(data)
    else:
        return None
    return found.span(1) if found and found[1] else None


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def head_start(data: bytes) -> int:
    """Returns the first place in a page where an element can go without changing how the rest is parsed."""
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    doctype = _DOCTYPE.match(data, start)
    head = _HEAD.match(data, doctype.end() if doctype else 0)
    return head.end() if head else 0


def after_metas(data: bytes) -> int:
    """As `head_start`, but behind the `<meta>` tags there, since the one for the encoding must stay near the top."""
    metas = _LEADING_METAS.match(data, head_start(data))
    assert metas
    return metas.end()


def _detected(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, include_encodings=_DETECTABLE, compat_names=False, prefer_superset=False)
    return _DETECTABLE.get(found["encoding"] or "", "")


def is_declared(data: bytes, media_type: str, header_label: str) -> bool:
    """Tells whether a document's encoding is stated anywhere, so that no browser has to guess it."""
    return bool(standard_name(header_label) or data.startswith(tuple(_BOMS)) or _label_span(data, media_type))


def decide(data: bytes, media_type: str, header_label: str, loader_codec: str = "") -> tuple[str, list[Edit]]:
    """Returns the document's Python codec, and the edits that declare its encoding inside markup or CSS.

    `loader_codec` is that of the page or stylesheet that loads it.
    """
    for bom, name in _BOMS.items():
        if data.startswith(bom):
            return codec_of(name), []
    header, span = standard_name(header_label), _label_span(data, media_type)
    inside = standard_name(data[span[0] : span[1]]) if span else ""
    if inside.startswith("utf-16"):
        # A label that could be read as ASCII cannot be right about that.
        inside = "utf-8"
    name = header or inside
    if not name and media_type in (media.CSS, media.SCRIPT):
        # It takes the encoding of what loads it, from disk as it did from the server.
        if loader_codec not in ("", "utf-8", *_WIDE):
            return loader_codec, []
        if _is_utf8(data):
            return "utf-8", []
    if not name and not _is_utf8(data):
        # Declaring a wrong guess would spoil a page that the browser's own guess shows well.
        return codec_of(_detected(data)), []
    name = name or "utf-8"
    if name == inside or name.startswith("utf-16"):
        return codec_of(name), []
    plain = data.isascii() and name != "iso-2022-jp"
    # A page lends its encoding to its scripts and stylesheets, so even a plain one may need to declare it.
    if plain and not (header and media_type == media.HTML and _LOADS_TEXT.search(data)):
        return codec_of(name), []
    if span:
        return codec_of(name), [(*span, name)]
    return codec_of(name), _declaration(data, media_type, name)


def _declaration(data: bytes, media_type: str, name: str) -> list[Edit]:
    """Returns the edits that name the encoding in a document that names none."""
    if media_type == media.HTML:
        at = head_start(data)
        if at > _PRESCAN - 40 and (doctype := _DOCTYPE.match(data)):
            at = doctype.end()
        return [(at, at, f'<meta charset="{name}">')]
    if media_type == media.CSS:
        return [(0, 0, f'@charset "{name}";')]
    if media_type not in media.XMLS or name == "utf-8":
        return []
    if found := _XML_DECLARATION.match(data):
        return [(found.end(), found.end(), f' encoding="{name}"')]
    return [(0, 0, f'<?xml version="1.0" encoding="{name}"?>')]


def scannable(data: bytes, codec: str) -> bytes:
    """Returns the bytes that spans refer to, in which a byte that looks like ASCII markup is that.

    UTF-16 becomes UTF-8. In ISO-2022-JP, the bytes of Japanese text get their high bit set, and keep their offsets.
    """
    if codec == JIS:
        return _JIS_RUN.sub(lambda run: run[0].translate(_HIGH_BIT_SET), data)
    if codec not in _WIDE:
        return data
    even_length = len(data) - len(data) % 2
    return data[:even_length].decode(codec, "surrogatepass").encode(errors="surrogatepass")


def edited(original: bytes, codec: str, edits: list[Edit]) -> bytes:
    """Returns the document with edits to its `scannable` form made. UTF-16 gets a byte order mark if it had none."""
    if codec not in _WIDE:
        return splice(original, edits)
    text = splice(scannable(original, codec), edits).decode(errors="surrogatepass")
    odd_byte = original[len(original) - len(original) % 2 :]
    return ("\ufeff" + text.removeprefix("\ufeff")).encode(codec, "surrogatepass") + odd_byte


def text_of(data: bytes, media_type: str, header_label: str) -> str:
    """Returns the document's text as a browser would decode it."""
    codec, _ = decide(data, media_type, header_label)
    return data.decode(codec, "replace").removeprefix("\ufeff")
