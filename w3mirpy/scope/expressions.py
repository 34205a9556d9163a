"""A line of a config or preset that holds an expression."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base.errors import ConfigError
from w3mirpy.scope.perl import Expression, Replacement


class ExpressionLine(NamedTuple):
    """Its methods raise ConfigError, naming the line, if the expression backtracks without end."""

    key: str
    expression: Expression
    place: str

    def __str__(self) -> str:
        return f"{self.place}: {self.key}: {self.expression.text}"

    @contextlib.contextmanager
    def _in_time(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise ConfigError(f"{self}: the expression timed out; it backtracks without end") from None

    def matches(self, subject: str) -> bool:
        with self._in_time():
            return self.expression.matches(subject)

    def named_groups(self, subject: str) -> dict[str, str]:
        with self._in_time():
            return self.expression.named_groups(subject)

    def substitute(self, subject: str) -> str:
        with self._in_time():
            return self.expression.substitute(subject)

    def replacements(self, subject: str) -> list[Replacement]:
        with self._in_time():
            return self.expression.replacements(subject)

    def without_matches(self, subject: str) -> str:
        with self._in_time():
            return self.expression.without_matches(subject)
