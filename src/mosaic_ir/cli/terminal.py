"""Standard streams that never stop a command's work, and never show a camera's password."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO


@contextmanager
def tolerant_terminal() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's or a class's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    secrets = _secrets(sys.argv[1:])
    out: Any = sys.stdout and _Stream(sys.stdout, secrets)
    err: Any = sys.stderr and _Stream(sys.stderr, secrets)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            if out:
                out.flush()


def _secrets(words: list[str]) -> dict[str, str]:
    """Each way in which a usage error may quote an address, with what is shown in its place."""
    suspects = [re.sub(r"^--[\w-]+=", "", word) for word in words if "@" in word or "://" in word]
    if not suspects:
        return {}
    from mosaic_ir.sources.live.address import is_live, shown

    return {
        form: shown(word) for word in filter(is_live, suspects) for form in (word, str(Path(word)), repr(word)[1:-1])
    }


class _Stream:
    """Once the reader of a pipe has left, as `head` does, the rest of the text is dropped."""

    def __init__(self, stream: TextIO, secrets: dict[str, str]) -> None:
        self._stream, self._secrets = stream, secrets

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        safe = text
        for secret, stand_in in self._secrets.items():
            safe = safe.replace(secret, stand_in)
        self._try(lambda: self._stream.write(safe))
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
