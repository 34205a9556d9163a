"""What a user should know at the end of a run, beyond the counts."""

from collections import Counter

from w3mirpy.base.events import Observer, UrlFailed
from w3mirpy.base.text import counted
from w3mirpy.config.settings import PRESET_PLACE, Settings
from w3mirpy.crawl.emitter import makes_run_partial
from w3mirpy.crawl.emptiness import why_nearly_empty
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import Outcome
from w3mirpy.store.store import Store

_MOST_NAMED = 5


def count_failures(store: Store, traversal: Traversal, observer: Observer) -> int:
    """Counts the failures that make this pass partial, those of its earlier runs too, and tells those of start URLs."""
    count = 0
    for resource in store.queries.with_outcome(traversal.number, Outcome.FAILED):
        if makes_run_partial(resource, traversal.scope):
            count += 1
        if resource.is_start:
            observer.emit(UrlFailed(resource.url, resource.last_check.reason, makes_run_partial=True))
    return count


def advise(store: Store, settings: Settings, traversal: Traversal, observer: Observer) -> None:
    """Warns of what was kept out that the user may want, with the line that would let it in."""
    outside: Counter[str] = Counter()
    requisites: Counter[str] = Counter()
    traps: Counter[str] = Counter()
    pages: Counter[str] = Counter()
    empty_pages = 0
    for resource in store.queries.kept_out(traversal.number):
        reason, detail = resource.last_check.reason, resource.last_check.detail
        if resource.is_guess:
            continue
        if reason == Reason.NOT_RENDERED:
            page = store.resources.at(made_up.real_url(resource.url))
            empty_pages += bool(page and not page.copy.shares_file_with)
        elif reason == Reason.TRAP:
            traps[detail] += 1
        elif not resource.discovery.roles & roles.REQUISITE:
            pages[reason] += 1
        elif reason == Reason.OUTSIDE:
            outside[urls.folder(resource.url)] += 1
        elif reason == Reason.ROBOTS:
            requisites[f"{detail}; Robot-Rules: pages-only would let them in"] += 1
        elif reason in (Reason.IGNORED, Reason.IGNORED_TYPE) and not detail.startswith(PRESET_PLACE):
            requisites[detail] += 1
    for detail, count in traps.most_common(_MOST_NAMED):
        observer.warning(f"skipped {counted(count, 'link')} into a trap: {detail}")
    for rule, count in requisites.most_common(_MOST_NAMED):
        observer.warning(f"pages need {counted(count, 'file')} for display that this rule kept out: {rule}")
    if empty_pages and not settings.render:
        observer.warning(
            f"{counted(empty_pages, 'page')} {'is' if empty_pages == 1 else 'are'} empty until scripts run;"
            " to copy what those show, add the line  Options: render"
        )
    if not settings.recurse:
        return
    if outside:
        observer.warning(
            f"pages need {counted(outside.total(), 'file')} from outside the scope,"
            f" such as {outside.most_common(1)[0][0]}; to fetch them, add the line  Options: requisites"
        )
    for warning in why_nearly_empty(store, traversal, pages):
        observer.warning(warning)
