"""Every directive and flag, declared once. Parsing and help come from here, and a test holds the manual to it."""

import enum
from collections.abc import Callable, Iterable
from typing import NamedTuple

from w3mirpy.config import values as v
from w3mirpy.config.settings import Disposition, Entry, NameStyle, RobotRules, Verbosity
from w3mirpy.config.templates import layout_line


class Affects(enum.Flag):
    """What must be done again when a directive is edited."""

    NOTHING = 0
    SCOPE = enum.auto()
    """Which URLs are fetched: an unfinished pass follows its links anew."""
    FILES = enum.auto()
    """How documents are rewritten: every file is made again."""


class Word(NamedTuple):
    """One word of a list such as `Options`. It sets the `Settings` field `field` to `value`."""

    name: str
    field: str
    help: str
    aliases: tuple[str, ...] = ()
    value: bool = True


class Directive(NamedTuple):
    """One key of the config. It sets the `Settings` field `field` to what `parse` gives.

    One with `words` takes a list of them. One with neither `parse` nor `words` has a method in `config.compile`.
    """

    name: str
    argument: str
    help: str
    field: str = ""
    parse: Callable[[str], object] | None = None
    words: tuple[Word, ...] = ()
    aliases: tuple[str, ...] = ()
    repeats: bool = False
    secret: bool = False
    """Never shown or recorded."""
    affects: Affects = Affects.NOTHING

    @property
    def verbatim(self) -> bool:
        """Whether a `#` in the value starts no comment. A user's name is not recorded, but it is no secret."""
        return self.argument in ("html", "m/pattern/", "s/from/to/") or (self.secret and self.argument != "name")


class Flag(NamedTuple):
    """Stands for the directive `key`, with `value` or the next argument. Without a key, the command acts on it."""

    name: str
    key: str = ""
    value: str = ""
    argument: str = ""
    help: str = ""
    aliases: tuple[str, ...] = ()


OPTIONS = (
    Word("recurse", "recurse", "follow links inside the scope"),
    Word("requisites", "requisites", "also fetch what pages need for display, from anywhere"),
    Word("render", "render", "also open pages in a browser, and fetch what they ask for and show"),
    Word("sitemaps", "sitemaps", "also fetch what the site's sitemaps list"),
    Word("trust-sitemap", "trust_sitemap", "as sitemaps, and skip pages whose lastmod is unchanged"),
    Word("trust-changes", "trust_changes", "ask only for what the site's list of changes names"),
    Word("remove", "remove", "delete files that have left the site or the scope"),
    Word("no-date-check", "no_date_check", "fetch everything again, changed or not"),
    Word("only-nonexistent", "only_nonexistent", "fetch only what the mirror lacks"),
    Word("list-urls", "list_urls", "print each document's links", ("list",)),
    Word("list-nonmirrored", "list_nonmirrored", "write the links that were not followed to .notmirrored"),
    Word("lowercase", "lowercase", "make local names lower case"),
    Word("batch", "batch", "save documents as served; without recurse, under flat names"),
    Word("read-urls", "read_urls", "with batch, read URLs from standard input", ("input-urls",)),
    Word("abs", "absolute_links", "make all links absolute"),
    Word("no-newline-conv", "", "accepted for old configs; newlines are never converted"),
)
FIXUP = (
    Word("run", "fix", "rewrite links after fetching", ("on", "yes", "true")),
    Word("off", "fix", "leave files as served until w3mfix is run", ("no", "false"), value=False),
    Word("noindex", "noindex", "let links to folders end in a slash"),
    Word("pdf", "fix_pdf", "rewrite links inside PDFs too"),
    Word("placeholders", "placeholders", "lead links that leave the mirror to a page naming the address"),
    Word("offline", "offline", "add the helper script that lets scripted sites work from disk"),
)
DISABLED_HEADERS = (
    Word("referer", "send_referer", "send no Referer", ("referrer",), value=False),
    Word("user", "", "accepted for old configs; From is never sent"),
)
PROXY_OPTIONS = (
    Word("refresh", "proxy_refresh", "make caches fetch afresh"),
    Word("revalidate", "proxy_revalidate", "make caches ask the server"),
    Word("no-store", "proxy_no_store", "ask caches to keep no copy"),
    Word("no-pragma", "proxy_no_pragma", "say refresh with Cache-Control, not Pragma"),
)

