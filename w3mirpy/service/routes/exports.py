"""Makes disc images and other files of a mirror, and hands them out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import FileResponse

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.exports import export_form_of
from w3mirpy.config.discs import capacity_of
from w3mirpy.service import exports
from w3mirpy.service.context import Body, Folder, Line, Service
from w3mirpy.service.routes.contents import Address
from w3mirpy.service.routes.tasks import check_at_rest
from w3mirpy.service.tasks import Task
from w3mirpy.service.work import TaskKind

router = APIRouter(prefix="/mirrors/{name}/exports", tags=["exports"])
links_router = APIRouter(include_in_schema=False)

_BYTES = "application/octet-stream"
_GIVES_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "The file.", "content": {_BYTES: {}}}}


class NewExport(Body):
    """`ending` is one of the listed forms. `medium` is as for `w3mir disc --media`, if the form takes one."""

    ending: Line = ".iso"
    medium: Line | None = None


@dataclass
class ExportForm:
    """A kind of file that can be made."""

    ending: str
    label: str
    takes_medium: bool


@dataclass
class Exports:
    """What can be made, and what has been."""

    forms: list[ExportForm]
    files: list[exports.ExportFile]


def _file(file: str, folder: Folder) -> Path:
    for path in exports.paths_of(folder):
        if path.name == file:
            return path
    raise HTTPException(404, "no file of that name has been made of this mirror")


File = Annotated[Path, Depends(_file)]


@router.get("")
def list_exports(folder: Folder) -> Exports:
    """The forms that can be made, and the files that wait to be downloaded."""
    forms = [ExportForm(ending, form.label, form.takes_medium) for ending, form in exports.FORMS.items()]
    return Exports(forms, [exports.described(path) for path in exports.paths_of(folder)])


@router.post("", status_code=202)
def start_export(new: NewExport, folder: Folder, service: Service) -> Task:
    """Makes a disc image or another form of the mirror. 409 while it is running."""
    if new.ending not in exports.FORMS:
        raise ConfigError(f"ending: expected one of {', '.join(exports.FORMS)}")
    if not exports.FORMS[new.ending].takes_medium:
        if new.medium is not None:
            raise ConfigError(f"medium: only a disc is made to fit one, and a {new.ending} file is not")
        # A missing extra is refused now, with the line that installs it.
        export_form_of(Path(folder.name + new.ending))
    try:
        capacity = None if new.medium is None else capacity_of(new.medium)
    except ValueError as error:
        raise ConfigError(f"medium: {error}") from None
    check_at_rest(folder)
    return service.tasks.start(TaskKind.EXPORT, folder.name, folder=str(folder), ending=new.ending, capacity=capacity)


@router.get("/{file}", response_model=None, responses=_GIVES_FILE)
def download_export(path: File) -> FileResponse:
    """The file itself."""
    return FileResponse(path, media_type=_BYTES, filename=path.name)


@router.delete("/{file}", status_code=204)
def delete_export(path: File) -> None:
    """Deletes the file. The mirror is not touched."""
    platform.unlink(path)


@router.post("/{file}/link")
def link_to_export(path: File, service: Service) -> Address:
    """An address from which a browser can download the file within a minute, without the token."""
    return Address(f"/downloads/{service.links.issue(path)}")


@links_router.get("/downloads/{key}")
def download_by_link(key: str, service: Service) -> FileResponse:
    path = service.links.path_of(key)
    if not (path and path.is_file()):
        raise HTTPException(404, "this link has expired; press Download again")
    return download_export(path)
