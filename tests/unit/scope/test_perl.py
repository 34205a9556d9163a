"""Perl's expressions mean what they mean in Perl: the real one is the oracle."""

import json
import random
import subprocess

import pytest

from w3mirpy.base import limits
from w3mirpy.scope import perl

ORACLE = r"""
use JSON::PP; no warnings; local $/;
my ($expressions, $subjects) = @{decode_json(<STDIN>)};
print encode_json([map {
    my $code = eval(/^s/ ? "sub { \$_ = shift; $_\n; \$_ }" : "sub { \$_ = shift; ($_\n) ? \\1 : \\0 }");
    $code ? [map { my $subject = $_; local $_; $code->($subject) } @$subjects] : undef
} @$expressions]);
"""
SUBJECTS = [
    *(
        "",
        "a",
        "ab",
        "aab",
        "abab",
        "AB",
        "a|b",
        "a.b",
        "a-b",
        "a b",
        "a\tb",
        "a\n",
        "a\nb",
        "x{i}",
        "zzx",
        "a{2}",
        "]",
    ),
    *("http://h/a.gif", "http://h/A.GIF?x=1#f", "http://h:80/foo/bar/index.html", "a+b", "\\", "$", "foobar.cgi?a"),
]
WITH_SPACES = ["m/a b/x", "m/a\\ b # c/x", "m/a[ ]b/x", "m/a{ 2 }/", "m /a/", "s{a} {b}", "m/(?x) a b # c/"]
BY_HAND = r"""
m/.gif$/i  m~/.*/.*/.*/~  m/foobar.cgi\b/  m/\.jp(e)?g$/  m/\043/  m#a\.b#  m{a{2}}  m(a(b))  m[[ab]b]  m<a>  m!a!  /a/
m|a\|b|  m.a\.b.  m+a\+b+  m{a\{2\}}  m(a\(b\))  m'a$'  m'\Qa.b'  m,a\,b,  m/\/foo\//  m/\Qa.b\E$/  m/\Qa+b/
m/a\Z/  m/a\z/  m/\Aa/  m/a$/  m/a$/m  m/^b/m  m/a.b/s  m/a\Nb/  m/a\vb/  m/a\Vb/  m/a\hb/  m/a\Hb/  m/a\Rb/  m/x{i}/
m/x{e}/  m/a{,1}b/  m/^a{1,}b/  m/a{/  m/a}/  m/^{/  m/(a)\1/  m/(a)\g1/  m/(a)\g{-1}/  m/(?<n>a)\k<n>/  m/\m/
m/(?'n'a)\k{n}/  m/(?P<n>a)(?P=n)/  m/\x61\x{62}/  m/\o{141}/  m/\141/  m/\N{U+61}/  m/a\cIb/  m/[\w-.]b/  m/[a-\d]/
m/[]]/  m/[^]]/  m/[[]/  m/[[:upper:]]/  m/[[:^alpha:]]/  m/[a||b]/  m/[a&&b]/  m/[\b]/  m/[\141]/  m/[a\]]/
m/(?i)ab/  m/A(?i)b/  m/(?i:a)B/  m/(?^i:a)b/  m/(?-i)a/i  m/(?:(?i)a)b/  m/(?>a+)ab/  m/a++b/  m/a+?b/  m/(?<!a)b/
m/(?|(a)|(b))\1/  m/(a)?(?(1)b|x)/  m/(a(?1)?b)/  m/a(?#c)b/  m/\p{Lu}/  m/\pL\PL/  m/a(*FAIL)|x/  m/\Uab\E/  m/\LAB/
m/\$/  m/\\/  m/a$|x/  m/(a$)/  m/\Qa\E{2}/  m/[\Qa-c\E]b/  m/\Q\\E/  m/\y/  m/\18/  m/(a)\11/
s/\.gif$/.fif/  s~/foo/~/bar/~i  s~/index.html$~/Welcome.html~  s/\?/_/  s/a/b/g  s/a*/-/g  s/\b/|/g  s/(a)(b)/$2$1/
s/(a)/${1}0/  s/(a)/\1\1/  s/(?<n>a)/$+{n}!/  s/b/[$`|$&|$']/  s/(.*)/\U$1\E!x/  s/(.*)/\L$1/  s/(\w+)/\u$1/g
s/(\w+)/\u\L$1/  s/(\w+)/\L\u$1/  s/(.*)/\Q$1/  s/(a)|(b)/<$2>/g  s{a}{b}  s{a}/b/  s(a)<b>  s'a'$1'  s/a/\//  s/a/\$1/
s/a/\\/  s/a/\x41\x{42}\043/  s/a/\101/  s/a/\t/  s/a\Kb/x/  s/a//  s#a#b#  s/(a)(x)?/$+/  s/(.+)/\U\Q$1\Ex\Ey/
s{a}{\}}  s/(.+)/\Ux\LY$1\Ez/  s'a'\\\''  s/(.+)/\l\U$1/  s/a/\x4/  s/a/\N{U+42}\cA\e/  s/(a)/$1{/  s/(a)/$1.$1/
s/a/${&}/
""".split()

