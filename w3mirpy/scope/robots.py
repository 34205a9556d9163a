"""robots.txt, as RFC 9309 has it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote_from_bytes

from w3mirpy import limits
from w3mirpy.scope import urls

_PRODUCT = re.compile(r"[A-Za-z0-9_-]*")
_SOMETIMES_ESCAPED = re.compile(r"""["'<>\\^`{|}]""")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def product_token(agent: str) -> str:
    match = _PRODUCT.match(agent.strip())
    return match[0].lower() if match else ""


def _comparable(path: str) -> str:
    return urls.with_plain_escapes(_SOMETIMES_ESCAPED.sub(lambda match: f"%{ord(match[0]):02X}", path))


@dataclass(frozen=True)
class RobotRule:
    allow: bool
    pattern: str
    line: int

    @cached_property
    def pieces(self) -> list[str]:
        """The text between the wildcards."""
        return self.pattern.removesuffix("$").replace("$", "%24").split("*")

    def matches(self, target: str) -> bool:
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
    rules: list[RobotRule] = field(default_factory=list)
    delay: float = 0
    sitemaps: list[str] = field(default_factory=list)

    def rule_against(self, url: str) -> RobotRule | None:
        if not self.rules:
            return None
        target = _comparable(url[len(urls.origin(url)) :]).replace("*", "%2A").replace("$", "%24")
        rule = next((rule for rule in self.rules if rule.matches(target)), None)
        return rule if rule and not rule.allow and target != "/robots.txt" else None


def parse_robots(data: bytes, agent: str) -> Robots:
    if len(data) > limits.ROBOTS_SIZE:
        data = data[: max(data.rfind(end, 0, limits.ROBOTS_SIZE) for end in b"\r\n") + 1]
    token = product_token(agent)
    groups: dict[str, Robots] = {}
    sitemaps = []
    agents: set[str] = set()
    had_rule = False
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        raw_key, _, raw = line.partition(b"#")[0].partition(b":")
        key = raw_key.strip().lower()
        value = quote_from_bytes(raw.strip(), bytes(range(33, 127)))
        if key == b"user-agent":
            if had_rule:
                agents, had_rule = set(), False
            name = "*" if raw.split()[:1] == [b"*"] else product_token(value)
            if name and name in ("*", token):
                agents.add(name)
                groups.setdefault(name, Robots())
        elif key in (b"allow", b"disallow"):
            had_rule = True
            for name in agents if value else ():
                groups[name].rules.append(RobotRule(key == b"allow", _comparable(value), number))
        elif key == b"crawl-delay" and re.fullmatch(r"\d{1,12}(\.\d*)?|\.\d+", value):
            for name in agents:
                groups[name].delay = min(float(value), limits.LONGEST_HOLD)
        elif key == b"sitemap" and value:
            sitemaps.append(value)
    robots = groups.get(token) or groups.get("*") or Robots()
    robots.rules.sort(key=lambda rule: (-len(rule.pattern), not rule.allow))
    robots.sitemaps = sitemaps
    return robots


def robot_words(header_values: list[str], agent: str) -> set[str]:
    """The words of `X-Robots-Tag` headers that are meant for `agent`."""
    words = set()
    for value in header_values:
        name, colon, rest = value.lower().partition(":")
        if colon and "," not in name and name.strip() not in _DIRECTIVES_WITH_VALUES:
            if name.strip() != product_token(agent):
                continue
            value = rest
        words |= set(re.split(r"[,\s]+", value.lower()))
    return words
