"""Patterns that are compiled when they are first used. Most of a module's are not needed in a given run."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, compile: Callable[[], object]) -> None:
        self._compile = compile

    @cached_property
    def _compiled(self) -> object:
        return self._compile()

    def __getattr__(self, name: str) -> Any:
        """Is called once for each method, which is an ordinary attribute from then on."""
        method = getattr(self._compiled, name)
        setattr(self, name, method)
        return method


def lazy(pattern: AnyStr, flags: int = 0, compile: Callable[..., object] = re.compile) -> re.Pattern[AnyStr]:
    """As `re.compile`, for a module's constant. Use the result's methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _LazyPattern(partial(compile, pattern, flags)))
