"""A run's progress, on the terminal and for TensorBoard."""

from __future__ import annotations

import time
from datetime import timedelta
from pathlib import Path
from typing import Self

from torch.utils.tensorboard import SummaryWriter

from mosaic_ir.formats.writing import keeper_of

PRINT_EVERY = 20  # seconds


def _board(folder: Path, first: int) -> SummaryWriter:
    earlier = set(folder.glob("*"))
    board = SummaryWriter(folder, purge_step=first + 1)
    if keeper := keeper_of(folder):  # TensorBoard names its file itself
        for path in set(folder.glob("*")) - earlier:
            keeper.adopt(path)
    return board


class Log:
    """Prints lines and draws no bar, because long runs are mostly read from a log file."""

    def __init__(self, out: Path, first: int, steps: int, quiet: bool) -> None:
        self.first, self.steps = first, steps
        self.board = None if quiet else _board(out / "events", first)
        self.started = time.monotonic()
        self.printed = -float("inf")
        self.recent: list[float] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.board:
            self.board.close()

    def losses(self, step: int, losses: dict[str, float]) -> None:
        if not self.board:
            return
        for name, value in losses.items():
            self.board.add_scalar(f"loss/{name}", value, step)
        self.recent.append(sum(losses.values()))
        now = time.monotonic()
        if now - self.printed >= PRINT_EVERY or step == self.steps:
            left = timedelta(seconds=round((now - self.started) / (step - self.first) * (self.steps - step)))
            print(f"step {step}/{self.steps}  loss {sum(self.recent) / len(self.recent):.4g}  {left} left", flush=True)
            self.printed, self.recent = now, []

    def scores(self, step: int, scores: dict[str, float]) -> None:
        if self.board and scores:
            for name, value in scores.items():
                self.board.add_scalar(f"validation/{name}", value, step)
            print(f"step {step}: " + ", ".join(f"{name} {value:.4g}" for name, value in scores.items()), flush=True)
