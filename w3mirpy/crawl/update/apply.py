"""Applies a finished pass to the record: replacements, removals and names. The fix pass then makes the files follow."""

from w3mirpy.base.events import DocumentRemoved, Observer
from w3mirpy.config.settings import Settings
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.links import media
from w3mirpy.scope import roles
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.held import Change
from w3mirpy.store.model import NO_STATUS, OK, Outcome, Resource, Response
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store


def _may_have_links(unfetched: Resource) -> bool:
    is_page_or_sitemap = unfetched.discovery.roles & (roles.PAGE | roles.SITEMAP)
    return not unfetched.is_guess and bool(
        is_page_or_sitemap or media.expected_at(unfetched.url) in ("", *media.SCANNED)
    )


class PassApplier:
    """Commits nothing, so that a pass is applied whole or not at all."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        traversal: Traversal,
        scope_history: ScopeHistory,
        allocator: NameAllocator,
        observer: Observer,
        *,
        add_only: bool,
    ) -> None:
        self._store, self._resources, self._queries = store, store.resources, store.queries
        self._settings, self._traversal, self._scope_history = settings, traversal, scope_history
        self._allocator, self._observer, self._add_only = allocator, observer, add_only

    def apply(self, *, is_full_pass: bool) -> int:
        """Returns how many copies were removed. Only a full pass can tell that nothing leads to a copy any more."""
        failures_hide_links = self._note_failures()
        self._keep_originals_of_parting_sharers()
        for change in self._store.held:
            resource = self._resources.get(change.resource_id)
            if self._traversal.has_reached(resource) and resource.last_check.reason != Reason.REDIRECT_LOOP:
                self._apply_change(resource, change)
                self._store.held.drop(resource.id)
        all_seen = not (self._add_only or failures_hide_links or self._has_unread_links() or self._was_skipping())
        self._resources.mark_found_and_gone(self._traversal.number, all_seen=all_seen and is_full_pass)
        removed = self._remove_gone() if self._settings.remove and not self._add_only else 0
        self._settle_names()
        return removed

    def _note_failures(self) -> bool:
        """Says whether a failure may hide documents, since there are no recorded links to go by.

        A new page is given the benefit of the doubt once, or one broken link would stop all removal for good.
        """
        hides = False
        for resource in self._queries.with_outcome(self._traversal.number, Outcome.FAILED):
            if resource.has_copy:
                continue
            response = resource.response
            if predecessor := self._scope_history.predecessor(resource.url):
                # Until it can be fetched, links to it lead to the copy from before the scope moved.
                self._resources.set_status(resource.id, response.status, predecessor.id, response.fragment)
                hides = True
            elif response.status == NO_STATUS and _may_have_links(resource):
                self._resources.mark_failed_before(resource.id)
                hides = True
        return hides

    def _was_skipping(self) -> bool:
        """Whether the user skipped a download. That may have been the only way to a document, which must then stay."""
        skipped = self._queries.with_outcome(self._traversal.number, Outcome.SKIPPED)
        return any(resource.last_check.reason == Reason.ON_REQUEST for resource in skipped)

    def _has_unread_links(self) -> bool:
        """Whether the site serves a document that may link to anything, for all we know."""
        if self._settings.force:
            return False
        unread = self._queries.with_unread_links(self._traversal.number)
        live = (each for each in unread if self._traversal.has_reached(each) and each.response.status == OK)
        first = next(live, None)
        if first and self._settings.remove:
            self._observer.warning(
                f"since the links of {first.url} could not be read, files that nothing else links to are kept;"
                " --force removes them"
            )
        return first is not None

    def _keep_originals_of_parting_sharers(self) -> None:
        """Of two that share a file and will differ, one needs the old bytes for a file of its own."""
        for sharer in self._queries.file_sharers():
            assert sharer.copy.shares_file_with
            owner_response = self._store.held.get(sharer.copy.shares_file_with) or sharer.response
            if owner_response.hash != self._store.held.newest_response(sharer).hash:
                self._store.keep_original(sharer)

    def _apply_change(self, resource: Resource, change: Change) -> None:
        response = change.response
        self._resources.mark_current(resource, response.fetched)
        if response.hash:
            self._replace(resource, response, change.predecessor)
        elif response.status != OK and not (self._add_only and resource.has_copy):
            self._resources.set_status(resource.id, response.status, response.target, response.fragment)

    def _replace(self, resource: Resource, response: Response, predecessor_id: int | None) -> None:
        pinned = resource.copy.pinned if resource.has_copy else self._add_only
        self._resources.replace_copy(resource.id, response, pinned=pinned)
        self._store.links.promote_held(resource.id)
        # Pictures and subtitles may be copied into the pages that use them, and a script's encoding named there.
        may_be_embedded = response.type.startswith("image/") or response.type in ("text/vtt", media.SCRIPT)
        if resource.response.target or not resource.has_copy or may_be_embedded:
            self._resources.mark_inbound_links_stale(resource.id)
        before = resource
        if predecessor_id:
            before = self._resources.get(predecessor_id)
            if before.has_copy and not self._traversal.has_reached(before) and not self._add_only:
                self._allocator.hand_over(before, resource.id)
                self._drop(before)
                self._resources.set_response(before.id, Response(301, target=resource.id))
        if before.response.type != response.type:
            self._rename_for_new_type(self._resources.get(resource.id), keeps_name=before.copy.adopted)

    def _rename_for_new_type(self, resource: Resource, *, keeps_name: bool) -> None:
        wanted = self._allocator.wanted(resource)
        if not resource.copy.name or wanted == resource.copy.wanted:
            return
        if keeps_name:
            self._resources.set_wanted(resource.id, wanted)
        else:
            self._allocator.release(resource)

    def _remove_gone(self) -> int:
        removed = 0
        for resource in self._queries.gone_copies():
            if resource.copy.adopted:
                continue
            if not self._is_edited(resource):
                self._observer.emit(DocumentRemoved(resource.url, resource.copy.name))
                removed += 1
            self._drop(resource)
        return removed

    def _is_edited(self, resource: Resource) -> bool:
        """Such a file leaves the mirror, but stays on disk."""
        tree = self._store.tree
        file = tree.get(resource.copy.name)
        return file is not None and tree.exists(file) and not tree.is_intact(file, thorough=True)

    def _drop(self, resource: Resource) -> None:
        self._allocator.release(self._resources.get(resource.id))
        self._resources.drop_copy(resource)
        self._store.links.replace(resource.id, [])

    def _settle_names(self) -> None:
        for sharer in self._queries.file_sharers():
            assert sharer.copy.shares_file_with
            if self._resources.get(sharer.copy.shares_file_with).response.hash != sharer.response.hash:
                self._allocator.release(sharer)
        for resource in self._queries.unnamed_copies():
            self._allocator.give(resource)
        if not self._add_only:
            for resource in self._queries.with_second_choice_name():
                self._take_plain_name(self._resources.get(resource.id))

    def _take_plain_name(self, resource: Resource) -> None:
        """Gives `app.js?v=4` the name `app.js` once `app.js?v=3` is no longer used.

        Likewise `a/` takes over from an `a/index.html` that is gone, and shares with one that is the same again.
        """
        copy = resource.copy
        plain = copy.name[: copy.name.rfind("/") + 1] + copy.wanted.rpartition("/")[2]
        if plain == copy.name or copy.shares_file_with:
            return
        holder = self._allocator.holder(plain)
        is_same_place = holder is not None and self._allocator.is_same_place(holder, resource)
        if not (is_same_place or resource.response.type in (media.CSS, media.SCRIPT)):
            return
        leaving = []
        if holder and not (is_same_place and holder.response.hash == resource.response.hash):
            leaving = [holder, *self._queries.sharers_of(holder.id)]
        if all(each.copy.gone for each in leaving) and all(map(self._store.keep_original, [resource, *leaving])):
            for each in [resource, *reversed(leaving)]:
                self._allocator.release(self._resources.get(each.id))
            for each in [resource, *leaving]:
                self._allocator.give(each)
