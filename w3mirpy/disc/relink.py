"""Changes links on the disc only: to another mirror of the shelf, or to a page that names another disc."""

from collections.abc import Callable
from urllib.parse import quote

from w3mirpy import limits
from w3mirpy.disc.items import Item, Scratch
from w3mirpy.fixup.links import relative
from w3mirpy.fixup.splicing import splice
from w3mirpy.helpers import HelperError, Helpers
from w3mirpy.links import charset, media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Scan
from w3mirpy.verify import local


def reference_from(path: str, target: str) -> str:
    return relative(path.rpartition("/")[0], target)


class Relinker:
    def __init__(self, scratch: Scratch, helpers: Helpers, warn: Callable[[str], None], pdfs_in: set[str]) -> None:
        """`pdfs_in` has the folders of the mirrors that let their PDFs be changed."""
        self._scratch, self._helpers, self._warn, self._pdfs_in = scratch, helpers, warn, pdfs_in

    def scan(self, item: Item) -> Scan:
        media_type = media.by_extension(item.path)
        if media_type in local.WITH_LINKS and item.size <= limits.PARSED_SIZE:
            return local.scan_file(item.read(), item.path, media_type)
        if media_type == media.PDF and item.path.partition("/")[0] in self._pdfs_in and item.size <= limits.PDF_SIZE:
            try:
                arguments = "w3mirpy.links.pdf:scan_pdf", item.source, local.address_of(item.path)
                scan: Scan = self._helpers.call(*arguments, seconds=limits.PDF_SECONDS)
            except HelperError as error:
                self._warn(f"the links in {item.path} stay as they are: {error}")
            else:
                return scan
        return Scan()

    def relinked(self, item: Item, new_reference: Callable[[Link], str | None]) -> Item:
        scan = self.scan(item)
        changes = [(link, new) for link in local.written_links(scan) if not link.use and (new := new_reference(link))]
        if not changes:
            return item
        if media.by_extension(item.path) == media.PDF:
            return self._relinked_pdf(item, changes)
        edits: list[Edit] = []
        for link, new in changes:
            text = escaped(new + quote(link.fragment, "#%/?=&:"), link.syntax)
            edits += (*link.edits, *((start, start + link.size, text) for start in link.spans[::2]))
        data = splice(charset.scannable(item.read(), scan.codec), edits)
        return self._scratch.item(item.path, charset.restored(data, scan.codec))

    def _relinked_pdf(self, item: Item, changes: list[tuple[Link, str]]) -> Item:
        references = {link.written + link.fragment: new + link.fragment for link, new in changes}
        try:
            arguments = "w3mirpy.links.pdf:relink_pdf", item.read(), references
            return self._scratch.item(item.path, self._helpers.call(*arguments, seconds=limits.PDF_SECONDS))
        except HelperError as error:
            self._warn(f"the links in {item.path} stay as they are: {error}")
            return item
