"""torch.compile where it works. It needs a C compiler and, on a GPU, Triton, which Windows and old cards lack."""

from __future__ import annotations

import sys
from collections.abc import Callable

import torch


def compile_if_possible(compile_parts: Callable[[], None], device: torch.device) -> None:
    """Compiling only saves time, so no job may die of it."""
    try:
        torch.compile(_trial)(torch.zeros(8, device=device))
    except Exception as error:  # the compiler's errors share no base class
        cause = str(error).strip().partition("\n")[0]
        print(f"note: going on without torch.compile, which does not work here ({cause})", file=sys.stderr)
        return
    torch._dynamo.config.suppress_errors = True  # a part that fails to compile later runs as it is
    compile_parts()


def _trial(values: torch.Tensor) -> torch.Tensor:
    return values.sin() + 1
