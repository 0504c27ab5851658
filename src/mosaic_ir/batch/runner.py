"""The resumable batch: read, process and write, overlapped and in bounded memory."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from mosaic_ir import processes
from mosaic_ir.batch.folder import OutputFolder
from mosaic_ir.batch.journal import Journal, Record
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.writing import NameTooLong
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress, say
from mosaic_ir.sources import Source

PIXELS_WAITING = 8_000_000  # in one group, and in the queue to the writers; a larger frame goes alone
WRITERS = min(8, max(1, (os.cpu_count() or 1) // 2))

Result = TypeVar("Result")


@dataclass(frozen=True)
class Finished(Generic[Record]):
    records: Iterable[Record]  # of all processes and earlier runs, by name; read from disk each time it is iterated
    problems: list[Problem]
    notes: list[str]  # what the source had to say, such as frozen frames


def run_batch(
    source: Source,
    folder: OutputFolder,
    *,
    settings: Mapping[str, object],
    process: Callable[[list[Pair]], Iterable[Result]],
    write: Callable[[Pair, Result], Record],
    record: type[Record],
    files_of: Callable[[Record], Iterable[str]] = lambda _: (),
    group: int = 1,
) -> Finished[Record] | None:
    """Work through the source. Of several processes the first gets the outcome, and the others None.

    `process` gets up to `group` pairs, in order, and gives one result each. A MosaicError there fails only its pair.
    `write` runs on other threads, in any order. It writes the pair's files and returns what the summary will need:
    a `record`, which is a dataclass of plain values, or a string. `settings` is all that the results depend on.
    `files_of` names a record's files below the folder: --resume does a frame again if one of them is gone.
    """
    rank, world = processes.shard()
    journal = Journal(folder.path, record, rank)

    def begin() -> None:
        if not (folder.resume and journal.begun):
            folder.start_afresh()
            folder.begin()
        journal.begin(settings, source.matches)
        for problem in source.problems:
            say(f"not used: {problem.name}")

    processes.on_first(begin)
    done = journal.names()
    processes.wait()  # so that all agree on what is left
    problems: list[Problem] = []
    share = None if source.count is None else len(range(rank, source.count, world))
    with progress("Frames", share, done=len(done) // world, show=rank == 0) as advance:

        def fail(problem: Problem) -> None:
            problems.append(problem)
            advance()

        def reject(problem: Problem) -> None:
            if source.fps or source.count == 1:  # a video is one item, as a lone pair is: there is no rest to do
                raise MosaicError(f"{problem.name}: {problem.reason}")
            fail(problem)

        def store(pair: Pair, result: Result) -> None:
            try:
                written = write(pair, result)
            except NameTooLong:
                return reject(Problem(pair.name, "its name is too long for the files of its results. Shorten it."))
            journal.add(pair.name, written, files_of(written))
            advance()

        groups = _ahead(_grouped(source.pairs(skip=done, shard=(rank, world)), group, fail))
        try:
            _behind(store, (item for pairs in groups for item in _processed(pairs, process, reject)))
        except KeyboardInterrupt:
            say("Stopped. Add --resume to carry on.")
            raise
    problems = sorted({*source.problems, *chain.from_iterable(processes.gather(problems))}, key=repr)
    notes = list(dict.fromkeys(chain.from_iterable(processes.gather(source.notes))))
    if rank:
        return None
    for note in notes:
        say(f"note: {note}")
    return Finished(journal, problems, notes)


def _grouped(items: Iterable[Pair | Problem], size: int, fail: Callable[[Problem], None]) -> Iterator[list[Pair]]:
    pairs: list[Pair] = []
    for item in items:
        if isinstance(item, Problem):
            fail(item)
            continue
        pairs.append(item)
        if len(pairs) == size or sum(math.prod(pair.size_hw) for pair in pairs) > PIXELS_WAITING:
            yield pairs
            pairs = []
    if pairs:
        yield pairs


def _ahead(groups: Iterator[list[Pair]]) -> Iterator[list[Pair]]:
    """Read the next group while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(lambda: next(groups, None))
        while pairs := coming.result():
            coming = reader.submit(lambda: next(groups, None))
            yield pairs


def _processed(
    pairs: list[Pair], process: Callable[[list[Pair]], Iterable[Result]], fail: Callable[[Problem], None]
) -> list[tuple[Pair, Result]]:
    try:
        return list(zip(pairs, process(pairs), strict=True))
    except MosaicError as error:
        if len(pairs) > 1:
            return [item for pair in pairs for item in _processed([pair], process, fail)]
        fail(Problem(pairs[0].name, str(error)))
        return []


def _behind(store: Callable[[Pair, Result], None], results: Iterable[tuple[Pair, Result]]) -> None:
    """Write on other threads. The first failure, such as a full disk, ends the batch."""
    waiting: deque[tuple[Future[None], int]] = deque()
    with ThreadPoolExecutor(WRITERS) as writers:
        for pair, result in results:
            waiting.append((writers.submit(store, pair, result), math.prod(pair.size_hw)))
            while len(waiting) > 2 * WRITERS or sum(pixels for _, pixels in waiting) > PIXELS_WAITING:
                waiting.popleft()[0].result()
        for future, _ in waiting:
            future.result()
