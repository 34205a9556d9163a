"""Looks at a site for a short while, to say what a mirror of it would hold. It keeps nothing."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass

from w3mirpy.base.events import Observer
from w3mirpy.base.files import scratch_folder
from w3mirpy.base.stop import Stop
from w3mirpy.config.load import load
from w3mirpy.jobs.configs import config_path
from w3mirpy.jobs.mirror import MirrorRun
from w3mirpy.net.client import Client
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.outputs.report.findings import Outside, gather
from w3mirpy.outputs.report.sizes import kind_of
from w3mirpy.store.store import writing

_SHORT_LOOK = ("Max-Time: 12s", "Timeout: 10s", "Retries: 1")
_MOST_LISTED = 6


@dataclass
class Amount:
    """Some of the files."""

    name: str
    files: int = 0
    bytes: int = 0


@dataclass
class Estimate:
    """The result of `forecast`. Unless `is_whole`, time ran out with `queued` links yet to follow."""

    files: int
    bytes: int
    is_whole: bool
    queued: int
    omits_scripts: bool
    """The config has `render`, and a forecast runs no scripts, so what they fetch is not counted."""
    folders: list[Amount]
    """The largest of those directly below the start, by their URL."""
    kinds: list[Amount]
    outside: list[Outside]
    """The folders outside the scope that most links lead to."""


def estimate(config: str, observer: Observer) -> Estimate:
    """Runs a forecast under the config with this text. Raises ConfigError, and MirrorError if it cannot start."""
    with scratch_folder(None) as scratch:
        settings = load(scratch, config_path(scratch), _SHORT_LOOK, forecast=True, text=config)
        with contextlib.closing(Client(settings)) as client, writing(scratch, observer.warning) as store:
            MirrorRun(store, settings, observer, Stop()).run(client)
            return _sum_up(MirrorReader(store), omits_scripts=settings.render)


def _largest(sizes: dict[str, list[int]]) -> list[Amount]:
    amounts = (Amount(name, len(each), sum(each)) for name, each in sizes.items())
    return sorted(amounts, key=lambda amount: -amount.bytes)[:_MOST_LISTED]


def _sum_up(reader: MirrorReader, *, omits_scripts: bool) -> Estimate:
    state = reader.store.state
    top = state.areas[0].prefix
    folders: dict[str, list[int]] = defaultdict(list)
    kinds: dict[str, list[int]] = defaultdict(list)
    for resource in reader.copies():
        if resource.has_own_file:
            kinds[kind_of(resource.response.type)].append(resource.response.size)
            first, slash, _ = resource.url.partition("?")[0].removeprefix(top).partition("/")
            if slash and resource.url.startswith(top):
                folders[f"{top}{first}/"].append(resource.response.size)
    findings = gather(reader)
    outside = sorted((folder for host in findings.outside for folder in host.folders), key=lambda each: -each.links)
    return Estimate(
        findings.sizes.total.files,
        findings.sizes.total.bytes,
        is_whole=not state.unfinished_scope,
        queued=reader.store.frontier.size,
        omits_scripts=omits_scripts,
        folders=_largest(folders),
        kinds=_largest(kinds),
        outside=outside[:_MOST_LISTED],
    )
