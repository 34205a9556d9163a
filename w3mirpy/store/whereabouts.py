"""Where each part of the scope is now, and where it was before a redirect or an edit moved it."""

from dataclasses import asdict, dataclass, field, replace

from w3mirpy.scope import urls
from w3mirpy.scope.rules import Area, Scope
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store


@dataclass
class _Place:
    declared: str
    directory: str
    prefix: str
    former: list[str] = field(default_factory=list)


class Whereabouts:
    scope: Scope
    """What to fetch."""
    with_former: Scope
    """What to name and link to: documents at a former address stay in the mirror until they are removed."""

    def __init__(self, store: Store, declared: Scope) -> None:
        self._store, self._declared = store, declared
        recorded = {place["declared"]: _Place(**place) for place in store.db.get("areas", [])}
        current = {area.declared for area in declared.areas}
        vanished = [place for place in recorded.values() if place.declared not in current]
        self._places: dict[str, _Place] = {}
        for area in declared.areas:
            place = recorded.get(area.declared) or self._edited(area, vanished)
            self._places.setdefault(area.declared, replace(place, directory=area.directory))
        self._compile()

    def _edited(self, area: Area, vanished: list[_Place]) -> _Place:
        candidates = [place for place in vanished if place.directory == area.directory]
        before = min(
            candidates, key=lambda old: urls.split(old.declared)[2] != urls.split(area.declared)[2], default=None
        )
        if not before:
            return _Place(area.declared, area.directory, area.prefix)
        vanished.remove(before)
        place = replace(before, declared=area.declared)
        self._shift(place, before.prefix if before.prefix == area.declared + "/" else area.prefix)
        return place

    def _shift(self, place: _Place, prefix: str) -> None:
        shorter, longer = sorted(map(urls.identity, (place.prefix, prefix)), key=len)
        # A scope that only grew or shrank has not moved: its documents are where they were.
        resized = longer.startswith(shorter) and self._store.record.has_copy_below(longer)
        former = [] if resized and longer != shorter else [place.prefix, *place.former]
        place.former = [
            each
            for each in dict.fromkeys(former)
            if urls.identity(each) != urls.identity(prefix) and self._store.record.has_copy_below(urls.identity(each))
        ]
        place.prefix = prefix

    def _compile(self) -> None:
        areas, former = [], []
        for area in self._declared.areas:
            place = self._places[area.declared]
            areas.append(now := replace(area, prefix=place.prefix))
            if not now.key.startswith(area.key):
                areas.append(area)
            former += [replace(area, prefix=prefix) for prefix in place.former]
        self.scope = self._declared.with_areas(areas)
        nested = [old for old in former if any(old.key.startswith(area.key) for area in areas)]
        self.with_former = self._declared.with_areas([*nested, *areas, *former])
        self._has_moved = bool(former)

    def move(self, declared: str, prefix: str) -> bool:
        """Puts the area of the start URL `declared` at `prefix`, and says whether it was elsewhere."""
        place = self._places[declared]
        if place.prefix == prefix:
            return False
        self._shift(place, prefix)
        self._compile()
        return True

    def predecessor(self, url: str) -> Doc | None:
        """The copy that had the same path below the scope before it moved."""
        key = urls.identity(url)
        for place in self._places.values() if self._has_moved else ():
            if key.startswith(prefix := urls.identity(place.prefix)):
                for former in place.former:
                    doc = self._store.record.find(urls.identity(former) + key[len(prefix) :])
                    if doc and doc.hash:
                        return doc
        return None

    def save(self) -> None:
        self._store.db.set("areas", [asdict(place) for place in self._places.values()])
