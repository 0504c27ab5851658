"""What the pictures add to the boxes: how the camera moved, and what a place looked like."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import corners, project, resizing
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import to_display

SIDE = 320  # of the pictures in which motion is measured
MIN_POINTS = 10
STEADY = 0.5  # pixels of those; less is noise, which must not add up over the hours of a fixed camera
STANDING_SHARE = 0.4  # of the points; if so many stay put, the rest are on something that passes
KEY_REACH, KEY_SECONDS = 10.0, 5.0  # pixels of motion, or the age, at which the key frame is renewed
MEMORY, MEMORY_STEP = 15, 2.0  # pictures that are remembered, and the seconds between them


@dataclass
class _KeyFrame:
    time: float
    picture: np.ndarray
    points: np.ndarray
    now_from_key: np.ndarray


class Scene:
    """Looks at the thermal band where there is one, since smoke and headlights sweep through the visible band."""

    def __init__(self) -> None:
        self.picture = np.zeros((0, 0), np.uint8)  # grey, no side longer than SIDE
        self.small_from_grid = np.eye(3)
        self.thermal = False
        self.earlier: deque[tuple[float, np.ndarray]] = deque(maxlen=MEMORY)  # since the camera last moved
        self._key: _KeyFrame | None = None

    def update(self, pair: Pair, time: float, boxes: np.ndarray) -> np.ndarray | None:
        """The camera's now_from_before on the pair's grid, or None where the pictures do not show it."""
        picture = _small_grey(pair)
        if (picture.shape, bool(pair.thermal)) != (self.picture.shape, self.thermal):
            self._key = None
            self.earlier.clear()
        self.picture, self.thermal = picture, bool(pair.thermal)
        self.small_from_grid = resizing(pair.size_hw, (picture.shape[0], picture.shape[1]))

        key, motion = self._key, None
        now_from_key = _motion(key, picture) if key else None
        if key and now_from_key is not None:
            motion, key.now_from_key = now_from_key @ np.linalg.inv(key.now_from_key), now_from_key
        reach = _reach(key.now_from_key, picture) if key else 0.0
        if not key or motion is None or reach > KEY_REACH or time - key.time > KEY_SECONDS:
            self._key = _KeyFrame(time, picture, self._points(boxes), np.eye(3))
        if reach > 4 * STEADY:
            self.earlier.clear()
        elif not self.earlier or time - self.earlier[-1][0] >= MEMORY_STEP:
            self.earlier.append((time, picture))
        return None if motion is None else np.linalg.inv(self.small_from_grid) @ motion @ self.small_from_grid

    def patch(self, box: np.ndarray, side: int, margin: int = 0, picture: np.ndarray | None = None) -> np.ndarray:
        """What a box of the grid holds, as a square with `margin` more pixels all round."""
        ends = project(self.small_from_grid, box.reshape(2, 2) - 0.5)
        whole = side + 2 * margin
        size_wh = np.clip(np.rint((ends[1] - ends[0] + 2) * whole / side), 2, 2 * SIDE).astype(int).tolist()
        source = self.picture if picture is None else picture
        cut = cv2.getRectSubPix(source, size_wh, ends.mean(0).tolist(), patchType=cv2.CV_32F)
        return cv2.resize(cut, (whole, whole), interpolation=cv2.INTER_AREA)

    def _points(self, boxes: np.ndarray) -> np.ndarray:
        """Corners spread over the background."""
        background = np.full(self.picture.shape, 255, np.uint8)
        for ends in project(self.small_from_grid, boxes.reshape(-1, 2, 2)).round().astype(int):
            cv2.rectangle(background, (ends[0] - 3).tolist(), (ends[1] + 3).tolist(), 0, cv2.FILLED)
        points = cv2.goodFeaturesToTrack(self.picture, 80, 0.01, SIDE / 24, mask=background)
        return np.zeros((0, 1, 2), np.float32) if points is None else points


def _small_grey(pair: Pair) -> np.ndarray:
    height, width = pair.size_hw
    scale = min(1.0, SIDE / max(height, width))
    size_wh = max(1, round(width * scale)), max(1, round(height * scale))
    if pair.thermal:
        return to_display(cv2.resize(pair.thermal.values, size_wh, interpolation=cv2.INTER_AREA), pair.thermal.levels)
    assert pair.rgb is not None
    return cv2.resize(cv2.cvtColor(pair.rgb, cv2.COLOR_RGB2GRAY), size_wh, interpolation=cv2.INTER_AREA)


def _motion(key: _KeyFrame, picture: np.ndarray) -> np.ndarray | None:
    if len(key.points) < MIN_POINTS:
        return None
    guess = project(key.now_from_key, key.points).astype(np.float32)
    points, found, _ = cv2.calcOpticalFlowPyrLK(
        key.picture, picture, key.points, guess, winSize=(15, 15), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    before, now = key.points[found > 0], points[found > 0]
    if len(now) < MIN_POINTS:
        return None
    standing = np.linalg.norm(now - before, axis=1) < STEADY
    if standing.mean() > STANDING_SHARE and _reach(key.now_from_key, picture) < 2 * STEADY:
        return np.eye(3)
    similarity, agree = cv2.estimateAffinePartial2D(before, now, ransacReprojThreshold=1.5, maxIters=200)
    if similarity is None or agree.sum() < max(MIN_POINTS, 0.4 * len(now)):
        return None
    return np.vstack([similarity, (0, 0, 1)]) if 0.7 < np.hypot(*similarity[:, 0]) < 1.4 else None


def _reach(motion: np.ndarray, picture: np.ndarray) -> float:
    """How far it moves the picture's corners."""
    points = corners((picture.shape[0], picture.shape[1]))
    return float(np.abs(project(motion, points) - points).max())
