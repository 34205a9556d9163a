"""The config language: values, mistakes, precedence and includes."""

import os
import random

import pytest

from w3mirpy.base.errors import ConfigError
from w3mirpy.config import table
from w3mirpy.config.load import from_entries, load
from w3mirpy.scope.wildcard import compile_wildcard

START = "URL: http://h/d/\nOptions: recurse\n"


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def loaded(text, *directives, urls=()):
        (tmp_path / ".w3mirrc").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path, None, directives, urls)

    return loaded


@pytest.fixture
def problems(loaded):
    def problems(*arguments):
        with pytest.raises(ConfigError) as refusal:
            loaded(*arguments)
        return list(refusal.value.problems)

    return problems


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("Retries: 10", "retries", 10),
        ("Pause: 09", "pause", 9),
        ("Pause: 1,5", "pause", 1.5),
        ("Pause: 2 m", "pause", 120),
        ("Umask: 077", "umask", 0o77),
        ("Umask: 0x12", "umask", 0o22),
        ("Max-Bytes: 1.5 M", "max_bytes", 1572864),
        ("Rate: 200k/s", "rate", 204800),
        ("tls-verify : No", "tls_verify", False),
        ("Robot-Rules: false", "robot_rules", "off"),
        ("History: 5", "history", 5),
        ("History: on", "history", 0),
        ("Option: list", "list_urls", True),
        ("Proxy-Options: refresh, no-pragma", "proxy_no_pragma", True),
        ("Agent: Mozilla/3.01 (X11; I)  # old", "agent", "Mozilla/3.01 (X11; I)"),
        ("Header: <b>no. # 1</b>", "header", "<b>no. # 1</b>"),
        ("HTTP-Proxy: cache:3128", "proxy", "http://cache:3128"),
        ("HTTP-Proxy-user: me  # mine", "proxy_user", "me"),
        ("HTTP-Proxy-passwd: a #b", "proxy_password", "a #b"),
    ],
)
def test_values(loaded, line, field, value):
    assert getattr(loaded(START + line), field) == value


@pytest.mark.parametrize(
    ("line", "prefix", "directory"),
    [
        ("URL: example.org", "http://example.org/", ""),
        ("URL: localhost:8000/a/b.html#top", "http://localhost:8000/a/", ""),
        ("URL: HTTPS://Bücher.example/ My Books", "https://xn--bcher-kva.example/", "My Books"),
        ('URL: <http://h/a b/> "x  y"  # why', "http://h/a%20b/", "x  y"),
        ("URL: http://h/ a\\b\\", "http://h/", "a/b"),
        ("URL: http://h/ //elsewhere", "http://h/", ""),
        ("URL: http://h/ .", "http://h/", ""),
        ("Also-quene: http://h:81/i/", "http://h:81/i/", "h_81/i"),
    ],
)
def test_addresses_and_directories(loaded, line, prefix, directory):
    (area,) = loaded(line).scope.areas
    assert (area.prefix, area.directory) == (prefix, directory)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Ignroe: x", "did you mean 'Ignore'?"),
        ("Options: recures", "did you mean 'recurse'?"),
        ("Ignore *.gif", "a colon is missing"),
        ("http://h/", "put 'URL: ' before it"),
        ("Depth:", "needs a value"),
        ("Depth: -1", "whole number"),
        ("Max-Files: 1,000", "ambiguous"),
        ("Max-Bytes: lots", "a size such as"),
        ("Connections: 0", "more than 0"),
        ("Umask: 099", "octal"),
        ("Ignore: [a", "no closing"),
        ("Ignore: [z-a]", "bad character range"),
        ("Ignore-Type: mp4", "media type"),
        ("Index-name: ../x", "plain file name"),
        ("Also: file:///etc/", "only http, https and ftp"),
        ("Also: http://x/ ../up", "inside the mirror"),
        ("Also: http://x/ .git/hooks", "not a place"),
        ("Queue: http://elsewhere/", "inconsistent configuration"),
        ("Ignore: /d/", "inconsistent configuration"),
        ("Apply: s/a/b/e", "never runs code"),
        ("Auth-User: me", "lacks Auth-Passwd"),
        ("Login: http://h/login", "go together"),
        ("Login-Field: pw=${W3MIR_UNSET}", "W3MIR_UNSET is not set"),
        ("CA-File: gone.pem", "there is no file"),
        pytest.param("CA-File: " + "x" * 300, "there is no file", id="long name"),
        ("HTTP-Proxy: socks5://p:1", "expected host:port"),
        ("Include: gone", "cannot be read"),
        ("Include: .w3mirrc", "in a loop"),
    ],
)
def test_a_mistake_is_named_with_its_line(problems, line, cause):
    (problem,) = problems(START + line)
    assert problem.startswith(".w3mirrc:3: ")
    assert cause in problem


