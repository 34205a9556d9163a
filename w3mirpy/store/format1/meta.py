"""The keys of the table `meta`, and the JSON that each holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from w3mirpy.base.events import Tally
from w3mirpy.config.recognition import Recognition
from w3mirpy.config.settings import Entry, Preset
from w3mirpy.store.state_model import (
    AreaHistory,
    FullPass,
    LastRun,
    RecordedConfig,
    RobotsFile,
    ScriptFindings,
    Signature,
)

T = TypeVar("T")


def _as_it_is(value: Any) -> Any:
    return value


@dataclass
class Key(Generic[T]):
    name: str
    default: Callable[[], T]
    """Gives the value while the key is absent or null."""
    from_json: Callable[[Any], T] = _as_it_is
    to_json: Callable[[Any], object] = _as_it_is

    @property
    def annotation(self) -> Any:
        """The T of `Key[T](...)`, which Python notes on any instance that is not frozen."""
        return get_args(vars(self)["__orig_class__"])[0]


def _none() -> None:
    return None


def config_from_json(stored: dict[str, Any]) -> RecordedConfig:
    return RecordedConfig(stored["file"], tuple(stored["given"]), tuple(map(entry_from_json, stored["entries"])))


def config_to_json(config: RecordedConfig) -> dict[str, object]:
    return {"file": config.file, "given": config.given_urls, "entries": list(map(entry_to_json, config.entries))}


def entry_from_json(stored: list[str]) -> Entry:
    key, value, place, folder = stored
    return Entry(key=key, value=value, place=place, folder=folder)


def entry_to_json(entry: Entry) -> list[str]:
    return [entry.key, entry.value, entry.place, entry.folder]


def areas_from_json(stored: list[dict[str, Any]]) -> list[AreaHistory]:
    return [AreaHistory(area["declared"], area["directory"], area["prefix"], area["former"]) for area in stored]


def areas_to_json(areas: list[AreaHistory]) -> list[dict[str, object]]:
    return [
        {"declared": area.declared, "directory": area.directory, "prefix": area.prefix, "former": area.former_prefixes}
        for area in areas
    ]


def _robots_from_json(stored: dict[str, dict[str, Any]]) -> dict[str, RobotsFile]:
    return {
        origin: RobotsFile(
            file["status"], file["text"].encode("latin-1"), file["etag"], file["modified"], file["changed"]
        )
        for origin, file in stored.items()
    }


def _robots_to_json(files: dict[str, RobotsFile]) -> object:
    return {
        origin: {
            "status": file.status,
            "text": file.data.decode("latin-1"),
            "etag": file.etag,
            "modified": file.modified,
            "changed": file.changed,
        }
        for origin, file in files.items()
    }


def _scripts_from_json(stored: list[Any]) -> ScriptFindings:
    stamp, set_aside, notes, reads_pages = stored
    return ScriptFindings(stamp=stamp, set_aside=set_aside, notes=notes, reads_pages=reads_pages)


def _scripts_to_json(findings: ScriptFindings) -> object:
    return [findings.stamp, findings.set_aside, findings.notes, findings.reads_pages]


def _run_from_json(stored: dict[str, Any]) -> LastRun:
    tally = Tally(
        fetched=stored["fetched"],
        unchanged=stored["unchanged"],
        removed=stored["removed"],
        failed=stored["failed"],
        dead=stored["dead"],
        done=stored["done"],
        queued=stored["queued"],
        received=stored["received"],
    )
    return LastRun(tally, stored["began"], stored["seconds"], stored["exit"], stored["problems"])


def _run_to_json(run: LastRun) -> object:
    return {
        "fetched": run.tally.fetched,
        "unchanged": run.tally.unchanged,
        "removed": run.tally.removed,
        "failed": run.tally.failed,
        "dead": run.tally.dead,
        "done": run.tally.done,
        "queued": run.tally.queued,
        "received": run.tally.received,
        "began": run.began,
        "seconds": run.seconds,
        "exit": run.exit_code,
        "problems": run.problems,
    }


def _recognition_from_json(stored: dict[str, Any]) -> Recognition:
    shipped = tuple(Preset(name, tuple(map(entry_from_json, lines))) for name, lines in stored["shipped"].items())
    return Recognition(stored["detected"], stored["at"], shipped, tuple(stored["hosts"]), stored["values"])


def _recognition_to_json(recognition: Recognition) -> object:
    return {
        "detected": recognition.detected,
        "at": recognition.detected_at,
        "shipped": {preset.name: list(map(entry_to_json, preset.entries)) for preset in recognition.shipped},
        "hosts": recognition.hosts,
        "values": recognition.values,
    }


def _full_pass_from_json(stored: dict[str, int]) -> FullPass:
    return FullPass(stored["pass"], stored["began"])


def _full_pass_to_json(full_pass: FullPass) -> object:
    return {"pass": full_pass.number, "began": full_pass.began}


RUN_NUMBER = Key[int]("run", int)
PASS_NUMBER = Key[int]("pass", int)
TRAVERSAL_NUMBER = Key[int]("walk", int)
UNFINISHED_SCOPE = Key[str | None]("unfinished", _none)
APPLIED_SCOPE = Key[str | None]("applied", _none)
CONFIG = Key[RecordedConfig | None]("config", _none, config_from_json, config_to_json)
AREAS = Key[list[AreaHistory]]("areas", list, areas_from_json, areas_to_json)
ADOPTION_DONE = Key[bool]("adopted", bool)
ROBOTS_FILES = Key[dict[str, RobotsFile]]("robots", dict, _robots_from_json, _robots_to_json)
PACES = Key[dict[str, float]]("paces", dict)
NAMES_SIGNATURE = Key[Signature | None]("naming", _none)
DISK_RULES = Key[list[str]]("disk_rules", list)
FILES_SIGNATURE = Key[Signature | None]("view", _none)
PRERENDERED_SIGNATURE = Key[Signature | None]("drafts", _none)
PRERENDERED_ABSENT = Key[list[str]]("drafts_absent", list)
FIX_UNFINISHED = Key[bool]("unfixed", bool)
OFFLINE_FINGERPRINT = Key[str]("offline", str)
OFFLINE_NOTES = Key[list[str]]("notes", list)
SCRIPT_FINDINGS = Key[ScriptFindings | None]("scripts", _none, _scripts_from_json, _scripts_to_json)
LAST_RUN = Key[LastRun | None]("last_run", _none, _run_from_json, _run_to_json)
RECOGNITION = Key[Recognition | None]("presets", _none, _recognition_from_json, _recognition_to_json)
FULL_PASS = Key[FullPass | None]("full_pass", _none, _full_pass_from_json, _full_pass_to_json)
FEED_ENTRIES = Key[dict[str, list[str]]]("feeds", dict)
LOGGED_IN = Key[bool]("logged_in", bool)
SNAPSHOT_OF_LAST_RUN = Key[int | None]("last_run_snapshot", _none)

SNAPSHOT_KEY_PREFIX = "snapshot "
"""With a number after it, the key of the hashes of that snapshot's files."""
