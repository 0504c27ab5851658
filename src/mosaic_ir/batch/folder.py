"""The output folder of any command. One run holds it at a time, and removes only what a run wrote."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from itertools import count, takewhile
from pathlib import Path

import filelock

from mosaic_ir import processes
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.ledger import Ledger
from mosaic_ir.formats.writing import DRAFTS, KEEPERS, STATE, cannot_write, check_output
from mosaic_ir.report.progress import say

LOCK = "lock"
REPLACED = "replaced"  # where a file of the user's goes when a result needs its name


@contextmanager
def output_folder(
    out: Path, inputs: Iterable[str | Path] = (), *, overwrite: bool = False, resume: bool = False
) -> Iterator[OutputFolder]:
    """Hold `out` for the block. Under a launcher, every process must enter it.

    Whatever `whole_file` writes below it is noted, from any thread. An earlier result is removed just before the
    first such file, so a run that fails before it has anything to show leaves the folder as it was.
    """
    with ExitStack() as stack:

        def hold() -> None:
            try:
                check_output(out, inputs, overwrite=True)
                stack.enter_context(_locked(out))
            except OSError as error:
                raise cannot_write(out, error) from error

        processes.on_first(hold)
        folder = OutputFolder(out, overwrite, resume)
        if not resume:
            processes.on_first(folder.start_afresh)
        KEEPERS[out.absolute()] = folder
        stack.callback(KEEPERS.pop, out.absolute())
        stack.callback(lambda: folder.ledger.sync())
        yield folder


class OutputFolder:
    def __init__(self, path: Path, overwrite: bool, resume: bool) -> None:
        self.path, self.overwrite, self.resume = path, overwrite, resume
        rank = processes.shard()[0]
        self.ledger = Ledger(path, rank)
        self.spared: set[str] = set()  # names of an earlier run's files that this run reads
        self._afresh, self._begun, self._has_set_aside = False, rank > 0, False
        self._lock = threading.RLock()

    def start_afresh(self) -> None:
        """Give up the earlier result, if the user allows it. Call it where `resume` finds nothing to go on with."""
        has_frames = any(path.stat().st_size for path in (self.path / STATE).glob("records-*.jsonl"))
        if has_frames and not self.overwrite:  # those of a stopped video are all hidden
            raise MosaicError(f"{self.path} holds an earlier run. Add --resume or --overwrite, or choose another -o.")
        check_output(self.path, overwrite=self.overwrite)
        self._afresh = True

    def begin(self) -> None:
        """Remove a killed run's drafts and, unless this one resumes, the earlier result. The first write calls it."""
        with self._lock:
            if not self._begun:
                for draft in list(_drafts(self.path)):
                    draft.unlink()
                if self._afresh:
                    self._clear()
                self._begun = True

    def admit(self, path: Path, draft: Path | None = None) -> Path:
        """Note `path` as this run's. Call it before opening a file that grows in place, such as a log."""
        self.vacate(path)
        self.adopt(path, draft)
        return path

    def vacate(self, path: Path) -> None:
        """Move a file of the user's out of the way."""
        self.begin()
        with self._lock:
            if (name := self._name(path)) and path.is_file() and not self.ledger.vouches_for(name):
                self._set_aside(name)

    def adopt(self, path: Path, content: Path | None = None) -> None:
        with self._lock:
            if name := self._name(path):
                self.ledger.add(name, content)

    def remove(self, path: Path) -> None:
        """Delete one of this run's files, such as an old clip."""
        with self._lock:
            path.unlink(missing_ok=True)
            self.ledger.files.pop(self._name(path) or "", None)

    def _name(self, path: Path) -> str | None:
        """In the ledger, which leaves out the folder's own bookkeeping."""
        name = path.absolute().relative_to(self.path.absolute())
        return None if name.parts[0] == STATE else name.as_posix()

    def _clear(self) -> None:
        root = self.path.resolve()
        for name in sorted(self.ledger.files.keys() - self.spared):
            path = self.path / name
            if path.is_file() and path.parent.resolve().is_relative_to(root):
                if self.ledger.vouches_for(name):
                    path.unlink()
                else:  # the user has edited it, yet it must not pass for part of the new result
                    self._set_aside(name)
                _remove_empty(takewhile(lambda folder: folder != self.path, path.parents))
        for path in (self.path / STATE).iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != LOCK:
                path.unlink()
        self.ledger = Ledger(self.path)

    def _set_aside(self, name: str) -> None:
        places = (self.path / f"{REPLACED}{f'-{number}' * (number > 1)}" for number in count(1))
        place = next(place for place in places if not (place.is_file() or os.path.lexists(place / name)))
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).rename(place / name)
        if not self._has_set_aside:
            say(f"note: {name} was changed or added by you. It was moved to {place}, as any other such file will be.")
        self._has_set_aside = True


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, so a killed run leaves none behind."""
    if out.is_file():
        raise MosaicError(f"cannot write into {out}: it is a file. Name a folder with -o.")
    state = out / STATE
    made = list(takewhile(lambda folder: not folder.exists(), (state, *state.parents)))
    state.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(state / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise MosaicError(f"another run is writing into {out}. Wait for it to end, or choose another -o.") from None
    try:
        yield
    finally:
        lock.release()
        if made and all(path.name == LOCK for path in state.glob("*")):  # nothing was written, so leave no trace
            with suppress(OSError):
                (state / LOCK).unlink(missing_ok=True)
            _remove_empty(made)


def _remove_empty(folders: Iterable[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


def _drafts(out: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(out):
        folders[:] = [name for name in folders if not Path(parent, name, STATE).is_dir()]  # those are other runs'
        yield from (Path(parent, name) for name in files if fnmatch(name, DRAFTS))
