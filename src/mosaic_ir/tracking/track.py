"""One object over time."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from mosaic_ir.tracking.kalman import BoxFilter, warp_box
from mosaic_ir.tracking.stillness import Anchor

MAX_FREEZE = 2.0  # seconds for which a thermal camera may repeat a frame while its shutter is closed
REPEAT = 0.02  # of a box's size: what a codec's noise moves a repeated frame's box by


class Track:
    def __init__(self, box: np.ndarray, score: float, name: str, time: float) -> None:
        self.id = 0  # until it is confirmed
        self.first = self.last = time  # when it was seen
        self.frames = 1  # in which it was seen
        self.box, self.score = box, score  # as last detected
        self.filter = BoxFilter(box, time)
        self.measured = box  # the last box that the filter took, moved along with the camera
        self.anchor = Anchor(box, time)
        self._votes: defaultdict[str, float] = defaultdict(float, {name: score})

    @property
    def name(self) -> str:
        """The class that its detections' scores add up highest for."""
        return max(self._votes, key=self._votes.__getitem__)

    @property
    def moved(self) -> bool:
        """Whether it has ever moved against the scene, unlike a parked car or a post that looks like a person."""
        return self.anchor.moved_at is not None

    def share(self, name: str) -> float:
        return self._votes.get(name, 0) / (sum(self._votes.values()) or 1)

    def add(self, box: np.ndarray, score: float, name: str, time: float) -> None:
        self.box, self.score, self.last = box, score, time
        self.frames += 1
        self._votes[name] += score
        # A repeated frame says nothing of speed, so the filter coasts through it.
        if np.abs(box - self.measured).max() > REPEAT * (box[2:] - box[:2]).max():
            self.filter.update(box, time, score)
            self.measured = box
        elif time - self.filter.time > MAX_FREEZE:
            self.filter = BoxFilter(box, time)

    def warp(self, now_from_before: np.ndarray) -> None:
        self.filter.warp(now_from_before)
        self.anchor.warp(now_from_before)
        self.measured = warp_box(now_from_before, self.measured)
