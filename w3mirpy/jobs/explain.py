"""Says why a URL is in the mirror or not. It uses no network and writes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.links import media
from w3mirpy.scope import roles, urls
from w3mirpy.scope.reasons import Reason
from w3mirpy.scope.robots import parse_robots
from w3mirpy.scope.rules import Verdict
from w3mirpy.scope.wildcard import literally
from w3mirpy.store import database, owner
from w3mirpy.store.model import Outcome, Resource
from w3mirpy.store.naming import Naming, expected_type
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store, reading

_DISPLAYED = ("image/", "font/", "video/", "audio/", media.CSS, media.SCRIPT)


@dataclass(frozen=True)
class WouldSkip:
    """A URL that a run would leave out."""

    url: str
    reason: str
    detail: str
    """The deciding line, or what to do about it."""


@dataclass(frozen=True)
class WouldFetch:
    """A URL that a run would fetch."""

    url: str
    detail: str
    """The deciding line."""
    local_name: str
    caveat: str
    """What the record says against there being a copy, if anything."""


@dataclass(frozen=True)
class Explanation:
    """The settings that hold, and what they mean for each URL that was asked about."""

    settings: Settings
    answers: list[WouldFetch | WouldSkip]


def explain(place: MirrorPlace, asked: Iterable[str]) -> Explanation:
    """Judges each URL by the config, and by the record if there is a mirror already. Raises ConfigError."""
    root = place.root()
    if database.has_record(root):
        with reading(root, brief=True) as store:
            return _Explainer(place.settings(store), store).explain(asked)
    settings = load(place.directory, place.config_file, place.directives, fetching=False)
    return _Explainer(settings, None).explain(asked)


def explain_under(settings: Settings, url: str) -> WouldFetch | WouldSkip:
    """As `explain`, for one URL under settings that need not be saved."""
    if not database.has_record(settings.root):
        return _Explainer(settings, None).explain([url]).answers[0]
    with reading(settings.root, brief=True) as store:
        return _Explainer(owner.with_recorded_presets(store, settings), store).explain([url]).answers[0]


class _Explainer:
    def __init__(self, settings: Settings, store: Store | None) -> None:
        self._settings, self._store = settings, store
        self._scope = ScopeHistory(store, settings.scope).fetch_scope if store else settings.scope

    def explain(self, asked: Iterable[str]) -> Explanation:
        return Explanation(self._settings, [self._answer(url) for url in asked])

    def _answer(self, url: str) -> WouldFetch | WouldSkip:
        url = self._scope.stripped(url)
        resource = self._store.resources.at(url) if self._store else None
        media_type = resource.response.type if resource and resource.response.type else _likely_type(url)
        verdict = self._verdict(url, resource, media_type)
        if not verdict.fetch:
            return WouldSkip(url, verdict.reason, verdict.detail)
        if resource and resource.copy.name:
            name = resource.copy.name
        else:
            name = Naming(self._settings, self._scope).wanted(url, media_type)
        return WouldFetch(url, verdict.detail, name, self._caveat(resource))

    def _role(self, url: str, resource: Resource | None, media_type: str) -> int:
        key = urls.identity(url)
        if any(urls.identity(start.url) == key for start in self._settings.starts):
            return roles.START | roles.PAGE
        if resource and resource.discovery.roles & ~roles.START:
            return resource.discovery.roles & ~roles.START
        return roles.REQUISITE if media_type.startswith(_DISPLAYED) else roles.PAGE

    def _verdict(self, url: str, resource: Resource | None, media_type: str) -> Verdict:
        scope, role = self._scope, self._role(url, resource, media_type)
        verdict = scope.judge(url, role, resource.discovery.depth if resource else 1)
        if verdict.reason == Reason.OUTSIDE:
            places = "; ".join(f"{area.place}: {area.prefix}" for area in scope.areas[:3])
            if role & roles.REQUISITE:
                cure = "Options: requisites"
            elif url == urls.folder(url):
                cure = f"Also: {url}"
            else:
                cure = f"Also: {urls.folder(url)} or, for it alone, Outside: {literally(url)}"
            return verdict._replace(detail=f"{places}; to bring it in: {cure}")
        if verdict.reason == Reason.NOT_RECURSIVE:
            return verdict._replace(detail="to follow links: Options: recurse")
        if verdict.reason == Reason.TOO_DEEP:
            return verdict._replace(detail=f"{self._place_of('Depth')}: {verdict.detail}")
        if not verdict.fetch:
            return verdict
        if rule := scope.rule_against_type(media_type):
            return Verdict(False, Reason.IGNORED_TYPE, str(rule))
        if refusal := self._robots_refusal(scope.request_url(url), role):
            return Verdict(False, "refused by robots.txt", refusal)
        if verdict.detail == "requisites":
            return verdict._replace(detail=f"{self._place_of('Options', 'requisites')}: Options: requisites")
        return verdict

    def _place_of(self, key: str, word: str = "") -> str:
        return next(each.place for each in self._settings.entries if each.key == key and word in each.value.lower())

    def _robots_refusal(self, url: str, role: int) -> str:
        """Returns the line that refuses the URL in the robots.txt that the last run saw, if any."""
        if not self._store or not self._settings.robot_rules.applies_robots_txt_to(role):
            return ""
        origin = urls.origin(url)
        file = self._store.state.robots_files.get(origin)
        rule = parse_robots(file.data, self._settings.agent).rule_against(url) if file else None
        return f"{origin}/{rule}" if rule else ""

    def _caveat(self, resource: Resource | None) -> str:
        if not self._store:
            return ""
        if not resource:
            return "but no mirrored page links to it; a Queue line would fetch it"
        if resource.response.target:
            return f"it redirects to {self._store.resources.get(resource.response.target).url}"
        if resource.last_check.outcome in (Outcome.DEAD, Outcome.FAILED, Outcome.SKIPPED, Outcome.EXCLUDED):
            return f"last time: {resource.last_check.explanation}"
        if resource.copy.gone:
            return "the site no longer links to it"
        return "it is still queued" if resource.last_check.outcome == Outcome.QUEUED else ""


def _likely_type(url: str) -> str:
    if "?" in url:
        return media.expected_at(url) or media.HTML
    return expected_type(url)
