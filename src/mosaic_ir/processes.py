"""The processes that torchrun or `accelerate launch` started. A single process imports no torch for this."""

from __future__ import annotations

import atexit
import gc
import os
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from mosaic_ir.errors import MosaicError
from mosaic_ir.extras import require

if TYPE_CHECKING:
    import torch

PATIENCE = timedelta(days=7)  # shards may end hours apart. A process that dies is noticed at once all the same.

T = TypeVar("T")


def shard() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    world = int(os.environ.get("WORLD_SIZE", 1))
    return (int(os.environ.get("RANK", 0)), world) if world > 1 else (0, 1)


def gather(value: T) -> list[T]:
    """Every process's value, in the order of their ranks. All of them must call it."""
    world = shard()[1]
    if world == 1:
        return [value]
    values = [value] * world
    group = _cpu_group()
    from torch.distributed import all_gather_object

    all_gather_object(values, value, group)
    return values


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


def group_for(device: torch.device) -> Any:
    """The process group that shares tensors on `device`. Only a GPU's go through NCCL."""
    import torch.distributed

    group = _cpu_group()
    if device.type != "cuda" or not torch.distributed.is_nccl_available():
        return group
    torch.cuda.set_device(device)
    return torch.distributed.new_group(backend="nccl", timeout=PATIENCE)


@cache
def _cpu_group() -> Any:
    require("train", f"running as one of {shard()[1]} processes (WORLD_SIZE is set)")
    import torch.distributed

    if not torch.distributed.is_initialized():  # the program that calls us may have done it, perhaps on NCCL
        torch.distributed.init_process_group("gloo", timeout=PATIENCE)
        atexit.register(torch.distributed.destroy_process_group)
    atexit.register(_leave)
    return torch.distributed.new_group(backend="gloo", timeout=PATIENCE)


def _leave() -> None:
    """Gloo's threads end with the last reference to their group. One that outlives Python aborts the process."""
    import torch.distributed

    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group(_cpu_group())
    _cpu_group.cache_clear()
    gc.collect()
