"""The signatures that tell whether the settings have changed since something was made.

If the same settings gave another signature, an upgrade would restart passes, and rename or rewrite files.
"""

import hashlib
from collections.abc import Iterable, Sequence

from w3mirpy.base.version import __version__
from w3mirpy.config import table
from w3mirpy.config.settings import Settings
from w3mirpy.config.table import Affects
from w3mirpy.links.model import SCANNER_VERSION, Header
from w3mirpy.scope.preset import PresetRules
from w3mirpy.scope.rules import Scope
from w3mirpy.store.state_model import Signature

ADOPTED_SCOPE = "adopted"
"""The scope signature of the pass that an adopted mirror is taken to have had."""


def scope_signature(settings: Settings) -> str:
    """Differs between configs that would fetch different URLs from the same site."""
    entries = [(entry.key, entry.value) for entry in table.affecting(Affects.SCOPE, settings.entries)]
    flags = settings.recurse, settings.requisites, settings.sitemaps, settings.lowercase, settings.offline
    if settings.render:
        entries.append(("Options", "render"))
    return hashlib.sha256(ascii((entries, flags)).encode()).hexdigest()[:16]


def names_signature(settings: Settings, scope: Scope) -> Signature:
    """Differs between configs that would name a document differently."""
    areas = [[area.key, area.directory] for area in scope.areas]
    rewrites = [rewrite.expression.text for rewrite in scope.rewrites]
    signature: Signature = [
        settings.names.value,
        settings.index_name,
        settings.lowercase,
        scope.requisites,
        areas,
        rewrites,
    ]
    if lines := (*scope.preset.own, *scope.preset.names):
        signature.append([*scope.preset.hosts, *(line.expression.text for line in lines)])
    if settings.layouts:
        lines_of_layout = [list(line) for line in settings.layouts]
        signature.append(["Layout", lines_of_layout, [rule.text for rule in scope.outside]])
    return signature


def unfinished_names_signature(settings: Settings) -> Signature:
    """Says that some documents could not be renamed yet."""
    return [settings.names.value]


def has_name_style(signature: Signature, settings: Settings) -> bool:
    """Whether a signature of names was made under the `Names` directive of these settings."""
    return signature[0] == settings.names.value


def is_of_native_names(signature: Signature | None) -> bool:
    return signature is not None and signature[:1] == ["native"]


def files_signature(settings: Settings, scope: Scope) -> Signature:
    """Differs between configs, and releases, that would make different files from the same record."""
    links = settings.noindex, settings.fix_pdf, settings.placeholders
    contents = settings.remove_nomirror, settings.absolute_links, settings.batch
    rules = [[entry.key, entry.value] for entry in table.affecting(Affects.FILES, settings.entries)]
    if settings.render:
        rules.append(["Options", "render"])
    return [__version__, *names_signature(settings, scope), *links, *contents, rules, settings.offline]


def scanner_id(finder_ids: Iterable[str], scope: Scope) -> str:
    """Differs whenever the same bytes would give other links."""
    finders = "".join(f"+{finder_id}" for finder_id in finder_ids if finder_id)
    stripped = scope.strip_query.pattern if scope.strip_query else ""
    return f"{SCANNER_VERSION}{finders}{stripped}{_preset_mark(scope.preset)}"


def _preset_mark(preset: PresetRules) -> str:
    if not preset.hosts:
        return ""
    parts = preset.hosts, preset.ignores_robots_tags, [line.expression.text for line in preset.same]
    return "+" + hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def headers_mark(headers: Sequence[Header]) -> str:
    """What follows the scanner's id in `urls.scanned` for a page whose headers have links. It changes when they do."""
    return "\n" + hashlib.sha256(ascii(list(headers)).encode()).hexdigest()[:16] if headers else ""


def without_headers(scanned: str) -> str:
    """The scanner's id alone."""
    return scanned.partition("\n")[0]


def had_headers(scanned: str) -> bool:
    """Whether links were read from any header."""
    return scanned != without_headers(scanned)


def has_headers(scanned: str, headers: Sequence[Header]) -> bool:
    """Whether links were read with these headers."""
    return scanned == without_headers(scanned) + headers_mark(headers)


def is_of_this_release(files: Signature) -> bool:
    """Whether this release made a signature of files."""
    return files[0] == __version__
