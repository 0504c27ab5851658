"""Several cameras' videos, played side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mosaic_ir.errors import Problem
from mosaic_ir.pair import Pair
from mosaic_ir.sources import Source
from mosaic_ir.sources.videos import MAX_OVERHANG


def in_step(sources: Sequence[Source], problems: list[Problem]) -> Iterator[list[Pair]]:
    """Every video's frame for each moment, at the first one's rate, until one ends. All start together.

    What goes wrong on the way is added to `problems`.
    """
    players = [_Player(source, problems) for source in sources]
    time = 0.0
    while True:
        if ended := [player for player in players if not player.seek(time)]:
            break
        yield [player.frame for player in players]
        time += players[0].period
    for player in players:
        if player.seek(time + MAX_OVERHANG):
            reason = f"it goes on after {ended[0].name} ends at {time:.1f} s, and the rest was left out."
            problems.append(Problem(player.name, reason))


class _Player:
    def __init__(self, source: Source, problems: list[Problem]) -> None:
        self.name, self.period = source.name, 1 / (source.fps or 1)
        self._items, self._problems = source.pairs(), problems
        self.time = -self.period

    def seek(self, time: float) -> bool:
        """Play on to the frame for `time`. False if the video ends before it."""
        while self.time < time - self.period / 2:
            item = next(self._items, None)
            if item is None:
                return False
            if isinstance(item, Problem):
                self._problems.append(item)
            else:
                item.name = self.name  # messages speak of the camera, not of one frame
                self.frame, self.time = item, item.time or 0
        return True
