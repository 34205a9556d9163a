"""The user's .netrc, as people save it. The standard library's reader gives up on the whole file at one odd line."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import read_small_text
from w3mirpy.config.settings import Credential

_WORD = lazy(r'"((?:[^"\\]|\\.)*)"|((?:\\.|\S)+)')
_KEYWORDS = ("machine", "login", "user", "password", "account", "port", "protocol")
"""Each is followed by a value. Other programs use the last three."""
_MOST_PROBLEMS = 5


@dataclass
class Netrc:
    """What a .netrc holds."""

    logins: dict[str, Credential] = field(default_factory=dict)
    """By host, in lower case. The `default` entry is left out, as it would go to any site that asks."""
    problems: list[str] = field(default_factory=list)
    """What could not be read. They name lines, and never show them."""


def read_netrc() -> Netrc:
    """Reads the file that $NETRC names, or else ~/.netrc if there is one. Raises nothing."""
    named = os.environ.get("NETRC")
    usual = (os.path.expanduser(f"~/{name}") for name in platform.NETRC_NAMES)
    if not (found := named or next(filter(os.path.lexists, usual), None)):
        return Netrc()
    path = Path(os.path.expanduser(found))
    try:
        lines = read_small_text(path)
    except ValueError as error:
        return Netrc(problems=[f"{path}: {error}; no login in this .netrc is used"])
    odd_lines: list[int] = []
    machines: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for keyword, value in _pairs(lines, odd_lines):
        if keyword == "machine":
            entry = machines[value.lower()] = {}
        elif keyword == "default":
            entry = {}
        else:
            entry["login" if keyword == "user" else keyword] = value
    netrc = Netrc()
    for host, entry in machines.items():
        if entry:
            netrc.logins[host] = Credential(host, "*", entry.get("login", ""), entry.get("password", ""))
    for number in odd_lines[:_MOST_PROBLEMS]:
        netrc.problems.append(
            f"{path}:{number}: expected machine, login or password, each with a value, in a .netrc;"
            " put a value that has spaces in double quotes"
        )
    return netrc


def _pairs(lines: list[str], odd_lines: list[int]) -> Iterator[tuple[str, str]]:
    """Yields each keyword with its value, and adds the number of each line that makes no sense to `odd_lines`."""
    keyword = ""
    keyword_line = 0
    in_macro = False
    for number, line in enumerate(lines, 1):
        if in_macro:
            in_macro = bool(line.strip())
            continue
        for quoted, bare in _WORD.findall(line):
            word = re.sub(r"\\(.)", r"\1", quoted or bare)
            if keyword:
                yield keyword, word
                keyword = ""
            elif word.lower() in _KEYWORDS:
                keyword, keyword_line = word.lower(), number
            elif word.lower() == "default":
                yield "default", ""
            elif word.lower() == "macdef":
                in_macro = True
                break
            else:
                if not word.startswith("#"):
                    odd_lines.append(number)
                break
    if keyword:
        odd_lines.append(keyword_line)
