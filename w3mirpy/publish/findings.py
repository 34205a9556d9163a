"""What the record says about the last run, gathered for the report in all its forms."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from w3mirpy.errors import MirrorError
from w3mirpy.publish.sizes import Sizes, sizes_of
from w3mirpy.scope import roles, rules, urls
from w3mirpy.store import link_counts
from w3mirpy.store.record import DEAD, EXCLUDED, FAILED, ROBOTS, SKIPPED, WRONG_GUESS
from w3mirpy.store.store import Store

_FOLDERS_A_HOST = 5


@dataclass
class Failure:
    url: str
    reason: str
    referers: list[str]
    dead: bool
    """The site says that there is no such document, so the mirror is complete without it."""


@dataclass
class Skip:
    url: str
    reason: str
    detail: str


@dataclass
class Outside:
    prefix: str
    links: int
    also: str
    folders: list["Outside"] = field(default_factory=list)


@dataclass
class RobotsSeen:
    origin: str
    status: int
    text: str
    changed: bool
    kept_out: list[str]


@dataclass
class Findings:
    """Its field names are the keys of `w3mir report --json`."""

    urls: list[str]
    began: str
    seconds: float
    exit: int
    problems: list[str]
    fetched: int
    unchanged: int
    removed: int
    received: int
    sizes: Sizes
    notes: list[str]
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    kept_from_display: dict[str, list[str]] = field(default_factory=dict)
    """By rule, the stylesheets, pictures and the like that it kept out."""
    gone: list[str] = field(default_factory=list)
    outside: list[Outside] = field(default_factory=list)
    robots: list[RobotsSeen] = field(default_factory=list)

    def skipped_by_reason(self) -> dict[str, list[Skip]]:
        groups = defaultdict(list)
        for skip in self.skipped:
            groups[skip.reason].append(skip)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _outside(store: Store, walk: int) -> list[Outside]:
    hosts: dict[str, Counter[str]] = defaultdict(Counter)
    for url, links in link_counts.links_to_excluded(store, walk, rules.OUTSIDE):
        hosts[urls.origin(url) + "/"][urls.folder(url)] += links
    found = [
        Outside(
            host,
            folders.total(),
            f"Also: {host}",
            [Outside(name, links, f"Also: {name}") for name, links in folders.most_common(_FOLDERS_A_HOST)],
        )
        for host, folders in hosts.items()
    ]
    return sorted(found, key=lambda each: (-each.links, each.prefix))


def gather(store: Store) -> Findings:
    if not (run := store.db.get("last_run")):
        raise MirrorError("no run has ended in this mirror yet, so there is nothing to report")
    walk, record = store.db.get("walk", 0), store.record
    found = Findings(
        [area["declared"] for area in store.db.get("areas", [])],
        datetime.fromtimestamp(run["began"], UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        **{key: run[key] for key in ("seconds", "exit", "problems", "fetched", "unchanged", "removed", "received")},
        sizes=sizes_of(record.copies()),
        notes=store.db.get("notes", []),
        gone=sorted(doc.name for doc in record.where("gone AND hash != '' AND NOT twin")),
        outside=_outside(store, walk),
    )
    referers, by_robots = link_counts.referers_of_failures(store, walk), defaultdict(list)
    for doc in record.where("walk = ? AND outcome IN (?, ?, ?, ?)", walk, FAILED, DEAD, EXCLUDED, SKIPPED):
        if doc.outcome in (FAILED, DEAD) and not doc.is_guess:
            found.failed.append(Failure(doc.url, doc.reason, referers.get(doc.id, []), doc.outcome == DEAD))
        elif doc.outcome in (FAILED, DEAD):
            found.skipped.append(Skip(doc.url, WRONG_GUESS, doc.reason))
        else:
            found.skipped.append(Skip(doc.url, doc.reason, doc.detail))
            if doc.roles & roles.REQUISITE and doc.reason != WRONG_GUESS:
                found.kept_from_display.setdefault(doc.detail or doc.reason, []).append(doc.url)
            if doc.reason == ROBOTS:
                by_robots[urls.origin(doc.url)].append(doc.url)
    for origin, file in store.db.get("robots", {}).items():
        text = file["text"].encode("latin-1").decode(errors="replace")
        found.robots.append(RobotsSeen(origin, file["status"], text, file["changed"], by_robots[origin]))
    found.failed.sort(key=lambda failure: (failure.dead, failure.url))
    return found
