"""The forms that a mirror can be exported in."""

from enum import StrEnum
from pathlib import Path

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.extras import require_extra


class ExportForm(StrEnum):
    """By the ending of the file's name."""

    ZIM = ".zim"
    WACZ = ".wacz"
    JSONL = ".jsonl"


def export_form_of(out: Path) -> ExportForm:
    """Returns the form that a name asks for. Raises ConfigError if that is none, or if its extra is missing."""
    try:
        form = ExportForm(out.suffix.lower())
    except ValueError:
        endings = ", ".join(ExportForm)
        raise ConfigError(
            f"{out.name}: the name must end in one of {endings}; w3mir disc makes .iso and .zip"
        ) from None
    if form is ExportForm.ZIM:
        require_extra("zim", "a .zim file")
    return form
