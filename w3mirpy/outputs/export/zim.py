"""ZIM, the form that Kiwix reads. Its paths are those of a disc. Needs the extra `zim`."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from libzim.writer import ContentProvider, Creator, FileProvider, Hint, IndexData, Item, StringProvider

from w3mirpy.base import limits
from w3mirpy.base.errors import MirrorError
from w3mirpy.links import media
from w3mirpy.outputs.disc import front
from w3mirpy.outputs.disc.files import BLOCK, DiscFile
from w3mirpy.outputs.disc.relink import Relinker, linked_to_each_other
from w3mirpy.outputs.export import zim_metadata
from w3mirpy.outputs.export.job import Export, WrittenExport
from w3mirpy.outputs.export.texts import ExportedFile, with_texts
from w3mirpy.outputs.export.zim_content import IN_UTF8, for_kiwix
from w3mirpy.outputs.text.extraction import Text

_FRONT_PAGE = "index.html"
_STDOUT = 1
_WORKERS = 2


class _Words(IndexData):
    """What Kiwix's search finds a document by. Left to itself, libzim would index the menus, and no PDF."""

    def __init__(self, title: str, texts: list[Text]) -> None:
        self._title = title
        self._content = "\n".join(page for text in texts for page in text.pages)

    def has_indexdata(self) -> bool:
        return True

    def get_title(self) -> str:
        return self._title

    def get_content(self) -> str:
        return self._content

    def get_keywords(self) -> str:
        return ""

    def get_wordcount(self) -> int:
        return self._content.count(" ") + self._content.count("\n") + 1


class _Entry(Item):
    """One file. With `texts` it is an article: one that Kiwix suggests by its title, and searches."""

    def __init__(self, path: str, media_type: str, content: ContentProvider, texts: list[Text]) -> None:
        super().__init__()
        self._path, self._media_type, self._content, self._texts = path, media_type, content, texts

    def get_path(self) -> str:
        return self._path

    def get_title(self) -> str:
        return (self._texts[0].title or self._path.rpartition("/")[2]) if self._texts else ""

    def get_mimetype(self) -> str:
        return self._media_type

    def get_contentprovider(self) -> ContentProvider:
        return self._content

    def get_indexdata(self) -> IndexData | None:
        return _Words(self.get_title(), self._texts) if self._texts else None

    def get_hints(self) -> dict[Hint, int]:
        # The types that come with libzim declare the member wrongly.
        return {Hint.FRONT_ARTICLE: bool(self._texts)}  # type: ignore[misc]


@contextlib.contextmanager
def _stdout_discarded() -> Iterator[None]:
    """libzim prints notes on its steps, whatever it is told."""
    sys.stdout.flush()
    kept = os.dup(_STDOUT)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDOUT)
        yield
    finally:
        os.dup2(kept, _STDOUT)
        os.close(kept)


def _content(file: DiscFile, media_type: str, header_label: str) -> ContentProvider:
    if media_type in IN_UTF8 and file.size <= limits.PARSED_SIZE:
        return StringProvider(for_kiwix(file.read(), file.path, media_type, header_label))
    return StringProvider(file.read()) if file.size <= BLOCK else FileProvider(file.source)


def _entry(each: ExportedFile, file: DiscFile, texts: list[Text]) -> _Entry:
    """`file` is that of `each`, with its links to other mirrors."""
    response = each.resource.response if each.resource else None
    media_type = media.by_extension(file.path) or (response and response.type) or media.BINARY
    content = _content(file, media_type, response.charset if response else "")
    return _Entry(file.path, f"{media_type}; charset=utf-8" if media_type == media.TEXT else media_type, content, texts)


def _add_files(creator: Creator, export: Export) -> int:
    """Returns the number of articles."""
    mirrors, articles = export.mirrors, 0
    files = linked_to_each_other(mirrors, Relinker(mirrors, export.scratch, export.helpers, export.observer.warning))
    for each, texts in with_texts(export, lambda each: each.file.path in each.mirror.searchable):
        path, settings = each.file.path, each.mirror.settings
        creator.add_item(_entry(each, files[path], texts))
        articles += bool(texts)
        if settings.noindex and path.endswith(f"/{settings.index_name}"):
            creator.add_redirection(path.removesuffix(settings.index_name), "", path, {})
    return articles


def _index_language(languages: str) -> str:
    """Told that the language is undetermined, libzim indexes no word at all. Told "several", it only does not stem."""
    first = languages.partition(",")[0]
    return "mul" if first == zim_metadata.UNDETERMINED else first


def write_zim(target: Path, export: Export) -> WrittenExport:
    """Writes the copies with a full-text index. The main page is the mirror's own, or lists the mirrors."""
    mirrors = export.mirrors
    metadata, icon = zim_metadata.described(export)
    creator = Creator(target).config_indexing(True, _index_language(metadata["Language"])).config_nbworkers(_WORKERS)
    try:
        with _stdout_discarded(), creator:
            for name, value in metadata.items():
                creator.add_metadata(name, value)
            creator.add_illustration(zim_metadata.ICON_SIZE, icon)
            if len(mirrors) > 1:
                page = StringProvider(front.library_page(export.title, mirrors))
                creator.add_item(_Entry(_FRONT_PAGE, media.HTML, page, [Text(export.title, [])]))
            creator.set_mainpath(_FRONT_PAGE if len(mirrors) > 1 else mirrors[0].main_path)
            articles = _add_files(creator, export)
            export.observer.notice("finishing the index")
    except RuntimeError as error:
        raise MirrorError(f"libzim could not write the file: {error}") from None
    # libzim reads the large files late and by itself, so an update may have replaced one meanwhile.
    for file in (file for mirror in mirrors for file in mirror.files if file.size > BLOCK):
        file.check()
    return WrittenExport(articles)
