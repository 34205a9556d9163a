"""What a config and a command line come to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from w3mirpy.scope.rules import Scope
from w3mirpy.version import __version__


class Entry(NamedTuple):
    """One directive as written, and where."""

    key: str
    value: str
    place: str
    folder: str = ""
    """What a relative file name in it is relative to."""


class Start(NamedTuple):
    url: str
    place: str


@dataclass(frozen=True)
class Credential:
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
    """The directives that may be recorded: none holds a secret."""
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
    disposition: str = "save"

    fix: bool = True
    noindex: bool = False
    fix_pdf: bool = False
    placeholders: bool = False
    offline: bool = False
    index_name: str = "index.html"
    names: str = "portable"
    header: str = ""
    remove_nomirror: bool = False
    umask: int | None = None

    verbosity: str = "brief"
    debug: int = 0

    max_files: int | None = None
    max_bytes: int | None = None
    max_time: float | None = None
    max_file_size: int | None = None
    connections: int = 4
    rate: int | None = None
    pause: float = 0
    timeout: float = 30
    retries: int = 3
    retry_pause: float = 1
    robot_rules: str = "on"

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

    history: int | None = None
    """How many snapshots to keep: 0 for all, None for no history."""
    warc: Path | None = None
    sign_key: Path | None = None
    timestamp_url: str = ""

    @property
    def one_off(self) -> bool:
        """Whether the run keeps no state."""
        by_hand = self.batch or bool(self.given_urls)
        return self.forecast or self.disposition != "save" or (by_hand and not self.recurse)

    @property
    def flat(self) -> bool:
        """Whether files are named by their last path segment alone."""
        return self.batch and not self.recurse
