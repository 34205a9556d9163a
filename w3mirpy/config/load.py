"""Finds the config, joins it with the command line, and checks that the whole makes sense."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import without_userinfo
from w3mirpy.config import presets, values
from w3mirpy.config.compile import Compiler
from w3mirpy.config.netrc import read_netrc
from w3mirpy.config.recognition import Recognition, with_presets
from w3mirpy.config.settings import Entry, Preset, Settings
from w3mirpy.config.source import COMMAND_LINE, MOST_PROBLEMS, ConfigReader, default_config
from w3mirpy.scope import roles

_ADDRESS_KEYS = ("URL", "Also", "Also-queue", "Queue", "Sitemap")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "ftp_proxy")

HOW_TO_START = (
    "there is no .w3mirrc here and no URL was given. To start a mirror:  w3mir init https://example.org/docs/"
    "  and then  w3mir   (w3mir -h lists the flags)"
)


def load(
    directory: Path,
    config_file: Path | None = None,
    directives: Iterable[str | Entry] = (),
    given_urls: Sequence[str] = (),
    *,
    fetching: bool = True,
    force: bool = False,
    forecast: bool = False,
    text: str | None = None,
) -> Settings:
    """Returns the settings for a run in `directory`. Raises ConfigError with every problem found.

    `directives` and `given_urls` come from the command line, and win over the config file. Unless `fetching`, secrets
    and the files that hold them need not be at hand. Any `text` is read in place of what the config file holds.
    """
    directory = directory.absolute()
    config_file = directory / config_file if config_file else default_config(directory)
    reader = ConfigReader(directory)
    flags: list[Entry] = []
    for each in directives:
        if isinstance(each, Entry):
            flags.append(each)
        else:
            flags += reader.line(each, COMMAND_LINE, directory)
    written = reader.file(config_file, text=text) if config_file else []
    given = [_url_entry(url) for url in given_urls]

    def compiled(entries: list[Entry]) -> tuple[Compiler, Settings]:
        compiler = Compiler(directory, fetching)
        compiler.feed([*flags, *entries, *given])
        names = tuple(without_userinfo(url) for url in given_urls)
        return compiler, compiler.finish(config_file=config_file, given_urls=names, force=force, forecast=forecast)

    compiler, settings = compiled(written)
    problems = reader.problems + compiler.problems
    # A config's secrets are for its own URL lines, not for whatever is typed in its folder.
    primary = [area for area in settings.scope.areas if area.primary]
    own = [area for area in primary if area.place != COMMAND_LINE] or primary
    if given and settings.one_off and not problems:
        # URLs given for a one-off stand in for the config's own. Its rules and logins still apply.
        compiler, alone = compiled([entry for entry in written if entry.key not in _ADDRESS_KEYS])
        settings = replace(alone, credentials=settings.credentials)
    settings = replace(settings, own_urls=tuple(area.declared for area in own))
    if settings.one_off and not settings.recurse:
        # A document that is asked for by hand is saved as it is, under its own name.
        settings = replace(settings, preset_names=())
    settings = replace(settings, named_presets=tuple(_named_presets(settings, compiler, problems)))
    preset_files = [
        compiler.preset_folder / values.path(name) for name in settings.preset_names if presets.is_file(name)
    ]
    cookies = [settings.cookies] if isinstance(settings.cookies, Path) else []
    named = [
        *reader.files,
        *preset_files,
        *compiler.secret_files,
        *cookies,
        *settings.client_cert,
        settings.ca_file,
        settings.sign_key,
        settings.warc,
    ]
    settings = replace(settings, named_files=tuple(path for path in named if path))
    if fetching:
        problems += _missing_files(settings, compiler.places)
        settings = replace(settings, warnings=(*settings.warnings, *read_netrc().problems))
    if not problems:
        problems += _contradictions(settings, compiler.places, fetching)
    if problems:
        raise ConfigError(*sorted(problems, key=_by_line)[:MOST_PROBLEMS])
    return with_presets(settings, Recognition())


def from_entries(root: Path, entries: Iterable[Sequence[str]], directives: Iterable[Entry] = ()) -> Settings:
    """Returns the settings that a run recorded, for the mirror that is now at `root`. Raises ConfigError."""
    compiler = Compiler(root, secrets=False)
    compiler.feed([*(Entry(*entry) for entry in entries), *directives])
    if compiler.problems:
        raise ConfigError(*compiler.problems)
    return replace(compiler.finish(), root=root)


def _named_presets(settings: Settings, compiler: Compiler, problems: list[str]) -> Iterator[Preset]:
    """Reads the presets that the config names, and adds what is wrong with them to `problems`."""
    for name in settings.preset_names:
        if name == presets.AUTO:
            continue
        try:
            preset = presets.read(name, compiler.preset_folder)
            if presets.is_file(name):
                trial = Compiler(settings.root, secrets=False)
                trial.feed(presets.entries_of(presets.with_stand_ins(preset), {}))
                problems += trial.problems
            yield preset
        except ValueError as error:
            problems.append(f"{compiler.places['preset_names']}: Preset: {error}")
        except ConfigError as error:
            problems += error.problems


def _url_entry(url: str) -> Entry:
    # In quotes, a space in the URL does not start the name of a folder.
    escaped = url.strip().replace('"', "%22")
    return Entry("URL", f'"{escaped}"', COMMAND_LINE)


def _by_line(problem: str) -> tuple[str, int]:
    name, _, rest = problem.partition(":")
    line = rest.partition(":")[0]
    return name, int(line) if line.isdecimal() else 0


def _missing_files(settings: Settings, places: dict[str, str]) -> Iterator[str]:
    for field, directive in (
        ("cookies", "Cookies"),
        ("ca_file", "CA-File"),
        ("client_cert", "Client-Cert"),
        ("sign_key", "Sign-Key"),
    ):
        value = getattr(settings, field)
        paths = value if isinstance(value, tuple) else (value,)
        for path in paths:
            if isinstance(path, Path) and not os.path.isfile(path):
                yield f"{places[field]}: {directive}: there is no file {path}"


def _contradictions(settings: Settings, places: dict[str, str], fetching: bool) -> Iterator[str]:
    if settings.read_urls and settings.recurse:
        yield f"{places['read_urls']}: read-urls (-I) cannot be combined with recurse (-r)"
    if fetching and bool(settings.login) != bool(settings.login_fields):
        place = places["login" if settings.login else "login_fields"]
        yield f"{place}: Login and Login-Field go together: one names the page, the other what to fill in"
    proxied = settings.proxy or any(os.environ[name] for name in os.environ if name.lower() in _PROXY_VARIABLES)
    if fetching and places.get("proxy_refresh") == COMMAND_LINE and not proxied:
        yield f"{COMMAND_LINE}: -pflush needs a proxy; name one with -P host:port"
    if not settings.starts and not (settings.batch and settings.read_urls):
        if settings.config_file:
            yield f"{settings.config_file.name}: no URL line; add one such as 'URL: https://example.org/docs/'"
        else:
            yield HOW_TO_START
    for start in settings.starts:
        verdict = settings.scope.judge(start.url, roles.START)
        if not verdict.fetch:
            cause = verdict.detail or verdict.reason
            yield f"{cause}: inconsistent configuration: this rejects the start URL {start.url} ({start.place})"
        elif not settings.scope.area_of(start.url):
            yield f"{start.place}: inconsistent configuration: {start.url} is outside every URL and Also line"
