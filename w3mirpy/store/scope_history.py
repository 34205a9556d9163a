"""Where each area of the scope is now, and where it was before a redirect or an edit moved it."""

from dataclasses import replace

from w3mirpy.scope import urls
from w3mirpy.scope.rules import Area, Scope
from w3mirpy.store.model import PIECED_TOGETHER, Resource
from w3mirpy.store.state_model import AreaHistory
from w3mirpy.store.store import Store


class ScopeHistory:
    fetch_scope: Scope
    """What to fetch."""
    link_scope: Scope
    """What to name and link to. Copies at a former address stay in the mirror until they are removed."""

    def __init__(self, store: Store, declared: Scope) -> None:
        """`declared` is the scope as the config has it."""
        self._store, self.declared = store, declared
        recorded = {history.declared: history for history in store.state.areas}
        current = {area.declared for area in declared.areas}
        vanished = [history for history in recorded.values() if history.declared not in current]
        self._histories: dict[str, AreaHistory] = {}
        for area in declared.areas:
            history = recorded.get(area.declared) or self._history_of_edited(area, vanished)
            self._histories.setdefault(area.declared, replace(history, directory=area.directory))
        self._compile()

    def _history_of_edited(self, area: Area, vanished: list[AreaHistory]) -> AreaHistory:
        """A line that is new in the config continues one that has vanished from it and had the same directory."""
        candidates = [history for history in vanished if history.directory == area.directory]
        if not candidates:
            return AreaHistory(area.declared, area.directory, area.prefix)
        with_same_path = [old for old in candidates if urls.split(old.declared)[2] == urls.split(area.declared)[2]]
        before = (with_same_path or candidates)[0]
        vanished.remove(before)
        history = replace(before, declared=area.declared)
        self._set_prefix(history, before.prefix if before.prefix == area.declared + "/" else area.prefix)
        return history

    def _set_prefix(self, history: AreaHistory, prefix: str) -> None:
        has_copy_below = self._store.queries.has_copy_below
        shorter, longer = sorted(map(urls.identity, (history.prefix, prefix)), key=len)
        # A scope that only grew or shrank has not moved: its documents are where they were.
        is_resized = longer != shorter and longer.startswith(shorter) and has_copy_below(longer)
        former = [] if is_resized else [history.prefix, *history.former_prefixes]
        history.former_prefixes = [
            each
            for each in dict.fromkeys(former)
            if urls.identity(each) != urls.identity(prefix) and has_copy_below(urls.identity(each))
        ]
        history.prefix = prefix

    def _compile(self) -> None:
        areas, former = [], []
        for area in self.declared.areas:
            history = self._histories[area.declared]
            moved = replace(area, prefix=history.prefix)
            areas.append(moved)
            if not moved.key.startswith(area.key):
                areas.append(area)
            former += [replace(area, prefix=prefix) for prefix in history.former_prefixes]
        self.fetch_scope = self.declared.with_areas(areas)
        nested = [old for old in former if any(old.key.startswith(area.key) for area in areas)]
        self.link_scope = self.declared.with_areas([*nested, *areas, *former])
        self._has_moved = bool(former)

    def use_rules_of(self, declared: Scope) -> None:
        """Takes a scope with the same areas and other rules."""
        self.declared = declared
        self._compile()

    def move(self, declared: str, prefix: str) -> bool:
        """Puts the area of the start URL `declared` at `prefix`, and says whether it was elsewhere."""
        history = self._histories[declared]
        if history.prefix == prefix:
            return False
        self._set_prefix(history, prefix)
        self._compile()
        return True

    def predecessor(self, url: str) -> Resource | None:
        """The copy that had the same path below the scope before that moved, or that an import has misnamed."""
        key = urls.identity(url)
        if misnamed := self._misnamed_by_import(key):
            return misnamed
        if not self._has_moved:
            return None
        for history in self._histories.values():
            prefix = urls.identity(history.prefix)
            if not key.startswith(prefix):
                continue
            for former in history.former_prefixes:
                resource = self._store.resources.find(urls.identity(former) + key.removeprefix(prefix))
                if resource and resource.has_copy:
                    return resource
        return None

    def _misnamed_by_import(self, key: str) -> Resource | None:
        """A saved file does not tell whether its `.html`, or its `index.html`, was part of the address."""
        folder, _, last_segment = key.rpartition("/")
        if last_segment == "index.html":
            other = self._store.resources.find(folder + "/")
        elif last_segment and "." not in last_segment:
            other = self._store.resources.find(key + ".html")
        else:
            return None
        return other if other and other.has_copy and other.response.etag == PIECED_TOGETHER else None

    def save(self) -> None:
        self._store.state.areas = list(self._histories.values())
