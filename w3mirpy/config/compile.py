"""Turns entries into `Settings`, finding every problem in one go."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from w3mirpy.base.text import without_userinfo
from w3mirpy.config import preset_rules, presets, table, values
from w3mirpy.config.settings import Credential, Entry, RobotRules, Settings, Start
from w3mirpy.config.source import COMMAND_LINE
from w3mirpy.scope import perl, urls
from w3mirpy.scope.clues import clue_in_expression
from w3mirpy.scope.expressions import ExpressionLine
from w3mirpy.scope.preset import PresetRules
from w3mirpy.scope.rules import Area, Rewrite, Rule, Scope, type_test
from w3mirpy.scope.wildcard import clue_in_wildcard, compile_wildcard


class Compiler:
    """Builds `Settings` from entries. It raises nothing, but collects what is wrong in `problems`.

    Unless `secrets`, the directives that hold or need one are passed over.
    """

    def __init__(self, directory: Path, secrets: bool) -> None:
        self.directory = directory
        self.secrets = secrets
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.fields: dict[str, Any] = {}
        self.places: dict[str, str] = {}
        self.recordable: list[Entry] = []
        self.areas: list[Area] = []
        self.starts: list[Start] = []
        self.rules: list[Rule] = []
        self.type_rules: list[Rule] = []
        self.outside: list[Rule] = []
        self.rewrites: list[Rewrite] = []
        self.stripped: list[Entry] = []
        self.ignored_changes: list[ExpressionLine] = []
        self.preset = PresetRules()
        self.preset_folder = directory
        """What the name of a preset's file is relative to."""
        self.credentials: list[Credential] = []
        self.secret_files: list[Path] = []
        self._logins: list[dict[str, str]] = []

    def feed(self, entries: Iterable[Entry]) -> None:
        """Takes entries in order.

        A later value replaces an earlier one, unless only that came from the command line.
        """
        builders: dict[str, Callable[[Entry], None]] = {
            **dict.fromkeys(("URL", "Also", "Also-queue"), self._area),
            **dict.fromkeys(("Ignore", "Fetch", "Outside"), self._wildcard),
            **dict.fromkeys(("Ignore-RE", "Fetch-RE"), self._expression),
            **dict.fromkeys(("Ignore-Type", "Fetch-Type"), self._type_rule),
            **dict.fromkeys(("Auth-Domain", "Auth-User", "Auth-Passwd"), self._login_part),
            "Queue": self._start,
            "Apply": self._rewrite,
            "Strip-Query": self.stripped.append,
            "Ignore-Change": self._ignored_change,
            "Preset": self._preset_names,
        }
        # The user's own rules come first.
        for entry in sorted(entries, key=lambda entry: entry.is_of_preset):
            directive = table.directive_named(entry.key)
            if not directive:
                self._preset_line(entry)
                continue
            if directive.secret:
                entry = self._with_secret_files_found(entry)
            else:
                self.recordable.append(without_password(entry))
            if not self.secrets and (directive.secret or entry.key in ("Auth-Domain", "HTTP-Proxy")):
                continue
            try:
                if directive.words:
                    self._words(directive, entry)
                elif directive.parse:
                    self._value(directive, entry, directive.parse(entry.value))
                else:
                    builders[directive.name](entry)
            except ValueError as error:
                self.problems.append(f"{entry.place}: {directive.name}: {error}")

    def _with_secret_files_found(self, entry: Entry) -> Entry:
        """The entry with the full path in each `${file:PATH}`, which is relative to the config."""

        def found(match: re.Match[str]) -> str:
            self.secret_files.append(Path(entry.folder or self.directory) / values.path(match["file"]))
            return f"${{file:{self.secret_files[-1]}}}"

        return entry._replace(value=values.SECRET_FILE.sub(found, entry.value))

    def _set(self, field: str, value: object, place: str) -> None:
        if place == COMMAND_LINE or self.places.get(field) != COMMAND_LINE:
            self.fields[field], self.places[field] = value, place

    def _value(self, directive: table.Directive, entry: Entry, value: Any) -> None:
        if directive.repeats:
            self.fields[directive.field] = (*self.fields.get(directive.field, ()), value)
            self.places[directive.field] = entry.place
            return
        folder = self.directory if directive.name == "Cd" else Path(entry.folder or self.directory)
        if isinstance(value, Path):
            value = folder / value
        elif isinstance(value, tuple):
            value = tuple(folder / path for path in value)
        self._set(directive.field, value, entry.place)

    def _words(self, directive: table.Directive, entry: Entry) -> None:
        known = {name: word for word in directive.words for name in (word.name, *word.aliases)}
        for name in re.findall(r"[^\s,;]+", values.unquoted(entry.value).lower()):
            if name not in known:
                hint = values.suggestion(name, known) or f"; known are {', '.join(w.name for w in directive.words)}"
                self.problems.append(f"{entry.place}: {directive.name}: unknown word '{name}'{hint}")
            elif known[name].field:
                self._set(known[name].field, known[name].value, entry.place)

    def _url(self, value: str) -> str:
        """The URL proper. A user and password in it become a credential."""
        if not self.secrets:
            value = without_userinfo(value)
        address = values.url_with_userinfo(values.with_userinfo_from_environment(value))
        self.credentials += credentials_in(address)
        return urls.clean(address)

    def _start(self, entry: Entry) -> None:
        self.starts.append(Start(self._url(entry.value), entry.place))

    def _rewrite(self, entry: Entry) -> None:
        self.rewrites.append(Rewrite(perl.parse(values.unquoted(entry.value), "s"), entry.place))

    def _ignored_change(self, entry: Entry) -> None:
        self.ignored_changes.append(preset_rules.expression_line(entry))

    def _preset_names(self, entry: Entry) -> None:
        self._set("preset_names", presets.names_in(entry.value), entry.place)
        if self.places["preset_names"] == entry.place:
            self.preset_folder = Path(entry.folder or self.directory)

    def _preset_line(self, entry: Entry) -> None:
        self.recordable.append(entry)
        try:
            if entry.key in ("Skip", "Keep"):
                self.rules.append(preset_rules.rule_of(entry, self.preset, [start.url for start in self.starts]))
            else:
                self.preset = preset_rules.with_entry(self.preset, entry)
        except ValueError as error:
            self.problems.append(f"{entry.place}: {entry.key}: {error}")

    def _area(self, entry: Entry) -> None:
        address, directory = values.first_word(entry.value)
        url = self._url(address)
        prefix = urls.folder(url)
        if directory:
            directory = Path(os.path.normpath(values.path(directory.replace("\\", "/")))).as_posix()
        elif entry.key != "URL":
            _, host, path, _ = urls.split(prefix)
            directory = host.replace(":", "_") + unquote(path).rstrip("/")
        values.check_directory(directory, may_leave=entry.key == "URL")
        self.areas.append(Area(url, prefix, "" if directory == "." else directory, entry.place, entry.key == "URL"))
        if entry.key != "Also":
            self.starts.append(Start(url, entry.place))

    def _wildcard(self, entry: Entry) -> None:
        pattern = values.unquoted(entry.value)
        mended = re.sub(r"(?<=/) +(?=\*)|(?<=\*) +(?=/)", "", pattern)
        if mended != pattern:
            self.warnings.append(f"{entry.place}: the space in '{pattern}' looks like a slip; using '{mended}'")
        text = f"{entry.key}: {mended}"
        test = compile_wildcard(mended).match
        catch_all = not mended.strip("*")
        rules = self.outside if entry.key == "Outside" else self.rules
        rule = Rule(entry.key != "Ignore", text, entry.place, test, wildcard=True, catch_all=catch_all)
        rules.append(replace(rule, clue=clue_in_wildcard(mended)))

    def _expression(self, entry: Entry) -> None:
        expression = perl.parse(values.unquoted(entry.value), "m")
        text = f"{entry.key}: {expression.text}"
        clue = clue_in_expression(expression.pattern.pattern)
        self.rules.append(Rule(entry.key == "Fetch-RE", text, entry.place, expression.matches, clue=clue))

    def _type_rule(self, entry: Entry) -> None:
        pattern = values.unquoted(entry.value)
        if not all(word == "*" or "/" in word for word in pattern.replace(",", " ").split()):
            raise ValueError(f"expected a media type such as video/* or application/zip, not '{pattern}'")
        text = f"{entry.key}: {pattern}"
        self.type_rules.append(Rule(entry.key == "Fetch-Type", text, entry.place, type_test(pattern)))

    def _login_part(self, entry: Entry) -> None:
        if not self._logins or entry.key in self._logins[-1]:
            self._logins.append({"place": entry.place})
        # If the next line raises, the login must not be reported as lacking this part too.
        self._logins[-1][entry.key] = ""
        self._logins[-1][entry.key] = values.with_secrets(entry.value)

    def _auth_credentials(self) -> Iterable[Credential]:
        for login in self._logins:
            if missing := [key for key in ("Auth-User", "Auth-Passwd") if key not in login]:
                self.problems.append(f"{login['place']}: this login lacks {' and '.join(missing)}")
                continue
            host, _, realm = re.sub(r"^\w+://", "", values.unquoted(login.get("Auth-Domain", "*"))).partition("/")
            yield Credential(host.lower(), values.unquoted(realm) or "*", login["Auth-User"], login["Auth-Passwd"])

    def _root(self) -> Path:
        """The mirror's folder. A `URL` directory outside it takes its place, as nothing is written outside."""
        root = Path(os.path.normpath(self.fields.pop("cd", self.directory)))
        targets = {area: Path(os.path.normpath(root / area.directory)) for area in self.areas if area.primary}
        outside = {area: target for area, target in targets.items() if not target.is_relative_to(root)}
        try:
            new_root = Path(os.path.commonpath(list(outside.values()))) if outside else root
        except ValueError:
            self.problems.append(f"{list(outside)[-1].place}: URL: the directories of one mirror must be on one drive")
            return root
        for index, area in enumerate(self.areas):
            if area in targets:
                directory = targets[area].relative_to(new_root if area in outside else root).as_posix()
            else:
                directory = posixpath.normpath(area.directory)
            self.areas[index] = replace(area, directory="" if directory == "." else directory)
        return new_root

    def finish(self, **given: Any) -> Settings:
        """Returns the settings, with `given` as further fields. Call it once."""
        root = self._root()
        credentials = (*self._auth_credentials(), *self.credentials)
        depth = self.fields.pop("depth", None)
        settings = Settings(root, credentials=credentials, starts=tuple(self.starts), **self.fields, **given)
        if settings.lowercase:
            self.rules, self.outside = list(map(_ignoring_case, self.rules)), list(map(_ignoring_case, self.outside))
        # A start URL must stay the same whether or not the presets are known yet.
        by_the_user = Scope(strip_query=_parameters(entry for entry in self.stripped if not entry.is_of_preset))
        scope = Scope(
            tuple(self.areas),
            tuple(self.rules),
            tuple(self.type_rules),
            tuple(self.rewrites),
            outside=tuple(self.outside),
            strip_query=_parameters(self.stripped),
            recurse=settings.recurse,
            requisites=settings.requisites,
            render=settings.uses_browser,
            obey_nofollow=settings.robot_rules in (RobotRules.ON, RobotRules.PAGES_ONLY),
            logged_in=bool(settings.login) or isinstance(settings.cookies, Path),
            depth=depth,
            preset=self.preset,
            ignored_changes=tuple(self.ignored_changes),
        )
        return replace(
            settings,
            scope=scope,
            starts=tuple(Start(by_the_user.stripped(start.url), start.place) for start in self.starts),
            sitemaps=settings.sitemaps or settings.trust_sitemap or settings.trust_changes,
            entries=tuple(self.recordable),
            warnings=tuple(self.warnings),
        )