_SCOPE_AND_FILES = Affects.SCOPE | Affects.FILES

D = Directive
DIRECTIVES = (
    D("URL", "url [dir]", "start here, and mirror what lies below", affects=Affects.SCOPE),
    D("Also", "url [dir]", "more scope, fetched where it is linked", affects=Affects.SCOPE),
    D("Also-queue", "url [dir]", "more scope, and a start URL", aliases=("Also-quene",), affects=Affects.SCOPE),
    D("Queue", "url", "another start URL inside the scope", aliases=("Quene",), affects=Affects.SCOPE),
    D("Outside", "wildcard", "also fetch matching documents that pages link to", affects=_SCOPE_AND_FILES),
    D("Options", "word, ...", "what kind of run", words=OPTIONS, aliases=("Option", "Fetch-options")),
    D("Fixup", "word, ...", "how links are rewritten", words=FIXUP),
    D("Include", "file", "read another config file here"),
    D("Preset", "auto|none|name ...", "what a wiki, blog or the like needs"),
    D("Ignore", "wildcard", "skip matching URLs", affects=_SCOPE_AND_FILES),
    D("Fetch", "wildcard", "fetch matching URLs, whatever later rules say", affects=_SCOPE_AND_FILES),
    D("Ignore-RE", "m/pattern/", "as Ignore, with a Perl expression", affects=_SCOPE_AND_FILES),
    D("Fetch-RE", "m/pattern/", "as Fetch, with a Perl expression", affects=_SCOPE_AND_FILES),
    D("Ignore-Type", "type", "keep no files of this media type", affects=_SCOPE_AND_FILES),
    D("Fetch-Type", "type", "keep files of this media type, whatever later rules say", affects=_SCOPE_AND_FILES),
    D("Apply", "s/from/to/", "rewrite URLs before scope and local name are decided", affects=Affects.SCOPE),
    D("Strip-Query", "name ...", "drop these query parameters", affects=_SCOPE_AND_FILES),
    D("Ignore-Change", "m/pattern/", "a reply that differs only in what this matches is unchanged"),
    D(
        "Sitemap",
        "url",
        "also fetch what this sitemap lists",
        "sitemap_urls",
        v.url,
        repeats=True,
        affects=Affects.SCOPE,
    ),
    D("Depth", "n", "most link hops from a start URL", "depth", v.count, affects=Affects.SCOPE),
    D("Max-Files", "n", "stop after storing this many files", "max_files", v.positive(v.count)),
    D("Max-Bytes", "size", "stop after receiving this much", "max_bytes", v.positive(v.size)),
    D("Max-Time", "duration", "stop after this long", "max_time", v.positive(v.duration)),
    D("Max-File-Size", "size", "skip larger files", "max_file_size", v.positive(v.size)),
    D("Browser", "program", "the Chromium, Chrome or Edge for render", "browser", v.path),
    D("Render-Time", "duration", "how long render may explore one page", "render_time", v.positive(v.duration)),
    D("Cd", "dir", "keep the mirror in this folder", "cd", v.path),
    D("Index-name", "name", "the file name for URLs that end in a slash", "index_name", v.file_name),
    D("Names", "portable|native", "which file names are allowed", "names", v.member_of(NameStyle)),
    D("Layout", "[wildcard] template", "name matching files by a template", "layouts", layout_line, repeats=True),
    D("Umask", "mask", "permissions to withhold from new files", "umask", v.umask),
    D("Header", "html", "put this at the top of each page", "header", str, affects=Affects.FILES),
    D("Remove-Nomirror", "on|off", "cut sections marked NOMIRROR", "remove_nomirror", v.boolean),
    D("File-Disposition", "save|stdout|forget", "where bodies go", "disposition", v.member_of(Disposition)),
    D("Verbosity", "quiet|brief|chatty", "how much to say", "verbosity", v.member_of(Verbosity)),
    D("Debug", "n", "above 0, show each request", "debug", v.count),
    D("Connections", "n", "requests at a time to one host", "connections", v.positive(v.count)),
    D("Rate", "size", "most bytes a second", "rate", v.positive(v.rate)),
    D("Pause", "duration", "wait between requests to a host", "pause", v.duration),
    D("Timeout", "duration", "longest silence on a connection", "timeout", v.positive(v.duration)),
    D("Retries", "n", "further tries after a failure", "retries", v.count),
    D("Retry-Pause", "duration", "wait before the first retry; then it doubles", "retry_pause", v.duration),
    D(
        "Robot-Rules",
        "on|robots-txt-only|pages-only|off",
        "which of a site's wishes to obey",
        "robot_rules",
        v.member_of(RobotRules),
        affects=Affects.SCOPE,
    ),
    D("Agent", "text", "the User-Agent header", "agent", v.header_text),
    D("Contact", "url", "added to the User-Agent header", "contact", v.header_text),
    D("Initial-Referer", "url", "the Referer header for start URLs", "initial_referer", v.header_text),
    D("Disable-Headers", "word, ...", "headers not to send", words=DISABLED_HEADERS),
    D(
        "Request-Header",
        "Name: value",
        "a header to send",
        "request_headers",
        v.request_header,
        repeats=True,
        secret=True,
    ),
    D("Cookies", "on|off|file", "keep cookies, or start from a browser's cookies.txt", "cookies", v.cookies),
    D("Auth-Domain", "host[:port]/realm", "where the next user and password apply"),
    D("Auth-User", "name", "user for Basic, Digest or FTP login", secret=True),
    D("Auth-Passwd", "password", "that user's password", aliases=("Auth-password",), secret=True),
    D("Login", "url", "fill in and submit this page's form first", "login", v.url),
    D("Login-Field", "name=value", "a field of that form", "login_fields", v.login_field, repeats=True, secret=True),
    D("HTTP-Proxy", "host[:port]", "send requests through this proxy", "proxy", v.proxy),
    D("HTTP-Proxy-user", "name", "user for the proxy", "proxy_user", v.with_secrets, secret=True),
    D(
        "HTTP-Proxy-passwd",
        "password",
        "that user's password",
        "proxy_password",
        v.with_secrets,
        aliases=("HTTP-Proxy-password",),
        secret=True,
    ),
    D("Proxy-Options", "word, ...", "what to ask of caches", words=PROXY_OPTIONS),
    D("CA-File", "file", "also trust these certificate authorities", "ca_file", v.path),
    D("Client-Cert", "file [key]", "a client certificate, in PEM", "client_cert", v.paths),
    D("TLS-Verify", "on|off", "check servers' certificates", "tls_verify", v.boolean),
    D("IP-Version", "4|6", "use only this kind of address", "ip_version", v.choice("4", "6")),
    D("HTTP-Version", "1.1|2", "the newest protocol to speak", "http_version", v.choice("1.1", "2")),
    D("Every", "duration", "how often w3mir all --due and w3mir web update it", "every", v.positive(v.duration)),
    D("Title", "text", "the mirror's name on a disc and in an export", "title", v.title),
    D("History", "on|off|n", "keep snapshots: all, or the last n", "history", v.history),
    D("WARC", "dir", "record the traffic there", "warc", v.path),
    D("Sign-Key", "file", "sign snapshots, discs and WACZ files with this SSH key", "sign_key", v.path),
    D("Timestamp-URL", "url", "have this RFC 3161 authority date them", "timestamp_url", v.url),
)

