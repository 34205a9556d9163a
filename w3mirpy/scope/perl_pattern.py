"""Perl's pattern syntax, respelled for the `regex` package where the two differ."""

import re
from collections.abc import Callable

from w3mirpy.base.patterns import lazy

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
CHARACTER_CODE = lazy(
    r"\\(?:x\{\s*(?P<hex>[0-9A-Fa-f]+)\s*\}|N\{U\+(?P<point>[0-9A-Fa-f]+)\}|x(?P<byte>[0-9A-Fa-f]{0,2})"
    r"|o\{(?P<octal>[0-7]+)\}|c(?P<control>[ -~]))"
)
_BACKREFERENCE = lazy(r"\\(?:g(-?\d+)|[gk]\{(-?\w+)\}|k<(\w+)>|k'(\w+)')")
_UNCHANGED_ESCAPE = lazy(r"\\(?:[pP]\{[^}]*\}|[pP]\w|N\{[A-Z][A-Z0-9 -]*\}|\d+)")
_QUANTIFIER = lazy(r"\{\s*(?:\d+\s*(?:,\s*\d*\s*)?|,\s*\d+\s*)\}")
_REFUSED = {
    r"\(\?\??\{|\(\*\{": "embedded code, (?{...})",
    r"\(\?\[": "an extended character class, (?[...])",
    r"\(\*(?!(?:FAIL|F|PRUNE|SKIP)\))[\w:]*": "the control verb {})",
    r"\\[bB]\{\w+\}": "the boundary {}",
    r"\\[CFlu]": "the escape {}",
    r"\$\{?[A-Za-z_]\w*": "the Perl variable {}",
}
_MOST_REPEATS = 200_000
SPANS: dict[str, Callable[[str], str]] = {
    "Q": lambda text: re.sub(r"[^\w\x80-\U0010ffff]", r"\\\g<0>", text),
    "U": str.upper,
    "L": str.lower,
}


def character(code: re.Match[str]) -> str:
    """Returns the character that a match of CHARACTER_CODE stands for. Raises ValueError if there is none."""
    if code["control"]:
        return chr(ord(code["control"].upper()) ^ 64)
    digits = code["octal"] or code["hex"] or code["point"] or code["byte"] or "0"
    number = int(digits, 8 if code["octal"] else 16)
    if number > 0x10FFFF:
        raise ValueError(f"bad regular expression: {code[0]} is no character")
    return chr(number)


def translate(source: str, extended: bool, interpolated: bool) -> str:
    """Returns a Perl pattern in the syntax of `regex`. Raises ValueError, naming what has no translation.

    `extended` is the `x` flag. `interpolated` is false between single quotes, where Perl leaves case escapes alone.
    """
    if interpolated:
        spans = r"\\([QUL])((?:\\[^E]|[^\\])*)(?:\\E)?|\\."
        source = re.sub(spans, lambda match: SPANS[match[1]](match[2]) if match[1] else match[0], source)
    result = ""
    position = 0
    groups = 0
    in_class = False
    while position < len(source):
        rest = source[position:]
        for shape, name in _REFUSED.items():
            if (not in_class or rest[0] == "\\") and (found := re.match(shape, rest)):
                raise ValueError(f"{name.replace('{}', found[0])} cannot be translated")
        if rest[0] == "\\":
            taken, given = _escape(rest, in_class, groups)
        elif in_class:
            posix_class = re.match(r"\[:\^?\w+:\]", rest)
            taken = posix_class[0] if posix_class else rest[0]
            given = r"\[" if taken == "[" else taken
            in_class = taken != "]"
        elif found := re.match(r"\[\^?\]?", rest):
            taken, given, in_class = found[0], found[0], True
        elif extended and rest[0] == "#":
            break
        else:
            taken, given = _construct(rest)
            if re.match(r"\((?![?*])|\(\?(?:P?<\w|')", rest):
                groups += 1
        result += given
        position += len(taken)
    _check_repeats(result)
    return result


def _check_repeats(pattern: str) -> None:
    """`regex` writes out a copy for each required repeat, so nested counts would take all memory."""
    # The size so far of the pattern and of each open group, and that of the part that a count would repeat.
    sizes = [0]
    last = 0
    for token in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]?|\{(\d+)[\d,]*\}|.", pattern, re.S):
        if token[0] == "(":
            sizes.append(0)
            continue
        if token[1]:
            last *= max(int(token[1]), 1)
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
        else:
            last = 1
        sizes[-1] += last
        if sizes[-1] > _MOST_REPEATS:
            raise ValueError(f"the expression repeats its parts more than {_MOST_REPEATS} times")


def _construct(rest: str) -> tuple[str, str]:
    """Returns what it takes from the start of `rest`, and the translation of that."""
    if found := _QUANTIFIER.match(rest):
        if any(int(number) > 65535 for number in re.findall(r"\d+", found[0])):
            raise ValueError(f"the quantifier {found[0]} is larger than Perl allows")
        return found[0], "".join(found[0].split())
    if found := re.match(r"\(\?\^([imsx]*)([:)])", rest):
        off = "".join(flag for flag in "imsx" if flag not in found[1])
        flags = f"{found[1]}-{off}" if off else found[1]
        return found[0], f"(?{flags}{found[2]}"
    if found := re.match(r"\(\?'(\w+)'", rest):
        return found[0], f"(?P<{found[1]}>"
    if found := re.match(r"\(\?#[^)]*\)", rest):
        return found[0], ""
    if (found := re.match(r"\(\?(?!R\))([A-Za-z][\w-]*)[:)]", rest)) and set(found[1]) - set("imsxau-"):
        raise ValueError(f"the modifier (?{found[1]}) cannot be translated")
    return rest[0], {"{": r"\{", "^": r"(?:^(?!(?<=\n)\Z))"}.get(rest[0], rest[0])


def _escape(rest: str, in_class: bool, groups: int) -> tuple[str, str]:
    """As `_construct`, for a backslash. `groups` is how many groups have been opened so far."""
    if found := CHARACTER_CODE.match(rest):
        return found[0], f"\\U{ord(character(found)):08x}"
    if (found := re.match(r"\\(?=([1-7]\d+))([0-7]{1,3})", rest)) and int(found[1]) > groups:
        return found[0], f"\\U{int(found[2], 8):08x}"
    if not in_class and (found := _BACKREFERENCE.match(rest)):
        group = found[found.lastindex or 1]
        if re.fullmatch("-[0-9]+", group):
            group = str(groups + 1 + int(group))
        return found[0], f"\\g<{group}>"
    if found := _UNCHANGED_ESCAPE.match(rest):
        return found[0], found[0]
    letter = rest[1:2]
    known = _ANYWHERE | (_INSIDE_CLASS if in_class else _OUTSIDE_CLASS)
    if letter in known:
        return rest[:2], known[letter]
    if letter in "NVgko":
        raise ValueError(f"the escape \\{letter} cannot be translated here")
    return rest[:2], letter if letter.isalpha() else rest[:2]
