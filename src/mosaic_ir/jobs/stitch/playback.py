"""Several cameras' videos, played side by side."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mosaic_ir.errors import Problem
from mosaic_ir.pair import Pair
from mosaic_ir.sources import Source
from mosaic_ir.sources.videos import MAX_OVERHANG


@dataclass(frozen=True)
class Moment:
    name: str  # of the first camera's frame
    time: float
    views: list[Pair]


def in_step(sources: Sequence[Source], problems: list[Problem]) -> Iterator[Moment]:
    """Each frame of the first video, with the others' nearest in time, until one ends. All start together.

    What goes wrong on the way is added to `problems`.
    """
    lead, *others = players = [_Player(source, problems) for source in sources]
    ended, time = lead, 0.0
    while lead.coming:
        time = lead.coming.time or 0
        if late := [player for player in others if not player.seek(time)]:
            ended = late[0]
            break
        name = lead.coming.name
        lead.step()
        yield Moment(name, time, [player.frame for player in players])
    end = ended.time + ended.period
    for player in players:
        if player.seek(end + MAX_OVERHANG):
            reason = f"it goes on after {ended.name} ends at {end:.1f} s, and the rest was left out."
            problems.append(Problem(player.name, reason))


class _Player:
    frame: Pair

    def __init__(self, source: Source, problems: list[Problem]) -> None:
        self.name, self.period, self.time = source.name, 1 / (source.fps or 1), -math.inf
        self._items, self._problems = source.pairs(), problems
        self.coming = self._next()

    def step(self) -> None:
        assert self.coming
        self.frame, self.time, self.coming = self.coming, self.coming.time or 0, self._next()
        self.frame.name = self.name  # messages speak of the camera, not of one frame

    def seek(self, time: float) -> bool:
        """Play on to the frame nearest to `time`. False if the video ends before it."""
        while self.coming and (self.coming.time or 0) - time < time - self.time:
            self.step()
        return self.coming is not None or time < self.time + 0.99 * self.period

    def _next(self) -> Pair | None:
        for item in self._items:
            if isinstance(item, Pair):
                return item
            self._problems.append(item)
        return None
