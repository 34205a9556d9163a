"""JSON lines: the text of each page and PDF, for search engines, word lists and analysers."""

import json
from pathlib import Path

from w3mirpy.base.dates import iso_date
from w3mirpy.base.text import without_userinfo
from w3mirpy.links import media
from w3mirpy.outputs.export.job import Export, WrittenExport
from w3mirpy.outputs.export.texts import ExportedFile, with_texts
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.scope import made_up, roles
from w3mirpy.store.model import Resource


def _is_document(each: ExportedFile) -> bool:
    return each.resource is not None and each.resource.response.type in (*media.PAGES, media.PDF)


def _links(reader: MirrorReader, resource: Resource, route: str) -> list[str]:
    """The other addresses that a reader could go to: those in the markup, and those shown in the browser."""
    rendering = reader.find(made_up.rendering_url(resource.url, route))
    found = set()
    for source in filter(None, (None if route else resource, rendering)):
        targets = (
            target for target, role in reader.links(source) if role & (roles.PAGE | roles.NOFOLLOW | roles.ROUTE)
        )
        found |= {made_up.shown_url(reader.resource(target).url) for target in targets}
    found.discard(made_up.shown_url(made_up.rendering_url(resource.url, route)))
    return sorted(map(without_userinfo, found))


def write_jsonl(target: Path, export: Export) -> WrittenExport:
    """Writes a line for each page and PDF, and for each route of an app."""
    count = 0
    with target.open("x", encoding="utf-8", errors="replace", newline="\n") as stream:
        for (mirror, file, resource), texts in with_texts(export, _is_document):
            if not (resource and texts):
                continue
            # An update may have replaced it before its text was read.
            file.check()
            for text in texts:
                line = {
                    "url": made_up.shown_url(made_up.rendering_url(resource.url, text.route)),
                    "mirror": mirror.folder,
                    "file": resource.copy.name,
                    "type": resource.response.type,
                    "title": text.title,
                    "text": "\n".join(filter(None, text.pages)),
                    "links": _links(mirror.reader, resource, text.route),
                    "sha256": resource.response.hash,
                    "fetched": iso_date(mirror.fetched(resource)),
                }
                stream.write(json.dumps(line, ensure_ascii=False) + "\n")
                count += 1
    return WrittenExport(count)
