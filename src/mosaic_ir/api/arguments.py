"""A call's arguments, checked against its annotations."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from functools import wraps
from typing import get_type_hints

from pydantic import TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError, P, R, bound


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """A missing, unknown or ill-typed argument raises a MosaicError that names it."""
    hints = get_type_hints(function, include_extras=True)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        given = bound(function, *args, **kwargs)
        for name, value in given.arguments.items():
            try:
                given.arguments[name] = TypeAdapter(hints[name]).validate_python(value)
            except ValidationError as error:
                fault = error.errors()[0]
                wanted = "Input should be a path" if fault["type"] in ("path_type", "is_instance_of") else fault["msg"]
                raise MosaicError(f"{function.__name__}: {name} cannot be {reprlib.repr(value)}. {wanted}.") from None
        return function(*given.args, **given.kwargs)

    return call
