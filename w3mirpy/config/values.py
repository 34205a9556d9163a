"""Parsers for directives' values. Each raises ValueError with a cause that a user can act on."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote

from w3mirpy.errors import ConfigError
from w3mirpy.scope import urls

_QUOTED = re.compile(r"""(?:"([^"]*)"|'([^']*)'|[“„]([^”“]*)[”“]|‘([^’]*)’|<([^>]*)>)(?=\s|$)""")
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


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower()[:60], spellings, 1, 0.65)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""


def unquoted(value: str) -> str:
    match = _QUOTED.fullmatch(value)
    return match[match.lastindex or 0] if match else value


def first_word(value: str) -> tuple[str, str]:
    """The first word, which may be quoted, and the unquoted rest."""
    match = _QUOTED.match(value) or re.match(r"(\S*)", value)
    assert match
    return match[match.lastindex or 0], unquoted(value[match.end() :].strip())


def boolean(value: str) -> bool:
    try:
        return _BOOLEANS[unquoted(value).lower()]
    except KeyError:
        raise ValueError(f"expected on or off, not '{value}'") from None


def choice(*options: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        word = unquoted(value).lower()
        if "on" in options and word in _BOOLEANS:
            return "on" if _BOOLEANS[word] else "off"
        if word not in options:
            raise ValueError(f"expected one of {', '.join(options)}, not '{value}'{suggestion(word, options)}")
        return word

    return parse


def _measure(value: str, units: dict[str, int] | dict[str, float], example: str) -> float:
    match = re.fullmatch(r"\+?([0-9]{1,18}(?:[.,][0-9]{0,18})?|[.,][0-9]{1,18})\s*([a-z]*)", unquoted(value).lower())
    if grouped := re.match(r"[1-9][0-9]{0,2}(,[0-9]{3})+(?![0-9])", value):
        digits = grouped[0]
        raise ValueError(f"'{digits}' is ambiguous: write {digits.replace(',', '')}, or use a point for a fraction")
    if not match or match[2] not in units:
        raise ValueError(f"expected {example}, not '{value}'")
    return float(match[1].replace(",", ".")) * units[match[2]]


def count(value: str) -> int:
    number = _measure(value, {"": 1}, "a whole number")
    if not number.is_integer():
        raise ValueError(f"expected a whole number, not '{value}'")
    return int(number)


def size(value: str) -> int:
    return int(_measure(value, _SIZES, "a size such as 500k, 20M or 4G"))


def rate(value: str) -> int:
    return size(value.removesuffix("/s"))


def duration(value: str) -> float:
    seconds = _measure(value, _DURATIONS, "a duration such as 30s, 5m, 2h or 1d")
    if seconds > 366 * 86400:
        raise ValueError(f"'{value}' is more than a year")
    return seconds


def positive(parse: Callable[[str], float]) -> Callable[[str], float]:
    def checked(value: str) -> float:
        if (number := parse(value)) <= 0:
            raise ValueError(f"must be more than 0, not '{value}'")
        return number

    return checked


def umask(value: str) -> int:
    if re.fullmatch(r"0*[0-7]{1,3}|0x[01]?[0-9a-fA-F]{1,2}", value):
        return int(value, 16 if "x" in value else 8)
    raise ValueError(f"expected an octal mask such as 022, not '{value}'")


def url_with_userinfo(value: str) -> str:
    value = unquoted(value)
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]*):(?!\d+(?:[/?#]|$))", value)
    if scheme and f"{scheme[1].lower()}://" not in urls.SCHEMES:
        raise ValueError(f"only http, https and ftp can be mirrored, not '{scheme[1]}:'")
    if re.match(r"/(?!/)|\.|(?i:https?|ftp)//", value):
        raise ValueError(f"'{value}' is not a web address such as https://example.org/docs/")
    try:
        return urls.absolute(value if scheme else "http://" + value.lstrip("/")).partition("#")[0]
    except ValueError:
        raise ValueError(f"'{re.sub('(?<=//).*@|^[^/]*@', '', value)}' is not a valid URL") from None


def url(value: str) -> str:
    return urls.clean(url_with_userinfo(value))


def typed_url(word: str) -> str:
    """A command's argument. Raises ConfigError."""
    try:
        return url(word.strip())
    except ValueError as error:
        raise ConfigError(str(error)) from None


def proxy(value: str) -> str:
    value = unquoted(value)
    value = with_userinfo_from_environment(value if "://" in value else "http://" + value)
    with contextlib.suppress(ValueError):
        # An @ in the path is the end of a password whose start was taken for the host.
        if re.fullmatch(r"https?://[^/]+/[^@]*", address := url_with_userinfo(value)):
            return urls.origin(address)
    raise ValueError("expected host:port, or an http:// or https:// address; in a password, write / as %2F")


def header_text(value: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ValueError("a header cannot hold line breaks or control characters")
    return unquoted(value).encode(errors="surrogateescape").decode("latin-1")


def file_name(value: str) -> str:
    name = unquoted(value)
    if re.search(r'[<>:"/\\|?*;\x00-\x1f]|^\.|[. ]$', name) or not 0 < len(name.encode(errors="replace")) <= 64:
        raise ValueError(f"expected a plain file name such as index.html, not '{value}'")
    return name


def path(value: str) -> Path:
    return Path(re.sub("^/+", "/", os.path.expanduser(unquoted(value))))


def paths(value: str) -> tuple[Path, ...]:
    return tuple(path(word) for word in first_word(value) if word)


def cookies(value: str) -> bool | Path:
    return _BOOLEANS[value.lower()] if value.lower() in _BOOLEANS else path(value)


def history(value: str) -> int | None:
    if value[:1].isdigit():
        return count(value) or None
    return 0 if boolean(value) else None


def with_environment(value: str) -> str:
    def lookup(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ValueError(f"the environment variable {match[1]} is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{([A-Za-z_]\w*)\}", lookup, value)


def with_userinfo_from_environment(address: str) -> str:
    """Fills in each `${NAME}` before the `@` of a URL."""

    def filled(userinfo: re.Match[str]) -> str:
        return re.sub(r"\$\{\w+\}", lambda name: quote(with_environment(name[0]), safe=""), userinfo[0])

    return re.sub(r"(?<=://)[^/\s]*@", filled, address)


def login_field(value: str) -> tuple[str, str]:
    name, equals, content = value.partition("=")
    if not (equals and name.strip()):
        raise ValueError("expected name=value")
    return name.strip(), with_environment(content.strip())


def request_header(value: str) -> tuple[str, str]:
    match = re.fullmatch(rf"({_TOKEN})\s*:\s*(.*)", value)
    if not match:
        raise ValueError("expected Name: value")
    return match[1], header_text(with_environment(match[2]).strip())
