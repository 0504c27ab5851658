"""The processes that torchrun or `accelerate launch` started. A single process imports no torch for this."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

from mosaic_ir.errors import MosaicError

T = TypeVar("T")


def shard() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    world = int(os.environ.get("WORLD_SIZE", 1))
    return (int(os.environ.get("RANK", 0)), world) if world > 1 else (0, 1)


def gather(value: T) -> list[T]:
    """Every process's value, in the order of their ranks. All of them must call it."""
    if shard()[1] == 1:
        return [value]
    import torch
    from accelerate import PartialState
    from accelerate.utils import gather_object

    PartialState(cpu=not torch.cuda.is_available())  # joins the group, once
    return list(gather_object([value]))


def wait() -> None:
    gather(None)


def on_first(action: Callable[[], None]) -> None:
    """Run `action` in the first process. Its refusal is raised by every process, so that none is left waiting."""
    refusal = None
    if shard()[0] == 0:
        try:
            action()
        except MosaicError as error:
            refusal = error
    if refusal := gather(refusal)[0]:
        raise refusal
