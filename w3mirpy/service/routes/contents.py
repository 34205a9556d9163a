"""What is in a mirror: its copy, a search of that, and the report."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request

from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.jobs.report import Findings, report
from w3mirpy.jobs.search import search
from w3mirpy.service.context import Folder, Service

router = APIRouter(prefix="/mirrors/{name}", tags=["contents"])


@dataclass
class Address:
    """An address that needs no token."""

    url: str


@dataclass
class Hit:
    """A document that has the words. `url` is its address on the site, and `copy` that of its copy."""

    url: str
    copy: str
    title: str
    snippet: str


@dataclass
class Hits:
    """The best hits, and how many there are in all."""

    total: int
    hits: list[Hit]


@router.get("/copy")
def get_copy(folder: Folder, service: Service, request: Request) -> Address:
    """Where a browser can open the copy while this service runs. That is another origin than the API's."""
    return Address(service.copies.url(request, folder.name))


@router.get("/search")
def search_copy(q: Annotated[str, Query(max_length=200)], folder: Folder, service: Service, request: Request) -> Hits:
    """Finds the pages, texts and PDFs that have all the words, as far as the task `index` has read them."""
    total, found = search(MirrorPlace(folder), q)
    copy_of = service.copies.url
    return Hits(total, [Hit(hit.url, copy_of(request, folder.name, hit.name), hit.title, hit.snippet) for hit in found])


@router.get("/report")
def get_report(folder: Folder) -> Findings:
    """The last run, as `w3mir report --json` has it. 409 if no run has ended yet."""
    return report(MirrorPlace(folder)).findings
