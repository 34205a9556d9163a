"""Changes links on the disc only: to another mirror on it, or to a page that names another disc."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from w3mirpy.base import limits
from w3mirpy.base.processes import HelperError, HelperProcesses
from w3mirpy.fixup.links import relative
from w3mirpy.links import media, pdf_tasks
from w3mirpy.links.model import Edit, Link, Scan, Use
from w3mirpy.links.rewriting import quoted_fragment, replacing, rewritten
from w3mirpy.outputs.disc.files import DiscFile, Scratch
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.verify import local


def reference_from(path: str, target: str) -> str:
    """Returns the link that leads from the file at `path` to the file at `target`."""
    return relative(path.rpartition("/")[0], target)


def _up_to_fragment(link: Link) -> Link:
    """Returns the link with spans that stop where their fragments begin.

    A link to another disc has the file's path as its fragment, and the link's own fragment must stay behind that.
    """
    return link._replace(spans=[offset for start in link.spans[::2] for offset in (start, start + link.size)])


class Relinker:
    """Reads and changes the links of a disc's files. A PDF that cannot be read is left alone, with a warning."""

    def __init__(
        self, mirrors: Sequence[DiscMirror], scratch: Scratch, helpers: HelperProcesses, warn: Callable[[str], None]
    ) -> None:
        self._scratch, self._helpers, self._warn = scratch, helpers, warn
        self._pdfs_in = {mirror.folder for mirror in mirrors if mirror.settings.fix_pdf}
        """The folders of the mirrors that let their PDFs be changed."""

    def scan(self, file: DiscFile) -> Scan:
        """Returns the file's links, or an empty scan if it is of a kind or size that is not read."""
        media_type = media.by_extension(file.path)
        if media_type in local.WITH_LINKS and file.size <= limits.PARSED_SIZE:
            return local.scan_file(file.read(), file.path, media_type)
        if media_type == media.PDF and file.path.partition("/")[0] in self._pdfs_in and file.size <= limits.PDF_SIZE:
            task = partial(pdf_tasks.scan_pdf, file.source, local.address_of(file.path))
            try:
                return self._helpers.call(task, seconds=limits.PDF_SECONDS)
            except HelperError as error:
                self._warn(f"the links in {file.path} stay as they are: {error}")
        return Scan()

    def relinked(self, file: DiscFile, new_reference: Callable[[Link], str | None]) -> DiscFile:
        """Returns the file with each link changed for which `new_reference` gives a new text."""
        scan = self.scan(file)
        changes = [
            (link, new) for link in local.written_links(scan) if link.use == Use.PLAIN and (new := new_reference(link))
        ]
        if not changes:
            return file
        if media.by_extension(file.path) == media.PDF:
            return self._relinked_pdf(file, changes)
        edits: list[Edit] = []
        for link, new in changes:
            edits += link.edits
            edits += replacing(_up_to_fragment(link), new + quoted_fragment(link.fragment))
        return self._scratch.add(file.path, rewritten(file.read(), scan, edits))

    def _relinked_pdf(self, file: DiscFile, changes: list[tuple[Link, str]]) -> DiscFile:
        references = {link.written + link.fragment: new + link.fragment for link, new in changes}
        try:
            task = partial(pdf_tasks.relink_pdf, file.read(), references)
            return self._scratch.add(file.path, self._helpers.call(task, seconds=limits.PDF_SECONDS))
        except HelperError as error:
            self._warn(f"the links in {file.path} stay as they are: {error}")
            return file


def linked_to_each_other(mirrors: Sequence[DiscMirror], relinker: Relinker) -> dict[str, DiscFile]:
    """Returns the files of all mirrors by path, with the links that leave one led to the copies that another holds."""
    if len(mirrors) == 1:
        return {file.path: file for file in mirrors[0].files}
    return {file.path: file for mirror in mirrors for file in _linked_to_others(mirror, mirrors, relinker)}


def _linked_to_others(mirror: DiscMirror, mirrors: Sequence[DiscMirror], relinker: Relinker) -> Iterator[DiscFile]:
    stands_for = {
        file.path: link.url
        for file in mirror.files
        if file.path in mirror.placeholders
        for link in local.written_links(relinker.scan(file))
        if local.target_of(link) is None
    }

    def in_other_mirror(path: str, link: Link) -> str | None:
        target = local.target_of(link)
        url = link.url if target is None else stands_for.get(target)
        if not url:
            return None
        copies = (other.path_of(url) for other in mirrors if other is not mirror)
        return next((reference_from(path, copy) for copy in copies if copy), None)

    return (relinker.relinked(file, partial(in_other_mirror, file.path)) for file in mirror.files)
