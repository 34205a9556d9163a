"""Which presets hold for a mirror, and the settings that follow from them."""

from dataclasses import dataclass, field, replace

from w3mirpy.base.errors import ConfigError
from w3mirpy.config import presets
from w3mirpy.config.compile import Compiler
from w3mirpy.config.preset_rules import SITE
from w3mirpy.config.settings import PRESET_PLACE, Entry, Preset, Settings
from w3mirpy.scope import urls


@dataclass(frozen=True)
class Recognition:
    """What the start page has told about a site. The record keeps it, so that only a run needs the network."""

    detected: str = ""
    """The preset that `auto` stands for. Empty if none fits."""
    detected_at: str = ""
    """The start URL for which that was decided. Empty if it has not been."""
    shipped: tuple[Preset, ...] = ()
    """The shipped presets in use, as they were when the mirror took them. A later release may have others."""
    hosts: tuple[str, ...] = ()
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    """What each preset has learnt."""


def presets_in_use(settings: Settings, recognition: Recognition) -> list[Preset]:
    available = {preset.name: preset for preset in (*settings.named_presets, *recognition.shipped)}
    names = (recognition.detected if name == presets.AUTO else name for name in settings.preset_names)
    return [available.get(name) or presets.read(name) for name in dict.fromkeys(names) if name]


def after_start_page(settings: Settings, before: Recognition, url: str, page: str) -> Recognition:
    """Returns what is known once the start URL has led to this page, at `url`.

    A value that the page does not give stays as it was, since the page may be a notice that the site is down.
    """
    start = settings.starts[0].url
    known = replace(before, shipped=()) if settings.force else before
    if presets.AUTO in settings.preset_names and (settings.force or before.detected_at != start):
        known = replace(known, detected=presets.detect(page), detected_at=start)
    in_use = presets_in_use(settings, known)
    return replace(
        known,
        shipped=tuple(preset for preset in in_use if not presets.is_file(preset.name)),
        hosts=tuple(dict.fromkeys([*before.hosts, urls.split(url)[1]])),
        values={preset.name: before.values.get(preset.name, {}) | presets.learn(preset, page) for preset in in_use},
    )


def with_presets(settings: Settings, recognition: Recognition) -> Settings:
    """Returns the settings with the presets' lines after the config's own. Raises ConfigError."""
    entries = [entry for entry in settings.entries if not entry.is_of_preset]
    if settings.starts and (in_use := presets_in_use(settings, recognition)):
        hosts = recognition.hosts or (urls.split(settings.starts[0].url)[1],)
        entries.append(Entry(SITE, " ".join(hosts), f"{PRESET_PLACE}{in_use[0].name}"))
        for preset in in_use:
            entries += presets.entries_of(preset, recognition.values.get(preset.name, {}))
    if tuple(entries) == settings.entries:
        return settings
    compiler = Compiler(settings.root, secrets=False)
    compiler.feed(entries)
    if compiler.problems:
        raise ConfigError(*compiler.problems)
    before = settings.scope
    scope = replace(
        compiler.finish().scope, areas=before.areas, render=before.render, is_for_import=before.is_for_import
    )
    return replace(settings, scope=scope, entries=tuple(entries))
