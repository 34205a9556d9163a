"""Tells the links that change something on the site from those that only show it."""

from w3mirpy.base.patterns import lazy
from w3mirpy.scope import roles

_LOGOUT = lazy(r"(?i)(?:[/?&=:_.]|user)(?:log|sign)[-_]?(?:out|off)(?:\.(?!html?\b)\w+)?(?:/?$|/?[?&=;])")
_LOGOUT_WHEN_LOGGED_IN = lazy(r"(?i)(?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:/?$|/?[?&=;])")
_COMMAND_IN_QUERY = lazy(
    r"(?i)[?&;](?:(?:do|act|action|veaction|cmd|op|task)="
    r"(?:edit|delete|remove|revert|rollback|purge|vote|(?:un)?(?:lock|watch|subscribe)|add[-_]?to[-_]?(?:cart|basket))"
    r"(?:$|[&;])|add[-_]?to[-_]?(?:cart|basket|wishlist)=|remove_item=)"
)
_VERB = lazy(
    r"(?i)(?<![a-z])(?:add(?:to[a-z]+)?|basket|buy|cart|del|delete|do|edit|like|rate|remove|reply(?:tocom)?|save|set"
    r"|toggle|vote|wishlist|(?:un)?(?:follow|lock|subscribe|watch)|csrf[a-z]*|(?:wp)?nonce|sesskey|token)(?![a-z])"
)
_LABEL_VERB = lazy(
    r"(?i)\b(?:apply|approve|assign|book|cancel|change|confirm|disable|enable|install|mark|move|order|publish|reject"
    r"|reset|restart|send|update)\b"
)
_PAGING = lazy(r"(?i)[?&;](?:p|pg|page|paged|start|offset)=\d+$")


def has_verb(text: str) -> bool:
    """Tells whether an address or a form has a word such as `add` or `delete`. Alone, that proves nothing."""
    return bool(_VERB.search(text))


def promises_a_change(label: str) -> bool:
    """As `has_verb`, for what a button says. There, words such as `update` count too."""
    return has_verb(label) or bool(_LABEL_VERB.search(label))


def turns_a_page(url: str) -> bool:
    """Tells whether an address seems to ask for a further page of a list."""
    return bool(_PAGING.search(url))


def acts(url: str, role: int, *, logged_in: bool) -> bool:
    """Tells whether asking for `url`, which is named in the given roles, may change something."""
    # A form may well post to an ordinary page, and a picture may be what a button shows.
    if role & roles.ACTION and not role & (roles.PAGE | roles.REQUISITE):
        return True
    if role & roles.COMMAND and not role & (roles.REQUISITE | roles.LISTED):
        return True
    logout = _LOGOUT_WHEN_LOGGED_IN if logged_in else _LOGOUT
    return bool(logout.search(url) or ("?" in url and _COMMAND_IN_QUERY.search(url)))
