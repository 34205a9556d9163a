"""`w3mir referers`: the link graph, in the form of the state files of w3mir 1.0.10."""

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import values
from w3mirpy.config.table import Flag
from w3mirpy.jobs.referers import redirects, referers

USAGE = "w3mir referers [--redirects] [URL]\n\nPrints who links to each URL of the mirror, as  URL <- REF REF"
FLAGS = (Flag("redirects", help="print the redirects instead, as  FROM -> TO"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    url = values.typed_url(arguments.addresses()[0]) if arguments.words else ""
    if "redirects" in arguments.options:
        for redirect in redirects(arguments.place, url):
            output(f"{redirect.url} -> {redirect.target}")
        return 0
    for each in referers(arguments.place, url):
        # The old state file gives a start URL an empty referer.
        sources = ["", *each.sources] if each.is_start else each.sources
        output(f"{each.url} <- {' '.join(sources)}")
    return 0
