"""A rendering as it is stored, and the link finder that leads from a page to it, and from it to what the page named."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple

from w3mirpy.links import media
from w3mirpy.links.answers import ScriptRequest
from w3mirpy.links.extraction import Source
from w3mirpy.links.model import Link, link_without_place
from w3mirpy.scope import made_up, roles

NOT_FOUND, NOTHING = "404", ""
"""The states of a need that the site does not have, and of one that failed or was kept out."""


class Need(NamedTuple):
    """Something that a page asked for. If it changes, the page may show something else."""

    url: str
    role: int
    state: str
    """The hash of what the page was given, where it was redirected to, NOT_FOUND or NOTHING."""
    request: ScriptRequest | None = None
    """For an answer that did not come, how to ask again. One that came has its request with it."""


@dataclass(frozen=True)
class Rendering:
    """What a browser made of a page, or of one route of its app. The names of the fields are stored."""

    title: str
    text: list[str]
    """Each line that it showed at some time."""
    needs: list[Need]
    """In the order of asking. The first is the page itself."""
    links: list[tuple[str, int]]
    """The URL and the roles of whatever else it named, beyond the links in its markup."""
    withheld: list[tuple[str, str]]
    """Each request that was not sent, and why not."""
    cut_short: str
    """Why it was not explored to the end. Empty if it was."""
    seconds: float
    """The `Render-Time` that it had."""

    def pack(self) -> bytes:
        return json.dumps(asdict(self), indent=0, ensure_ascii=False).encode(errors="replace")

    @classmethod
    def unpack(cls, data: bytes) -> "Rendering":
        stored = json.loads(data)
        return cls(
            stored["title"],
            stored["text"],
            [
                Need(url, role, state, request and ScriptRequest(**request))
                for url, role, state, request in stored["needs"]
            ],
            [(url, role) for url, role in stored["links"]],
            [(request, reason) for request, reason in stored["withheld"]],
            stored["cut_short"],
            stored["seconds"],
        )


class ShownText(NamedTuple):
    """What a page showed in the browser, under `Options: render`."""

    route: str
    """Empty for the page itself. Else the fragment, such as `#/guide`, or the path at which its app showed this."""
    title: str
    lines: list[str]


@dataclass(frozen=True)
class RenderingFinder:
    """Without `render`, only a page that is empty until its scripts run names its rendering, which is then counted."""

    render: bool

    @property
    def id(self) -> str:
        return "render1" if self.render else ""

    def reads(self, url: str, media_type: str) -> bool:
        return media_type in (media.HTML, media.RENDERING)

    def find(self, data: bytes, source: Source) -> list[Link]:
        if source.type == media.RENDERING:
            rendering = Rendering.unpack(data)
            needed = [(need.url, need.role) for need in rendering.needs[1:]]
            return [link_without_place(url, url, role) for url, role in (*needed, *rendering.links)]
        from w3mirpy.links.scripts.shells import has_scripts, is_empty_shell

        is_wanted = has_scripts(data) if self.render else is_empty_shell(data)
        if not is_wanted:
            return []
        url = made_up.rendering_url(source.url)
        return [link_without_place(url, url, roles.RENDERING)]
