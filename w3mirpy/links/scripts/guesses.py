"""File names in scripts' string literals. They are fetched as guesses, and never rewritten."""

from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

from w3mirpy.links.collector import Collector
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded
from w3mirpy.scope import roles

_MEDIA = rb"png|jpe?g|gif|svg|webp|avif|ico|bmp|cur|woff2?|ttf|otf|mp[34]|m4a|ogg|webm|wav|vtt|swf|flv|f4v|m4v|m3u8|pdf"
# Scripts are not parsed: something like a path, between quotes or in `url()`, is enough for a guess.
# The closing quote is not consumed, because it may just as well be the one that opens the next string.
_FILE_NAME = compiled(
    rb"""["'`(](?![ +,])(?:(?<=["'`])|(?<=url\())((?:[-\w./@%~+,: \x80-\xff]|\\/|\\u002[Ff]|\(\w{1,20}\)){4,400}+)"""
    rb"""(\?[-\w=&.%]{0,200}+)?(?:\#[-\w]{0,100}+)?(?=\\?["'`)])"""
)
_IN_WRITTEN_TAG = compiled(rb"=(?:(?<=(?i: src=))|(?<=(?i: href=)))([-\w./%~]{4,400}+)()(?=[ >])")
_FOLDER = compiled(rb"""["']((?:[-\w.]{1,60}+/){1,8}+)(?=["'])""")
_BARE_MEDIA = compiled(rf"(?i)[^/]*\.(?:{_MEDIA.decode()})")
_MOST_FOLDERS = 3
_ESCAPED_SLASH = compiled(rb"\\/|\\u002[Ff]")
_ENDING = rb"\.(?i:(%s)|m?js|css|json|html?|xml|txt|wasm)" % _MEDIA
_KNOWN_ENDING = compiled(rb"[^/. ]%s$" % _ENDING)
_ANY_ENDING = compiled(rb"%s(?![-\w.])" % _ENDING)
_PATTERNS = _FILE_NAME, _IN_WRITTEN_TAG
_LONGEST_NAME = 1000
_BETWEEN_NAMES = compiled(rb"(%s)(?:\s*+[,;|]\s*+|\s++)" % _ENDING)
_SETTING = compiled(rb"(?:^|&)[-\w.]++=([^&]++)")
_SENTENCE = compiled(rb"[^/ ]*+ |.*[,:] ")


def _near_endings(data: bytes) -> list[list[int]]:
    """The parts where a file name may be. A search index is mostly other strings, and this is the quicker search."""
    spans: list[list[int]] = []
    for match in _ANY_ENDING.finditer(data):
        if not spans or match.start() - _LONGEST_NAME > spans[-1][1]:
            spans.append([max(match.start() - _LONGEST_NAME, 0), 0])
        spans[-1][1] = match.end() + _LONGEST_NAME
    return spans


def _is_file_name(path: bytes) -> bool:
    ending = _KNOWN_ENDING.search(path[-12:])
    if not ending:
        return False
    if b" " not in path or not _SENTENCE.match(path):
        return True
    # People do put a few spaces in the names of their pictures.
    is_media = bool(ending[1])
    return is_media and path.count(b" ") < 3


def file_names(data: bytes, codec: str = "utf-8") -> list[str]:
    """Returns the strings in a script that look like the names of files."""
    names = []
    spans = _near_endings(data)
    for pattern in _PATTERNS:
        for start, end in spans:
            for path, query in pattern.findall(data, start, end):
                if b"." in path and _is_file_name(path):
                    names.append(decoded(_ESCAPED_SLASH.sub(b"/", path) + query, codec))
    return names


def scan_script(data: bytes, found: Collector, bases: Sequence[str] = ("",)) -> None:
    """Adds a script's file names to `found` as guesses, relative to each of `bases`, where "" is the document."""
    names = file_names(data, found.byte_codec)
    # A small script often keeps a folder in one string and its pictures' names in others.
    bare = [name for name in names if _BARE_MEDIA.fullmatch(name)]
    folders = sorted(set(_FOLDER.findall(data))) if bare else []
    if len(folders) <= _MOST_FOLDERS:
        names += [folder.decode() + name for folder in folders for name in bare]
    for name in names:
        found.unwritten(name, roles.GUESS, bases)


def scan_settings(value: bytes, found: Collector) -> None:
    """Adds the file names in an attribute that a script or plug-in reads: one name, a list, JSON, or `name=value&…`."""
    if b"." not in value:
        return
    for setting in [unquote_to_bytes(each) for each in _SETTING.findall(value)] or [value]:
        is_list = b'"' not in setting and len(_ANY_ENDING.findall(setting)) > 1
        scan_script(b'"%s"' % (_BETWEEN_NAMES.sub(rb'\1" "', setting) if is_list else setting), found)
