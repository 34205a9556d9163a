"""File names in scripts' string literals. They are fetched as guesses, and never rewritten."""

from collections.abc import Sequence

from w3mirpy.links.collector import Collector
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded
from w3mirpy.scope import roles

_MEDIA = rb"png|jpe?g|gif|svg|webp|avif|ico|bmp|cur|woff2?|ttf|otf|mp[34]|m4a|ogg|webm|wav|vtt|swf|pdf"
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
_SENTENCE = compiled(rb"[^/ ]*+ |.*[,:] ")


def _near_endings(data: bytes) -> list[list[int]]:
    """The parts where a file name may be. A search index is mostly other strings, and this is the quicker search."""
    spans: list[list[int]] = []
    for match in _ANY_ENDING.finditer(data):
        if not spans or match.start() - _LONGEST_NAME > spans[-1][1]:
            spans.append([max(match.start() - _LONGEST_NAME, 0), 0])
        spans[-1][1] = match.end() + _LONGEST_NAME
    return spans


def file_names(data: bytes, codec: str = "utf-8") -> list[str]:
    names = []
    spans = _near_endings(data)
    for path, query in (each for pattern in _PATTERNS for span in spans for each in pattern.findall(data, *span)):
        ending = b"." in path and _KNOWN_ENDING.search(path[-12:])
        if ending and (b" " not in path or not _SENTENCE.match(path) or (ending[1] and path.count(b" ") < 3)):
            names.append(decoded(_ESCAPED_SLASH.sub(b"/", path) + query, codec))
    return names


def scan_script(data: bytes, found: Collector, bases: Sequence[str] = ("",)) -> None:
    names = file_names(data, found.byte_codec)
    # A small script often keeps a folder in one string and its pictures' names in others.
    bare = [name for name in names if _BARE_MEDIA.fullmatch(name)]
    if bare and len(folders := sorted(set(_FOLDER.findall(data)))) <= _MOST_FOLDERS:
        names += [folder.decode() + name for folder in folders for name in bare]
    for name in names:
        found.unwritten(name, roles.GUESS, bases)