ATOMS = r"a b A . \. \w \W \d \s \S \h \N / - [ab] [^a] [\w-] [a-c.] \x61 \141 \Qa.\E x{ } ]".split()
ANCHORS = r"^ (?:$) \b \B \A \z \Z (?i) (?=a) (?!b) (?<=a) (?<!/)".split()
QUANTIFIERS = ["", "", "", "", "*", "+", "?", "*?", "+?", "++", "{2}", "{1,2}", "{,2}"]
REPLACEMENTS = r"x - $& $1 ${1} \U \L \u$& \l$& \E \. \\ \$".split()


def random_pattern(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.random()
        if kind < 0.2:
            parts.append(rng.choice(ANCHORS))
        elif kind < 0.4 and depth < 2:
            inner = "|".join(random_pattern(rng, depth + 1) for _ in range(rng.randint(1, 2)))
            parts.append(rng.choice(["(", "(?:", "(?i:", "(?>"]) + inner + ")" + rng.choice(["", "", "?"]))
        else:
            parts.append(rng.choice(ATOMS) + rng.choice(QUANTIFIERS))
    return "".join(parts)


def random_expressions(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        flags = "".join(rng.sample("imsx", rng.randint(0, 2)))
        if rng.random() < 0.5:
            yield f"m~{random_pattern(rng)}~{flags}"
        else:
            replacement = "x".join(rng.choices(REPLACEMENTS, k=3))
            yield f"s~({random_pattern(rng)})~{replacement}~{flags}{rng.choice(['', 'g'])}"


def ours(text):
    try:
        expression = perl.parse(text, "s" if text[0] == "s" else "m")
    except ValueError as error:
        return str(error)
    return [(expression.substitute if text[0] == "s" else expression.matches)(subject) for subject in SUBJECTS]


def differences(expressions):
    question = json.dumps([expressions, SUBJECTS])
    answers = json.loads(subprocess.check_output(["perl", "-e", ORACLE], input=question, text=True))
    assert sum(answer is None for answer in answers) < len(answers) / 10
    for text, theirs in zip(expressions, answers, strict=True):
        if theirs is not None and (got := ours(text)) != theirs:
            rows = zip(SUBJECTS, theirs, got, strict=False)
            yield text, got if isinstance(got, str) else next(row for row in rows if row[1] != row[2])


@pytest.mark.parametrize(
    "expressions", [BY_HAND + WITH_SPACES, list(random_expressions(1, 800))], ids=["by hand", "random"]
)
def test_agrees_with_perl(expressions):
    assert list(differences(expressions)) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s/a/b/e", "never runs code"),
        ("s/a/@{[ `id` ]}/", "never runs code"),
        ("s/a/${\\ time}/", "never runs code"),
        ("m/(?{ 1 })/", "embedded code"),
        ("m/(?[ a ])/", "extended character class"),
        ("m/a(*COMMIT)/", "(*COMMIT)"),
        (r"m/\b{wb}/", r"\b{wb}"),
        ("m/$host/", "$host"),
        ("s/a/$host/", "$host"),
        ("s/a/$2/", "no such group"),
        ("tr/a/b/", "tr///"),
        ("m/a", "no closing /"),
        ("s{a}", "no closing"),
        ("m/a/b/", "unescaped"),
        ("m/a/z", "flag 'z'"),
        ("m/a{2,1}/", "min repeat greater"),
        ("m/(a/", "bad regular expression"),
        ("m/\\x{110000}/", "bad regular expression"),
        ("m/" + "(" * 3000 + ")" * 3000 + "/", "too complex"),
        ("m/((a{60000}){60000}){60000}/", "repeats"),
        ("m/" + "a" * 1_000_000 + "/", "longer than"),
        (".gif", "such as m/pattern/"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_translated_is_refused_by_name(text, cause):
    with pytest.raises(ValueError) as refusal:
        perl.parse(text, "s" if text[0] in "st" else "m")
    assert cause in str(refusal.value)


def test_an_unclosed_class_of_many_brackets_is_refused():
    with pytest.raises(ValueError, match="unterminated"):
        perl.parse("m{a" + "[" * 60 + "b}", "m")


def test_endless_backtracking_times_out(monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        perl.parse(r"m/^(a|aa)+\1$/", "m").matches("a" * 200 + "!")
