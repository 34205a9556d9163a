"""Sorts documents into the few kinds that people think in."""

from enum import StrEnum, auto

from w3mirpy.links import media


class Kind(StrEnum):
    """The words are the folders of `Layout: by-kind`, so a document's kind must not change between releases."""

    PAGES = auto()
    IMAGES = auto()
    STYLES = auto()
    SCRIPTS = auto()
    FONTS = auto()
    MEDIA = auto()
    DOCUMENTS = auto()
    OTHER = auto()


_TYPE_PREFIXES = {
    Kind.PAGES: media.PAGES,
    Kind.IMAGES: ("image/",),
    Kind.STYLES: (media.CSS,),
    Kind.SCRIPTS: (media.SCRIPT, "application/wasm"),
    Kind.FONTS: ("font/", "application/font-", "application/x-font-", "application/vnd.ms-fontobject"),
    Kind.MEDIA: ("audio/", "video/", "application/ogg", "text/vtt", media.PLAYLIST),
    Kind.DOCUMENTS: (
        *(media.PDF, "application/postscript", "application/epub+zip", "application/rtf", "application/msword"),
        *("application/vnd.ms-excel", "application/vnd.ms-powerpoint", "application/vnd.openxmlformats-"),
        *("application/vnd.oasis.opendocument.", "text/csv", "text/markdown"),
    ),
}
_EXTENSIONS = {
    Kind.IMAGES: "png jpg jpeg gif webp avif bmp ico tif tiff svg svgz",
    Kind.FONTS: "woff woff2 ttf otf eot",
    Kind.MEDIA: "mp3 ogg oga opus wav flac m4a aac mid mp4 m4v m4s webm ogv mov avi mkv mpg mpeg wmv flv m3u8 vtt srt",
    Kind.DOCUMENTS: "pdf ps dvi djvu epub mobi rtf doc docx xls xlsx ppt pptx odt ods odp txt text md rst tex csv",
}
_BY_EXTENSION = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}


def kind_of(media_type: str, name: str) -> Kind:
    """Goes by the type. Servers call much that they do not know binary or text, and then the name decides."""
    for kind, prefixes in _TYPE_PREFIXES.items():
        if media_type.startswith(prefixes):
            return kind
    return _BY_EXTENSION.get(media.extension_of(name), Kind.OTHER)
