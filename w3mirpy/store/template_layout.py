"""Places documents as the config's `Layout` lines say."""

from urllib.parse import unquote

from w3mirpy.config.settings import Settings
from w3mirpy.config.templates import PLACEHOLDER
from w3mirpy.links import media
from w3mirpy.links.kinds import kind_of
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope
from w3mirpy.scope.wildcard import compile_wildcard
from w3mirpy.store.cleaning import fold, tag
from w3mirpy.store.layout import FRONT_PAGE, Placement, SiteLayout, with_extension


class TemplateLayout:
    """Fills a template with the parts of the place that the site's own layout gives. It starts at the mirror's top."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._scope, self._site_layout = scope, SiteLayout(settings, scope)
        self._lines = [
            (compile_wildcard(line.wildcard, ignore_case=settings.lowercase), line.template)
            for line in settings.layouts
        ]

    def template_for(self, url: str) -> str:
        """Empty if no line matches. As with rules, the decoded and the rewritten URL count too."""
        rewritten = self._scope.rewritten(url)
        spellings = {url, unquote(url), rewritten, unquote(rewritten)}
        return next((template for wildcard, template in self._lines if any(map(wildcard.match, spellings))), "")

    def place(self, url: str, media_type: str, offered_name: str, *, with_query: bool) -> Placement:
        on_site = self._site_layout.place(url, media_type, offered_name, with_query=with_query)
        if not (template := self.template_for(url)):
            return on_site
        *folders, name = self._filled(template, url, media_type, on_site)
        if name != on_site.name:
            name = with_extension(name, media_type, has_query=False)
        if not folders and fold(name) == FRONT_PAGE and not self._is_top_page(url, on_site):
            # Whoever opens that file expects the site's beginning, and not the first subfolder that came.
            stem, dot, extension = name.rpartition(".")
            name = stem + tag("/".join([*on_site.top, *on_site.folders, on_site.name])) + dot + extension
        return Placement([], folders, name)

    def _is_top_page(self, url: str, on_site: Placement) -> bool:
        area = self._scope.area_of(url)
        return area is not None and area.primary and not on_site.folders

    def _filled(self, template: str, url: str, media_type: str, on_site: Placement) -> list[str]:
        """The folders and the name. A slash that was decoded from the URL divides nothing."""
        name = on_site.name.replace("/", "_")
        stem, _, extension = name.rpartition(".") if media.extension_of(name) else (name, "", "")
        values = {
            "host": urls.split(self._scope.rewritten(url))[1],
            "dir": "/".join(folder.replace("/", "_") for folder in on_site.folders),
            "name": stem,
            "ext": extension,
            "kind": kind_of(media_type, name).value,
        }
        if not extension:
            template = template.replace(".{ext}", "")
        path = PLACEHOLDER.sub(lambda match: values[match[1]], template)
        return [part for part in path.split("/") if part]
