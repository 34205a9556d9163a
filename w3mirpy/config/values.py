"""Parsers for directives' values. Each raises ValueError with a cause that a user can act on."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path, PurePath
from urllib.parse import quote

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import as_sent, counted, printable, read_small_text
from w3mirpy.scope import urls

_QUOTED = lazy(r"""(?:"([^"]*)"|'([^']*)'|[“„]([^”“]*)[”“]|‘([^’]*)’|<([^>]*)>)(?=\s|$)""")
_BOOLEANS = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(("off", "false", "no", "0"), False)
_SIZES = {"": 1, "b": 1, "bytes": 1} | {
    prefix + suffix: 1024**power for power, prefix in enumerate("kmgt", 1) for suffix in ("", "b", "ib")
}
_DURATIONS = {"": 1, "ms": 0.001} | {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hour hours", 3600),
        ("d day days", 86400),
    )
    for name in names.split()
}
_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
SECRET_FILE = lazy(r"\$\{file:\s*(?P<file>[^{}]+?)\s*\}")
NOT_SET = "is not set"
"""Ends the problem of a secret whose environment variable is missing."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Returns "; did you mean …?" with the closest of `known`, or "" if none is close."""
    import difflib

    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower()[:60], spellings, 1, 0.65)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""


def _inside(quoted: re.Match[str]) -> str:
    """Each kind of quotes has a group of its own, and only one takes part."""
    return quoted[quoted.lastindex or 0]


def unquoted(value: str) -> str:
    """Returns the value without the quotes or angle brackets around it, if it has any."""
    match = _QUOTED.fullmatch(value)
    return _inside(match) if match else value


def first_word(value: str) -> tuple[str, str]:
    """Returns the first word, which may be quoted, and the unquoted rest."""
    match = _QUOTED.match(value) or re.match(r"(\S*)", value)
    assert match
    return _inside(match), unquoted(value[match.end() :].strip())


def boolean(value: str) -> bool:
    """Parses on or off, and their usual synonyms."""
    try:
        return _BOOLEANS[unquoted(value).lower()]
    except KeyError:
        raise ValueError(f"expected on or off, not '{value}'") from None


def choice(*options: str) -> Callable[[str], str]:
    """Returns a parser for one of `options`. If `on` is among them, the synonyms of on and off are taken too."""

    def parse(value: str) -> str:
        word = unquoted(value).lower()
        if "on" in options and word in _BOOLEANS:
            return "on" if _BOOLEANS[word] else "off"
        if word not in options:
            raise ValueError(f"expected one of {', '.join(options)}, not '{value}'{suggestion(word, options)}")
        return word

    return parse


def member_of(choices: type[StrEnum]) -> Callable[[str], StrEnum]:
    """Returns a parser for the values of an enum."""
    parse = choice(*choices)
    return lambda value: choices(parse(value))


def _measure(value: str, units: dict[str, int] | dict[str, float], example: str) -> float:
    match = re.fullmatch(r"\+?([0-9]{1,18}(?:[.,][0-9]{0,18})?|[.,][0-9]{1,18})\s*([a-z]*)", unquoted(value).lower())
    if grouped := re.match(r"[1-9][0-9]{0,2}(,[0-9]{3})+(?![0-9])", value):
        digits = grouped[0]
        raise ValueError(f"'{digits}' is ambiguous: write {digits.replace(',', '')}, or use a point for a fraction")
    if not match or match[2] not in units:
        raise ValueError(f"expected {example}, not '{value}'")
    return float(match[1].replace(",", ".")) * units[match[2]]


def count(value: str) -> int:
    """Parses a whole number that is not negative."""
    number = _measure(value, {"": 1}, "a whole number")
    if not number.is_integer():
        raise ValueError(f"expected a whole number, not '{value}'")
    return int(number)


def size(value: str) -> int:
    """Parses a size such as `20M` into bytes. Prefixes are powers of 1024."""
    return int(_measure(value, _SIZES, "a size such as 500k, 20M or 4G"))


def rate(value: str) -> int:
    """Parses a size that may end in `/s`."""
    return size(value.removesuffix("/s"))


def duration(value: str) -> float:
    """Parses a duration such as `5m` into seconds. A bare number is seconds, and a year is the most."""
    seconds = _measure(value, _DURATIONS, "a duration such as 30s, 5m, 2h or 1d")
    if seconds > 366 * 86400:
        raise ValueError(f"'{value}' is more than a year")
    return seconds


def positive(parse: Callable[[str], float]) -> Callable[[str], float]:
    """Returns a parser like `parse` that also refuses 0."""

    def checked(value: str) -> float:
        number = parse(value)
        if number <= 0:
            raise ValueError(f"must be more than 0, not '{value}'")
        return number

    return checked


def umask(value: str) -> int:
    """Parses a permission mask, in octal or with `0x`."""
    if re.fullmatch(r"0*[0-7]{1,3}|0x[01]?[0-9a-fA-F]{1,2}", value):
        return int(value, 16 if "x" in value else 8)
    raise ValueError(f"expected an octal mask such as 022, not '{value}'")