def _ignoring_case(rule: Rule) -> Rule:
    if not rule.wildcard:
        return rule
    _, _, wildcard = rule.text.partition(": ")
    return replace(rule, test=compile_wildcard(wildcard, ignore_case=True).match)


def _parameters(strip_query: Iterable[Entry]) -> re.Pattern[str] | None:
    """Returns a pattern for the parameters that these `Strip-Query` lines name, or None if there are none."""
    wildcards = (name for entry in strip_query for name in entry.value.replace(",", " ").split())
    names = "|".join(re.escape(name).replace(r"\*", "[^=]*") for name in wildcards)
    return re.compile(f"(?:{names})(?:=.*)?") if names else None


def credentials_in(address: str) -> list[Credential]:
    """Returns the user and password that a URL holds, as a list of one or none."""
    parts = urlsplit(address)
    if not parts.username:
        return []
    host, port = urls.host_and_port(urls.clean(address))
    return [Credential(f"{host}:{port}", "*", unquote(parts.username), unquote(parts.password or ""))]


def without_password(entry: Entry) -> Entry:
    """Returns the entry as it may be recorded: without a folder, and without the user and password of any URL."""
    # A proxy may be written without its scheme.
    pattern = r"^(\w+://)?.*@" if entry.key == "HTTP-Proxy" else r"(\w+://)[^/\s]*@"
    return Entry(entry.key, re.sub(pattern, r"\1", entry.value), entry.place)
