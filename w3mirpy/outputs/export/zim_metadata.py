"""What a ZIM says of itself in Kiwix's library: its name, language and icon. Needs the extra `zim`."""

import contextlib
import io
import posixpath
import re
import zlib
from functools import partial
from urllib.parse import unquote, urlsplit

import langcodes
from PIL import Image, ImageDraw, ImageFont, ImageOps
from selectolax.lexbor import LexborHTMLParser

from w3mirpy.base.dates import iso_date
from w3mirpy.base.processes import HelperError
from w3mirpy.base.version import __version__
from w3mirpy.links import charset, media
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.export.job import Export

ICON_SIZE = 48
_ICON_FORMATS = ("PNG", "ICO", "GIF", "JPEG", "WEBP", "BMP")
_ICON_SECONDS = 10
_LONGEST_TITLE, _LONGEST_DESCRIPTION = 30, 80
"""As the openZIM specification has them."""
UNDETERMINED = "und"


def _main_page(mirror: DiscMirror) -> LexborHTMLParser:
    file = next(file for file in mirror.files if file.path == mirror.main_path)
    is_page = media.by_extension(file.path) in media.PAGES
    return LexborHTMLParser(charset.text_of(next(file.blocks()), media.HTML, "") if is_page else "")


def _attributes(page: LexborHTMLParser, selector: str, name: str) -> list[str]:
    return [value for node in page.css(selector) if (value := " ".join((node.attrs.get(name) or "").split()))]


def _language(page: LexborHTMLParser) -> str:
    """The code of ISO 639-3."""
    for tag in (*_attributes(page, "html", "lang"), *_attributes(page, "html", "xml:lang")):
        with contextlib.suppress(ValueError, LookupError):
            return langcodes.Language.get(tag).to_alpha3()
    return UNDETERMINED


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0][: most - 1].rstrip(" ,:-–—|") + "…"


def _png(image: Image.Image) -> bytes:
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def _scaled(source: str) -> bytes:
    """Runs in a helper process, as the picture is the site's."""
    try:
        with Image.open(source, formats=_ICON_FORMATS) as image:
            return _png(ImageOps.pad(image.convert("RGBA"), (ICON_SIZE, ICON_SIZE), Image.Resampling.LANCZOS))
    except OSError as error:
        raise ValueError(error) from None


def _initial(title: str) -> bytes:
    """A letter on a colour of its own, so that a library's icons differ."""
    image = Image.new("RGB", (ICON_SIZE, ICON_SIZE), f"hsl({zlib.crc32(title.encode()) % 360}, 55%, 35%)")
    # The font that comes with Pillow has little more than ASCII.
    letter = next(iter(re.findall("[A-Z0-9]", title.upper())), "W")
    middle = (ICON_SIZE / 2, ICON_SIZE / 2)
    ImageDraw.Draw(image).text(middle, letter, "white", ImageFont.load_default(ICON_SIZE * 2 // 3), anchor="mm")
    return _png(image)


def _own_icon(export: Export, page: LexborHTMLParser) -> bytes | None:
    """The first icon of the main page that is in the mirror, and is a picture that Pillow reads."""
    mirror = export.mirrors[0]
    for reference in _attributes(page, "link[rel~=icon i], link[rel=apple-touch-icon i]", "href"):
        name = unquote(re.split("[?#]", reference)[0])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(mirror.main_path), name))
        for file in (file for file in mirror.files if file.path == path):
            with contextlib.suppress(HelperError):
                return export.helpers.call(partial(_scaled, file.source), seconds=_ICON_SECONDS)
    return None


def described(export: Export) -> tuple[dict[str, str], bytes]:
    """Returns the metadata by name, and the icon as a PNG."""
    mirrors = export.mirrors
    pages = list(map(_main_page, mirrors))
    addresses = [mirror.addresses[0] for mirror in mirrors]
    hosts = ", ".join(dict.fromkeys(urlsplit(address).hostname or "" for address in addresses))
    languages = [each for each in dict.fromkeys(map(_language, pages)) if each != UNDETERMINED] or [UNDETERMINED]
    description, icon = ", ".join(mirror.title for mirror in mirrors), None
    if len(mirrors) == 1:
        stated = _attributes(pages[0], "meta[name=description i]", "content")
        description, icon = next(iter(stated), f"A copy of {addresses[0]}"), _own_icon(export, pages[0])
    metadata = {
        # Kiwix takes two files with one name for two editions of one book.
        "Name": "_".join(re.sub(r"\W+", "-", address.partition("://")[2]).strip("-") for address in addresses),
        "Title": _shortened(export.title, _LONGEST_TITLE),
        "Description": _shortened(description, _LONGEST_DESCRIPTION),
        "Language": ",".join(languages),
        "Creator": hosts,
        "Publisher": "w3mir",
        "Date": iso_date(max(mirror.copied for mirror in mirrors))[:10],
        "Source": addresses[0],
        "Scraper": f"w3mir {__version__}",
        "Tags": "_ftindex:yes",
    }
    return metadata, icon or _initial(export.title)