_MATCH, _SUBSTITUTE = "m/pattern/", "s/from/to/"


def _preset_line(name: str, argument: str, help: str, field: str, affects: Affects) -> Directive:
    return D(name, argument, help, field, v.site_path if argument == "path" else None, repeats=True, affects=affects)


PRESET_DIRECTIVES = (
    D("Detect", _MATCH, "Preset: auto takes this preset if the start page matches"),
    D("Learn", _MATCH, "the named groups that match in the start page become values"),
    D("Set", "name = text", "a value, unless it is learnt"),
    D("Skip", _MATCH, "keep matching addresses out", affects=_SCOPE_AND_FILES),
    D("Keep", _MATCH, "fetch matching addresses in the scope, whatever they look like", affects=_SCOPE_AND_FILES),
    _preset_line("Skip-Guess", _MATCH, "do not try these names from scripts", "skipped_guesses", Affects.SCOPE),
    _preset_line("Own", _MATCH, "matching addresses are in the scope", "own", _SCOPE_AND_FILES),
    _preset_line("Same", _SUBSTITUTE, "ask for, and link to, this address instead", "same", _SCOPE_AND_FILES),
    _preset_line("Name", _SUBSTITUTE, "the folders and name of the file", "names", Affects.NOTHING),
    _preset_line("Redirect", _SUBSTITUTE, "a matching page stands for this address", "redirects", Affects.SCOPE),
    _preset_line("Gone", _MATCH, "a matching page says that there is no such page", "gone", Affects.SCOPE),
    _preset_line("Replace", _SUBSTITUTE, "change the markup of pages", "replacements", _SCOPE_AND_FILES),
    _preset_line("List", "path", "fetch what this page links to, but not the page", "lists", Affects.SCOPE),
    _preset_line("List-More", _SUBSTITUTE, "finds further lists in a list", "further_lists", Affects.SCOPE),
    _preset_line("Changes", "path", "the feed of recent changes", "feeds", Affects.NOTHING),
    _preset_line("Changed", _SUBSTITUTE, "turns an entry's link into its page's", "changed", Affects.NOTHING),
    D(
        "Ignore-Robots-Tags",
        "on|off",
        "disregard noindex and nofollow in pages",
        "ignores_robots_tags",
        v.boolean,
        affects=Affects.SCOPE,
    ),
)
"""The lines that only a preset may have. Their fields are those of `PresetRules`."""
ALSO_IN_PRESETS = (
    *("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type"),
    *("Strip-Query", "Ignore-Change"),
)

