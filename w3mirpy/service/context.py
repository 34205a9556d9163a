"""The parts of a running service, and the parameters through which routes get at them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from w3mirpy.service.copies import Copies
from w3mirpy.service.exports import DownloadLinks
from w3mirpy.service.runs import Runs
from w3mirpy.service.schedule import Schedule
from w3mirpy.service.shelf import Shelf
from w3mirpy.service.tasks import Tasks


@dataclass(frozen=True)
class Parts:
    shelf: Shelf
    runs: Runs
    schedule: Schedule
    tasks: Tasks
    copies: Copies
    links: DownloadLinks


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


Service = Annotated[Parts, Depends(_parts)]


def _folder(
    name: Annotated[str, fastapi.Path(description="The mirror's folder on the shelf.")], parts: Service
) -> Path:
    return parts.shelf.folder(name)


Folder = Annotated[Path, Depends(_folder)]

Line = Annotated[str, Field(pattern=r"^[^\x00-\x08\x0a-\x1f]*$", max_length=10_000)]
"""Text without line breaks or control characters."""


class Body(BaseModel):
    """A request's JSON. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", strict=True)
