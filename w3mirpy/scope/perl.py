"""Perl's `m//` and `s///`, translated for the `regex` package."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from w3mirpy import limits

if TYPE_CHECKING:
    import regex

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_VERTICAL = r"\n-\r\x85\u2028\u2029"
_OUTSIDE_CLASS = {
    "Z": r"(?=\n?\Z)",
    "z": r"\Z",
    "N": r"[^\n]",
    "H": r"[^\t\p{Zs}]",
    "v": f"[{_VERTICAL}]",
    "V": f"[^{_VERTICAL}]",
} | {letter: "\\" + letter for letter in "ABGKRXb"}
_INSIDE_CLASS = {"v": _VERTICAL, "b": r"\x08", "H": r"\P{Blank}"}
_ANYWHERE = {"e": r"\x1b", "E": "", "h": r"\p{Blank}"} | {letter: "\\" + letter for letter in "DSWadfnrstw"}
_CHARACTER_CODE = re.compile(
    r"\\(?:x\{\s*(?P<hex>[0-9A-Fa-f]+)\s*\}|N\{U\+(?P<point>[0-9A-Fa-f]+)\}|x(?P<byte>[0-9A-Fa-f]{0,2})"
    r"|o\{(?P<octal>[0-7]+)\}|c(?P<control>[ -~]))"
)
_BACKREFERENCE = re.compile(r"\\(?:g(-?\d+)|[gk]\{(-?\w+)\}|k<(\w+)>|k'(\w+)')")
_UNCHANGED_ESCAPE = re.compile(r"\\(?:[pP]\{[^}]*\}|[pP]\w|N\{[A-Z][A-Z0-9 -]*\}|\d+)")
_QUANTIFIER = re.compile(r"\{\s*(?:\d+\s*(?:,\s*\d*\s*)?|,\s*\d+\s*)\}")
_REFUSED = {
    r"\(\?\??\{|\(\*\{": "embedded code, (?{...})",
    r"\(\?\[": "an extended character class, (?[...])",
    r"\(\*(?!(?:FAIL|F|PRUNE|SKIP)\))[\w:]*": "the control verb {})",
    r"\\[bB]\{\w+\}": "the boundary {}",
    r"\\[CFlu]": "the escape {}",
    r"\$\{?[A-Za-z_]\w*": "the Perl variable {}",
}
_REPLACEMENT_TOKEN = re.compile(
    r"[$\\](?P<group>[1-9]\d*)|\$\{(?P<braced>\d+)\}|\$\+\{(?P<name>\w+)\}|\$(?P<special>[&`'])"
    r"|\\(?P<case>[ULEulQ])|(?P<variable>\$\{?[A-Za-z_]\w*)|\\(?P<octal>0[0-7]{0,2})"
    r"|\\x\{?(?P<hex>(?<=\{)[0-9A-Fa-f]{1,5}(?=\})|[0-9A-Fa-f]{2})\}?|\\?(?P<literal>.)",
    re.S,
)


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
        modes: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "Q": _quotemeta, "E": str}
        result, mode, once = "", "E", "E"
        for kind, value in self.replacement:
            if kind == "case":
                mode, once = (mode, value.upper()) if value in "ul" else (value, once)
                continue
            if kind == "special":
                value = {"&": match[0], "`": match.string[: match.start()], "'": match.string[match.end() :]}[value]
            elif kind == "group":
                value = match[int(value) if value.isdigit() else value] or ""
            if value := modes[mode](value):
                result += modes[once](value[0]) + value[1:]
                once = "E"
        return result


def parse(text: str, operator: str) -> Expression:
    """Compiles `m/…/flags` or `s/…/…/flags`, which a comment may follow. Raises ValueError."""
    import regex

    example = "m/pattern/" if operator == "m" else "s/pattern/replacement/"
    start = re.match(r"(?:(?:m|qr)\s*|(?=/))(?=[^\w\s])" if operator == "m" else r"s\s*(?=[^\w\s])", text)
    if not start:
        refusal = "tr/// is not supported; " if re.match(r"(tr|y)\W", text) else ""
        raise ValueError(f"{refusal}expected an expression such as {example}")
    opener = text[start.end()]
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
        pattern = regex.compile((f"(?{flags})" if flags else "") + _translate(source, "x" in flags))
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(f"bad regular expression: {getattr(error, 'msg', 'too complex')}") from None
    tokens = (("literal", replacement),) if opener == "'" else _replacement(replacement, pattern)
    return Expression(text[: position + len(tail[1])], pattern, tokens, "g" in tail[1])


def _quotemeta(text: str) -> str:
    return re.sub(r"[^\w\x80-\U0010ffff]", r"\\\g<0>", text)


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


def _translate(source: str, extended: bool) -> str:
    quoting: dict[str, Callable[[str], str]] = {"Q": _quotemeta, "U": str.upper, "L": str.lower}
    source = re.sub(r"\\([QUL])(.*?)(?:\\E|$)|\\.", lambda m: quoting[m[1]](m[2]) if m[1] else m[0], source)
    result, position, groups, in_class = "", 0, 0, False
    while position < len(source):
        rest = source[position:]
        for shape, name in _REFUSED.items():
            if (not in_class or rest[0] == "\\") and (found := re.match(shape, rest)):
                raise ValueError(f"{name.replace('{}', found[0])} cannot be translated")
        if rest[0] == "\\":
            taken, given = _escape(rest, in_class, groups)
        elif in_class:
            taken = given = found[0] if (found := re.match(r"\[:\^?\w+:\]", rest)) else rest[0]
            given = r"\[" if taken == "[" else given
            in_class = taken != "]"
        elif found := re.match(r"\[\^?\]?", rest):
            taken, given, in_class = found[0], found[0], True
        elif extended and rest[0] == "#":
            break
        else:
            taken, given = _construct(rest)
            groups += bool(re.match(r"\((?![?*])|\(\?(?:P?<\w|')", rest))
        result += given
        position += len(taken)
    return result


def _construct(rest: str) -> tuple[str, str]:
    if found := _QUANTIFIER.match(rest):
        if any(int(number) > 65535 for number in re.findall(r"\d+", found[0])):
            raise ValueError(f"the quantifier {found[0]} is larger than Perl allows")
        return found[0], "".join(found[0].split())
    if found := re.match(r"\(\?\^([imsx]*)([:)])", rest):
        off = "".join(flag for flag in "imsx" if flag not in found[1])
        return found[0], f"(?{found[1]}{'-' * bool(off)}{off}{found[2]}"
    if found := re.match(r"\(\?'(\w+)'", rest):
        return found[0], f"(?P<{found[1]}>"
    if found := re.match(r"\(\?#[^)]*\)", rest):
        return found[0], ""
    if (found := re.match(r"\(\?(?!R\))([A-Za-z][\w-]*)[:)]", rest)) and set(found[1]) - set("imsxau-"):
        raise ValueError(f"the modifier (?{found[1]}) cannot be translated")
    return rest[0], r"\{" if rest[0] == "{" else rest[0]


def _escape(rest: str, in_class: bool, groups: int) -> tuple[str, str]:
    if found := _CHARACTER_CODE.match(rest):
        if found["control"]:
            code = ord(found["control"].upper()) ^ 64
        else:
            code = int(found[found.lastgroup or "byte"] or "0", 8 if found["octal"] else 16)
        return found[0], f"\\U{code:08x}"
    if not in_class and (found := _BACKREFERENCE.match(rest)):
        group = found[found.lastindex or 1]
        return found[0], f"\\g<{groups + 1 + int(group) if re.fullmatch('-[0-9]+', group) else group}>"
    if found := _UNCHANGED_ESCAPE.match(rest):
        return found[0], found[0]
    letter = rest[1:2]
    known = _ANYWHERE | (_INSIDE_CLASS if in_class else _OUTSIDE_CLASS)
    if letter in known:
        return rest[:2], known[letter]
    if letter in "NVgko":
        raise ValueError(f"the escape \\{letter} cannot be translated here")
    return rest[:2], letter if letter.isalpha() else rest[:2]


def _replacement(source: str, pattern: regex.Pattern[str]) -> tuple[tuple[str, str], ...]:
    tokens = []
    for token in _REPLACEMENT_TOKEN.finditer(source):
        kind = token.lastgroup or "literal"
        value = token[kind]
        if kind == "variable":
            raise ValueError(f"the Perl variable {value} cannot be translated")
        if kind in ("group", "braced", "name"):
            if value not in pattern.groupindex and not (value.isdigit() and int(value) <= pattern.groups):
                raise ValueError(f"the replacement uses {token[0]}, but the pattern has no such group")
            kind = "group"
        elif kind in ("octal", "hex"):
            kind, value = "literal", chr(int(value, 8 if kind == "octal" else 16))
        tokens.append((kind, value))
    return tuple(tokens)
