"""`w3mir explain`: why a URL is in the mirror or not. It uses no network and writes nothing."""

from collections.abc import Iterator

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import values
from w3mirpy.config.settings import Settings
from w3mirpy.jobs.explain import WouldFetch, WouldSkip, explain

USAGE = (
    "w3mir explain [URL ...]\n\nSays whether each URL would be fetched, which line decides, and its local name.\n"
    "Without a URL, checks the config and prints its rules."
)
FLAGS = ()

_LISTED_APART = (
    *("URL", "Also", "Also-queue", "Queue", "Apply"),
    *("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type", "Skip", "Keep"),
)


def run(arguments: Arguments, terminal: Terminal) -> int:
    asked = [values.typed_url(word) for word in arguments.addresses()]
    explanation = explain(arguments.place, asked)
    for warning in explanation.settings.warnings:
        terminal.warning(warning)
    lines = map(_line, explanation.answers) if asked else _compiled(explanation.settings)
    for line in lines:
        output(line)
    return 0


def _line(answer: WouldFetch | WouldSkip) -> str:
    if isinstance(answer, WouldSkip):
        return f"skip {answer.url}: {answer.reason} ({answer.detail})"
    line = f"fetch {answer.url} ({answer.detail}) -> {answer.local_name}"
    return f"{line}; {answer.caveat}" if answer.caveat else line


def _compiled(settings: Settings) -> Iterator[str]:
    scope = settings.scope
    sections = {
        "Start at": [f"{start.place}: {start.url}" for start in settings.starts],
        "Rewrite each URL, in this order": [*map(str, scope.rewrites)],
        "Scope, of which the first that fits decides": [
            f"{area.place}: {area.prefix} -> {area.directory or '.'}/" for area in scope.areas
        ],
        "Rules, of which the first that matches decides; no match means fetch": [*map(str, scope.rules)],
        "Rules on the media type": [*map(str, scope.type_rules)],
        "Settings": [f"{e.place}: {e.key}: {e.value}" for e in settings.entries if e.key not in _LISTED_APART],
    }
    for title, lines in sections.items():
        if lines:
            yield f"{title}:"
            yield from (f"  {line}" for line in lines)
