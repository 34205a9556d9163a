"""The addresses under which the record keeps what has no URL of its own: renderings, and answers to scripts.

Each is the URL that it is about, with an ending. No such address is ever requested. The endings are stored.
"""

from urllib.parse import quote, unquote

MARK = ";w3mir="
_RENDERING, _ANSWER = "rendering-", "answer-"


def rendering_url(page: str, route: str = "") -> str:
    """Returns the address of what a browser made of `page`. `route` is a fragment or a path that its app shows."""
    return f"{page}{MARK}{_RENDERING}{quote(route, safe='')}"


def answer_url(url: str, digest: str) -> str:
    """Returns the address of the answer to a request for `url`, whose method, headers and body `digest` sums up."""
    return f"{url}{MARK}{_ANSWER}{digest}"


def is_rendering(url: str) -> bool:
    return MARK + _RENDERING in url


def is_answer(url: str) -> bool:
    return MARK + _ANSWER in url


def real_url(url: str) -> str:
    """Returns the URL that an address is about. An ordinary one is returned as it is."""
    return url.partition(MARK)[0]


def route_of(url: str) -> str:
    """Returns the route of a rendering. It is empty for that of the page itself."""
    return unquote(url.partition(MARK + _RENDERING)[2])


def shown_url(url: str) -> str:
    """Returns the address as a reader of the site would know it."""
    if MARK not in url:
        return url
    page, route = real_url(url), route_of(url)
    return page[: page.index("/", page.index("//") + 2)] + route if route.startswith("/") else page + route
