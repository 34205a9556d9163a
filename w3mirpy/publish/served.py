"""A mirror as one web site: which document a path stands for, and the links that must change to stay inside."""

import html
import re
from urllib.parse import quote

from w3mirpy import limits
from w3mirpy.errors import MirrorError
from w3mirpy.fixup.links import Destinations
from w3mirpy.fixup.splicing import splice
from w3mirpy.links import charset, media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Scan
from w3mirpy.reading import scan_of
from w3mirpy.scope import urls
from w3mirpy.store import owner
from w3mirpy.store.naming import EXTERNAL
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.store.whereabouts import Whereabouts

_HERE = "http://mirror.invalid"
"""Stands for the server's own origin, to see where a browser would take a link."""
_RELINKED = (media.HTML, media.CSS, *media.XMLS)
_BASE = re.compile(rb"(?i)<base\b|href\b|xml:base\b")


class ServedSite:
    """The first start URL's host has its original paths. Every other host is below `/_external/HOST/`."""

    def __init__(self, store: Store) -> None:
        if not (settings := owner.recorded(store)):
            raise MirrorError(f"nothing has been mirrored in {store.root} yet")
        where = Whereabouts(store, settings.scope)
        self.store, self._scope = store, where.with_former
        self._destinations = Destinations(store, self._scope)
        start = self.find(settings.starts[0].url) if settings.starts else None
        end = start and self._destinations.behind(start)
        if not (first := store.record.get(end.id) if end else next(store.record.copies(), None)):
            raise MirrorError(f"nothing has been mirrored in {store.root} yet")
        self._origin = urls.origin(urls.identity(first.url))
        self._home = urls.origin(first.url)
        self.start = self.path_of(first.url)

    def path_of(self, url: str) -> str:
        origin = urls.origin(url := urls.clean(url))
        if urls.origin(urls.identity(url)) != self._origin:
            return f"/{EXTERNAL}/{url.partition('://')[2]}"
        # Two slashes in front would name a host.
        return re.sub("^//", "/.//", url[len(origin) :])

    def addresses(self, path: str) -> list[str]:
        """The URLs that `path` may stand for. Raises ValueError if it is malformed."""
        other = re.match(rf"/{EXTERNAL}/([^/@\\]+/.*)", path)
        elsewhere = [scheme + other[1] for scheme in urls.SCHEMES] if other else []
        return [urls.absolute(url) for url in (*elsewhere, self._home + path)]

    def find(self, url: str) -> Doc | None:
        found = (self.store.record.find(urls.identity(each)) for each in (self._scope.stripped(url), url))
        return next((doc for doc in found if doc and (doc.hash or doc.target)), None)

    def lookup(self, path: str) -> Doc | None:
        addresses = self.addresses(path)
        return next((doc for way in (self.find, self._alike) for url in addresses if (doc := way(url))), None)

    def _alike(self, url: str) -> Doc | None:
        """What a server of plain files would send for an address that a script made up, such as `search.html?q=x`."""
        plain = url.partition("?")[0]
        key = urls.identity(plain)
        doc = self.find(plain) or self.find(
            plain + "index.html" if plain.endswith("/") else plain.removesuffix("index.html")
        )
        for variant in self.store.record.where("key > ? AND key < ? AND hash != ''", key + "?", key + "@"):
            if variant.type in (media.CSS, media.SCRIPT):
                return doc or variant
            if not doc or variant.hash != doc.hash:
                # Here the query chooses the document.
                return None
        return doc if doc and not doc.target else None

    def redirect(self, doc: Doc) -> str:
        """Where to send the browser instead of showing `doc`, if anywhere."""
        end = self._destinations.behind(doc)
        if not doc.target or (end and end.id == doc.id):
            return ""
        target = self.store.record.get(doc.target).url
        return (self.path_of(target) if end else target) + quote(doc.fragment, "#%/?:@!$&'()*+,;=")

    def relinked(self, doc: Doc) -> bytes | None:
        """None if the original will do. Raises LookupError if that is lost."""
        if not (scan := self._scan(doc)):
            return None
        edits = [edit for link in scan.links for edit in self._link_edits(doc, scan, link)]
        if not (edits or scan.base):
            return None
        if (original := self.store.original(doc)) is None:
            raise LookupError(doc.hash)
        data = charset.scannable(original, scan.codec)
        for start, end, _ in scan.edits:
            if (base := _BASE.match(data, start, end)) and scan.base.startswith(urls.SCHEMES):
                if b"//" in data[start:end] or self.path_of(doc.url).startswith(f"/{EXTERNAL}/"):
                    value = f'="{html.escape(self.path_of(scan.base))}"'
                    edits.append((start, end, f"<base href{value}>" if b"<" in base[0] else base[0].decode() + value))
            elif edits and b"content-security-policy" in data[start:end].lower():
                # It allows the hosts that the links named, not this one.
                edits.append((start, end, ""))
        return charset.restored(splice(data, edits), scan.codec) if edits else None

    def _scan(self, doc: Doc) -> Scan | None:
        return scan_of(self.store, doc) if doc.type in _RELINKED and doc.size <= limits.PARSED_SIZE else None

    def _reference(self, doc: Doc, scan: Scan, link: Link) -> str | None:
        """What to write instead of `link.written`, or None if that can stay."""
        if link.use == "text" or not link.url.startswith(urls.SCHEMES):
            return None
        path = self.path_of(link.url)
        base = scan.base if scan.base.startswith(urls.SCHEMES) else doc.url
        try:
            leads_to = urls.join(_HERE + self.path_of(base), link.written, scan.codec)
        except ValueError:
            return None
        if leads_to.startswith(_HERE + "/"):
            return None if urls.clean(leads_to) == urls.absolute(_HERE + path) else path
        return path if self._destinations.of(link.url) else None

    def _link_edits(self, doc: Doc, scan: Scan, link: Link) -> list[Edit]:
        reference, edits = self._reference(doc, scan, link), []
        if link.edits and link.use != "sprite" and (reference or self._is_changed_stylesheet(link)):
            edits += link.edits
        if reference:
            text = escaped(reference + quote(link.fragment, "#%/?:@!$&'()*+,;="), link.syntax)
            edits += [(start, start + link.size, text) for start in link.spans[::2]]
        return edits

    def _is_changed_stylesheet(self, link: Link) -> bool:
        """If so, the page's checksum for it no longer holds."""
        end = self._destinations.of(link.url)
        sheet = self.store.record.get(end.id) if end else None
        scan = self._scan(sheet) if sheet and sheet.type == media.CSS else None
        return bool(sheet and scan and any(self._reference(sheet, scan, each) for each in scan.links))
