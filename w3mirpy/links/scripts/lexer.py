"""Tells a script's code from its strings, comments and regular expressions, without parsing it."""

from w3mirpy.links.engine import compiled

_TOKENS = (
    rb"""(?P<string>"(?:[^"\\\n]++|\\\r?[\s\S])*+"|'(?:[^'\\\n]++|\\\r?[\s\S])*+')"""
    rb"|(?P<comment>//[^\n\r]*+|/\*(?:[^*]++|\*(?!/))*+\*/|<!--[^\n\r]*+|\A\#![^\n]*+)"
)
_NEXT = compiled(rb"""(?=["'`/<\#])(?:%s|["'`/])""" % _TOKENS)
_NEXT_IN_TEMPLATE = compiled(rb"""%s|["'`/{}]""" % _TOKENS)
_TEMPLATE_TEXT = compiled(rb"((?:[^`\\$]++|\\[\s\S]|\$(?!\{))*+)(`|\$\{)")
_EXPRESSION = compiled(rb"/((?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\])++)/[a-z]*+")
_BEFORE_EXPRESSION = compiled(
    rb"(?<![\w$.])(?:return|typeof|instanceof|in|of|new|delete|void|throw|case|do|else|yield|await|default)\Z"
)
_CONDITION = compiled(rb"(?:if|while|for)(?<![\w$.]if)(?<![\w$.]while)(?<![\w$.]for)\s*+(?=\()")
# Brackets, nested up to six deep.
_GROUP = compiled(rb"\((?:[^()]++|" * 6 + rb"(?!)" + rb")*+\)" * 6)
_LONGEST_CONDITION = 300


def last_before(code: bytes | bytearray, position: int) -> int:
    """Returns where the code before `position` ends, white space aside."""
    while position and code[position - 1] in b" \t\r\n":
        position -= 1
    return position


def _closes_condition(code: bytearray, end: int) -> bool:
    conditions = _CONDITION.finditer(code, max(end - _LONGEST_CONDITION, 0), end)
    return any(_GROUP.fullmatch(code, condition.end(), end) for condition in conditions)


def _divides(code: bytearray, slash: int) -> bool:
    end = last_before(code, slash)
    last = code[end - 1 : end]
    if last == b")":
        return not _closes_condition(code, end)
    if last.isalnum() or last >= b"\x80":
        return not _BEFORE_EXPRESSION.search(code, max(end - 11, 0), end)
    if not last:
        return False
    return last in b"]_$\"'`" or code.endswith((b"++", b"--"), 0, end)


def code_of(script: bytes) -> bytes | None:
    """Returns the script with all but its code and quotes blanked out, or None if it makes no sense.

    Everything stays at its offset.
    """
    code, position = bytearray(script), 0
    open_braces: list[int] = []  # for each `${` that we are in

    def blank(start: int, end: int) -> None:
        code[start:end] = b" " * (end - start)

    while token := (_NEXT_IN_TEMPLATE if open_braces else _NEXT).search(script, position):
        start, position = token.span()
        if token.lastgroup == "string":
            blank(start + 1, position - 1)
        elif token.lastgroup == "comment":
            blank(start, position)
        elif token[0] == b"/":
            if script.startswith(b"*", position):
                return None
            if _divides(code, start):
                continue
            if not (expression := _EXPRESSION.match(script, start)):
                return None
            position = expression.end()
            # It is a value like a string, and a slash after it divides.
            blank(start, position)
            code[start] = code[position - 1] = ord("`")
        elif token[0] == b"{":
            open_braces[-1] += 1
        elif token[0] == b"}" and open_braces[-1]:
            open_braces[-1] -= 1
        elif token[0] in b"`}" and (text := _TEMPLATE_TEXT.match(script, position)):
            if token[0] == b"}":
                open_braces.pop()
            if text[2] == b"${":
                open_braces.append(0)
            blank(*text.span(1))
            position = text.end()
        else:
            return None
    balanced = all(code.count(opener) == code.count(closer) for opener, closer in (b"()", b"[]", b"{}"))
    return bytes(code) if balanced else None
