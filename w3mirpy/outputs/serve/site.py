"""A mirror as one web site: which document a path stands for, and the links that must change to stay inside."""

import html
import re
from urllib.parse import quote, unquote

from w3mirpy.base import limits
from w3mirpy.base.errors import MirrorError
from w3mirpy.links import charset, media
from w3mirpy.links.model import Edit, Link, Scan, Use
from w3mirpy.links.rewriting import quoted_fragment, replacing, rewritten
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.scope import urls
from w3mirpy.store.layout import EXTERNAL
from w3mirpy.store.model import Resource
from w3mirpy.store.tree import File

_HERE = "http://mirror.invalid"
"""Stands for the server's own origin, to see where a browser would take a link."""
_RELINKED = (media.HTML, media.CSS, media.PLAYLIST, *media.XMLS)
_BASE = re.compile(rb"(?i)<base\b|href\b|xml:base\b")


class ServedSite:
    """Maps between the mirror's URLs and the paths of one web site.

    The first start URL's host has its original paths. Every other host is below `/_external/HOST/`. `start` is the path
    of the start page.
    """

    def __init__(self, reader: MirrorReader) -> None:
        self.reader = reader
        first = self._start_page()
        self._origin = urls.origin(urls.identity(first.url))
        self._home = urls.origin(first.url)
        self.shows_files = reader.settings.render and reader.settings.offline and reader.settings.fix
        """Whether the mirror's files are served in place of the originals, since only they have the answers."""
        self.start = self.file_path_of(first) if self.shows_files else self.path_of(first.url)

    def _start_page(self) -> Resource:
        reader = self.reader
        starts = reader.settings.starts
        start = self.find(starts[0].url) if starts else None
        end = reader.destination_behind(start) if start else None
        page = reader.resource(end.id) if end else next(reader.copies(), None)
        if not page:
            raise MirrorError(f"nothing has been mirrored in {reader.root} yet")
        return page

    def path_of(self, url: str) -> str:
        """Returns the path at which `url` is served."""
        url = urls.clean(url)
        origin = urls.origin(url)
        if urls.origin(urls.identity(url)) != self._origin:
            return f"/{EXTERNAL}/{url.partition('://')[2]}"
        # Two slashes in front would name a host.
        return re.sub("^//", "/.//", url[len(origin) :])

    def file_path_of(self, resource: Resource) -> str:
        """Returns the path at which the resource's file is served, if files are."""
        name = resource.copy.name
        return "/" if name == "index.html" else "/" + quote(name)

    def file_at(self, path: str) -> File | None:
        """Returns the file that is served at `path`, if files are."""
        name = unquote(path.partition("?")[0][1:])
        return self.reader.file(name or "index.html") if self.shows_files else None

    def addresses(self, path: str) -> list[str]:
        """Returns the URLs that `path` may stand for. Raises ValueError if it is malformed."""
        other = re.match(rf"/{EXTERNAL}/([^/@\\]+/.*)", path)
        elsewhere = [scheme + other[1] for scheme in urls.SCHEMES] if other else []
        return [urls.absolute(url) for url in (*elsewhere, self._home + path)]

    def find(self, url: str) -> Resource | None:
        """Returns the copy or the redirect at `url`, if there is one."""
        for spelling in (self.reader.link_scope.stripped(url), url):
            resource = self.reader.find(spelling)
            if resource and (resource.has_copy or resource.response.target):
                return resource
        return None

    def lookup(self, path: str) -> Resource | None:
        """Returns the copy or the redirect with which a request for `path` is answered."""
        addresses = self.addresses(path)
        for way in (self.find, self._alike):
            for url in addresses:
                if resource := way(url):
                    return resource
        return None

    def _alike(self, url: str) -> Resource | None:
        """What a server of plain files would send for an address that a script made up, such as `search.html?q=x`."""
        plain = url.partition("?")[0]
        key = urls.identity(plain)
        other_spelling = plain + "index.html" if plain.endswith("/") else plain.removesuffix("index.html")
        resource = self.find(plain) or self.find(other_spelling)
        for variant in self.reader.store.queries.copies_with_query(key):
            if variant.response.type in (media.CSS, media.SCRIPT):
                return resource or variant
            if not resource or variant.response.hash != resource.response.hash:
                # Here the query chooses the document.
                return None
        return resource if resource and not resource.response.target else None

    def redirect(self, resource: Resource) -> str:
        """Returns where to send the browser, or an empty text if the resource itself is to be shown."""
        end = self.reader.destination_behind(resource)
        if not resource.response.target or (end and end.id == resource.id):
            return ""
        target = self.reader.resource(resource.response.target).url
        return (self.path_of(target) if end else target) + quoted_fragment(resource.response.fragment)

    def relinked(self, resource: Resource) -> bytes | None:
        """Returns the body with links that stay on this site, or None if the original will do.

        Raises LookupError if the original is lost.
        """
        if not (scan := self._scan(resource)):
            return None
        edits = [edit for link in scan.links for edit in self._link_edits(resource, scan, link)]
        if not (edits or scan.base):
            return None
        original = self.reader.original(resource)
        data = charset.scannable(original, scan.codec)
        for start, end, _ in scan.edits:
            base = _BASE.match(data, start, end)
            if base and scan.base.startswith(urls.SCHEMES):
                if b"//" in data[start:end] or self.path_of(resource.url).startswith(f"/{EXTERNAL}/"):
                    value = f'="{html.escape(self.path_of(scan.base))}"'
                    is_whole_tag = b"<" in base[0]
                    edits.append((start, end, f"<base href{value}>" if is_whole_tag else base[0].decode() + value))
            elif edits and b"content-security-policy" in data[start:end].lower():
                # It allows the hosts that the links named, not this one.
                edits.append((start, end, ""))
        return rewritten(original, scan, edits) if edits else None

    def _scan(self, resource: Resource) -> Scan | None:
        if resource.response.type in _RELINKED and resource.response.size <= limits.PARSED_SIZE:
            return self.reader.scan(resource)
        return None

    def _reference(self, resource: Resource, scan: Scan, link: Link) -> str | None:
        """What to write instead of `link.written`, or None if that can stay."""
        if link.use == Use.TEXT or not link.url.startswith(urls.SCHEMES):
            return None
        path = self.path_of(link.url)
        base = scan.base if scan.base.startswith(urls.SCHEMES) else resource.url
        try:
            leads_to = urls.join(_HERE + self.path_of(base), link.written, scan.codec)
        except ValueError:
            return None
        if leads_to.startswith(_HERE + "/"):
            return None if urls.clean(leads_to) == urls.absolute(_HERE + path) else path
        return path if self.reader.destination_of(link.url) else None

    def _link_edits(self, resource: Resource, scan: Scan, link: Link) -> list[Edit]:
        reference, edits = self._reference(resource, scan, link), []
        if link.edits and link.use != Use.SPRITE and (reference or self._is_changed_stylesheet(link)):
            edits += link.edits
        if reference:
            edits += replacing(link, reference)
        return edits

    def _is_changed_stylesheet(self, link: Link) -> bool:
        """If so, the page's checksum for it no longer holds."""
        end = self.reader.destination_of(link.url)
        if not end:
            return False
        sheet = self.reader.resource(end.id)
        scan = self._scan(sheet) if sheet.response.type == media.CSS else None
        return scan is not None and any(self._reference(sheet, scan, each) for each in scan.links)
