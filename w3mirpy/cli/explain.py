"""`w3mir explain`: why a URL is in the mirror or not. It uses no network and writes nothing."""

import contextlib
from collections.abc import Iterator

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import values
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.links import media
from w3mirpy.scope import roles, rules, urls
from w3mirpy.scope.robots import parse_robots
from w3mirpy.scope.rules import Verdict
from w3mirpy.store import database, owner
from w3mirpy.store.naming import Naming
from w3mirpy.store.record import DEAD, EXCLUDED, FAILED, QUEUED, SKIPPED, Doc
from w3mirpy.store.store import Store, reading
from w3mirpy.store.whereabouts import Whereabouts

USAGE = (
    "w3mir explain [URL ...]\n\nSays whether each URL would be fetched, which line decides, and its local name.\n"
    "Without a URL, checks the config and prints its rules."
)
FLAGS = ()

_LISTED_APART = (
    *("URL", "Also", "Also-queue", "Queue", "Apply"),
    *("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type"),
)
_DISPLAYED = ("image/", "font/", "video/", "audio/", media.CSS, media.SCRIPT)


def run(arguments: Arguments, terminal: Terminal) -> int:
    asked = [values.typed_url(word) for word in arguments.words]
    root, given = arguments.mirror_root(), (arguments.directory, arguments.config_file, arguments.directives)
    has_record = database.is_mirror(root) and not database.is_old_mirror(root)
    with reading(root) if has_record else contextlib.nullcontext() as store:
        settings = owner.current(store, *given) if store else load(*given, fetching=False)
        for warning in settings.warnings:
            terminal.warning(warning)
        explainer = _Explainer(settings, store)
        for line in map(explainer.line, asked) if asked else _compiled(settings):
            output(line)
    return 0


def _compiled(settings: Settings) -> Iterator[str]:
    scope = settings.scope
    sections = {
        "Start at": [f"{start.place}: {start.url}" for start in settings.starts],
        "Rewrite each URL, in this order": [*map(str, scope.rewrites)],
        "Scope, of which the first that fits decides": [
            f"{area.place}: {area.prefix} -> {area.directory or '.'}/" for area in scope.areas
        ],
        "Rules, of which the first that matches decides; no match means fetch": [*map(str, scope.rules)],
        "Rules on the media type": [*map(str, scope.type_rules)],
        "Settings": [f"{e.place}: {e.key}: {e.value}" for e in settings.entries if e.key not in _LISTED_APART],
    }
    for title, lines in sections.items():
        if lines:
            yield f"{title}:"
            yield from (f"  {line}" for line in lines)


class _Explainer:
    def __init__(self, settings: Settings, store: Store | None) -> None:
        self._settings, self._store = settings, store
        self._scope = Whereabouts(store, settings.scope).scope if store else settings.scope

    def line(self, url: str) -> str:
        url = self._scope.stripped(url)
        doc = self._store.record.find(urls.identity(url)) if self._store else None
        kind = (doc and doc.type) or media.expected_at(url) or (media.BINARY if _has_extension(url) else media.HTML)
        verdict = self._verdict(url, doc, kind)
        if not verdict.fetch:
            return f"skip {url}: {verdict.reason} ({verdict.detail})"
        name = (doc and doc.name) or Naming(self._settings, self._scope).wanted(url, kind)
        last_time = self._last_time(doc)
        return f"fetch {url} ({verdict.detail}) -> {name}{f'; {last_time}' * bool(last_time)}"

    def _role(self, url: str, doc: Doc | None, kind: str) -> int:
        key = urls.identity(url)
        if any(urls.identity(start.url) == key for start in self._settings.starts):
            return roles.START | roles.PAGE
        recorded = doc.roles & ~roles.START if doc else 0
        return recorded or (roles.REQUISITE if kind.startswith(_DISPLAYED) else roles.PAGE)

    def _verdict(self, url: str, doc: Doc | None, kind: str) -> Verdict:
        scope, role = self._scope, self._role(url, doc, kind)
        verdict = scope.judge(url, role, doc.depth if doc else 1)
        if verdict.reason == rules.OUTSIDE:
            places = "; ".join(f"{area.place}: {area.prefix}" for area in scope.areas[:3])
            cure = "Options: requisites" if role & roles.REQUISITE else f"Also: {urls.folder(url)}"
            return verdict._replace(detail=f"{places}; to bring it in: {cure}")
        if verdict.reason == rules.NOT_RECURSIVE:
            return verdict._replace(detail="to follow links: Options: recurse")
        if verdict.reason == rules.TOO_DEEP:
            return verdict._replace(detail=f"{self._place_of('Depth')}: {verdict.detail}")
        if not verdict.fetch:
            return verdict
        if rule := scope.rule_against_type(kind):
            return Verdict(False, rules.IGNORED_TYPE, str(rule))
        if refusal := self._robots_refusal(scope.request_url(url), role):
            return Verdict(False, "refused by robots.txt", refusal)
        if verdict.detail == "requisites":
            return verdict._replace(detail=f"{self._place_of('Options', 'requisites')}: Options: requisites")
        return verdict

    def _place_of(self, key: str, word: str = "") -> str:
        return next(each.place for each in self._settings.entries if each.key == key and word in each.value.lower())

    def _robots_refusal(self, url: str, role: int) -> str:
        """By the robots.txt that the last run saw."""
        policy, origin = self._settings.robot_rules, urls.origin(url)
        exempt = policy == "off" or (policy == "pages-only" and role & (roles.REQUISITE | roles.GUESS))
        file = self._store.db.get("robots", {}).get(origin) if self._store and not exempt else None
        rule = file and parse_robots(file["text"].encode("latin-1"), self._settings.agent).rule_against(url)
        return f"{origin}/{rule}" if rule else ""

    def _last_time(self, doc: Doc | None) -> str:
        if not self._store:
            return ""
        if not doc:
            return "but no mirrored page links to it; a Queue line would fetch it"
        if doc.target:
            return f"it redirects to {self._store.record.get(doc.target).url}"
        if doc.outcome in (DEAD, FAILED, SKIPPED, EXCLUDED):
            return f"last time: {': '.join(filter(None, (doc.reason, doc.detail)))}"
        if doc.gone:
            return "the site no longer links to it"
        return "it is still queued" * (doc.outcome == QUEUED)


def _has_extension(url: str) -> bool:
    return "?" not in url and media.extension_of(urls.split(url)[2]) not in ("", "php", "asp", "aspx", "jsp", "cgi")
