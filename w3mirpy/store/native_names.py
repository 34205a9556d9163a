"""A mirror with `Names: native` that has been copied to a disk with other rules for names."""

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.config.settings import NameStyle, Settings
from w3mirpy.scope.rules import Scope
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.cleaning import Cleaner, fold
from w3mirpy.store.format1 import signatures
from w3mirpy.store.store import Store

_CURE = "Where it was made, set  Names: portable  and run w3mfix; then copy it again"


def _disk_rules(store: Store) -> list[str]:
    """The words are stored."""
    rules = {"ignores case": store.tree.ignores_case, "windows": platform.IS_WINDOWS}
    return [rule for rule, holds in rules.items() if holds]


def _check_fit(store: Store) -> None:
    cleaner = Cleaner(NameStyle.NATIVE)
    spellings: dict[str, str] = {}
    for resource in store.queries.file_owners():
        name = resource.copy.name
        if resource.copy.adopted:
            continue
        if any(cleaner.segment(segment) != segment for segment in name.split("/")):
            raise MirrorError(f"this system does not allow the mirror's name {name}. {_CURE}")
        if store.tree.ignores_case and (other := spellings.setdefault(fold(name), name)) != name:
            raise MirrorError(f"this disk takes the mirror's names {other} and {name} for one. {_CURE}")


def follow_disk(store: Store, settings: Settings, scope: Scope) -> None:
    """Files the names under this disk's rules. Raises MirrorError if it cannot hold them."""
    is_native = settings.names is NameStyle.NATIVE
    was_native = signatures.is_of_native_names(store.state.names_signature)
    if (is_native or was_native) and store.state.disk_rules != _disk_rules(store):
        _check_fit(store)
        if is_native:
            NameAllocator(store, settings, scope).rebuild()
            store.state.disk_rules = _disk_rules(store)
