"""What a user should know at the end of a run, beyond the counts."""

from collections import Counter

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.narrator import spoils_run
from w3mirpy.crawl.walk import Walk
from w3mirpy.events import Observer
from w3mirpy.scope import roles, rules, urls
from w3mirpy.store.record import EXCLUDED, FAILED, ROBOTS, SKIPPED
from w3mirpy.store.store import Store
from w3mirpy.text import counted

NOT_MIRRORED = ".notmirrored"
_MOST_NAMED = 5


def count_failures(store: Store, walk: Walk, observer: Observer) -> int:
    """The failures that make this pass partial, those of its earlier runs included."""
    count = 0
    for doc in store.record.where("walk = ? AND outcome = ?", walk.number, FAILED):
        count += spoils_run(doc, walk.scope)
        if doc.roles & roles.START:
            observer.error(f"{doc.url}: {doc.reason}")
    return count


def advise(store: Store, settings: Settings, walk: Walk, observer: Observer) -> None:
    outside: Counter[str] = Counter()
    kept_out: Counter[str] = Counter()
    traps: Counter[str] = Counter()
    condition = "walk = ? AND outcome IN (?, ?) AND (roles & ? OR reason = ?)"
    for doc in store.record.where(condition, walk.number, EXCLUDED, SKIPPED, roles.REQUISITE, rules.TRAP):
        if doc.reason == rules.TRAP and not doc.is_guess:
            traps[doc.detail] += 1
        elif doc.reason == rules.OUTSIDE:
            outside[urls.folder(doc.url)] += 1
        elif doc.reason in (rules.IGNORED, rules.IGNORED_TYPE, ROBOTS):
            kept_out[doc.detail + "; Robot-Rules: pages-only would let them in" * (doc.reason == ROBOTS)] += 1
    for detail, count in traps.most_common(_MOST_NAMED):
        observer.warning(f"skipped {counted(count, 'link')} into a trap: {detail}")
    for rule, count in kept_out.most_common(_MOST_NAMED):
        observer.warning(f"pages need {counted(count, 'file')} for display that this rule kept out: {rule}")
    if outside and settings.recurse:
        observer.warning(
            f"pages need {counted(outside.total(), 'file')} from outside the scope,"
            f" such as {outside.most_common(1)[0][0]}; to fetch them, add the line  Options: requisites"
        )


def list_nonmirrored(store: Store, walk: Walk) -> None:
    with open(temporary := store.objects.temporary(), "w", encoding="utf-8", errors="replace") as file:
        for doc in store.record.where("walk = ? AND outcome IN (?, ?)", walk.number, EXCLUDED, SKIPPED):
            if not doc.is_guess:
                print(doc.url, file=file)
    (store.root / temporary).replace(store.root / NOT_MIRRORED)