FLAGS = (
    Flag("r", "Options", "recurse"),
    Flag("R", "Options", "remove"),
    Flag("fa", "Options", "no-date-check"),
    Flag("fs", "Options", "only-nonexistent"),
    Flag("B", "Options", "batch"),
    Flag("I", "Options", "read-urls"),
    Flag("l", "Options", "list-urls"),
    Flag("lc", "Options", "lowercase"),
    Flag("abs", "Options", "abs"),
    Flag("nnc", "Options", "no-newline-conv"),
    Flag("s", "File-Disposition", "stdout", help="write documents to standard output"),
    Flag("f", "File-Disposition", "forget", help="keep nothing; with -r, a link check"),
    Flag("p", "Pause", argument="duration"),
    Flag("t", "Retries", argument="n"),
    Flag("rp", "Retry-Pause", argument="duration"),
    Flag("drr", "Robot-Rules", "off", help="disregard robots.txt"),
    Flag("ir", "Initial-Referer", argument="url"),
    Flag("agent", "Agent", argument="text"),
    Flag("umask", "Umask", argument="mask"),
    Flag("P", "HTTP-Proxy", argument="host:port"),
    Flag("pflush", "Proxy-Options", "refresh"),
    Flag("q", "Verbosity", "quiet", help="print errors only"),
    Flag("c", "Verbosity", "chatty", help="also mention what did not change or was skipped"),
    Flag("d", "Debug", argument="n"),
    Flag("e", argument="'Key: value'", help="give any directive"),
    Flag("cfgfile", argument="file", help="read this config instead of .w3mirrc"),
    Flag("C", argument="dir", help="work in this folder"),
    Flag("n", help="forecast files and bytes; write nothing"),
    Flag("force", help="apply changes that were held back, and make this config the mirror's"),
    Flag("v", help="print the version", aliases=("version",)),
    Flag("h", help="print this help", aliases=("help", "?")),
)

_BY_NAME = {name.lower(): directive for directive in DIRECTIVES for name in (directive.name, *directive.aliases)}
_IN_PRESETS = {directive.name.lower(): directive for directive in PRESET_DIRECTIVES} | {
    name.lower(): _BY_NAME[name.lower()] for name in ALSO_IN_PRESETS
}


def directive_named(key: str, *, in_preset: bool = False) -> Directive | None:
    """Returns the directive with this name or alias, in any letter case, or None."""
    return (_IN_PRESETS if in_preset else _BY_NAME).get(key.lower())


def affecting(what: Affects, entries: Iterable[Entry]) -> list[Entry]:
    """Returns the entries whose directive affects `what`."""
    directives = ((entry, directive_named(entry.key, in_preset=entry.is_of_preset)) for entry in entries)
    return [entry for entry, directive in directives if directive and what in directive.affects]


def help_for(flag: Flag) -> str:
    """Returns a flag's own help, or else that of the word or directive that it stands for."""
    directive = directive_named(flag.key)
    if flag.help or not directive:
        return flag.help
    return next((word.help for word in directive.words if word.name == flag.value), directive.help)
