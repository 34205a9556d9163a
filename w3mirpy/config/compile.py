"""Turns entries into `Settings`, finding every problem in one go."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from w3mirpy.config import table, values
from w3mirpy.config.settings import Credential, Entry, Settings, Start
from w3mirpy.config.source import COMMAND_LINE
from w3mirpy.scope import perl, urls
from w3mirpy.scope.rules import Area, Rewrite, Rule, Scope, type_test
from w3mirpy.scope.wildcard import compile_wildcard
from w3mirpy.text import without_userinfo


class Compiler:
    """Feed it the command line's entries, then the file's: the first source to set a value keeps it."""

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
        self.rewrites: list[Rewrite] = []
        self.stripped: list[str] = []
        self.credentials: list[Credential] = []
        self._logins: list[dict[str, str]] = []

    def feed(self, entries: Iterable[Entry]) -> None:
        builders: dict[str, Callable[[Entry], None]] = {
            **dict.fromkeys(("URL", "Also", "Also-queue"), self._area),
            **dict.fromkeys(("Ignore", "Fetch"), self._wildcard),
            **dict.fromkeys(("Ignore-RE", "Fetch-RE"), self._expression),
            **dict.fromkeys(("Ignore-Type", "Fetch-Type"), self._type_rule),
            **dict.fromkeys(("Auth-Domain", "Auth-User", "Auth-Passwd"), self._login_part),
            "Queue": lambda entry: self.starts.append(Start(self._url(entry.value), entry.place)),
            "Apply": lambda entry: self.rewrites.append(
                Rewrite(perl.parse(values.unquoted(entry.value), "s"), entry.place)
            ),
            "Strip-Query": lambda entry: self.stripped.extend(entry.value.replace(",", " ").split()),
        }
        for entry in entries:
            directive = table.directive_named(entry.key)
            assert directive
            if not directive.secret:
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

    def _area(self, entry: Entry) -> None:
        address, directory = values.first_word(entry.value)
        url = self._url(address)
        prefix = urls.folder(url)
        if directory:
            directory = os.path.normpath(values.path(directory.replace("\\", "/")))
        elif entry.key != "URL":
            _, host, path, _ = urls.split(prefix)
            directory = host.replace(":", "_") + unquote(path).rstrip("/")
        if entry.key != "URL" and (os.path.isabs(directory) or ".." in directory.split("/")):
            raise ValueError(f"the directory must lie inside the mirror, and '{directory}' does not")
        if {".w3mir", ".git", ".referers"} & set(directory.lower().split("/")):
            raise ValueError(f"'{directory}' is not a place for mirrored files")
        self.areas.append(Area(url, prefix, "" if directory == "." else directory, entry.place, entry.key == "URL"))
        if entry.key != "Also":
            self.starts.append(Start(url, entry.place))

    def _wildcard(self, entry: Entry) -> None:
        pattern = values.unquoted(entry.value)
        mended = re.sub(r"(?<=/) +(?=\*)|(?<=\*) +(?=/)", "", pattern)
        if mended != pattern:
            self.warnings.append(f"{entry.place}: the space in '{pattern}' looks like a slip; using '{mended}'")
        text, test = f"{entry.key}: {mended}", compile_wildcard(mended).match
        self.rules.append(Rule(entry.key == "Fetch", text, entry.place, test, True, not mended.strip("*")))

    def _expression(self, entry: Entry) -> None:
        expression = perl.parse(values.unquoted(entry.value), "m")
        text = f"{entry.key}: {expression.text}"
        self.rules.append(Rule(entry.key == "Fetch-RE", text, entry.place, expression.matches))

    def _type_rule(self, entry: Entry) -> None:
        pattern = values.unquoted(entry.value)
        if not all(word == "*" or "/" in word for word in pattern.replace(",", " ").split()):
            raise ValueError(f"expected a media type such as video/* or application/zip, not '{pattern}'")
        text = f"{entry.key}: {pattern}"
        self.type_rules.append(Rule(entry.key == "Fetch-Type", text, entry.place, type_test(pattern)))

    def _login_part(self, entry: Entry) -> None:
        if not self._logins or entry.key in self._logins[-1]:
            self._logins.append({"place": entry.place})
        self._logins[-1][entry.key] = ""
        self._logins[-1][entry.key] = values.with_environment(entry.value)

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
        targets = [Path(os.path.normpath(root / area.directory)) for area in self.areas]
        outside = [target for target in targets if not target.is_relative_to(root)]
        new_root = Path(os.path.commonpath(outside)) if outside else root
        for index, (area, target) in enumerate(zip(self.areas, targets, strict=True)):
            directory = target.relative_to(new_root if target in outside else root).as_posix()
            self.areas[index] = replace(area, directory="" if directory == "." else directory)
        return new_root

    def finish(self, **given: Any) -> Settings:
        root = self._root()
        credentials = (*self._auth_credentials(), *self.credentials)
        depth = self.fields.pop("depth", None)
        settings = Settings(root, credentials=credentials, starts=tuple(self.starts), **self.fields, **given)
        for index, rule in enumerate(self.rules):
            if settings.lowercase and rule.wildcard:
                self.rules[index] = replace(rule, test=compile_wildcard(rule.text.partition(": ")[2], True).match)
        names = "|".join(re.escape(name).replace(r"\*", "[^=]*") for name in self.stripped)
        scope = Scope(
            tuple(self.areas),
            tuple(self.rules),
            tuple(self.type_rules),
            tuple(self.rewrites),
            strip_query=re.compile(f"(?:{names})(?:=.*)?") if names else None,
            recurse=settings.recurse,
            requisites=settings.requisites,
            obey_nofollow=settings.robot_rules in ("on", "pages-only"),
            logged_in=bool(settings.login) or isinstance(settings.cookies, Path),
            depth=depth,
        )
        return replace(
            settings,
            scope=scope,
            starts=tuple(Start(scope.stripped(start.url), start.place) for start in self.starts),
            sitemaps=settings.sitemaps or settings.trust_sitemap,
            entries=tuple(self.recordable),
            warnings=tuple(self.warnings),
        )


def credentials_in(address: str) -> list[Credential]:
    parts = urlsplit(address)
    if not parts.username:
        return []
    host, port = urls.host_and_port(urls.clean(address))
    return [Credential(f"{host}:{port}", "*", unquote(parts.username), unquote(parts.password or ""))]


def without_password(entry: Entry) -> Entry:
    pattern = r"^(\w+://)?.*@" if entry.key == "HTTP-Proxy" else r"(\w+://)[^/\s]*@"
    return Entry(entry.key, re.sub(pattern, r"\1", entry.value), entry.place)
