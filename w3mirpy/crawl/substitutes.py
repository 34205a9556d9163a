"""Answers that look like a change to one document, but are more likely the site's trouble."""

import re

from w3mirpy.crawl.walk import Walk
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.store.record import DEAD, EXCLUDED, FAILED, SKIPPED, Doc, Version

_ERROR_TYPES = (media.TEXT, media.JSON, media.XML)
_MAY_BE_EMPTY = (media.CSS, media.SCRIPT, *_ERROR_TYPES)
_LOGIN = re.compile(r"(?i)/(?:wp-)?(?:log|sign)[-_]?(?:in|on)(?:\.\w+)?/?$")
IF_RIGHT = "; if that is right, run w3mir --force"


def doubt_about_body(doc: Doc, new: Version | Doc) -> str:
    """Why `new` should not replace the copy of `doc`, or nothing."""
    promised = media.HTML if doc.url.endswith("/") else media.expected_at(doc.url)
    if not doc.hash or doc.type != promised:
        return ""
    is_error = new.type in media.PAGES or (new.type in _ERROR_TYPES and doc.type not in _ERROR_TYPES)
    if is_error and new.type != doc.type and not (doc.type in media.PAGES and new.type in media.PAGES):
        return f"{new.type} came in place of the {doc.type} file{IF_RIGHT}"
    if doc.size and not new.size and doc.type not in _MAY_BE_EMPTY:
        return f"an empty reply came in place of the {doc.type} file{IF_RIGHT}"
    return ""


def doubt_about_redirect(walk: Walk, doc: Doc) -> tuple[str, str] | None:
    """The outcome and reason for a document whose held redirect must not take away what we have."""
    if not (end := walk.end_of(doc)) or (end.outcome == DEAD and end.reason.startswith(("404", "410"))):
        return None
    cause = f"it redirects to {end.url}"
    if end.outcome in (FAILED, DEAD):
        return FAILED, f"{cause}: {end.reason}"
    if not doc.hash:
        return None
    if _LOGIN.search(urls.split(end.url)[2]):
        return FAILED, f"{cause}, which looks like a login{IF_RIGHT}"
    if end.outcome in (EXCLUDED, SKIPPED):
        return DEAD, f"{cause} ({end.reason}), so the copy is kept"
    doubt = doubt_about_body(doc, walk.held.get(end.id) or end) if doc.type not in media.PAGES else ""
    return (FAILED, f"{cause}, so {doubt}") if doubt else None
