"""Reads, edits and tries a mirror's config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi.responses import PlainTextResponse
from pydantic import Field

from w3mirpy.base.errors import ConfigError
from w3mirpy.config import editing, values
from w3mirpy.jobs import configs
from w3mirpy.jobs.explain import WouldSkip, explain_under
from w3mirpy.service.context import Body, Folder, Line, Service
from w3mirpy.service.errors import Problems, problems_in

router = APIRouter(prefix="/mirrors/{name}", tags=["config"])

_TAKES_TEXT = {"requestBody": {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}}
_GIVES_TEXT: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The config's text.",
        "content": {"text/plain": {"schema": {"type": "string"}}},
        "headers": {"ETag": {"description": "For If-Match.", "schema": {"type": "string"}}},
    }
}


async def _text(request: Request) -> str:
    return configs.text_of(await request.body())


Text = Annotated[str, Depends(_text)]
IfMatch = Annotated[str, Header(description="The ETag of the text that was edited. 412 if the file has changed since.")]


class Edits(Body):
    """Lines to add, and values to give to directives. A value of null turns the directive into a comment."""

    add: list[Line] = Field([], max_length=200)
    set: dict[Line, Line | None] = Field({}, max_length=200)


class Trial(Body):
    """A URL, and the text of a config to try it against in place of the saved one."""

    url: Line
    config: str | None = None


@dataclass
class Verdict:
    """What `w3mir explain` says of a URL. `rule` is the line that decides, or what to do about it."""

    url: str
    fetch: bool
    rule: str
    reason: str = ""
    local_name: str = ""
    caveat: str = ""


def _answer(file: configs.ConfigFile) -> PlainTextResponse:
    return PlainTextResponse(file.text, headers={"ETag": f'"{file.version}"'})


def _read_if_unchanged(folder: Path, if_match: str) -> configs.ConfigFile:
    file = configs.read_config(folder)
    if not {"*", file.version} & {each.strip(' "') for each in if_match.split(",")}:
        raise HTTPException(412, "the config was changed by someone else since it was read")
    return file


@router.get("/config", response_model=None, responses=_GIVES_TEXT)
def get_config(folder: Folder) -> PlainTextResponse:
    """The config's text."""
    return _answer(configs.read_config(folder))


@router.put("/config", response_model=None, responses=_GIVES_TEXT, openapi_extra=_TAKES_TEXT)
def put_config(folder: Folder, service: Service, text: Text, if_match: IfMatch = "*") -> PlainTextResponse:
    """Saves the text. A bad one gets 422 with every error, and is not saved."""
    with service.shelf.editing:
        return _answer(configs.save_config(_read_if_unchanged(folder, if_match), text))


@router.patch("/config", response_model=None, responses=_GIVES_TEXT)
def edit_config(edits: Edits, folder: Folder, service: Service, if_match: IfMatch = "*") -> PlainTextResponse:
    """Edits single lines, and keeps all else as it is. An `Ignore` line goes before any rule that would overrule it."""
    with service.shelf.editing:
        file = _read_if_unchanged(folder, if_match)
        text = file.text
        for line in edits.add:
            text = editing.with_line(text, line)
        for key, value in edits.set.items():
            text = editing.with_value(text, key, value)
        return _answer(configs.save_config(file, text))


@router.post("/config/check", openapi_extra=_TAKES_TEXT)
def check_config(folder: Folder, text: Text) -> Problems:
    """Lists the errors that the text would have as this mirror's config. Saves nothing."""
    try:
        configs.check_config(folder, text)
    except ConfigError as error:
        return Problems(problems_in(error))
    return Problems([])


@router.post("/explain")
def explain(trial: Trial, folder: Folder) -> Verdict:
    """Says whether a URL would be fetched, and which line decides. Uses no network."""
    text = configs.read_config(folder).text if trial.config is None else trial.config
    answer = explain_under(configs.check_config(folder, text), values.typed_url(trial.url))
    if isinstance(answer, WouldSkip):
        return Verdict(answer.url, False, answer.detail, reason=answer.reason)
    return Verdict(answer.url, True, answer.detail, local_name=answer.local_name, caveat=answer.caveat)
