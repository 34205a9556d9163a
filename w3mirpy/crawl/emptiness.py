"""Says why a run has found few pages, and what would bring the rest."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from w3mirpy.base import limits
from w3mirpy.base.text import counted
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.scope import urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import Outcome, Resource
from w3mirpy.store.store import Store

_FEW_PAGES = 5
_LARGEST_LOGIN_PAGE = 1 << 20
_PASSWORD_FIELD = re.compile(rb"""(?i)<input\s[^<>]{0,500}?\btype\s*=\s*["']?password\b""")
_HOW_TO_LOG_IN = "see Login, Cookies and Auth-User in man w3mirrc"
_CURES: dict[str, str] = {
    Reason.NOFOLLOW: "their page says nofollow; to follow them: Robot-Rules: robots-txt-only",
    Reason.ROBOTS: "robots.txt forbids them; if the site's owner agrees: Robot-Rules: off",
    Reason.TOO_DEEP: "they lie deeper than Depth; raise that, or leave it out",
    Reason.TOO_LARGE: "they are over Max-File-Size; raise that",
    Reason.TOO_LONG: f"their addresses are over the limit of {limits.URL_LENGTH} characters",
    Reason.ACTS: "they look like links that act; a Fetch line that matches them follows them",
    Reason.PRIVATE_ADDRESS: "they lead to a private address; name its host in an Also line",
}


def why_nearly_empty(store: Store, traversal: Traversal, kept_out: Counter[str]) -> Iterator[str]:
    """Yields a warning for each likely cause. `kept_out` counts, by reason, the pages that were left out."""
    curable = {reason: count for reason, count in kept_out.items() if reason in _CURES}
    enough = max([_FEW_PAGES, *curable.values()]) + 1
    remaining_pages = islice(store.queries.current_pages(traversal.number), enough)
    pages = list(islice(remaining_pages, _FEW_PAGES))
    # The rest may be many, so they are counted and not kept.
    found = len(pages) + sum(1 for _ in remaining_pages)
    few = f"only {counted(found, 'page')} came"
    for reason, count in curable.items():
        # Most wikis have more links that act than pages.
        if count >= found and (reason != Reason.ACTS or found <= _FEW_PAGES):
            yield f"{few}, and {counted(count, 'link')} had to be left: {_CURES[reason]}"
    if found > _FEW_PAGES or store.frontier.size:
        return
    if login_page := next((page for page in pages if _asks_for_password(store, page)), None):
        yield f"{few}, and {login_page.url} is a login page; {_HOW_TO_LOG_IN}"
    dead = store.queries.with_outcome(traversal.number, Outcome.DEAD)
    refused = sum(1 for each in dead if each.last_check.is_refused and not each.is_guess)
    if refused >= max(found, 1):
        yield f"{few}, and the site refused {counted(refused, 'link')}; if it needs a login, {_HOW_TO_LOG_IN}"
    if found == 1 and (folder := _linked_folder_beside(store, pages[0])):
        yield f"{few}, and its links lead out of the scope; to follow them: Also: {folder}"


def _asks_for_password(store: Store, page: Resource) -> bool:
    data = store.original(page) if page.has_copy and page.response.size < _LARGEST_LOGIN_PAGE else None
    return bool(data and _PASSWORD_FIELD.search(data))


def _linked_folder_beside(store: Store, page: Resource) -> str:
    """The folder on the page's own host, outside the scope, that it links to most. Empty if there is none."""
    origin, linked = urls.origin(page.url), store.queries.outside_pages_linked_from(page.id)
    folders = Counter(urls.folder(url) for url in linked if urls.origin(url) == origin)
    return folders.most_common(1)[0][0] if folders.total() > 1 else ""
