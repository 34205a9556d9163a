"""Every directive and flag, declared once. Parsing and help come from here, and a test holds the manual to it."""

from collections.abc import Callable
from dataclasses import dataclass

from w3mirpy.config import values as v


@dataclass(frozen=True)
class Word:
    """One word of a list such as `Options`. It sets the `Settings` field `field` to `value`."""

    name: str
    field: str
    help: str
    aliases: tuple[str, ...] = ()
    value: bool = True


@dataclass(frozen=True)
class Directive:
    """Sets the `Settings` field `field` to what `parse` gives.

    One with `words` is a list of them. One with neither builds on others, and `config.compile` knows how.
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

    @property
    def verbatim(self) -> bool:
        """Whether a `#` in the value starts no comment. A user's name is not recorded, but it is no secret."""
        return self.argument in ("html", "m/pattern/", "s/from/to/") or (self.secret and self.argument != "name")


@dataclass(frozen=True)
class Flag:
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
    Word("sitemaps", "sitemaps", "also fetch what the site's sitemaps list"),
    Word("trust-sitemap", "trust_sitemap", "as sitemaps, and skip pages whose lastmod is unchanged"),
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

D = Directive
DIRECTIVES = (
    D("URL", "url [dir]", "start here, and mirror what lies below"),
    D("Also", "url [dir]", "more scope, fetched where it is linked"),
    D("Also-queue", "url [dir]", "more scope, and a start URL", aliases=("Also-quene",)),
    D("Queue", "url", "another start URL inside the scope", aliases=("Quene",)),
    D("Options", "word, ...", "what kind of run", words=OPTIONS, aliases=("Option", "Fetch-options")),
    D("Fixup", "word, ...", "how links are rewritten", words=FIXUP),
    D("Include", "file", "read another config file here"),
    D("Ignore", "wildcard", "skip matching URLs"),
    D("Fetch", "wildcard", "fetch matching URLs, whatever later rules say"),
    D("Ignore-RE", "m/pattern/", "as Ignore, with a Perl expression"),
    D("Fetch-RE", "m/pattern/", "as Fetch, with a Perl expression"),
    D("Ignore-Type", "type", "keep no files of this media type"),
    D("Fetch-Type", "type", "keep files of this media type, whatever later rules say"),
    D("Apply", "s/from/to/", "rewrite URLs before scope and local name are decided"),
    D("Strip-Query", "name ...", "drop these query parameters"),
    D("Sitemap", "url", "also fetch what this sitemap lists", "sitemap_urls", v.url, repeats=True),
    D("Depth", "n", "most link hops from a start URL", "depth", v.count),
    D("Max-Files", "n", "stop after storing this many files", "max_files", v.positive(v.count)),
    D("Max-Bytes", "size", "stop after receiving this much", "max_bytes", v.positive(v.size)),
    D("Max-Time", "duration", "stop after this long", "max_time", v.positive(v.duration)),
    D("Max-File-Size", "size", "skip larger files", "max_file_size", v.positive(v.size)),
    D("Cd", "dir", "keep the mirror in this folder", "cd", v.path),
    D("Index-name", "name", "the file name for URLs that end in a slash", "index_name", v.file_name),
    D("Names", "portable|native", "which file names are allowed", "names", v.choice("portable", "native")),
    D("Umask", "mask", "permissions to withhold from new files", "umask", v.umask),
    D("Header", "html", "put this at the top of each page", "header", str),
    D("Remove-Nomirror", "on|off", "cut sections marked NOMIRROR", "remove_nomirror", v.boolean),
    D("File-Disposition", "save|stdout|forget", "where bodies go", "disposition", v.choice("save", "stdout", "forget")),
    D("Verbosity", "quiet|brief|chatty", "how much to say", "verbosity", v.choice("quiet", "brief", "chatty")),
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
        v.choice("on", "robots-txt-only", "pages-only", "off"),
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
    D("HTTP-Proxy-user", "name", "user for the proxy", "proxy_user", v.with_environment, secret=True),
    D(
        "HTTP-Proxy-passwd",
        "password",
        "that user's password",
        "proxy_password",
        v.with_environment,
        aliases=("HTTP-Proxy-password",),
        secret=True,
    ),
    D("Proxy-Options", "word, ...", "what to ask of caches", words=PROXY_OPTIONS),
    D("CA-File", "file", "also trust these certificate authorities", "ca_file", v.path),
    D("Client-Cert", "file [key]", "a client certificate, in PEM", "client_cert", v.paths),
    D("TLS-Verify", "on|off", "check servers' certificates", "tls_verify", v.boolean),
    D("IP-Version", "4|6", "use only this kind of address", "ip_version", v.choice("4", "6")),
    D("History", "on|off|n", "keep snapshots: all, or the last n", "history", v.history),
    D("WARC", "dir", "record the traffic there", "warc", v.path),
    D("Sign-Key", "file", "sign snapshots and discs with this SSH key", "sign_key", v.path),
    D("Timestamp-URL", "url", "have this RFC 3161 authority date them", "timestamp_url", v.url),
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


def directive_named(key: str) -> Directive | None:
    return _BY_NAME.get(key.lower())


def help_for(flag: Flag) -> str:
    directive = directive_named(flag.key)
    if flag.help or not directive:
        return flag.help
    return next((word.help for word in directive.words if word.name == flag.value), directive.help)
