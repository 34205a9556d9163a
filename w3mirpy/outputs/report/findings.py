"""What the record says about the last run, gathered for the report in all its forms."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from w3mirpy.base.dates import iso_date
from w3mirpy.base.errors import MirrorError
from w3mirpy.links import media
from w3mirpy.links.kinds import Kind, kind_of
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.outputs.report.sizes import Sizes, sizes_of
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.model import Outcome
from w3mirpy.store.store import Store

_FOLDERS_A_HOST = 5
_ARCHIVES = ("zip", "gz", "tgz", "bz2", "xz", "7z", "tar")


@dataclass
class Failure:
    """A URL that could not be fetched, and the pages that link to it."""

    url: str
    reason: str
    referers: list[str]
    dead: bool
    """The site says that there is no such document, so the mirror is complete without it."""


@dataclass
class Skip:
    """A URL that was left out on purpose."""

    url: str
    reason: str
    detail: str


@dataclass
class Outside:
    """A host or folder outside the scope, how many links lead there, and the line that would bring it in."""

    prefix: str
    links: int
    also: str
    folders: list["Outside"] = field(default_factory=list)


@dataclass
class OutsideDocuments:
    """The documents of one kind that pages link to outside the scope, and the line that would fetch just those."""

    extension: str
    documents: int
    hosts: int
    line: str


@dataclass
class RobotsSeen:
    """One host's robots.txt, and the URLs that it kept out."""

    origin: str
    status: int
    text: str
    changed: bool
    kept_out: list[str]


@dataclass
class Withheld:
    """A request that pages made in the browser, and that was not sent."""

    request: str
    reason: str
    pages: list[str]


@dataclass
class CutShort:
    """A page that the browser did not explore to its end."""

    url: str
    reason: str


@dataclass
class Findings:
    """All that is known of the last run. The field names, here and below, are the keys of `w3mir report --json`."""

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
    outside_documents: list[OutsideDocuments] = field(default_factory=list)
    robots: list[RobotsSeen] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)
    cut_short: list[CutShort] = field(default_factory=list)

    @property
    def dead_links(self) -> int:
        """How many of the failures are dead links."""
        return len([failure for failure in self.failed if failure.dead])

    def skipped_by_reason(self) -> dict[str, list[Skip]]:
        """Groups what was skipped, with the most common reason first."""
        groups = defaultdict(list)
        for skip in self.skipped:
            groups[skip.reason].append(skip)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _outside(store: Store, traversal: int) -> list[Outside]:
    hosts: dict[str, Counter[str]] = defaultdict(Counter)
    for url, links in store.graph.link_counts_of_excluded(traversal, Reason.OUTSIDE):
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


def _outside_documents(store: Store, traversal: int) -> list[OutsideDocuments]:
    hosts: dict[str, Counter[str]] = defaultdict(Counter)
    for url, _ in store.graph.link_counts_of_excluded(traversal, Reason.OUTSIDE, roles.PAGE):
        _, host, path, _ = urls.split(url)
        if kind_of("", path) is not Kind.OTHER or media.extension_of(path) in _ARCHIVES:
            hosts[path.rpartition(".")[2]][host] += 1
    found = [
        OutsideDocuments(extension, by_host.total(), len(by_host), f"Outside: *.{extension}")
        for extension, by_host in hosts.items()
    ]
    return sorted(found, key=lambda each: (-each.documents, each.extension))


def gather(reader: MirrorReader) -> Findings:
    """Returns the findings of the last run. Raises MirrorError if no run has ended yet."""
    store, state = reader.store, reader.store.state
    run = state.last_run
    if not run:
        raise MirrorError("no run has ended in this mirror yet, so there is nothing to report")
    found = Findings(
        urls=[area.declared for area in state.areas],
        began=iso_date(run.began),
        seconds=run.seconds,
        exit=run.exit_code,
        problems=run.problems,
        fetched=run.tally.fetched,
        unchanged=run.tally.unchanged,
        removed=run.tally.removed,
        received=run.tally.received,
        sizes=sizes_of(reader.copies()),
        notes=state.offline_notes,
        gone=sorted(each.copy.name for each in store.queries.gone_copies() if each.has_own_file),
        outside=_outside(store, state.traversal_number),
        outside_documents=_outside_documents(store, state.traversal_number),
    )
    _add_unmirrored(found, store, state.traversal_number)
    _add_renderings(found, reader)
    by_robots = defaultdict(list)
    for skip in found.skipped:
        if skip.reason == Reason.ROBOTS:
            by_robots[urls.origin(skip.url)].append(skip.url)
    for origin, file in state.robots_files.items():
        text = file.data.decode(errors="replace")
        found.robots.append(RobotsSeen(origin, file.status, text, file.changed, by_robots[origin]))
    return found


def _add_renderings(found: Findings, reader: MirrorReader) -> None:
    pages = defaultdict(list)
    for address, rendering in reader.renderings():
        url = made_up.shown_url(address)
        for withheld in rendering.withheld:
            pages[withheld].append(url)
        if rendering.cut_short:
            found.cut_short.append(CutShort(url, rendering.cut_short))
    found.withheld = [Withheld(request, reason, sorted(each)) for (request, reason), each in sorted(pages.items())]
    found.cut_short.sort(key=lambda each: each.url)


def _add_unmirrored(found: Findings, store: Store, traversal: int) -> None:
    """Adds the URLs that failed or were left out."""
    referers = store.graph.referers_of_failures(traversal)
    outcomes = Outcome.FAILED, Outcome.DEAD, Outcome.EXCLUDED, Outcome.SKIPPED
    for resource in store.queries.with_outcome(traversal, *outcomes):
        url, check = made_up.shown_url(resource.url), resource.last_check
        if check.outcome in (Outcome.EXCLUDED, Outcome.SKIPPED):
            found.skipped.append(Skip(url, check.reason, check.detail))
            if resource.discovery.roles & roles.REQUISITE and check.reason != Reason.WRONG_GUESS:
                found.kept_from_display.setdefault(check.detail or check.reason, []).append(url)
        elif resource.is_guess:
            found.skipped.append(Skip(url, Reason.WRONG_GUESS, check.reason))
        else:
            is_dead = check.outcome is Outcome.DEAD
            linking = list(dict.fromkeys(map(made_up.shown_url, referers.get(resource.id, []))))
            found.failed.append(Failure(url, check.reason, linking, is_dead))
    found.failed.sort(key=lambda failure: (failure.dead, failure.url))


def link_check(store: Store) -> Findings:
    """Returns the findings of a run that kept nothing. Its `exit` is 3 if there are dead links."""
    found = gather(MirrorReader(store))
    if found.dead_links and not found.exit:
        found.exit = 3
    return found
