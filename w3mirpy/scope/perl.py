"""Perl's `m//` and `s///`, translated for the `regex` package."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from w3mirpy import limits
from w3mirpy.scope.perl_pattern import CHARACTER_CODE, SPANS, character, translate

if TYPE_CHECKING:
    import regex

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LONGEST = 50_000
_REPLACEMENT_TOKEN = re.compile(
    r"(?:\$|\\(?![0-7]{2}))(?P<group>[1-9]\d*)|\$\{(?P<braced>\d+)\}|\$\+\{(?P<name>\w+)\}"
    r"|\$(\{)?(?P<special>[&`'+])(?(4)\})|\\(?P<case>[ULEulQ])|(?P<code>[@$]\{\s*[\[\\])|(?P<variable>\$\{?[A-Za-z_]\w*)"
    r"|\\(?P<octal>[0-7]{1,3})|\\(?P<control>[aefnrt])|\\?(?P<literal>.)",
    re.S,
)
_CONTROLS = dict(zip("aefnrt", "\a\x1b\f\n\r\t", strict=True))
_CASES: dict[str, Callable[[str], str]] = {
    **SPANS,
    "u": lambda text: text[:1].upper() + text[1:],
    "l": lambda text: text[:1].lower() + text[1:],
}


@dataclass(frozen=True)
class Expression:
    """A compiled expression. Its methods raise TimeoutError when it backtracks without end."""

    text: str
    pattern: regex.Pattern[str]
    replacement: tuple[tuple[str, str], ...] = ()
    everywhere: bool = False

    def matches(self, subject: str) -> bool:
        return self.pattern.search(subject, timeout=limits.EXPRESSION_SECONDS) is not None

    def substitute(self, subject: str) -> str:
        count = 0 if self.everywhere else 1
        return self.pattern.sub(self._expand, subject, count=count, timeout=limits.EXPRESSION_SECONDS)

    def _expand(self, match: regex.Match[str]) -> str:
        cases, texts = [""], [""]

        def end(wanted: str) -> None:
            while any(case in wanted for case in cases[1:]):
                ended, text = cases.pop(), texts.pop()
                texts[-1] += _CASES[ended](text)
                if ended in wanted:
                    return

        for kind, value in self.replacement:
            if kind != "case":
                texts[-1] += _piece(match, kind, value)
                continue
            end({"E": "ULQ", "U": "UL", "L": "UL"}.get(value, ""))
            if value != "E":
                cases.append(value)
                texts.append("")
        while cases[1:]:
            end(cases[-1])
        return texts[0]


def _piece(match: regex.Match[str], kind: str, value: str) -> str:
    if kind == "group":
        return match[int(value) if value.isdigit() else value] or ""
    if kind == "special":
        last = next((group for group in reversed(match.groups()) if group is not None), "")
        return {"&": match[0], "`": match.string[: match.start()], "'": match.string[match.end() :], "+": last}[value]
    return value


def parse(text: str, operator: str) -> Expression:
    """Compiles `m/…/flags` or `s/…/…/flags`, which a comment may follow. Raises ValueError."""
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
        position = len(text) - len(text[position:].lstrip()) if opener in _CLOSERS else position - 1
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
    try:
        pattern = regex.compile((f"(?{flags})" if flags else "") + translate(source, "x" in flags, interpolated))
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
        depth += -1 if token[0] == closer else token[0] == opener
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
        if token.re is CHARACTER_CODE:
            kind, value = "literal", character(token)
        elif kind == "code":
            raise ValueError(f"{value} starts Perl code, and a config never runs code")
        elif kind == "variable":
            raise ValueError(f"the Perl variable {value} cannot be translated")
        elif kind in ("group", "braced", "name"):
            if value not in pattern.groupindex and not (value.isdigit() and int(value) <= pattern.groups):
                raise ValueError(f"the replacement uses {token[0]}, but the pattern has no such group")
            kind = "group"
        elif kind in ("octal", "control"):
            kind, value = "literal", _CONTROLS.get(value) or chr(int(value, 8))
        tokens.append((kind, value))
    return tuple(tokens)
