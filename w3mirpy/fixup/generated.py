"""The files of a mirror that show no document, such as placeholder pages and the offline helper."""

from collections.abc import Callable

Put = Callable[[str, str, Callable[[], bytes]], None]
"""Takes a generated file's path, a stamp that changes when its bytes do, and what makes those."""
