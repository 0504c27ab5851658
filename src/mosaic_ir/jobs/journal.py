"""What a batch has done so far, kept in OUT/.mosaic so that --resume can carry on after any kind of stop."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.files.writing import write_bytes

FORMAT_VERSION = 1
FOLDER = ".mosaic"
START_AGAIN = "Start again with --overwrite, or choose another folder."

Record = TypeVar("Record")


class Journal(Generic[Record]):
    """One line per finished frame, in one file per process. Records are read back one at a time."""

    def __init__(self, out: Path, record: type[Record], rank: int = 0) -> None:
        self.out, self.folder = out, out / FOLDER
        self._own = self.folder / f"records-{rank}.jsonl"
        self._adapter = TypeAdapter(record)
        self._lock = threading.Lock()

    @property
    def begun(self) -> bool:
        return (self.folder / "run.json").exists()

    def discard(self) -> None:
        """Remove what an earlier batch wrote here and nothing else, so that no stale result passes for a new one."""
        if not self.folder.exists():
            return
        self._clear_unfinished()
        with suppress(MosaicError):  # a damaged journal no longer tells which files were ours
            for file in (self.out / file for _, _, entry in self._entries() for file in entry.get("files", ())):
                if file.resolve().is_relative_to(self.out.resolve()):
                    file.unlink(missing_ok=True)
        shutil.rmtree(self.folder)

    def begin(self, settings: Mapping[str, object], inputs: Iterable[Path], summaries: Iterable[str]) -> None:
        """Note what this run is, and refuse to continue one that was something else. For one process only."""
        path, stamps = self.folder / "run.json", {file: _stamp(file) for file in inputs}
        now = {"format_version": FORMAT_VERSION, "settings": json.loads(json.dumps(settings, default=str))}
        if path.exists():
            self._clear_unfinished()
            try:
                self._compare(json.loads(path.read_bytes()), now["settings"], stamps)
            except (ValueError, KeyError, TypeError) as error:
                raise MosaicError(f"the resume state in {self.folder} is damaged. {START_AGAIN}") from error
        write_bytes(path, json.dumps(now | {"inputs": dict(stamps.values())}).encode())
        self._append({"files": list(summaries)})

    def add(self, name: str, record: Record, files: Iterable[str]) -> None:
        self._append({"name": name, "record": self._adapter.dump_python(record), "files": list(files)})

    def add_problem(self, problem: Problem) -> None:
        self._append({"name": problem.name, "problem": problem.reason})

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

    def _clear_unfinished(self) -> None:
        """Remove the drafts and the half lines that a killed process leaves."""
        for draft in list(self.out.rglob(".*.partial*")):
            draft.unlink()
        for path in self.folder.glob("records-*.jsonl"):
            with path.open("rb") as file:
                os.truncate(path, sum(len(line) for line in file if line.endswith(b"\n")))

    def _compare(self, earlier: dict[str, Any], settings: Any, stamps: Mapping[Path, tuple[str, str]]) -> None:
        def refuse(why: str) -> MosaicError:
            return MosaicError(f"cannot resume {self.out}: {why}. {START_AGAIN}")

        if earlier["format_version"] != FORMAT_VERSION:
            raise refuse("it was begun by another release")
        for key in earlier["settings"] | settings:
            if (before := earlier["settings"].get(key)) != settings.get(key):
                raise refuse(f"{key} was {before} and is now {settings.get(key)}")
        # A file that could not be processed may be mended, and files may be added. Nothing else may differ.
        done = self.names()
        faults = " ".join(e["problem"] for _, _, e in self._entries() if "problem" in e and e["name"] not in done)
        for file, (key, stamp) in stamps.items():
            if earlier["inputs"].get(key, stamp) != stamp and file.name not in faults:
                raise refuse(f"{file} has changed since")
        if gone := earlier["inputs"].keys() - dict(stamps.values()).keys():
            raise refuse(f"{len(gone)} of the files that it was begun with are not among the inputs")


def _stamp(file: Path) -> tuple[str, str]:
    """Which file, and in what state. The path is hashed, since the output folder may be passed on."""
    status = file.stat()
    return hashlib.sha256(bytes(file.resolve())).hexdigest()[:16], f"{status.st_size}-{status.st_mtime_ns}"
