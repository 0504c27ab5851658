"""Ending between two frames, so that every file is finished."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from mosaic_ir.sources.live.stream import THREAD


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields whether Ctrl-C, SIGTERM or a closed terminal has asked for the end. A second Ctrl-C does not wait."""
    received: list[int] = []

    def receive(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        numbers.append(signal.SIGHUP)
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, receive))
        yield lambda: bool(received)


def exit_without_dead_cameras() -> None:
    """For a command that has succeeded: a read from a dead camera cannot be cancelled, and would hold up the exit."""

    def leave() -> None:
        if any(thread.name == THREAD for thread in threading.enumerate()):
            sys.stdout.flush()
            os._exit(0)

    atexit.register(leave)
