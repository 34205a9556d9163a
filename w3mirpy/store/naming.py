"""The name that a document would like: its place in the layout, cleaned. `NameAllocator` settles who gets it."""

from w3mirpy.config.settings import Settings
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.cleaning import Cleaner, fold, tag
from w3mirpy.store.layout import EXTERNAL, OURS, Layout, SiteLayout, says_its_type
from w3mirpy.store.template_layout import TemplateLayout

_OUR_FOLDERS = {media.RENDERING: "renderings", media.ANSWER: "answers"}


def expected_type(url: str) -> str:
    """The media type that `url` most likely has, going by its address alone."""
    if by_extension := media.expected_at(url):
        return by_extension
    return media.BINARY if says_its_type(urls.split(url)[2]) else media.HTML


class Naming:
    def __init__(self, settings: Settings, scope: Scope) -> None:
        self.scope = scope
        self.cleaner = Cleaner(settings.names)
        self._templates = TemplateLayout(settings, scope) if settings.layouts else None
        self._layout: Layout = self._templates or SiteLayout(settings, scope)
        self._lowercase = settings.lowercase

    def has_template(self, url: str) -> bool:
        """Whether a `Layout` line names it."""
        return bool(self._templates and self._templates.template_for(url))

    def wanted(self, url: str, media_type: str, offered_name: str = "", *, with_query: bool = False) -> str:
        """`with_query` asks for the name of a script or stylesheet whose plain name is taken."""
        if media_type in _OUR_FOLDERS:
            return f"{OURS}/{_OUR_FOLDERS[media_type]}/{tag(urls.identity(url), 20)[1:]}.txt"
        top, folders, name = self._layout.place(url, media_type, offered_name, with_query=with_query)
        if self._lowercase:
            folders, name = [folder.lower() for folder in folders], name.lower()
        if not top and folders and fold(self.cleaner.segment(folders[0])) in (EXTERNAL, OURS):
            folders[0] += tag(folders[0])
        return self.cleaner.path([*top, *folders], name)
