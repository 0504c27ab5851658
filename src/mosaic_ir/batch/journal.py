"""What a batch has done so far, kept in OUT/.mosaic so that --resume can carry on after any kind of stop."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.writing import STATE, write_bytes
from mosaic_ir.sources.pairing import Match

FORMAT_VERSION = 1
START_AGAIN = "Start again with --overwrite, or choose another folder."

Record = TypeVar("Record")


class Journal(Generic[Record]):
    """One line per finished frame, in one file per process. Records are read back one at a time."""

    def __init__(self, out: Path, record: type[Record], rank: int = 0) -> None:
        self.out, self.folder = out, out / STATE
        self._own = self.folder / f"records-{rank}.jsonl"
        self._adapter = TypeAdapter(record)
        self._lock = threading.Lock()

    @property
    def begun(self) -> bool:
        return (self.folder / "run.json").exists()

    def begin(self, settings: Mapping[str, object], inputs: Iterable[Match]) -> None:
        """Note what this run is, and refuse to continue one that was something else. For one process only."""
        path, stamps = self.folder / "run.json", {match.name: _stamp(match) for match in inputs}
        now = {"format_version": FORMAT_VERSION, "settings": json.loads(json.dumps(settings, default=str))}
        if path.exists():
            self._drop_half_lines()
            try:
                self._compare(json.loads(path.read_bytes()), now["settings"], stamps)
            except (ValueError, KeyError, TypeError) as error:
                raise MosaicError(f"the resume state in {self.folder} is damaged. {START_AGAIN}") from error
        write_bytes(path, json.dumps(now | {"inputs": stamps}).encode())

    def add(self, name: str, record: Record, files: Iterable[str]) -> None:
        self._append({"name": name, "record": self._adapter.dump_python(record), "files": list(files)})

    def names(self) -> set[str]:
        """Of the frames that are finished, and whose files are still there."""
        finished = (entry for _, _, entry in self._entries() if "record" in entry)
        return {entry["name"] for entry in finished if all((self.out / file).exists() for file in entry["files"])}

    def __iter__(self) -> Iterator[Record]:
        """In the order of their names, whichever process or run made them."""
        places = {entry["name"]: (path, offset) for path, offset, entry in self._entries() if "record" in entry}
        for name in sorted(places):
            path, offset = places[name]
            with path.open("rb") as file:
                file.seek(offset)
                yield self._adapter.validate_python(json.loads(file.readline())["record"])

    def _append(self, entry: Mapping[str, object]) -> None:
        try:
            with self._lock, self._own.open("a", encoding="ascii") as file:
                file.write(json.dumps(entry) + "\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise MosaicError(f"cannot write {self._own}: {error.strerror}. Make room, then use --resume.") from error

    def _entries(self) -> Iterator[tuple[Path, int, dict[str, Any]]]:
        for path in sorted(self.folder.glob("records-*.jsonl")):
            with path.open("rb") as file:
                offset = 0
                for line in file:
                    try:
                        entry = json.loads(line)
                    except ValueError as error:
                        raise MosaicError(f"the resume state {path} is damaged. {START_AGAIN}") from error
                    yield path, offset, entry
                    offset += len(line)

    def _drop_half_lines(self) -> None:
        """A kill or a power cut can leave one at the end of each file."""
        for path in self.folder.glob("records-*.jsonl"):
            with path.open("rb") as file:
                os.truncate(path, sum(len(line) for line in file if line.endswith(b"\n")))

    def _compare(self, earlier: dict[str, Any], settings: Any, stamps: Mapping[str, str]) -> None:
        def refuse(why: str) -> MosaicError:
            return MosaicError(f"cannot resume {self.out}: {why}. {START_AGAIN}")

        if earlier["format_version"] != FORMAT_VERSION:
            raise refuse("it was begun by another release")
        for key in earlier["settings"] | settings:
            before, now = earlier["settings"].get(key), settings.get(key)
            absent = key not in earlier["settings"] or key not in settings
            if before != now and not (absent and all(each is None or each is False for each in (before, now))):
                raise refuse(f"{key} was {before} and is now {now}")
        try:
            next(iter(self), None)
        except ValidationError as error:
            raise refuse("it was begun by another release") from error
        # Files may be added, and those without a result mended. A result must stay that of its own files.
        names = {entry["name"] for _, _, entry in self._entries() if "record" in entry}
        videos = {name.rpartition("/")[0] for name in names - earlier["inputs"].keys()}
        for name, stamp in earlier["inputs"].items():
            if (name in names or name in videos) and stamps.get(name) != stamp:
                raise refuse(f"the files of {name} {'have changed' if name in stamps else 'are not among the inputs'}")


def _stamp(match: Match) -> str:
    """Which file gives which band, and in what state. Hashed, since the output folder may be passed on."""
    bands = [
        file and (bytes(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in (match.rgb, match.ir)
    ]
    return hashlib.sha256(repr(bands).encode()).hexdigest()[:16]
