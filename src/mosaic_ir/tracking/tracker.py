"""Gives each object one id for as long as it is in view."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace
from itertools import count
from numbers import Real

import numpy as np

from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.geometry import box_ious, translation
from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections
from mosaic_ir.tracking.kalman import to_box
from mosaic_ir.tracking.matching import common_shift, match
from mosaic_ir.tracking.scene import Scene
from mosaic_ir.tracking.track import Track

ASSUMED_FPS = 10.0  # of frames that carry no time
MAX_GAP_UNCONFIRMED = 0.15  # seconds within which a new track must be seen again, unless frames are further apart
MAX_STEP = 10.0  # seconds between two frames, past which nothing is followed from one to the other
DUPLICATE = 0.7  # the IoU above which a second box is another name for the same thing


class Tracker:
    """A detection of at least `min_score` starts a track, and weaker ones may continue it.

    A track ends when it has not been seen for `max_gap` seconds.
    """

    def __init__(self, min_score: float = 0.5, max_gap: float = 2.0, *, first_id: int = 1) -> None:
        if not (0 <= min_score <= 1 and max_gap >= 0):
            raise MosaicError(f"a Tracker needs a min_score of 0 to 1 and seconds, not {min_score} and {max_gap}.")
        self.min_score, self.max_gap = min_score, max_gap
        self._tracks: list[Track] = []
        self._ids = count(first_id)
        self._scene = Scene()
        self._time: float | None = None
        self._leaps = 0  # steps in a row that were too long

    @property
    def tracks(self) -> list[Track]:
        """Those that have an id and have not ended, whether or not the last frame showed them."""
        return [track for track in self._tracks if track.id]

    @named_arguments
    def update(self, detections: Detections, time: float | None = None, pair: Pair | None = None) -> Detections:
        """The detections that belong to a track, with its id and the class that it has had most.

        `time` is in seconds. After the first frame, something gets its id when it is seen for the second time.
        With `pair`, the camera's motion is measured in the picture; without it, only from boxes that move together.
        """
        if not isinstance(detections, Detections):
            raise MosaicError("a Tracker takes the `detections` of a prediction, from a model that finds boxes.")
        if not isinstance(time, Real | None) or not isinstance(pair, Pair | None):
            raise MosaicError("a Tracker takes detections, then seconds as a number, then a Pair if you have one.")
        before, time = self._advance(time)
        boxes = np.asarray(detections.boxes, np.float64)
        usable = np.flatnonzero(np.isfinite(boxes).all(1) & (boxes[:, 2:] > boxes[:, :2]).all(1))
        found, boxes = detections[usable], boxes[usable]
        strong, names = found.scores >= self.min_score, found.names

        self._tracks = [track for track in self._tracks if self._goes_on(track, before, time)]
        self._follow_camera(boxes[strong], before, time, pair)
        matches = match(self._tracks, boxes, names, strong, time)
        for index, track in matches.items():
            track.add(boxes[index], float(found.scores[index]), names[index], time)
        for index in sorted(np.flatnonzero(strong).tolist(), key=lambda index: -found.scores[index]):
            if index not in matches and not (box_ious(boxes[[index]], boxes[list(matches)]) > DUPLICATE).any():
                matches[index] = Track(boxes[index], float(found.scores[index]), names[index], time)
                self._tracks.append(matches[index])
        for track in matches.values():
            track.anchor.update(track.box, time, self._scene if pair else None)

        kept = sorted(index for index, track in matches.items() if track.frames > 1 or before is None)
        for index in kept:
            matches[index].id = matches[index].id or next(self._ids)
        numbers = {name: label for label, name in enumerate(found.classes)}
        labels = np.array([numbers.get(matches[index].name, found.labels[index]) for index in kept], int)
        ids = np.array([matches[index].id for index in kept], int)
        return replace(found[np.array(kept, int)], labels=labels, ids=ids)

    def _advance(self, time: float | None) -> tuple[float | None, float]:
        before = self._time
        if time is None:
            time = 0.0 if before is None else before + 1 / ASSUMED_FPS
        if not math.isfinite(time) or (before is not None and time < before):
            raise MosaicError(f"a frame at {time} s cannot follow one at {before} s. Use a new Tracker for each video.")
        self._leaps = self._leaps + 1 if before is not None and time - before > MAX_STEP else 0
        if self._leaps == 3:
            warnings.warn(
                f"nothing is followed across frames over {MAX_STEP:g} s apart. Is time in seconds?", stacklevel=4
            )
        self._time = time
        return before, time

    def _goes_on(self, track: Track, before: float | None, time: float) -> bool:
        gap = self.max_gap if track.id else MAX_GAP_UNCONFIRMED
        return time - track.last <= (max(gap, MAX_STEP) if track.last == before else gap)

    def _follow_camera(self, boxes: np.ndarray, before: float | None, time: float, pair: Pair | None) -> None:
        motion = self._scene.update(pair, time, boxes) if pair else None
        if motion is None:
            expected = [to_box(track.filter.predicted(time)[0]) for track in self.tracks if track.last == before]
            shift = common_shift(np.array(expected), boxes)
            motion = None if shift is None else translation(*shift)
        if motion is not None:
            for track in self._tracks:
                track.warp(motion)
