"""What a worker is told about one visit."""

from dataclasses import dataclass

from w3mirpy.links.answers import AnswerHead, ScriptRequest
from w3mirpy.scope.rules import Scope
from w3mirpy.store.extractor import Prerendering
from w3mirpy.store.model import Resource, Response


@dataclass
class Job:
    number: int
    """Its entry in the queue."""
    resource: Resource
    url: str
    """The spelling to ask for."""
    headers: dict[str, str]
    scope: Scope
    """As it is now. The start page may have changed it, by the presets that it calls for."""
    neighbours: tuple[str, ...] = ()
    """As `Source.neighbours`."""
    loader_codec: str = ""
    """As `Source.loader_codec`."""
    has_original: bool = False
    """We have the bytes of its copy, so an answer that they are unchanged is of use."""
    original_file: str | None = None
    """The file that has those bytes, if they may be needed and are no object."""
    reserve: Response | None = None
    """A body that an earlier pass fetched but did not apply. If given, the request's conditions are about that."""
    lookalikes: tuple[Resource, ...] = ()
    """The pages that a site which answers any address is likely to send in its place."""
    prerendering: Prerendering | None = None
    request: ScriptRequest | None = None
    """For an answer, what to send."""
    known_answer: AnswerHead | None = None
    """For an answer, the one that the mirror has."""
    failures: int = 0
    furthest: int = 0
    """The most bytes of the body that any try has left on disk."""
