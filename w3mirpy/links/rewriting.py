"""Writes new references into a document. Where each link should lead is the caller's policy."""

from urllib.parse import quote

from w3mirpy.links import charset
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Scan


def quoted_fragment(fragment: str) -> str:
    return quote(fragment, "#%/?:@!$&'()*+,;=") if fragment else ""


def replacing(link: Link, reference: str) -> list[Edit]:
    """The edits that put `reference` wherever the link stands. Its fragments stay, unless `reference` has one."""
    starts, ends = link.spans[::2], link.spans[1::2]
    if "#" not in reference:
        reference += quoted_fragment(link.fragment)
        ends = [start + link.size for start in starts]
    text = escaped(reference, link.syntax)
    return [(start, end, text) for start, end in zip(starts, ends, strict=True)]


def rewritten(original: bytes, scan: Scan, edits: list[Edit]) -> bytes:
    """The document with the edits made, in its own encoding."""
    return charset.edited(original, scan.codec, edits)
