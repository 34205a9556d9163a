"""Links in PDFs. Run only in a helper process, which can be killed if the parser hangs."""

import logging
from collections.abc import Iterator
from io import BytesIO
from itertools import product
from urllib.parse import unquote

from pypdf import PdfReader
from pypdf.errors import PyPdfError
from pypdf.generic import ArrayObject, ByteStringObject, DictionaryObject, IndirectObject, NameObject, TextStringObject

from w3mirpy.links.model import Link, Scan, Use
from w3mirpy.links.pdf_update import with_update
from w3mirpy.scope import roles, urls

logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False

_NO_LINKS_BELOW = frozenset(("/Resources", "/Contents", "/AP", "/StructTreeRoot", "/Dests", "/EF", "/Thumb"))
_FILE_ACTIONS = ("/GoToR", "/GoToE", "/Launch", "/ImportData")


def _entry(holder: DictionaryObject, key: str) -> object:
    """Unlike `get`, this follows a reference."""
    try:
        return holder[key]
    except (KeyError, PyPdfError):
        return None


def _owner(item: object, outer: IndirectObject) -> IndirectObject:
    """The numbered object that `item` is, or else `outer`, in which it stands."""
    own = getattr(item, "indirect_reference", None)
    return own if isinstance(own, IndirectObject) else outer


def _dictionaries(root: DictionaryObject) -> Iterator[tuple[DictionaryObject, IndirectObject]]:
    if not root.indirect_reference:
        raise ValueError("its catalog is damaged")
    stack: list[tuple[object, IndirectObject]] = [(root.indirect_reference, root.indirect_reference)]
    seen = set()
    while stack:
        item: object
        item, owner = stack.pop()
        if isinstance(item, IndirectObject):
            if item.idnum in seen:
                continue
            seen.add(item.idnum)
            try:
                owner = item
                item = owner.get_object()
            except PyPdfError:
                # A viewer shows the rest of a file that has one damaged object.
                continue
        if isinstance(item, DictionaryObject):
            yield item, owner
            stack += reversed([(value, owner) for key, value in item.items() if key not in _NO_LINKS_BELOW])
        elif isinstance(item, ArrayObject):
            stack += ((value, owner) for value in reversed(item))


def _text(holder: object, key: str) -> str:
    value = _entry(holder, key) if isinstance(holder, DictionaryObject) else None
    if not isinstance(value, TextStringObject | ByteStringObject):
        return ""
    raw = value.original_bytes
    try:
        return raw.decode("utf-16" if raw.startswith(b"\xfe\xff") else "utf-8-sig").strip("\0 ")
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _places(root: DictionaryObject) -> Iterator[tuple[DictionaryObject, str, str, IndirectObject]]:
    """Each dictionary and key that holds an address, the address as a URL reference, and the object it is in."""
    for action, owner in _dictionaries(root):
        kind = _entry(action, "/S")
        if kind == "/URI" and (text := _text(action, "/URI")):
            yield action, "/URI", text, owner
        elif kind in _FILE_ACTIONS:
            for holder, key in product((action, _entry(action, "/F"), _entry(action, "/Win")), ("/F", "/UF")):
                if isinstance(holder, DictionaryObject) and (text := _text(holder, key)):
                    if "://" not in text and _entry(holder, "/FS") != "/URL":
                        text = text.replace("?", "%3F").replace("#", "%23")
                    yield holder, key, text, _owner(holder, owner)


def _base(root: DictionaryObject, url: str) -> str:
    base = _text(_entry(root, "/URI"), "/Base")
    try:
        return urls.join(url, base) if base else ""
    except ValueError:
        return ""


def scan_pdf(source: str | bytes, url: str) -> Scan:
    """Returns the links of the PDF at `url`. `source` is a file's path, or its bytes."""
    scan = Scan()
    with open(source, "rb") if isinstance(source, str) else BytesIO(source) as file:
        root = PdfReader(file).root_object
        scan.base = _base(root, url)
        for is_uri, text in dict.fromkeys((key == "/URI", text) for _, key, text, _ in _places(root)):
            base = scan.base if is_uri and scan.base else url
            try:
                target = urls.join(base, text).partition("#")[0]
            except ValueError:
                scan.problems.append(f"malformed link: {text[:200]}")
                continue
            written, mark, fragment = text.partition("#")
            role = roles.PAGE if target.startswith(urls.SCHEMES) else 0
            scan.links.append(Link(target, written, role, "pdf", Use.PLAIN, 0, mark + fragment, [], []))
    return scan


def _replace(holder: DictionaryObject, key: str, new: str) -> None:
    if key == "/URI":
        holder[NameObject(key)] = ByteStringObject(new.encode())
    elif "://" not in new:
        name = unquote(new.partition("#")[0])
        holder[NameObject(key)] = TextStringObject(name) if key == "/UF" else ByteStringObject(name.encode())
        holder.pop("/FS", None)
    else:
        # An action's bare string can only name a file.
        if "/S" in holder:
            specification = DictionaryObject()
            holder[NameObject(key)] = specification
            holder = specification
        holder.update({NameObject("/FS"): NameObject("/URL"), NameObject(key): TextStringObject(new)})


def relink_pdf(data: bytes, changes: dict[str, str]) -> bytes:
    """Returns `data` with an incremental update that replaces each reference in `changes` with its new text.

    Raises ValueError, naming the cause, if the file must stay as it is.
    """
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted:
        raise ValueError("it is encrypted")
    root = reader.root_object
    if any("/ByteRange" in each for each, _ in _dictionaries(root)):
        raise ValueError("it is signed")
    changed = {}
    for holder, key, text, owner in list(_places(root)):
        if text in changes:
            _replace(holder, key, changes[text])
            changed[owner.idnum] = owner
    if root.pop("/URI", None) is not None and root.indirect_reference:
        changed[root.indirect_reference.idnum] = root.indirect_reference
    return with_update(data, reader, changed.values()) if changed else data
