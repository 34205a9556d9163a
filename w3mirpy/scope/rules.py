"""The compiled scope: which URLs belong to the mirror, and which line says so."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from w3mirpy.base import limits
from w3mirpy.base.errors import ConfigError
from w3mirpy.scope import actions, made_up, roles, traps, urls
from w3mirpy.scope.clues import ByClue
from w3mirpy.scope.expressions import ExpressionLine
from w3mirpy.scope.perl import Expression
from w3mirpy.scope.preset import PresetRules
from w3mirpy.scope.reasons import Reason


@dataclass(frozen=True)
class Area:
    """A URL prefix and the folder that it is mirrored to."""

    declared: str
    """The URL as the config gives it."""
    prefix: str
    """What the URLs in the area start with. It follows a start URL that redirects."""
    directory: str
    place: str
    primary: bool
    """From a `URL` line rather than an `Also`."""

    @cached_property
    def key(self) -> str:
        """The prefix as `urls.identity` spells it."""
        return urls.identity(self.prefix)


@dataclass(frozen=True)
class Rule:
    """One `Fetch`, `Ignore` or `Outside` line of any kind. `place` is its file and line number."""

    fetch: bool
    text: str
    place: str
    test: Callable[[str], object] = field(compare=False, repr=False)
    wildcard: bool = False
    catch_all: bool = False
    """Its wildcard is `*` alone."""
    clue: str = field(default="", compare=False, repr=False)

    def rejects(self, role: int) -> bool:
        """Tells whether a URL that matches is left out. `Ignore: *` spares the start URLs."""
        if self.catch_all and role & roles.START:
            return False
        return not self.fetch

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


class Rewrite(NamedTuple):
    """One `Apply` line. `place` is its file and line number."""

    expression: Expression
    place: str

    def __str__(self) -> str:
        return f"{self.place}: Apply: {self.expression.text}"


class Verdict(NamedTuple):
    """Whether to fetch a URL, and if not, why."""

    fetch: bool
    reason: str = ""
    detail: str = ""
    """The deciding line, or what to do about it."""
    insisted: bool = False
    """A `Fetch` rule names it, so it is no trap."""


@dataclass(frozen=True)
class Scope:
    """Decides from an address alone whether it belongs to the mirror.

    Its methods raise ConfigError if one of the user's expressions backtracks without end.
    """

    areas: tuple[Area, ...] = ()
    rules: tuple[Rule, ...] = ()
    type_rules: tuple[Rule, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    outside: tuple[Rule, ...] = ()
    strip_query: re.Pattern[str] | None = None
    recurse: bool = False
    requisites: bool = False
    render: bool = False
    obey_nofollow: bool = True
    logged_in: bool = False
    depth: int | None = None
    preset: PresetRules = field(default_factory=PresetRules)
    ignored_changes: tuple[ExpressionLine, ...] = ()
    is_for_import: bool = False
    """No site is asked, so nothing is left out for fear of what asking would do, or of there being no end."""

    def with_areas(self, areas: Iterable[Area]) -> Scope:
        """Returns a copy that has these areas in place of its own."""
        return replace(self, areas=tuple(areas))

    def stripped(self, url: str) -> str:
        """Returns `url` without the parameters that `Strip-Query` names, in a preset's usual spelling."""
        if self.strip_query and "?" in url:
            url = urls.without_parameters(url, self.strip_query)
        return self.preset.usual_address(url) if self.preset.same else url

    def rewritten(self, url: str) -> str:
        """Returns the address that decides scope and local name: `url` after the `Apply` lines."""
        if not self.rewrites:
            return url
        result = url
        for rewrite in self.rewrites:
            try:
                result = rewrite.expression.substitute(result)
            except TimeoutError:
                raise _endless(rewrite, url) from None
        if result == url:
            return url
        try:
            result = urls.absolute(result)
        except ValueError:
            return url
        return result if result.startswith(urls.SCHEMES) else url

    def area_of(self, url: str) -> Area | None:
        """Returns the first area that holds `url`, or None. An area holds its own folder without the slash too."""
        key = urls.identity(self.rewritten(made_up.real_url(url)))
        for area in self.areas:
            if key.startswith(area.key):
                return area
        if self.preset.own and self.preset.owns(url):
            host = urls.split(url)[1]
            return next((area for area in self.areas if area.primary and urls.split(area.prefix)[1] == host), None)
        return self._by_bare_key.get(key)

    @cached_property
    def _by_bare_key(self) -> dict[str, Area]:
        """The first area for each folder, by its key without the final slash."""
        return {area.key[:-1]: area for area in reversed(self.areas) if area.key.endswith("/")}

    def request_url(self, url: str) -> str:
        """Returns `url` with the scheme that the scope gives its host."""
        if url.startswith("http:") and (area := self.area_of(url)) and area.prefix.startswith("https:"):
            secure = "https" + url.removeprefix("http")
            if urls.origin(secure) == urls.origin(area.prefix) and urls.identity(secure) == urls.identity(url):
                return secure
        return url

    @cached_property
    def _rules_by_clue(self) -> ByClue[Rule]:
        return ByClue(self.rules, (rule.clue for rule in self.rules))

    @cached_property
    def _outside_by_clue(self) -> ByClue[Rule]:
        return ByClue(self.outside, (rule.clue for rule in self.outside))

    def matching_rule(self, url: str) -> Rule | None:
        """Returns the first rule that matches `url`, as it is or as rewritten, or None."""
        return self._first_matching(self._rules_by_clue, url) if self.rules else None

    def outside_line(self, url: str, role: int) -> Rule | None:
        """Returns the `Outside` line that lets in a URL which is in no area, and is named in the given roles."""
        if not self.outside or not role & (roles.PAGE | roles.NOFOLLOW | roles.REQUISITE):
            return None
        return self._first_matching(self._outside_by_clue, url) or (self.outside[0] if role & roles.OUTSIDE else None)

    def is_outside_document(self, url: str, role: int) -> bool:
        """Tells whether it is an `Outside` line, and no area, that lets `url` in."""
        return self.outside_line(url, role) is not None and not self.area_of(url)

    def reaches(self, url: str, role: int) -> bool:
        """Tells whether `url` belongs to the mirror, unless a rule keeps it out."""
        needed = self.requisites and role & roles.FOR_DISPLAY
        return bool(needed or self.area_of(url) or self.outside_line(url, role))

    def _first_matching(self, rules: ByClue[Rule], url: str) -> Rule | None:
        url = made_up.real_url(url)
        spellings = tuple({url, self.rewritten(url)})
        with_decoded = tuple({*spellings, *map(unquote, spellings)})
        for rule in rules.candidates(" ".join(with_decoded)):
            try:
                for spelling in with_decoded if rule.wildcard else spellings:
                    if rule.test(spelling):
                        return rule
            except TimeoutError:
                raise _endless(rule, url) from None
        return None

    def rule_against_type(self, media_type: str) -> Rule | None:
        """Returns the `Ignore-Type` line that keeps a media type out, or None. Our own types are never kept out."""
        if media_type.startswith("application/x-w3mir-"):
            return None
        for rule in self.type_rules:
            if rule.test(media_type):
                return None if rule.fetch else rule
        return None

    def judge(self, url: str, role: int = roles.PAGE, depth: int = 0) -> Verdict:
        """Decides whether to fetch `url`, which is named in the given roles, `depth` hops from a start URL."""
        if len(url) > limits.URL_LENGTH:
            return Verdict(False, Reason.TOO_LONG, f"the limit is {limits.URL_LENGTH} characters")
        if role & roles.SITEMAP:
            return Verdict(True, insisted=True)
        if role & roles.FOR_BROWSER:
            return self._judge_rendering(role, depth)
        url = made_up.real_url(url)
        area = self.area_of(url)
        needed = self.requisites and _is_needed_for_display(url, role)
        outside_line = None if area or needed else self.outside_line(url, role)
        if not (area or needed or outside_line or role & roles.START):
            return Verdict(False, Reason.OUTSIDE)
        rule = self.matching_rule(self.request_url(url)) if self.rules else None
        if rule and rule.rejects(role):
            return Verdict(False, Reason.IGNORED, str(rule))
        if rule and rule.fetch:
            decider = str(rule)
        elif area:
            decider = f"{area.place}: {area.prefix}"
        else:
            decider = str(outside_line or "requisites")
        if role & roles.START or self.is_for_import:
            return Verdict(True, detail=decider, insisted=True)
        if not (self.recurse or needed or outside_line or role & roles.LISTED):
            return Verdict(False, Reason.NOT_RECURSIVE)
        if self.depth is not None and depth > self.depth:
            return Verdict(False, Reason.TOO_DEEP, f"Depth: {self.depth}")
        if role == roles.HINT:
            return Verdict(False, Reason.NOTHING_TO_FETCH)
        if (role & ~(roles.HINT | roles.OUTSIDE)) == roles.NOFOLLOW and self.obey_nofollow:
            return Verdict(False, Reason.NOFOLLOW, "to follow such links: Robot-Rules: robots-txt-only")
        if rule and rule.fetch and not rule.catch_all:
            return Verdict(True, detail=decider, insisted=True)
        if role == roles.GUESS and (line := self.preset.first_matching(self.preset.skipped_guesses, url)):
            return Verdict(False, Reason.IGNORED, str(line))
        if actions.acts(url, role, logged_in=self.logged_in):
            return Verdict(False, Reason.ACTS, f"to follow it: Fetch: {traps.wildcard_for(url)}")
        if trap := traps.by_address(url, depth):
            return Verdict(False, Reason.TRAP, trap)
        return Verdict(True, detail=decider)

    def _judge_rendering(self, role: int, depth: int) -> Verdict:
        """The rules have been asked about its page."""
        if not self.render or self.is_for_import:
            return Verdict(False, Reason.NOT_RENDERED, "to copy it with a browser: Options: render")
        if role == roles.ROUTE and not self.recurse:
            return Verdict(False, Reason.NOT_RECURSIVE)
        if self.depth is not None and depth > self.depth:
            return Verdict(False, Reason.TOO_DEEP, f"Depth: {self.depth}")
        return Verdict(True, insisted=True)

    def shows(self, url: str, media_type: str, role: int) -> bool:
        """Tells whether links should lead to a copy of `url` that we already have."""
        if not self.reaches(url, role):
            return False
        rule = self.matching_rule(self.request_url(url)) if self.rules else None
        if rule and rule.rejects(role):
            return False
        return not self.rule_against_type(media_type)


def _is_needed_for_display(url: str, role: int) -> bool:
    if role & roles.REQUISITE:
        return True
    return bool(role & roles.GUESS) and not looks_like_page(url)


def looks_like_page(url: str) -> bool:
    """Tells whether the URL's path ends as that of an HTML page does."""
    return url.partition("?")[0].lower().endswith((".html", ".htm", "/"))


def type_test(pattern: str) -> Callable[[str], bool]:
    """Returns a test for the media types that a list of wildcards, such as `video/*, audio/*`, names."""
    patterns = pattern.lower().replace(",", " ").split()
    return lambda media_type: any(fnmatchcase(media_type, each) for each in patterns)


def _endless(rule: object, url: str) -> ConfigError:
    return ConfigError(f"{rule}: the expression timed out on {url}; it backtracks without end")
