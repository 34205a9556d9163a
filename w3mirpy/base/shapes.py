"""Checks that a value which was read back from disk has the type that its annotation promises."""

import dataclasses
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints


def has_type(value: object, annotation: Any) -> bool:
    """Looks inside containers, dataclasses and named tuples. As in JSON, a list may stand for a tuple."""
    return _test_for(annotation)(value)


@cache
def _test_for(annotation: Any) -> Callable[[Any], bool]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    parts = [_test_for(each) for each in arguments if each is not ...]
    if origin in (Union, UnionType):
        return lambda value: any(test(value) for test in parts)
    if origin is dict:
        return lambda value: isinstance(value, dict) and all(map(parts[1], value.values()))
    if origin is tuple and ... not in arguments:
        return lambda value: (
            isinstance(value, list | tuple)
            and len(value) == len(parts)
            and all(test(each) for test, each in zip(parts, value, strict=True))
        )
    if origin:
        return lambda value: isinstance(value, list | tuple | set | frozenset) and all(map(parts[0], value))
    if dataclasses.is_dataclass(annotation) or hasattr(annotation, "_fields"):
        fields = {name: _test_for(each) for name, each in get_type_hints(annotation).items()}
        return lambda value: all(test(getattr(value, name)) for name, test in fields.items())
    if annotation is float:
        return lambda value: isinstance(value, int | float)
    return lambda value: annotation is Any or isinstance(value, annotation)
