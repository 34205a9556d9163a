"""The list of URLs that `read-urls` takes from standard input."""

import re
from dataclasses import replace

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import saved_lines
from w3mirpy.config import values
from w3mirpy.config.compile import credentials_in
from w3mirpy.config.settings import Settings, Start
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Area

_OTHER_SCHEME = re.compile(r"(?i)(?!(?:https?|ftp):)[a-z][a-z0-9+-]*:(?![\d\s]|$)")
_ADDRESS = re.compile(r"(?i)(?:https?|ftp):|[^\s/]+(?:\.\w|:\d)|localhost\b")


def with_listed(settings: Settings, data: bytes) -> tuple[Settings, list[str]]:
    """Returns `settings` with the URLs in `data` in place of its own, and a problem for each line that is no URL.

    Raises ConfigError if `data` is not text.
    """
    try:
        lines = saved_lines(data)
    except ValueError as error:
        raise ConfigError(f"standard input: {error}") from None
    starts: dict[str, Start] = {}
    areas: dict[str, Area] = {}
    credentials = list(settings.credentials)
    problems = []
    for number, line in enumerate(lines, 1):
        place = f"standard input:{number}"
        before_comment = re.split(r"(?:^|\s)#", line.replace("\u200b", ""), maxsplit=1)[0]
        line = values.unquoted(before_comment.strip())
        # The links that -l prints include mailto: and the like.
        if not line or _OTHER_SCHEME.match(line):
            continue
        try:
            if not _ADDRESS.match(line):
                raise ValueError("expected a URL")
            address = values.url_with_userinfo(line)
        except ValueError as error:
            problems.append(f"{place}: {error}")
            continue
        credentials += credentials_in(address)
        url = settings.scope.stripped(urls.clean(address))
        starts.setdefault(urls.identity(url), Start(url, place))
        site = urls.origin(url) + "/"
        areas.setdefault(site, Area(site, site, "", place, primary=True))
    scope = settings.scope.with_areas(areas.values())
    return replace(settings, scope=scope, starts=tuple(starts.values()), credentials=tuple(credentials)), problems