def test_all_mistakes_come_at_once_in_order(problems):
    found = problems("Depth: x\nUlr: http://h/\n\nOptions: a, b\n")
    assert [problem.split(":")[1] for problem in found] == ["1", "2", "4", "4"]


@pytest.mark.parametrize(
    "line",
    [
        "hunter2",
        "Auth-Passwd hunter2",
        "Login-Field: hunter2",
        "Request-Header: hunter2",
        "Also: http://me:hunter2/x@h/",
        "Also: http://me:hunter2@h:x/",
        "HTTP-Proxy: me:hunter2@h:x",
    ],
)
def test_a_mistake_does_not_show_a_secret(problems, line):
    assert "hunter2" not in str(problems(START + line))


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\x89PNG\r\n\x1a\n\0\0", "binary"), (b"#" * (11 << 20), "10 MB")], ids=len
)
def test_what_is_no_config_is_refused(problems, data, cause):
    assert cause in problems(data)[0]


def test_the_command_line_beats_the_file(loaded):
    settings = loaded(START + "Pause: 1\nPause: 2\nRetries: 1\nRetries: 2\nIgnore: *.gif", "Pause: 3", "Fetch: a.gif")
    assert (settings.pause, settings.retries) == (3, 2)
    assert [settings.scope.judge(f"http://h/d/{name}.gif").fetch for name in "ab"] == [True, False]


def test_flushing_needs_a_proxy(loaded, problems, monkeypatch):
    assert "-pflush needs a proxy" in problems(START, "Proxy-Options: refresh")[0]
    assert loaded(START, "Proxy-Options: refresh", "HTTP-Proxy: p:1").proxy_refresh
    monkeypatch.setenv("http_proxy", "p:1")
    assert loaded(START, "Proxy-Options: refresh").proxy_refresh


def test_an_include_is_relative_to_its_file_and_keeps_its_lines(loaded, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/a").write_text("Include: b\n")
    (tmp_path / "shared/b").write_text("# pictures\nIgnore: *.gif\n")
    assert loaded(START + "Include: shared/a").scope.judge("http://h/d/x.gif").detail == "shared/b:2: Ignore: *.gif"


def test_recorded_entries_hold_no_secret_and_give_the_same_scope(loaded, tmp_path, monkeypatch):
    monkeypatch.setenv("PW", "hunter2/@")
    settings = loaded(
        "URL: http://me:${PW}@h/d/ d\nAlso: ftp://me:hunter2@f/\nHTTP-Proxy: me:hunter2@p:1\nIgnore: *.gif\n"
        "Auth-User: me\nAuth-Passwd: hunter2\nRequest-Header: X: hunter2\nLogin: h/in\nLogin-Field: p=hunter2"
    )
    assert [each.password for each in settings.credentials] == ["hunter2", "hunter2/@", "hunter2"]
    assert "hunter2" not in repr(settings)
    assert from_entries(tmp_path, settings.entries).scope == settings.scope


def test_no_value_gives_a_traceback(loaded):
    rng = random.Random(1)
    pieces = [*"m/s{}[]()\\*?$@:#'\"<>.,-~%0 9ß²٣\t", "http://", "${", "on", "1e9", "..", "h/", "\\Q", "[::1]"]
    outcomes = set()
    for directive in table.DIRECTIVES:
        for _ in range(25):
            try:
                loaded(f"{START}{directive.name}: {''.join(rng.choices(pieces, k=rng.randint(1, 6)))}")
                outcomes.add("loaded")
            except ConfigError:
                outcomes.add("refused")
    assert outcomes == {"loaded", "refused"}


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        ("*.gif", "a.gif a.gif.html z.html?f=a.gif", "A.GIF agif"),
        ("x?y", "x/y x?y", "xy"),
        ("x\\?y", "x?y", "x/y"),
        ("a+b", "a+b", "aab"),
        ("v[0-9]", "v7", "vx v-"),
        ("v[!0-9]", "v7 v!", "vx"),
        ("v[^0-9]", "v7 v^", "vx"),
        ("/*/*/*/*/", "a/b/", "a/b"),
        ("https://h/a", "a", "b"),
        ("*a" * 50 + "*b", "a" * 50 + "b", "a" * 5000),
    ],
    ids=lambda value: value[:12],
)
def test_wildcards(pattern, hits, misses):
    matches = compile_wildcard(pattern).match
    assert [path for path in f"{hits} {misses}".split() if matches(f"http://h/{path}")] == hits.split()
