"""A clue may spare trying a rule only where the rule would not match."""

import contextlib
import random

import pytest

from w3mirpy.scope import perl
from w3mirpy.scope.clues import ByClue, clue_in_expression
from w3mirpy.scope.wildcard import clue_in_wildcard, compile_wildcard

LETTERS = [*"aaabbiK./ -", "İ", "ı", "\u212a", "é", "http://", "https://"]


def subjects(chance):
    return ["".join(chance.choices(LETTERS, k=chance.randrange(7))) for _ in range(60)]


def is_candidate(clue, subject):
    return bool(list(ByClue(["rule"], [clue]).candidates(subject)))


@pytest.mark.parametrize(
    ("expression", "clue"),
    [
        (r"m/part7x+$/", "part7"),
        (r"m{^https?://[^/]+/Docs/\d+\.(?:zip|tar)$}i", "/docs/"),
        (r"m/colou?r/", "colo"),
        (r"m/one|other/", ""),
        (r"m/a b +/x", ""),
        (r"m/ab{0,2}/", "a"),
    ],
)
def test_the_clue_of_an_expression(expression, clue):
    assert clue_in_expression(perl.parse(expression, "m").pattern.pattern) == clue


def test_the_clue_of_a_wildcard():
    clues = [clue_in_wildcard(each) for each in ("*/Part7/*.zip", "http://h/[ab]?", r"a\*b", "*")]
    assert clues == ["/part7/", "://h/", "a*b", ""]


def test_no_expression_matches_without_its_clue():
    parts = [*"aaabbbik.|*+?()^$ -/]}", "(?:", "(?=", "(?!", "(?i)", "(?x)", "{0}", "{0,2}", "{,1}", "[a|]", "[](]"]
    parts += [r"\.", r"\b", r"\x61", r"\141", r"\1", r"\(", r"\pL", "[[:alpha:])]", "(?#c)", r"\Qa*\E", "é", "#"]
    chance, with_clue = random.Random(1), 0
    for _ in range(3000):
        text = f"m~{''.join(chance.choices(parts, k=chance.randrange(1, 7)))}~{chance.choice(['', '', 'i', 'x'])}"
        with contextlib.suppress(ValueError):
            expression = perl.parse(text, "m")
            clue = clue_in_expression(expression.pattern.pattern)
            for subject in filter(expression.matches, subjects(chance) if clue else ()):
                assert is_candidate(clue, subject), (text, subject)
                with_clue += 1
    assert with_clue > 1000


def test_no_wildcard_matches_without_its_clue():
    chance, matched = random.Random(2), 0
    for _ in range(1000):
        pattern = "".join(chance.choices([*LETTERS, "*", "?", "[ab]", r"\?", "\\"], k=chance.randrange(1, 5)))
        test = compile_wildcard(pattern, ignore_case=chance.random() < 0.5).match
        for subject in filter(test, subjects(chance)):
            assert is_candidate(clue_in_wildcard(pattern), subject), (pattern, subject)
            matched += 1
    assert matched > 1000
