"""A batch that would fail on every pair is refused before it removes an earlier result."""

from __future__ import annotations

from collections.abc import Callable

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.pair import Pair
from mosaic_ir.sources import Source


def try_first(source: Source, check: Callable[[Pair], object]) -> None:
    """Read on until a pair passes `check`, which raises for one that is of no use."""
    unread, useless = [], []
    for item in source.pairs():
        if isinstance(item, Problem):
            unread.append(item)
            continue
        try:
            check(item)
        except MosaicError as error:
            useless.append(Problem(source.name if source.fps else item.name, str(error)))
            if source.fps:  # a video's frames are all of one kind
                break
        else:
            return
    if problems := unread + useless:
        several = "no frame can be used. " * (len(problems) > 1)
        raise MosaicError(f"{several}{problems[0].name}: {problems[0].reason}")
