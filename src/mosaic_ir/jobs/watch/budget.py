"""The folder of clips and snapshots, which never grows past its budget."""

from __future__ import annotations

import re
import threading
from pathlib import Path

from mosaic_ir.batch.folder import OutputFolder
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.ledger import written_files
from mosaic_ir.formats.writing import write_bytes

CLIPS = "clips"
MIN_BUDGET = 10**6  # bytes

_UNITS = {"kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}


class DiskBudget:
    """Room is made before each write. Clips without an event go first, and then the oldest files."""

    def __init__(self, folder: OutputFolder, limit: int, with_events: set[str]) -> None:
        self.folder, self.limit = folder, limit
        self._lock = threading.RLock()
        self._sizes: dict[str, int] = {}  # by the name below the output folder, the oldest first
        self._eventless: dict[str, None] = {}
        self._open: set[str] = set()
        self.deleted = 0
        ours = (path for path in written_files(folder.path) if path.parent == folder.path / CLIPS and path.is_file())
        stats = {f"{CLIPS}/{path.name}": path.stat() for path in ours}
        for name in sorted(stats, key=lambda name: stats[name].st_mtime_ns):
            self._sizes[name] = stats[name].st_size
            if name.endswith(".webm") and name not in with_events:
                self._eventless[name] = None
        self._used = sum(self._sizes.values())

    def names(self) -> set[str]:
        with self._lock:
            return set(self._sizes)

    def put(self, name: str, data: bytes) -> str | None:
        """Write a picture, and return its name. None if it cannot fit."""
        with self._lock:
            self._remove(name)
            if not self.reserve(name, len(data)):
                return None
            write_bytes(self.folder.path / name, data)
        return name

    def begin_clip(self, name: str) -> Path:
        with self._lock:
            self._open.add(name)
            self._eventless[name], self._sizes[name] = None, 0
        return self.folder.path / name

    def mark_event(self, name: str) -> None:
        with self._lock:
            self._eventless.pop(name, None)

    def end_clip(self, name: str, size: int) -> None:
        with self._lock:
            self._open.discard(name)
            self._used += size - self._sizes[name]
            self._sizes[name] = size

    def reserve(self, name: str, size: int) -> bool:
        """Make room for so many more bytes of a file."""
        with self._lock:
            if size + sum(self._sizes[each] for each in self._open) > self.limit:
                return False
            while self._used + size > self.limit:
                order = (each for names in (self._eventless, self._sizes) for each in names if each not in self._open)
                self._remove(next(order))
                self.deleted += 1
            self._used += size
            self._sizes[name] = self._sizes.get(name, 0) + size
        return True

    def _remove(self, name: str) -> None:
        if name in self._sizes:
            self.folder.remove(self.folder.path / name)
            self._used -= self._sizes.pop(name)
            self._eventless.pop(name, None)


def parse_size(text: str) -> int:
    """Bytes, from such as 500MB or 2 GB."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kmgt])b?", text.strip().lower())
    size = round(float(found[1]) * _UNITS[f"{found[2]}b"]) if found else None
    if text.strip() == "0" or size == 0:
        return 0
    if size is None or size < MIN_BUDGET:
        raise MosaicError(f"--disk takes a size from 1MB up, such as 500MB or 20GB, or 0 for no clips, not {text!r}.")
    return size


def worded_size(size: int) -> str:
    unit = max((unit for unit in _UNITS if _UNITS[unit] <= size), key=_UNITS.__getitem__, default="kb")
    return f"{size / _UNITS[unit]:g} {unit.upper()}"
