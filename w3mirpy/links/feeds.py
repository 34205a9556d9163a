"""The entries of an Atom or RSS feed in which a site lists its changes."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_DATES = ("updated", "modified", "pubDate", "date")


class FeedEntry(NamedTuple):
    link: str
    date: str
    """As it is written there. It only tells one change of a page from the next."""


def _link_of(entry: "Element") -> str:
    for link in entry.iterfind("{*}link"):
        if link.get("rel", "alternate") == "alternate":
            return link.get("href") or link.text or ""
    return ""


def parse_feed(data: bytes) -> list[FeedEntry]:
    """Raises ValueError for anything but a whole feed."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not a whole feed: {error}") from None
    if root.tag.rpartition("}")[2] not in ("feed", "rss", "RDF"):
        raise ValueError(f"not a feed, but a document of the kind <{root.tag[:99]}>")
    return [
        FeedEntry(_link_of(entry).strip(), "".join(entry.findtext("{*}" + name, "") for name in _DATES))
        for entry in (*root.iterfind(".//{*}entry"), *root.iterfind(".//{*}item"))
    ]
