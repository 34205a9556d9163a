"""What a config and a command line come to."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.version import __version__
from w3mirpy.config.templates import LayoutLine
from w3mirpy.scope import roles
from w3mirpy.scope.rules import Scope

DEFAULT_CONNECTIONS = 4
PRESET_PLACE = "preset "
"""Starts the place of a preset's line."""


class Disposition(StrEnum):
    """Where bodies go."""

    SAVE = "save"
    STDOUT = "stdout"
    FORGET = "forget"


class NameStyle(StrEnum):
    """Which file names are allowed: those of every system, or those of this one."""

    PORTABLE = "portable"
    NATIVE = "native"


class Verbosity(StrEnum):
    """How much a run says."""

    QUIET = "quiet"
    BRIEF = "brief"
    CHATTY = "chatty"


class RobotRules(StrEnum):
    """Which of a site's wishes are obeyed."""

    ON = "on"
    ROBOTS_TXT_ONLY = "robots-txt-only"
    PAGES_ONLY = "pages-only"
    OFF = "off"

    def applies_robots_txt_to(self, role: int) -> bool:
        """Tells whether robots.txt decides about a URL that is named in this role."""
        if self is RobotRules.PAGES_ONLY:
            return not role & roles.FOR_DISPLAY
        return self is not RobotRules.OFF


class Entry(NamedTuple):
    """One directive as written, with its file and line number as `place`. The order of the fields is stored."""

    key: str
    value: str
    place: str
    folder: str = ""
    """What a relative file name in it is relative to."""

    @property
    def is_of_preset(self) -> bool:
        return self.place.startswith(PRESET_PLACE)


class Preset(NamedTuple):
    """A preset's lines as written, before any value is filled in."""

    name: str
    entries: tuple[Entry, ...]

    @property
    def rules(self) -> list[tuple[str, str]]:
        """What the lines say, wherever in the file they stand."""
        return [(entry.key, entry.value) for entry in self.entries]


class Start(NamedTuple):
    """A URL that a run begins with, and the line that names it."""

    url: str
    place: str


@dataclass(frozen=True)
class Credential:
    """A user and password, and where they apply. A `realm` of `*` is any."""

    host: str
    """`host` or `host:port`, or `*` for the origins of the `URL` lines."""
    realm: str
    user: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Settings:
    """A checked config. Made by `load_config`; its fields are private."""

    root: Path
    config_file: Path | None = None
    given_urls: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()
    """The directives that may be recorded: none holds a secret. Those of the presets come last."""
    preset_names: tuple[str, ...] = ()
    named_presets: tuple[Preset, ...] = ()
    """The presets that the config names, as they are now. `config.recognition` decides which hold."""
    named_files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    starts: tuple[Start, ...] = ()
    own_urls: tuple[str, ...] = ()
    """Whose origins get `Request-Header` and the credentials of `Auth-Domain: *`."""
    force: bool = False
    forecast: bool = False

    recurse: bool = False
    requisites: bool = False
    sitemaps: bool = False
    trust_sitemap: bool = False
    trust_changes: bool = False
    render: bool = False
    browser: Path | None = None
    render_time: float = 20
    sitemap_urls: tuple[str, ...] = ()
    no_date_check: bool = False
    only_nonexistent: bool = False
    list_urls: bool = False
    list_nonmirrored: bool = False
    lowercase: bool = False
    remove: bool = False
    batch: bool = False
    read_urls: bool = False
    absolute_links: bool = False
    disposition: Disposition = Disposition.SAVE

    fix: bool = True
    noindex: bool = False
    fix_pdf: bool = False
    placeholders: bool = False
    offline: bool = False
    index_name: str = "index.html"
    names: NameStyle = NameStyle.PORTABLE
    layouts: tuple[LayoutLine, ...] = ()
    header: str = ""
    remove_nomirror: bool = False
    umask: int | None = None

    verbosity: Verbosity = Verbosity.BRIEF
    debug: int = 0

    max_files: int | None = None
    max_bytes: int | None = None
    max_time: float | None = None
    max_file_size: int | None = None
    connections: int | None = None
    """None if the config does not say, which lets HTTP/2 have more requests at a time."""
    http_version: str = "2"
    rate: int | None = None
    pause: float = 0
    timeout: float = 30
    retries: int = 3
    retry_pause: float = 1
    robot_rules: RobotRules = RobotRules.ON

    agent: str = f"w3mir/{__version__}"
    contact: str = ""
    initial_referer: str = ""
    send_referer: bool = True
    cookies: bool | Path = True
    credentials: tuple[Credential, ...] = field(default=(), repr=False)
    login: str = ""
    login_fields: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    request_headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    proxy: str = field(default="", repr=False)
    proxy_user: str = ""
    proxy_password: str = field(default="", repr=False)
    proxy_refresh: bool = False
    proxy_revalidate: bool = False
    proxy_no_store: bool = False
    proxy_no_pragma: bool = False
    ca_file: Path | None = None
    client_cert: tuple[Path, ...] = ()
    tls_verify: bool = True
    ip_version: str = ""

    every: float | None = None
    title: str = ""

    history: int | None = None
    """How many snapshots to keep: 0 for all, None for no history."""
    warc: Path | None = None
    sign_key: Path | None = None
    timestamp_url: str = ""

    @property
    def connections_a_host(self) -> int:
        return self.connections or DEFAULT_CONNECTIONS

    @property
    def one_off(self) -> bool:
        """Whether the run keeps no state."""
        by_hand = self.batch or bool(self.given_urls)
        return self.forecast or self.disposition is not Disposition.SAVE or (by_hand and not self.recurse)

    @property
    def uses_browser(self) -> bool:
        """A forecast fetches too little for one, and a run that only hands on bodies has no use for one."""
        return self.render and not (self.forecast or self.flat or self.disposition is Disposition.STDOUT)

    @property
    def flat(self) -> bool:
        """Whether files are named by their last path segment alone."""
        return self.batch and not self.recurse
