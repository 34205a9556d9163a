"""A document's encoding as a browser decides it, and how to keep it when there is no header to say so."""

import codecs

import webencodings

from w3mirpy.links import media, tags
from w3mirpy.links.engine import compiled
from w3mirpy.links.model import Edit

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

NOT_ASCII_BASED = ("utf-16-le", "utf-16-be", "iso2022_jp")


def _name(label: str | bytes) -> str:
    encoding = webencodings.lookup(label if isinstance(label, str) else label.decode("latin-1"))
    return encoding.name if encoding and encoding.name not in ("replacement", "x-user-defined") else ""


def codec_of(name: str) -> str:
    encoding = webencodings.lookup(name)
    return _SUPERSETS.get(name) or (encoding.codec_info.name if encoding else "cp1252")


def _meta_label(data: bytes) -> tuple[int, int] | None:
    """Browsers look for it in the first kilobyte, and beyond that for as long as the head lasts."""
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
            if (label := attributes.get(b"charset")) and _name(label.value):
                return label.value_start, label.value_start + len(label.value)
            content = tags.keyword_of(attributes, b"http-equiv") == b"content-type" and attributes.get(b"content")
            if content and (found := _CONTENT_LABEL.search(content.value)) and _name(found[1]):
                return content.value_start + found.start(1), content.value_start + found.end(1)
    return None


def _label_span(data: bytes, media_type: str) -> tuple[int, int] | None:
    if media_type == media.HTML and (span := _meta_label(data)):
        return span
    found = (_CSS_LABEL if media_type == media.CSS else _XML_DECLARATION).match(data)
    return found.span(1) if found and found[1] and media_type in (media.HTML, media.CSS, *media.XMLS) else None


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def head_start(data: bytes) -> int:
    """The first place in a page where an element can go without changing how the rest is parsed."""
    doctype = _DOCTYPE.match(data, 3 * data.startswith(codecs.BOM_UTF8))
    head = _HEAD.match(data, doctype.end() if doctype else 0)
    return head.end() if head else 0


def decide(data: bytes, media_type: str, header_label: str) -> tuple[str, list[Edit]]:
    """The Python codec, and the edits that declare it inside markup or CSS."""
    for bom, name in _BOMS.items():
        if data.startswith(bom):
            return codec_of(name), []
    header, span = _name(header_label), _label_span(data, media_type)
    inside = _name(data[span[0] : span[1]]) if span else ""
    inside = "utf-8" if inside.startswith("utf-16") else inside
    name = header or inside or ("utf-8" if _is_utf8(data) else "")
    if not name or name == inside or name.startswith("utf-16"):
        return codec_of(name), []
    plain = data.isascii() and name != "iso-2022-jp"
    # A page lends its encoding to its scripts and stylesheets, so even a plain one may need to declare it.
    if plain and not (header and media_type == media.HTML and _LOADS_TEXT.search(data)):
        return codec_of(name), []
    edits: list[Edit] = []
    if span:
        edits = [(*span, name)]
    elif media_type == media.HTML:
        at, doctype = head_start(data), _DOCTYPE.match(data)
        at = doctype.end() if at > _PRESCAN - 40 and doctype else at
        edits = [(at, at, f'<meta charset="{name}">')]
    elif media_type == media.CSS:
        edits = [(0, 0, f'@charset "{name}";')]
    elif media_type in media.XMLS and name != "utf-8":
        found = _XML_DECLARATION.match(data)
        declaration = f' encoding="{name}"' if found else f'<?xml version="1.0" encoding="{name}"?>'
        edits = [(found.end(), found.end(), declaration) if found else (0, 0, declaration)]
    return codec_of(name), edits


def scannable(data: bytes, codec: str) -> bytes:
    """The bytes that spans refer to: the document itself, unless ASCII does not mean ASCII in it."""
    if codec not in NOT_ASCII_BASED:
        return data
    if codec == "iso2022_jp":
        return data.decode("iso2022_jp_ext", "replace").encode()
    return data[: len(data) & ~1].decode(codec, "surrogatepass").encode(errors="surrogatepass")


def restored(data: bytes, codec: str) -> bytes:
    """The reverse of `scannable`. UTF-16 gets its byte order mark if it had none."""
    if codec not in NOT_ASCII_BASED:
        return data
    text = data.decode(errors="surrogatepass")
    if codec == "iso2022_jp":
        return text.encode("iso2022_jp_ext", "xmlcharrefreplace")
    return ("\ufeff" + text.removeprefix("\ufeff")).encode(codec, "surrogatepass")


def self_describing(data: bytes, header_label: str, *, detected: bool) -> bytes:
    """A script or plain text as UTF-8 with a byte order mark, the only way that it can name its encoding.

    `detected` leaves it to browsers to recognise a file that is in UTF-8 already.
    """
    name = _name(header_label)
    if not name or data.startswith((*_BOMS, b"#!")):
        return data
    if (data.isascii() and codec_of(name) not in NOT_ASCII_BASED) or (name == "utf-8" and detected):
        return data
    return codecs.BOM_UTF8 + (data if name == "utf-8" else data.decode(codec_of(name), "replace").encode())


def text_of(data: bytes, media_type: str, header_label: str) -> str:
    return data.decode(decide(data, media_type, header_label)[0], "replace").removeprefix("\ufeff")
