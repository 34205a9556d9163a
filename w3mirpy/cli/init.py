"""`w3mir init`: writes a first config."""

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import without_userinfo
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config import values
from w3mirpy.jobs.init import init

USAGE = (
    "w3mir init URL\n\nWrites a commented .w3mirrc for mirroring URL, and a .gitignore that keeps only config files."
)
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    if not arguments.words:
        raise ConfigError("init needs the address to mirror, as in: w3mir init https://example.org/docs/")
    if any(not line.startswith("Verbosity:") for line in arguments.directives):
        raise ConfigError("init takes no directives; add them to the config that it writes")
    typed = arguments.addresses()[0]
    path = init(values.typed_url(typed), arguments.directory, arguments.config_file)
    if without_userinfo(typed) != typed:
        terminal.warning("the user and password were left out; see LOGINS in man w3mirrc")
    flags = [f" -{name} {arguments.options[name]}" for name in ("C", "cfgfile") if name in arguments.options]
    terminal.notice(
        f"wrote {platform.relative(path)}; now run  w3mir{''.join(flags)}  (with -n, it forecasts the size)"
    )
    return 0
