"""Compiles the lines that only a preset may have."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from w3mirpy.config import table, values
from w3mirpy.config.settings import Entry
from w3mirpy.scope import perl
from w3mirpy.scope.expressions import ExpressionLine
from w3mirpy.scope.preset import PresetRules
from w3mirpy.scope.rules import Rule

SITE = "Site"
"""The key of the line that we put before those of the presets. It names the site's hosts."""


def expression_line(entry: Entry) -> ExpressionLine:
    """Compiles a line whose value is an expression. Raises ValueError."""
    directive = table.directive_named(entry.key, in_preset=True)
    assert directive
    operator = directive.argument[0]
    return ExpressionLine(entry.key, perl.parse(values.unquoted(entry.value), operator), entry.place)


def with_entry(preset: PresetRules, entry: Entry) -> PresetRules:
    """Returns `preset` with one more line. Raises ValueError."""
    if entry.key == SITE:
        return replace(preset, hosts=tuple(entry.value.split()))
    directive = table.directive_named(entry.key, in_preset=True)
    if not directive or not directive.field:
        raise ValueError("this line cannot be compiled")
    value = directive.parse(entry.value) if directive.parse else expression_line(entry)
    if directive.repeats:
        value = (*getattr(preset, directive.field), value)
    return replace(preset, **{directive.field: value})  # type: ignore[arg-type]


def _applies(line: ExpressionLine, preset: PresetRules, spared: Collection[str], url: str) -> bool:
    return url not in spared and preset.first_matching((line,), url) is not None


def rule_of(entry: Entry, preset: PresetRules, start_urls: Collection[str]) -> Rule:
    """Compiles a `Skip` or `Keep` line. It says nothing about an address that the user has named. Raises ValueError."""
    line = expression_line(entry)
    text = f"{entry.key}: {line.expression.text}"
    return Rule(entry.key == "Keep", text, entry.place, partial(_applies, line, preset, frozenset(start_urls)))
