"""What a command tells the terminal while it works. All of it goes to stderr."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int | None, *, done: int = 0, show: bool = True) -> Iterator[Callable[[], None]]:
    """A bar with the time left. Yields the function to call after each item."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not show, refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda: bar.advance(task)
