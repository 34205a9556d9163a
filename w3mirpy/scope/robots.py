"""robots.txt, as RFC 9309 has it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote_from_bytes

from w3mirpy.base import limits
from w3mirpy.scope import urls
from w3mirpy.scope.clues import ByClue, longest_clue

_PRODUCT = re.compile(r"[A-Za-z0-9_-]*")
_SOMETIMES_ESCAPED = re.compile(r"""["'<>\\^`{|}]""")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def product_token(agent: str) -> str:
    """Returns the name that robots.txt knows a User-Agent by: its first word, in lower case."""
    match = _PRODUCT.match(agent.strip())
    return match[0].lower() if match else ""


def _comparable(path: str) -> str:
    return urls.with_plain_escapes(_SOMETIMES_ESCAPED.sub(lambda match: f"%{ord(match[0]):02X}", path))


@dataclass(frozen=True)
class RobotRule:
    """One `Allow` or `Disallow` line, with its number."""

    allow: bool
    pattern: str
    line: int

    @cached_property
    def pieces(self) -> list[str]:
        """The text between the wildcards."""
        return self.pattern.removesuffix("$").replace("$", "%24").split("*")

    def matches(self, target: str) -> bool:
        """Tells whether the pattern fits a path with its query. It never backtracks."""
        if not target.startswith(self.pieces[0]):
            return False
        anchored = self.pattern.endswith("$")
        first, *others = self.pieces
        position = len(first)
        last = others.pop() if anchored and others else None
        for piece in others:
            position = target.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        if last is not None:
            return target.endswith(last) and len(target) - len(last) >= position
        return not anchored or position == len(target)

    def __str__(self) -> str:
        return f"robots.txt:{self.line}: {'Allow' if self.allow else 'Disallow'}: {self.pattern}"


@dataclass
class Robots:
    """What one robots.txt says to us. The rules are in order of precedence. The default allows everything."""

    rules: list[RobotRule] = field(default_factory=list)
    delay: float = 0
    sitemaps: list[str] = field(default_factory=list)
    truncated: bool = False
    """The file is over `limits.ROBOTS_SIZE`, and what lies past that was not read."""

    @cached_property
    def _rules_by_clue(self) -> ByClue[RobotRule]:
        return ByClue(self.rules, (longest_clue(rule.pieces) for rule in self.rules))

    def rule_against(self, url: str) -> RobotRule | None:
        """Returns the rule that forbids `url`, or None if it may be fetched."""
        if not self.rules:
            return None
        target = _comparable(url.removeprefix(urls.origin(url))).replace("*", "%2A").replace("$", "%24")
        if target == "/robots.txt":
            return None
        for rule in self._rules_by_clue.candidates(target):
            if rule.matches(target):
                return None if rule.allow else rule
        return None


def parse_robots(data: bytes, agent: str) -> Robots:
    """Returns what a robots.txt says to `agent`. Lines that make no sense or lie past the size limit are skipped."""
    truncated = len(data) > limits.ROBOTS_SIZE
    if truncated:
        # Half a rule could mean more than the whole.
        last_line_end = max(data.rfind(end, 0, limits.ROBOTS_SIZE) for end in (b"\r", b"\n"))
        data = data[: last_line_end + 1]
    token = product_token(agent)
    groups: dict[str, Robots] = {}
    sitemaps = []
    agents: set[str] = set()
    had_rule = False
    # Only a rule ends a group. Authors mean a Crawl-delay for just the last run of names, whatever came before that.
    last_named: set[str] = set()
    previous_key = b""
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        raw_key, _, raw = line.partition(b"#")[0].partition(b":")
        key = raw_key.strip().lower()
        value = quote_from_bytes(raw.strip(), bytes(range(33, 127)))
        if key == b"user-agent":
            if had_rule:
                agents, had_rule = set(), False
            if previous_key != b"user-agent":
                last_named = set()
            name = "*" if raw.split()[:1] == [b"*"] else product_token(value)
            if name and name in ("*", token):
                agents.add(name)
                last_named.add(name)
                groups.setdefault(name, Robots())
        elif key in (b"allow", b"disallow"):
            had_rule = True
            if value:
                for name in agents:
                    groups[name].rules.append(RobotRule(key == b"allow", _comparable(value), number))
        elif key == b"crawl-delay" and re.fullmatch(r"\d{1,12}(\.\d*)?|\.\d+", value):
            for name in last_named:
                groups[name].delay = min(float(value), limits.LONGEST_HOLD)
        elif key == b"sitemap" and value:
            sitemaps.append(value)
        if key:
            previous_key = key
    robots = groups.get(token) or groups.get("*") or Robots()
    robots.rules.sort(key=lambda rule: (-len(rule.pattern), not rule.allow))
    robots.sitemaps = sitemaps
    robots.truncated = truncated
    return robots


def robot_words(header_values: list[str], agent: str) -> set[str]:
    """Returns the words of those `X-Robots-Tag` headers that are meant for `agent`."""
    words = set()
    for value in header_values:
        name, colon, rest = value.lower().partition(":")
        if colon and "," not in name and name.strip() not in _DIRECTIVES_WITH_VALUES:
            if name.strip() != product_token(agent):
                continue
            value = rest
        words |= set(re.split(r"[,\s]+", value.lower()))
    return words
