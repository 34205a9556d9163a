"""Seals: the signature and the timestamp that lie beside a manifest or a disc's SHA256SUMS."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import printable, without_userinfo
from w3mirpy.config.settings import Settings

SIGNATURE = ".sig"
TIMESTAMP = ".tsr"
SUFFIXES = (SIGNATURE, TIMESTAMP)


@dataclass
class Seal:
    """A signature and a timestamp, as far as they were asked for and could be had."""

    files: dict[str, bytes] = field(default_factory=dict)
    """The contents of the files to put beside the data, by the suffix to add to its name."""
    problem: str = ""
    """Why a file that the config asks for is not among them."""


def _signature(data: bytes | Path, key: Path) -> bytes:
    from w3mirpy.outputs.seals import sshsig

    try:
        return sshsig.sign(data, key)
    except OSError as error:
        raise ValueError(f"Sign-Key: cannot read {key}: {error.strerror}") from None
    except ValueError as error:
        advice = "It must be an SSH private key that only you can read; ssh-add a key that has a passphrase"
        raise ValueError(f"Sign-Key: cannot sign with {key}: {printable(str(error)).rstrip('.')}. {advice}") from None


def _timestamp(data: bytes | Path, settings: Settings) -> bytes:
    from w3mirpy.outputs.seals import timestamp

    try:
        return timestamp.request_token(data, settings)
    except ValueError as error:
        raise ValueError(f"no timestamp from {without_userinfo(settings.timestamp_url)}: {error}") from None


def check_key(settings: Settings) -> None:
    """Raises ConfigError unless the configured key, if there is one, can sign now."""
    if settings.sign_key:
        try:
            _signature(b"w3mir: a trial of this key\n", settings.sign_key)
        except ValueError as error:
            places = [entry.place for entry in settings.entries if entry.key == "Sign-Key"]
            raise ConfigError(f"{places[-1]}: {error}" if places else str(error)) from None


def first_that_seals(configs: Iterable[Settings]) -> Settings | None:
    """Returns the first config that asks for a seal. Raises ConfigError if its key cannot sign."""
    found = next((config for config in configs if config.sign_key or config.timestamp_url), None)
    if found:
        check_key(found)
    return found


def seal(data: bytes | Path, settings: Settings) -> Seal:
    """Signs and dates the bytes, or the file, as far as the config asks and is possible."""
    files, problems = {}, []
    try:
        if settings.sign_key:
            files[SIGNATURE] = _signature(data, settings.sign_key)
    except ValueError as error:
        problems.append(str(error))
    try:
        if settings.timestamp_url:
            files[TIMESTAMP] = _timestamp(data, settings)
    except ValueError as error:
        problems.append(str(error))
    return Seal(files, "; ".join(problems))


def check_seal(data: bytes | Path, files: Mapping[str, bytes]) -> str:
    """Returns who signed and when it was dated, or nothing if `files` is empty.

    Raises ValueError if either does not fit `data`.
    """
    said = []
    if SIGNATURE in files:
        from w3mirpy.outputs.seals import sshsig

        said.append(f"signed by {sshsig.check(data, files[SIGNATURE])}")
    if TIMESTAMP in files:
        from w3mirpy.outputs.seals import timestamp

        said.append(f"timestamped {timestamp.check(data, files[TIMESTAMP])}")
    return ", ".join(said)
