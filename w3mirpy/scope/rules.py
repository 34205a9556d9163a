"""The compiled scope: which URLs belong to the mirror, and which line says so."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from w3mirpy import limits
from w3mirpy.errors import ConfigError
from w3mirpy.scope import roles, traps, urls
from w3mirpy.scope.perl import Expression

OUTSIDE = "outside the scope"
IGNORED = "ignored by a rule"
IGNORED_TYPE = "ignored type"
NOT_RECURSIVE = "recurse is off"
TOO_DEEP = "deeper than Depth"
ACTS = "link that acts"
NOFOLLOW = "nofollow"
NOTHING_TO_FETCH = "nothing to fetch"
TRAP = "trap"
TOO_LONG = "address too long"

_LOGOUT = re.compile(r"(?i)(?:[/?&=:_.]|user)(?:log|sign)[-_]?(?:out|off)(?:\.(?!html?\b)\w+)?(?:/?$|/?[?&=;])")
_LOGOUT_WHEN_LOGGED_IN = re.compile(r"(?i)(?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:/?$|/?[?&=;])")


@dataclass(frozen=True)
class Area:
    """A URL prefix and the folder that it is mirrored to."""

    declared: str
    prefix: str
    directory: str
    place: str
    primary: bool
    """From a `URL` line rather than an `Also`."""

    @cached_property
    def key(self) -> str:
        return urls.identity(self.prefix)


@dataclass(frozen=True)
class Rule:
    fetch: bool
    text: str
    place: str
    test: Callable[[str], object] = field(compare=False, repr=False)
    wildcard: bool = False
    catch_all: bool = False

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


@dataclass(frozen=True)
class Rewrite:
    expression: Expression
    place: str

    def __str__(self) -> str:
        return f"{self.place}: Apply: {self.expression.text}"


class Verdict(NamedTuple):
    fetch: bool
    reason: str = ""
    detail: str = ""
    """The deciding line, or what to do about it."""
    insisted: bool = False
    """A `Fetch` rule names it, so it is no trap."""


@dataclass(frozen=True)
class Scope:
    areas: tuple[Area, ...] = ()
    rules: tuple[Rule, ...] = ()
    type_rules: tuple[Rule, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    strip_query: re.Pattern[str] | None = None
    recurse: bool = False
    requisites: bool = False
    obey_nofollow: bool = True
    logged_in: bool = False
    depth: int | None = None

    def with_areas(self, areas: Iterable[Area]) -> Scope:
        return replace(self, areas=tuple(areas))

    def stripped(self, url: str) -> str:
        return urls.without_parameters(url, self.strip_query) if self.strip_query and "?" in url else url

    def rewritten(self, url: str) -> str:
        """The address that decides scope and local name."""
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
        key = urls.identity(self.rewritten(url))
        for area in self.areas:
            if key.startswith(area.key):
                return area
        return next((area for area in self.areas if key + "/" == area.key), None)

    def request_url(self, url: str) -> str:
        """`url` with the scheme that the scope gives its host."""
        if url.startswith("http:") and (area := self.area_of(url)) and area.prefix.startswith("https:"):
            secure = "https" + url[4:]
            if urls.origin(secure) == urls.origin(area.prefix) and urls.identity(secure) == urls.identity(url):
                return secure
        return url

    def matching_rule(self, url: str) -> Rule | None:
        if not self.rules:
            return None
        spellings = tuple({url, self.rewritten(url)})
        with_decoded = tuple({*spellings, *map(unquote, spellings)})
        for rule in self.rules:
            try:
                for spelling in with_decoded if rule.wildcard else spellings:
                    if rule.test(spelling):
                        return rule
            except TimeoutError:
                raise _endless(rule, url) from None
        return None

    def rule_against_type(self, media_type: str) -> Rule | None:
        rule = next((rule for rule in self.type_rules if rule.test(media_type)), None)
        return rule if rule and not rule.fetch else None

    def judge(self, url: str, role: int = roles.PAGE, depth: int = 0) -> Verdict:
        """Whether to fetch `url`, named in the given roles, `depth` hops from a start URL."""
        if len(url) > limits.URL_LENGTH:
            return Verdict(False, TOO_LONG, f"the limit is {limits.URL_LENGTH} characters")
        if role & roles.SITEMAP:
            return Verdict(True, insisted=True)
        area = self.area_of(url)
        needed = self.requisites and (role & roles.REQUISITE or (role & roles.GUESS and not looks_like_page(url)))
        if not (area or needed or role & roles.START):
            return Verdict(False, OUTSIDE)
        rule = self.matching_rule(self.request_url(url))
        if rule and not rule.fetch and not (rule.catch_all and role & roles.START):
            return Verdict(False, IGNORED, str(rule))
        decider = str(rule) if rule and rule.fetch else f"{area.place}: {area.prefix}" if area else "requisites"
        if role & roles.START:
            return Verdict(True, detail=decider, insisted=True)
        if not (self.recurse or needed or role & roles.LISTED):
            return Verdict(False, NOT_RECURSIVE)
        if self.depth is not None and depth > self.depth:
            return Verdict(False, TOO_DEEP, f"Depth: {self.depth}")
        if role == roles.HINT:
            return Verdict(False, NOTHING_TO_FETCH)
        if role & ~roles.HINT == roles.NOFOLLOW and self.obey_nofollow:
            return Verdict(False, NOFOLLOW, "to follow such links: Robot-Rules: robots-txt-only")
        if rule and rule.fetch and not rule.catch_all:
            return Verdict(True, detail=decider, insisted=True)
        logout = _LOGOUT_WHEN_LOGGED_IN if self.logged_in else _LOGOUT
        if (role & roles.ACTION and not role & (roles.PAGE | roles.REQUISITE)) or logout.search(url):
            return Verdict(False, ACTS, f"to follow it: Fetch: {traps.wildcard_for(url)}")
        if trap := traps.by_address(url, depth):
            return Verdict(False, TRAP, trap)
        return Verdict(True, detail=decider)

    def shows(self, url: str, media_type: str, role: int) -> bool:
        """Whether links should lead to a copy of `url` that we already have."""
        if not ((self.requisites and role & (roles.REQUISITE | roles.GUESS)) or self.area_of(url)):
            return False
        rule = self.matching_rule(self.request_url(url))
        allowed = not rule or rule.fetch or (rule.catch_all and role & roles.START)
        return bool(allowed) and not self.rule_against_type(media_type)


def looks_like_page(url: str) -> bool:
    return url.partition("?")[0].lower().endswith((".html", ".htm", "/"))


def type_test(pattern: str) -> Callable[[str], bool]:
    patterns = pattern.lower().replace(",", " ").split()
    return lambda media_type: any(fnmatchcase(media_type, each) for each in patterns)


def _endless(rule: object, url: str) -> ConfigError:
    return ConfigError(f"{rule}: the expression timed out on {url}; it backtracks without end")
