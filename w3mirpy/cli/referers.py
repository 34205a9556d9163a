"""`w3mir referers`: the link graph, in the form of the state files of w3mir 1.0.10."""

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import values
from w3mirpy.config.table import Flag
from w3mirpy.errors import MirrorError
from w3mirpy.scope import urls
from w3mirpy.store.graph import referers
from w3mirpy.store.store import reading

USAGE = "w3mir referers [--redirects] [URL]\n\nPrints who links to each URL of the mirror, as  URL <- REF REF"
FLAGS = (Flag("redirects", help="print the redirects instead, as  FROM -> TO"),)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    url = values.typed_url(arguments.words[0]) if arguments.words else ""
    key = url and urls.identity(url)
    with reading(arguments.mirror_root()) as store:
        if key and not store.record.find(key):
            raise MirrorError(f"nothing in the mirror links to {url}")
        if "redirects" in arguments.options:
            for doc in store.record.redirects():
                target = store.record.get(doc.target)
                if key in ("", doc.key, target.key):
                    output(f"{doc.url} -> {target.url}{doc.fragment}")
        else:
            for subject, is_start, sources in referers(store, key):
                output(f"{subject} <- {' '.join([''] * is_start + sources)}")
    return 0