def url_with_userinfo(value: str) -> str:
    """Parses an address that can be mirrored, keeping its user and password. Without a scheme it is http."""
    value = unquoted(value)
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]*):(?!\d+(?:[/?#]|$))", value)
    if scheme and f"{scheme[1].lower()}://" not in urls.SCHEMES:
        raise ValueError(f"only http, https and ftp can be mirrored, not '{scheme[1]}:'")
    if re.match(r"/(?!/)|\.|(?i:https?|ftp)//", value):
        raise ValueError(f"'{value}' is not a web address such as https://example.org/docs/")
    try:
        return urls.absolute(value if scheme else "http://" + value.lstrip("/")).partition("#")[0]
    except ValueError:
        without_password = re.sub("(?<=//).*@|^[^/]*@", "", value)
        raise ValueError(f"'{without_password}' is not a valid URL") from None


def url(value: str) -> str:
    """Parses an address that can be mirrored into the form that is requested and recorded."""
    return urls.clean(url_with_userinfo(value))


def typed_url(word: str) -> str:
    """As `url`, for a command's argument. Raises ConfigError."""
    try:
        return url(word.strip())
    except ValueError as error:
        raise ConfigError(str(error)) from None


def site_path(value: str) -> str:
    """Parses the path and query of an address on some site, into the form that is requested."""
    if not re.match("/(?!/)", value):
        raise ValueError(f"expected a path on the site, such as /index.php?list=all, not '{value}'")
    return urls.clean(urls.join("http://site/", value)).removeprefix("http://site")


def proxy(value: str) -> str:
    """Parses a proxy's address into its origin, keeping its user and password."""
    value = unquoted(value)
    value = with_userinfo_from_environment(value if "://" in value else "http://" + value)
    with contextlib.suppress(ValueError):
        address = url_with_userinfo(value)
        # An @ in the path is the end of a password whose start was taken for the host.
        if re.fullmatch(r"https?://[^/]+/[^@]*", address):
            return urls.origin(address)
    raise ValueError("expected host:port, or an http:// or https:// address; in a password, write / as %2F")


def header_text(value: str) -> str:
    """Parses the value of a header. The result holds its UTF-8 bytes as Latin-1, which is how headers are sent."""
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ValueError("a header cannot hold line breaks or control characters")
    return as_sent(unquoted(value))


def title(value: str) -> str:
    """Parses a name for people to read."""
    return printable(" ".join(unquoted(value).split()))


def file_name(value: str) -> str:
    """Parses a file name that has no folder and is allowed on every system."""
    name = unquoted(value)
    if re.search(r'[<>:"/\\|?*;\x00-\x1f]|^\.|[. ]$', name) or not 0 < len(name.encode(errors="replace")) <= 64:
        raise ValueError(f"expected a plain file name such as index.html, not '{value}'")
    return name


def path(value: str) -> Path:
    """Parses a path, expanding `~`. It may be relative."""
    found = Path(os.path.expanduser(unquoted(value)))
    # POSIX would keep two leading slashes apart from one. On Windows they begin a server's name, which is a drive.
    return Path("/", *found.parts[1:]) if found.root == "//" else found


def check_directory(directory: str, *, may_leave: bool, rules: type[PurePath] = platform.PATH_RULES) -> None:
    """Raises ValueError unless an area's files may go there. Only if it `may_leave` can that be outside the mirror."""
    place = rules(directory)
    if not may_leave and (place.anchor or ".." in place.parts):
        raise ValueError(f"the directory must lie inside the mirror, and '{directory}' does not")
    if {".w3mir", ".git", ".referers"} & {part.lower() for part in place.parts}:
        raise ValueError(f"'{directory}' is not a place for mirrored files")


def paths(value: str) -> tuple[Path, ...]:
    """Parses one path or two. The first must be quoted if it has a space."""
    return tuple(path(word) for word in first_word(value) if word)


def cookies(value: str) -> bool | Path:
    """Parses on, off, or the path of a cookies.txt."""
    return _BOOLEANS[value.lower()] if value.lower() in _BOOLEANS else path(value)


def history(value: str) -> int | None:
    """Parses how many snapshots to keep, as `Settings.history` has it."""
    if value[:1].isdigit():
        return count(value) or None
    return 0 if boolean(value) else None


def with_secrets(value: str) -> str:
    """Replaces each `${NAME}` with that environment variable, and each `${file:PATH}` with that file's one line."""

    def lookup(match: re.Match[str]) -> str:
        if match["file"]:
            return _secret_in(Path(match["file"]))
        if match["name"] not in os.environ:
            raise ValueError(f"the environment variable {match['name']} {NOT_SET}")
        return os.environ[match["name"]]

    return re.sub(rf"\$\{{(?P<name>[A-Za-z_]\w*)\}}|{SECRET_FILE.pattern}", lookup, value)


def _secret_in(file: Path) -> str:
    try:
        lines = [line for line in read_small_text(file) if line.strip()]
    except ValueError as error:
        raise ValueError(f"{file} {error}") from None
    if len(lines) != 1:
        raise ValueError(f"{file} must have the secret as its only line, but has {counted(len(lines), 'line')}")
    return lines[0].strip()


def with_userinfo_from_environment(address: str) -> str:
    """Fills in each `${NAME}` before the `@` of a URL."""

    def filled(userinfo: re.Match[str]) -> str:
        return re.sub(r"\$\{\w+\}", lambda name: quote(with_secrets(name[0]), safe=""), userinfo[0])

    return re.sub(r"(?<=://)[^/\s]*@", filled, address)


def login_field(value: str) -> tuple[str, str]:
    """Parses `name=value`, filling the value in as `with_secrets` does."""
    name, equals, content = value.partition("=")
    if not (equals and name.strip()):
        raise ValueError("expected name=value")
    return name.strip(), with_secrets(content.strip())


def request_header(value: str) -> tuple[str, str]:
    """Parses `Name: value`, filling the value in as `with_secrets` does."""
    match = re.fullmatch(rf"({_TOKEN})\s*:\s*(.*)", value)
    if not match:
        raise ValueError("expected Name: value")
    return match[1], header_text(with_secrets(match[2]).strip())
