"""Lists and makes mirrors, and starts and steers their runs."""

from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import Field

from w3mirpy.config import values
from w3mirpy.jobs import control
from w3mirpy.jobs.status import inspect
from w3mirpy.jobs.status_model import Status
from w3mirpy.service.context import Body, Folder, Line, Service

router = APIRouter(tags=["mirrors"])


class Plan(Body):
    """An address, and config lines to add to those that `w3mir init` writes for it."""

    url: Line
    lines: list[Line] = Field([], max_length=200)


class NewMirror(Plan):
    """A plan, and the name of its folder."""

    name: Line


class Start(Body):
    """With `force`, the run applies changes that would be held back."""

    force: bool = False


class Skip(Body):
    """The `url` of a download, as `active` lists it."""

    url: Line


@router.get("/mirrors")
def list_mirrors(service: Service) -> list[Status]:
    """Every mirror on the shelf, by name."""
    return [service.schedule.status_of(folder) for folder in service.shelf.folders()]


@router.post("/mirrors", status_code=201)
def create_mirror(new: NewMirror, service: Service, response: Response) -> Status:
    """Makes a folder as `w3mir init` does. 409 if it exists, and 422 for a bad name, URL or line."""
    folder = service.shelf.create(new.name, new.url, new.lines)
    response.headers["Location"] = f"/api/mirrors/{quote(folder.name)}"
    return inspect(folder).status


@router.get("/mirrors/{name}")
def get_mirror(folder: Folder, service: Service) -> Status:
    """How the mirror stands, as `w3mir status --json` says it."""
    return service.schedule.status_of(folder)


@router.post("/mirrors/{name}/start", status_code=202)
def start(folder: Folder, service: Service, options: Start | None = None) -> Status:
    """Starts or resumes a run, which outlives the service. 409 if one is running, and 422 for a bad config."""
    service.runs.start(inspect(folder), force=bool(options and options.force))
    return inspect(folder).status


@router.post("/mirrors/{name}/pause", status_code=202)
def pause(folder: Folder) -> Status:
    """Asks the run to stop as on Ctrl-C. The service leaves the mirror alone until it is started. 409 with no run."""
    mirror = inspect(folder)
    control.pause(mirror)
    return mirror.status


@router.post("/mirrors/{name}/restart", status_code=202)
def restart(folder: Folder, service: Service) -> Status:
    """Pauses any run and carries on at once, under the config as it is now."""
    service.runs.restart(inspect(folder))
    return inspect(folder).status


@router.post("/mirrors/{name}/skip", status_code=202)
def skip(download: Skip, folder: Folder) -> Status:
    """Drops a download for this pass. Any copy of it stays as it is, and the run goes on. 409 with no run."""
    mirror = inspect(folder)
    control.skip(mirror, values.typed_url(download.url))
    return mirror.status


@router.post("/mirrors/{name}/refuse")
def refuse(folder: Folder) -> Status:
    """Refuses the changes that were held back: the copy stands, and the state is `partial`. 409 unless `held`."""
    control.refuse_held_changes(inspect(folder))
    return inspect(folder).status
