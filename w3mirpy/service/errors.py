"""Turns every refusal into `{"errors": [{"message": ..., "line": ...}]}`."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.config.source import DEFAULT_NAMES

_PLACED = re.compile(rf"(?s)(?:{'|'.join(map(re.escape, DEFAULT_NAMES))})(?::([0-9]+))?: (.*)")


@dataclass
class Problem:
    """One cause of a refusal. `line` is its line in the mirror's config, if it has one."""

    message: str
    line: int | None = None


@dataclass
class Problems:
    """The body of every refusal."""

    errors: list[Problem]


class AsciiJson(JSONResponse):
    """Unlike its base, this can spell a file name that is not valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def problems_in(error: ConfigError) -> list[Problem]:
    """A problem in an included file keeps that file's name and line in its message."""
    problems = []
    for text in error.problems:
        match = _PLACED.fullmatch(text)
        problems.append(Problem(match[2], int(match[1]) if match[1] else None) if match else Problem(text))
    return problems


def refusal(status: int, problems: Iterable[Problem], headers: Mapping[str, str] | None = None) -> AsciiJson:
    return AsciiJson(asdict(Problems(list(problems))), status, headers)


def _invalid_part(detail: Mapping[str, Any]) -> Problem:
    if detail["type"] == "json_invalid":
        return Problem(f"the body is not JSON: {detail['ctx']['error']}")
    return Problem(f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}")


def _answer(request: Request, error: Exception) -> AsciiJson:
    match error:
        case HTTPException():
            return refusal(error.status_code, [Problem(error.detail)], error.headers)
        case RequestValidationError():
            return refusal(422, map(_invalid_part, error.errors()))
        case ConfigError():
            return refusal(422, problems_in(error))
        case OSError():
            return refusal(409, [Problem(f"{error.filename or 'the disk'}: {error.strerror or error}")])
        case _:
            return refusal(409, map(Problem, str(error).split("\n")))


def handle_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, ConfigError, MirrorError, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _answer)
