"""Perl's `m//` and `s///`, translated for the `regex` package."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.patterns import lazy
from w3mirpy.scope.perl_pattern import CHARACTER_CODE, SPANS, character, translate

if TYPE_CHECKING:
    import regex

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LONGEST = 50_000
_REPLACEMENT_TOKEN = lazy(
    r"(?:\$|\\(?![0-7]{2}))(?P<group>[1-9]\d*)|\$\{(?P<braced>\d+)\}|\$\+\{(?P<name>\w+)\}"
    r"|\$(\{)?(?P<special>[&`'+])(?(4)\})|\\(?P<case>[ULEulQ])|(?P<code>[@$]\{\s*[\[\\])|(?P<variable>\$\{?[A-Za-z_]\w*)"
    r"|\\(?P<octal>[0-7]{1,3})|\\(?P<control>[aefnrt])|\\?(?P<literal>.)",
    re.S,
)
_CONTROLS = dict(zip("aefnrt", "\a\x1b\f\n\r\t", strict=True))
_ENDED_BY = {"E": "ULQ", "U": "UL", "L": "UL"}
"""For a case escape, those of which it closes the innermost."""
_CASES: dict[str, Callable[[str], str]] = {
    **SPANS,
    "u": lambda text: text[:1].upper() + text[1:],
    "l": lambda text: text[:1].lower() + text[1:],
}


class Replacement(NamedTuple):
    """Where a match lies, and the text that is to stand there."""

    start: int
    end: int
    text: str


class Expression(NamedTuple):
    """A compiled expression. Its methods raise TimeoutError when it backtracks without end."""

    text: str
    pattern: regex.Pattern[str]
    replacement: tuple[tuple[str, str], ...] = ()
    everywhere: bool = False

    def matches(self, subject: str) -> bool:
        """Tells whether the pattern is found anywhere in `subject`."""
        return self.pattern.search(subject, timeout=limits.EXPRESSION_SECONDS) is not None

    def substitute(self, subject: str) -> str:
        """Returns `subject` with the first match replaced, or every match under the `g` flag."""
        count = 0 if self.everywhere else 1
        return self.pattern.sub(self._expand, subject, count=count, timeout=limits.EXPRESSION_SECONDS)

    def replacements(self, subject: str) -> list[Replacement]:
        """Returns the changes that `substitute` would make."""
        matches = self.pattern.finditer(subject, timeout=limits.EXPRESSION_SECONDS)
        wanted = matches if self.everywhere else itertools.islice(matches, 1)
        return [Replacement(match.start(), match.end(), self._expand(match)) for match in wanted]

    def named_groups(self, subject: str) -> dict[str, str]:
        """Returns the text of each named group that takes part in the first match."""
        match = self.pattern.search(subject, timeout=limits.EXPRESSION_SECONDS)
        return {name: text for name, text in match.groupdict().items() if text is not None} if match else {}

    def without_matches(self, subject: str) -> str:
        """Returns `subject` with every match taken out."""
        return self.pattern.sub("", subject, timeout=limits.EXPRESSION_SECONDS)

    def _expand(self, match: regex.Match[str]) -> str:
        # The case escapes that are open, the innermost last, and the text so far outside them and within each.
        cases: list[str] = []
        texts = [""]

        def close_innermost() -> str:
            case, text = cases.pop(), texts.pop()
            texts[-1] += _CASES[case](text)
            return case

        for kind, value in self.replacement:
            if kind != "case":
                texts[-1] += _piece(match, kind, value)
                continue
            ended = _ENDED_BY.get(value, "")
            while any(case in ended for case in cases):
                if close_innermost() in ended:
                    break
            if value != "E":
                cases.append(value)
                texts.append("")
        while cases:
            close_innermost()
        return texts[0]


def _piece(match: regex.Match[str], kind: str, value: str) -> str:
    if kind == "group":
        return match[int(value) if value.isdigit() else value] or ""
    if kind == "special":
        last = next((group for group in reversed(match.groups()) if group is not None), "")
        return {"&": match[0], "`": match.string[: match.start()], "'": match.string[match.end() :], "+": last}[value]
    return value


def parse(text: str, operator: str) -> Expression:
    """Compiles `m/…/flags` or `s/…/…/flags`, which a comment may follow. `operator` is `m` or `s`.

    Raises ValueError, naming the cause, for what is malformed or cannot be translated.
    """
    import regex

    if len(text) > _LONGEST:
        raise ValueError(f"the expression is longer than {_LONGEST} characters")
    example = "m/pattern/" if operator == "m" else "s/pattern/replacement/"
    start = re.match(r"(?:(?:m|qr)\s*|(?=/))(?=[^\w\s])" if operator == "m" else r"s\s*(?=[^\w\s])", text)
    if not start:
        refusal = "tr/// is not supported; " if re.match(r"(tr|y)\W", text) else ""
        raise ValueError(f"{refusal}expected an expression such as {example}")
    opener = text[start.end()]
    interpolated = opener != "'"
    source, position = _delimited(text, start.end())
    replacement = ""
    if operator == "s":
        if opener in _CLOSERS:
            # The replacement has brackets of its own, perhaps after a space.
            position = len(text) - len(text[position:].lstrip())
        else:
            # The delimiter that closed the pattern also opens the replacement.
            position -= 1
        opener = text[position : position + 1]
        replacement, position = _delimited(text, position)
    tail = re.fullmatch(r"([A-Za-z]*)(?:\s+#.*)?\s*", text[position:])
    if not tail:
        raise ValueError(f"unexpected {text[position:]!r} after the expression; is a delimiter unescaped?")
    if "e" in tail[1]:
        raise ValueError("the e flag runs Perl code, and a config never runs code")
    if unknown := set(tail[1]) - set("gimosxaur"):
        raise ValueError(f"unsupported flag {min(unknown)!r}; known are g, i, m, o, s and x")
    flags = "".join(sorted(set(tail[1]) & set("imsx")))
    modifiers = f"(?{flags})" if flags else ""
    try:
        pattern = regex.compile(modifiers + translate(source, "x" in flags, interpolated))
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(f"bad regular expression: {getattr(error, 'msg', 'too complex')}") from None
    literal = (("literal", replacement.replace("\\\\", "\\")),)
    tokens = literal if opener == "'" else _replacement(replacement, pattern)
    return Expression(text[: position + len(tail[1])], pattern, tokens, "g" in tail[1])


def _delimited(text: str, start: int) -> tuple[str, int]:
    """What stands between the delimiter at `start` and its partner, and where that ends."""
    opener = text[start : start + 1]
    closer = _CLOSERS.get(opener, opener)
    body, depth = "", 1
    for token in re.compile(r"\\.|.", re.S).finditer(text, start + 1):
        if token[0] == closer:
            depth -= 1
        elif token[0] == opener:
            depth += 1
        if not depth:
            return body, token.end()
        # Perl drops the backslash of an escaped delimiter before the pattern is compiled.
        body += closer if token[0] == "\\" + closer and closer == opener else token[0]
    raise ValueError(f"the expression has no closing {closer or 'part'}")


def _replacement(source: str, pattern: regex.Pattern[str]) -> tuple[tuple[str, str], ...]:
    tokens, position = [], 0
    # Perl reads \L\u as \u\L.
    source = re.sub(r"(\\L)(\\u)|(\\U)(\\l)|\\.", lambda m: m.expand(r"\2\1\4\3") or m[0], source)
    while token := CHARACTER_CODE.match(source, position) or _REPLACEMENT_TOKEN.match(source, position):
        kind, position = token.lastgroup or "literal", token.end()
        value = token[kind]
        if token.re.pattern == CHARACTER_CODE.pattern:
            kind, value = "literal", character(token)
        elif kind == "code":
            raise ValueError(f"{value} starts Perl code, and a config never runs code")
        elif kind == "variable":
            raise ValueError(f"the Perl variable {value} cannot be translated")
        elif kind in ("group", "braced", "name"):
            if value not in pattern.groupindex and not (value.isdigit() and int(value) <= pattern.groups):
                raise ValueError(f"the replacement uses {token[0]}, but the pattern has no such group")
            kind = "group"
        elif kind == "octal":
            kind, value = "literal", chr(int(value, 8))
        elif kind == "control":
            kind, value = "literal", _CONTROLS[value]
        tokens.append((kind, value))
    return tuple(tokens)
