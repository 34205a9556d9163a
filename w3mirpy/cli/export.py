"""`w3mir export`: one file for Kiwix, a web archive or an analyser."""

from dataclasses import replace

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import counted, human_size, printable
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.settings import Verbosity
from w3mirpy.config.table import Flag

USAGE = (
    "w3mir export OUT [DIR...] [flags]\n\n"
    "Writes mirrors (by default this one) to one file. Its ending chooses the form:\n"
    "  .zim    for Kiwix, on phones and library servers\n"
    "  .wacz   for ReplayWeb.page and web archives\n"
    "  .jsonl  the text of each page and PDF, for search engines and analysers"
)
FLAGS = (Flag("label", argument="text", help="the title of a .zim or .wacz"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    if not (arguments.words and arguments.words[0]):
        raise ConfigError("name what to make:  w3mir export OUT.zim   (or OUT.wacz, or OUT.jsonl)")
    out, *folders = map(arguments.path, arguments.words)
    places = [replace(arguments.place, directory=folder) for folder in folders or [arguments.directory]]
    label = printable(arguments.options.get("label", "").strip())

    # Imported late, so that -h and a wrong flag do not wait for the libraries.
    from w3mirpy.jobs.export import write_export

    written = write_export(out, places, terminal, label=label)
    terminal.clear()
    if terminal.verbosity != Verbosity.QUIET:
        output(f"{arguments.words[0]}: {counted(written.pages, 'page')}, {human_size(out.stat().st_size)}")
    if written.problem:
        terminal.error(f"{out.name}: {written.problem}")
    return 3 if written.problem else 0
