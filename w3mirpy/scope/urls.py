"""URLs as a browser resolves them, and which spellings are one document."""

import codecs
import re
from functools import lru_cache
from urllib.parse import quote_from_bytes

import ada_url

from w3mirpy.base.patterns import lazy
from w3mirpy.scope.made_up import MARK

SCHEMES = ("http://", "https://", "ftp://")

_PARTS = lazy(r"([a-z]+)://([^/]*)([^?#]*)(?:\?([^#]*))?")
_ESCAPE = lazy("%[0-9A-Fa-f]{2}")
_KEPT_IN_QUERY = bytes(range(128)).replace(b"#", b"")
_USERINFO = lazy(r"^([a-z]+://)[^/]*@")
_MAY_HAVE_SESSION = lazy(r"sess|sid=|[?][cnmsd]=")  # Give it lower case: ignoring case is slower.
_SESSION_PARAMETER = lazy(r"(?i)(?:PHPSESSID|jsessionid|ASPSESSIONID\w*)=.*|sid=[0-9a-f]{32}")
_PATH_SESSION = lazy(r"(?i);jsessionid=[^/;]*")
_SORT_ORDER = lazy(r"C=[NMSD](?:[;&]O=[AD])?|[NMSD]=[AD]")


def _as_character_references(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(f"%26%23{ord(c)}%3B" for c in error.object[error.start : error.end]), error.end


codecs.register_error("w3mir-query", _as_character_references)


def join(base: str, reference: str, codec: str = "utf-8") -> str:
    """Returns the absolute URL for a reference, with its query in the page's encoding.

    Raises ValueError if the reference is malformed.
    """
    if not reference.isascii() and not codec.startswith("utf"):
        rest, mark, fragment = reference.partition("#")
        path, question, query = rest.partition("?")
        query = quote_from_bytes(query.encode(codec, "w3mir-query"), _KEPT_IN_QUERY)
        reference = path + question + query + mark + fragment
    url: str = ada_url.join_url(base, reference)
    if "|" in url and url.startswith(SCHEMES):
        url = re.sub(r"^[^?#]*", lambda match: match[0].replace("|", "%7C"), url)
    # A site must not be able to name a made-up address.
    return url.replace(MARK, MARK.replace(";", "%3B"))


def absolute(url: str) -> str:
    """Returns an absolute URL as a browser would spell it. Raises ValueError if it is none."""
    return join("about:blank", url)


def split(url: str) -> tuple[str, str, str, str]:
    """Returns the scheme, host with port, path and query of a resolved URL. Raises ValueError if it has no host."""
    match = _PARTS.match(url)
    if not match:
        raise ValueError(f"not a network address: {url}")
    return match[1], match[2], match[3], match[4] or ""


def origin(url: str) -> str:
    """Returns a resolved URL up to its path, without a closing slash."""
    return url[: url.index("/", url.index("//") + 2)]


def host_and_port(url: str) -> tuple[str, int]:
    """Returns the host, without brackets, and the port, which is the scheme's own if none is given."""
    scheme, authority, _, _ = split(url)
    host, colon, port = authority.rpartition(":")
    if colon and port.isdigit():
        return host.strip("[]"), int(port)
    return authority.strip("[]"), {"http": 80, "https": 443, "ftp": 21}[scheme]


def folder(url: str) -> str:
    """Returns the URL up to and including the last slash of its path."""
    url = url.partition("?")[0]
    return url[: url.rfind("/") + 1]


def without_parameters(url: str, unwanted: re.Pattern[str]) -> str:
    """Returns the URL without the query parameters whose whole `name=value` matches `unwanted`."""
    path, _, query = url.partition("?")
    parameters = query.split("&")
    kept = [parameter for parameter in parameters if not unwanted.fullmatch(parameter)]
    if len(kept) == len(parameters):
        return url
    return f"{path}?{'&'.join(kept)}" if kept else path


def clean(url: str) -> str:
    """Returns the URL to request and record: without fragment, password, session id or a listing's sort order."""
    url = url.partition("#")[0]
    if "@" in url and (userinfo := _USERINFO.match(url)):
        url = userinfo[1] + url[userinfo.end() :]
    if ("?" in url or ";" in url) and _MAY_HAVE_SESSION.search(url.lower()):
        url = without_parameters(_PATH_SESSION.sub("", url), _SESSION_PARAMETER)
        path, _, query = url.partition("?")
        if path.endswith("/") and _SORT_ORDER.fullmatch(query):
            return path
    return url


def fetchable(base: str, reference: str) -> str:
    """Returns the cleaned URL for a reference. Empty if the reference is malformed or cannot be fetched."""
    try:
        url = join(base, reference)
    except ValueError:
        return ""
    return clean(url) if url.startswith(SCHEMES) else ""


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character.isascii() and (character.isalnum() or character in "-._~") else match[0].upper()


def with_plain_escapes(text: str) -> str:
    """Gives each octet one spelling, so that `%7E` is `~` but `%2F` is not `/`."""
    return _ESCAPE.sub(_plain_escape, text) if "%" in text else text


@lru_cache(4096)
def identity(url: str) -> str:
    """Returns the one spelling that all addresses of a document share. It is a key, not a URL to request."""
    url = clean(url)
    if url.endswith("?") and url.count("?") == 1:
        url = url[:-1]
    url = with_plain_escapes(url)
    if url.startswith("https:") and (url.count(":") == 1 or host_and_port(url)[1] == 443):
        return "http" + url.removeprefix("https")
    return url
