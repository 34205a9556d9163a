"""Links in PDFs. Run only in a helper process, which can be killed if the parser hangs."""

import logging
from collections.abc import Iterator
from io import BytesIO

from pypdf import PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    ByteStringObject,
    DictionaryObject,
    IndirectObject,
    NameObject,
    PdfObject,
    TextStringObject,
)

from w3mirpy.links.model import Link, Scan
from w3mirpy.scope import roles, urls

logging.getLogger("pypdf").disabled = True
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False

_NO_LINKS_BELOW = frozenset(("/Resources", "/Contents", "/AP", "/StructTreeRoot", "/Dests", "/D", "/EF", "/Thumb"))
_FILE_ACTIONS = ("/GoToR", "/GoToE", "/Launch", "/ImportData")


def _dictionaries(root: PdfObject) -> Iterator[DictionaryObject]:
    stack, seen = [root], set()
    while stack:
        item: PdfObject | None = stack.pop()
        if isinstance(item, IndirectObject):
            if item.idnum in seen:
                continue
            seen.add(item.idnum)
            item = item.get_object()
        if isinstance(item, DictionaryObject):
            yield item
            stack += reversed([value for key, value in item.items() if key not in _NO_LINKS_BELOW])
        elif isinstance(item, ArrayObject):
            stack += reversed(item)


def _text(holder: DictionaryObject, key: str) -> str:
    value = holder[key] if key in holder else None  # noqa: SIM401 - get() does not resolve references
    if not isinstance(value, TextStringObject | ByteStringObject):
        return ""
    raw = value.original_bytes
    try:
        return (str(value) if raw.startswith(b"\xfe\xff") else raw.decode()).strip("\0 ")
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _places(root: PdfObject) -> Iterator[tuple[DictionaryObject, str, str]]:
    """Each dictionary and key that holds an address, and the address as a URL reference."""
    for action in _dictionaries(root):
        kind = action.get("/S")
        if kind == "/URI" and (text := _text(action, "/URI")):
            yield action, "/URI", text
        elif kind in _FILE_ACTIONS:
            for holder in (action, *(action[key] for key in ("/F", "/Win") if key in action)):
                for key in ("/F", "/UF") if isinstance(holder, DictionaryObject) else ():
                    assert isinstance(holder, DictionaryObject)
                    if text := _text(holder, key):
                        is_url = "://" in text or holder.get("/FS") == "/URL"
                        yield holder, key, text if is_url else text.replace("?", "%3F").replace("#", "%23")


def _base(root: DictionaryObject, url: str) -> str:
    holder = root["/URI"] if "/URI" in root else None  # noqa: SIM401
    base = _text(holder, "/Base") if isinstance(holder, DictionaryObject) else ""
    return urls.join(url, base) if base else ""


def scan_pdf(source: str | bytes, url: str) -> Scan:
    """`source` is a file's path, or its bytes."""
    scan = Scan()
    with open(source, "rb") if isinstance(source, str) else BytesIO(source) as file:
        root = PdfReader(file).root_object
        scan.base = _base(root, url)
        for is_uri, text in dict.fromkeys((key == "/URI", text) for _, key, text in _places(root)):
            try:
                target = urls.join((is_uri and scan.base) or url, text).partition("#")[0]
            except ValueError:
                scan.problems.append(f"malformed link: {text[:200]}")
                continue
            written, mark, fragment = text.partition("#")
            role = roles.PAGE * target.startswith(urls.SCHEMES)
            scan.links.append(Link(target, written, role, "pdf", "", 0, mark + fragment, [], []))
    return scan


def relink_pdf(data: bytes, changes: dict[str, str]) -> bytes:
    """`data` with an incremental update that replaces references. Raises ValueError if it must stay as it is."""
    from urllib.parse import unquote

    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted:
        raise ValueError("it is encrypted")
    if any("/ByteRange" in each for each in _dictionaries(reader.root_object)):
        raise ValueError("it is signed")
    writer = PdfWriter(reader, incremental=True)
    for holder, key, text in list(_places(writer.root_object)):
        if (new := changes.get(text)) is None:
            continue
        if key == "/URI" or "://" in new:
            holder[NameObject(key)] = ByteStringObject(new.encode())
        else:
            name = unquote(new.partition("#")[0])
            holder[NameObject(key)] = TextStringObject(name) if key == "/UF" else ByteStringObject(name.encode())
            holder.pop("/FS", None)
    writer.root_object.pop("/URI", None)
    output = BytesIO()
    writer.write(output)
    return output.getvalue()
