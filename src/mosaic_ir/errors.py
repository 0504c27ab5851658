"""What goes wrong, in words that a user can act on."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class MosaicError(Exception):
    """Something that the user can mend. The message is one line: the file, the cause and the way out."""


@dataclass(frozen=True)
class Problem:
    """One item of a batch that was not processed, while the rest was."""

    name: str
    reason: str


def named_arguments(function: Callable[P, R]) -> Callable[P, R]:
    """A call with a missing, surplus or unknown argument raises a MosaicError that shows the right ones."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except TypeError:
            bound(function, *args, **kwargs)
            raise

    return call


def bound(function: Callable[..., object], /, *args: object, **kwargs: object) -> inspect.BoundArguments:
    signature = inspect.signature(function)
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        parameters = (each for each in signature.parameters.values() if each.name != "self")
        names = ", ".join(each.name + "=" * (each.kind == each.KEYWORD_ONLY) for each in parameters)
        raise MosaicError(f"{function.__qualname__.removesuffix('.__init__')}: {error}. It takes {names}.") from None
