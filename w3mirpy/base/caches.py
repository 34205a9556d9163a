"""A cache for where `functools.lru_cache` does not fit, because entries are set by hand."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedDict(dict[K, V]):
    """Forgets everything when it is full, which keeps memory flat and costs a look-up nothing."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity

    def __setitem__(self, key: K, value: V) -> None:
        if len(self) >= self._capacity:
            self.clear()
        super().__setitem__(key, value)
