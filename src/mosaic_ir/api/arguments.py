"""A call's arguments, checked against its annotations."""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError

P = ParamSpec("P")
R = TypeVar("R")


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """A missing, unknown or ill-typed argument raises a MosaicError that names it."""
    signature, hints = inspect.signature(function), get_type_hints(function, include_extras=True)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise MosaicError(f"{function.__name__}: {error}. It takes {', '.join(signature.parameters)}.") from None
        for name, value in given.arguments.items():
            try:
                given.arguments[name] = TypeAdapter(hints[name]).validate_python(value)
            except ValidationError as error:
                fault = error.errors()[0]
                wanted = "Input should be a path" if fault["type"] in ("path_type", "is_instance_of") else fault["msg"]
                raise MosaicError(f"{function.__name__}: {name} cannot be {reprlib.repr(value)}. {wanted}.") from None
        return function(*given.args, **given.kwargs)

    return call
