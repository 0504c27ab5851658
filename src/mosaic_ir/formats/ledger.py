"""Which files in an output folder were written by a run. All others are the user's."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mosaic_ir.formats.writing import STATE, sync

Entry = tuple[str, str | None]  # a file's name below the folder, and its fingerprint unless it may go on growing


class Ledger:
    """One line for each file, in one list for each process."""

    def __init__(self, folder: Path, rank: int = 0) -> None:
        self.folder, self._list = folder, folder / STATE / f"files-{rank}.jsonl"
        self.files: dict[str, tuple[str | None, ...]] = {}
        listed = list(_listed(folder))
        self._unlisted = [] if listed else list(_journalled(folder))
        for entry in listed or self._unlisted:
            self._note(*entry)

    def add(self, name: str, content: Path | None) -> None:
        entry = name, fingerprint(content) if content else None
        with self._list.open("a", encoding="ascii") as file:
            # A line starts with its break, so that it never joins one that a kill cut short.
            file.writelines(f"\n{json.dumps(each)}" for each in (*self._unlisted, entry))
        self._unlisted = []
        self._note(*entry)

    def vouches_for(self, name: str) -> bool:
        """Whether the file is still as a run left it."""
        path, known = self.folder / name, self.files.get(name, ())
        return bool(known) and not path.is_symlink() and (known[-1] is None or fingerprint(path) in known)

    def sync(self) -> None:
        if self._list.exists():
            sync(self._list)

    def _note(self, name: str, content: str | None) -> None:
        # A file is noted before it takes its place, so after a kill the version before it may still be there.
        self.files[name] = (*self.files.get(name, ())[-1:], content)


def written_files(folder: Path) -> set[Path]:
    """What runs wrote into `folder`. Empty if it never received results."""
    return {folder / name for name in Ledger(folder).files}


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _listed(folder: Path) -> Iterator[Entry]:
    for line in _lines(folder, "files-*.jsonl"):
        with suppress(ValueError, TypeError):  # a file that a damaged line named counts as the user's
            name, content = json.loads(line)
            yield str(name), content and str(content)


def _journalled(folder: Path) -> Iterator[Entry]:
    """Release 0.1 kept no ledger, but a batch's journal named its files."""
    for line in _lines(folder, "records-*.jsonl"):
        with suppress(ValueError, TypeError, KeyError):
            yield from ((str(name), None) for name in json.loads(line)["files"])


def _lines(folder: Path, pattern: str) -> Iterator[bytes]:
    for path in (folder / STATE).glob(pattern):
        with path.open("rb") as file:
            yield from file
