"""Answers that look like a change to one document, but are more likely the site's trouble."""

import re

from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.store.model import Outcome, Resource, Response
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.resources import Conclusion
from w3mirpy.store.store import Store

_ERROR_TYPES = (media.TEXT, media.JSON, media.XML)
_MAY_BE_EMPTY = (media.CSS, media.SCRIPT, *_ERROR_TYPES)
_STILL_PACKED = (media.BINARY, "application/gzip")
"""What a text seems to be if its compression was not announced, or is unknown to us."""
_LOGIN = re.compile(r"(?i)/(?:wp-)?(?:log|sign)[-_]?(?:in|on)(?:\.\w+)?/?$")
IF_RIGHT = "; if that is right, run w3mir --force"


def _is_as_promised(resource: Resource) -> bool:
    """Whether it has a copy of the type that its address suggests. One that names no type suggests a page."""
    return resource.has_copy and resource.response.type == (media.expected_at(resource.url) or media.HTML)


def doubt_about_type(resource: Resource, new: Response) -> str:
    """As `doubt_about_body`, for a reply of which only the start has been read."""
    old = resource.response
    if not _is_as_promised(resource) or new.hash == old.hash:
        return ""
    is_error_page = new.type in media.PAGES and old.type not in media.PAGES
    is_error_text = new.type in _ERROR_TYPES and old.type not in _ERROR_TYPES
    is_garbled = new.type in _STILL_PACKED and old.type in media.SCANNED_TEXTS
    if is_error_page or is_error_text or is_garbled:
        return f"{new.type} came in place of the {old.type} file{IF_RIGHT}"
    return ""


def doubt_about_body(resource: Resource, new: Response) -> str:
    """Why `new` should not replace the copy of `resource`. Empty if it may."""
    old = resource.response
    if doubt := doubt_about_type(resource, new):
        return doubt
    if _is_as_promised(resource) and old.size and not new.size and old.type not in _MAY_BE_EMPTY:
        return f"an empty reply came in place of the {old.type} file{IF_RIGHT}"
    return ""


def _last_known_step(store: Store, resource: Resource) -> Resource:
    """The last resource that the redirects from `resource` are known to reach.

    A step that failed or was left out still has its old target in the record, so the chain is not followed past it.
    """
    steps = list(redirect_chain(store, resource, newest=True))
    for step in steps:
        if step.last_check.outcome not in (Outcome.REDIRECTED, Outcome.UNCHANGED):
            return step
    return steps[-1]


def doubt_about_redirect(store: Store, traversal: Traversal, resource: Resource) -> Conclusion | None:
    """What to record instead, if the held redirect of `resource` must not take away what we have."""
    if not traversal.end_of(resource):
        return None
    end = _last_known_step(store, resource)
    if end.last_check.is_missing:
        return None
    cause, check = f"it redirects to {end.url}", end.last_check
    if check.outcome in (Outcome.FAILED, Outcome.DEAD):
        return Conclusion(Outcome.FAILED, f"{cause}: {check.reason}")
    if not resource.has_copy:
        return None
    if _LOGIN.search(urls.split(end.url)[2]):
        return Conclusion(Outcome.FAILED, f"{cause}, which looks like a login{IF_RIGHT}")
    if check.outcome in (Outcome.EXCLUDED, Outcome.SKIPPED):
        return Conclusion(Outcome.DEAD, f"{cause} ({check.reason}), so the copy is kept")
    if resource.response.type in media.PAGES:
        return None
    doubt = doubt_about_body(resource, store.held.newest_response(end))
    return Conclusion(Outcome.FAILED, f"{cause}, so {doubt}") if doubt else None
