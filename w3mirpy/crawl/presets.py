"""Shows a run's start page to the presets, and keeps what they make of it."""

from pathlib import Path

from w3mirpy.base import limits
from w3mirpy.base.events import Observer
from w3mirpy.config import presets
from w3mirpy.config.recognition import Recognition, after_start_page, with_presets
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.results import Fetched
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import charset, media
from w3mirpy.store import owner
from w3mirpy.store.model import Resource, Response
from w3mirpy.store.store import Store


def _is_page(response: Response) -> bool:
    return response.type in media.PAGES and response.size <= limits.PARSED_SIZE


class PresetChooser:
    """It looks once in a run, at the page that the first start URL leads to."""

    def __init__(
        self, store: Store, settings: Settings, traversal: Traversal, observer: Observer, *, add_only: bool
    ) -> None:
        self._store, self._traversal, self._observer, self._add_only = store, traversal, observer, add_only
        self._is_waiting = bool(settings.preset_names)
        self.settings = settings
        """With the lines of the presets, as far as those are known."""
        self.has_changed = False
        """Whether the start page has changed the settings."""

    def look_at_new(self, resource: Resource, result: Fetched) -> bool:
        """Says whether this is the start page and has changed the settings, under which it must be fetched anew."""
        start_page = self._start_page() if resource.is_start else None
        if not start_page or start_page.id != resource.id:
            return False
        if _is_page(result.response):
            self._look_at(result.url, result.response, Path(result.file.path).read_bytes())
        return self.has_changed

    def look_at_stored(self) -> None:
        """For a start page that has not changed, or that an earlier run of this pass fetched."""
        start_page = self._start_page()
        if start_page and _is_page(start_page.response) and (data := self._store.original(start_page)):
            self._look_at(start_page.url, start_page.response, data)

    def _start_page(self) -> Resource | None:
        start = self._store.resources.at(self.settings.starts[0].url) if self._is_waiting else None
        return self._traversal.end_of(start) if start else None

    def _look_at(self, url: str, response: Response, data: bytes) -> None:
        self._is_waiting = False
        before = self._store.state.recognition or Recognition()
        now = after_start_page(self.settings, before, url, charset.text_of(data, response.type, response.charset))
        settings = with_presets(self.settings, now)
        self.has_changed = settings.entries != self.settings.entries
        self.settings = settings
        self._tell(before, now)
        if not self._add_only:
            self._store.state.recognition = now
            owner.remember(self._store, settings)

    def _tell(self, before: Recognition, now: Recognition) -> None:
        if now.detected and now.detected != before.detected:
            self._observer.notice(f"recognised the site: using the preset {now.detected}")
        for preset in now.shipped:
            if preset.name in presets.shipped_names() and preset.rules != presets.read(preset.name).rules:
                self._observer.notice(
                    f"this release has another preset {preset.name} than the mirror keeps to; w3mir --force takes it"
                )
