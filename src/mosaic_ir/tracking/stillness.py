"""Whether something has moved. A detector's box trembles and hops even on a parked car, so boxes alone cannot say."""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.tracking.kalman import warp_box
from mosaic_ir.tracking.scene import Scene

STEP, MIN_STEP = 0.5, 3.0  # that counts as a move: of a box's shorter side, and in pixels
GROWTH = 1.3  # of both sides, for something that comes straight at the camera
NEW_HASTE = 3  # divides both for something that is new to the scene, so that its event comes sooner
PATCH, SEARCH = 16, 1  # pixels of a remembered look, and by how many it may have slipped
SAME, DIFFERENT = 0.85, 0.5  # correlations of two looks
REFRESH = 10.0  # seconds after which the look is taken again, as the light changes
SETTLED = 0.5  # seconds for which something must be seen before its presence alone counts as an arrival


class Anchor:
    """Where something last stood, and how that place looked."""

    def __init__(self, box: np.ndarray, time: float) -> None:
        self.moved_at: float | None = None
        self._box, self._born = box, time
        self._look: tuple[float, bool, np.ndarray] | None = None  # when, whether in the thermal band, and the patch
        self._away = 0  # frames in a row
        self._new: bool | None = None  # whether its place used to look different
        self._arrival_judged = False

    def warp(self, now_from_before: np.ndarray) -> None:
        self._box = warp_box(now_from_before, self._box)

    def update(self, box: np.ndarray, time: float, scene: Scene | None) -> None:
        if scene and self._new is None:
            now, earlier = scene.patch(box, PATCH), self._earlier_looks(box, scene)
            self._new = bool(earlier) and all(_correlation(look, now) < DIFFERENT for look in earlier)
        distance = _distance(self._box, box) * (NEW_HASTE if self._new and self.moved_at is None else 1)
        self._away = self._away + 1 if distance >= 1 and not self._looks_the_same(scene) else 0
        if self._away >= 2 or (scene and self._has_arrived(box, time, scene)):
            self.moved_at, self._box, self._look, self._away, distance = time, box, None, 0, 0
        look = self._look
        if scene and distance < 0.5 and (not look or look[1] != scene.thermal or time - look[0] > REFRESH):
            self._look = time, scene.thermal, scene.patch(self._box, PATCH)

    def _looks_the_same(self, scene: Scene | None) -> bool:
        if not scene or not self._look or self._look[1] != scene.thermal:
            return False
        return _correlation(scene.patch(self._box, PATCH, SEARCH), self._look[2]) > SAME

    def _has_arrived(self, box: np.ndarray, time: float, scene: Scene) -> bool:
        """Someone who steps out of a door, or looks over a wall, and stays: that place used to be plainer."""
        if self._arrival_judged or time - self._born < SETTLED:
            return False
        self._arrival_judged = True
        now, earlier = scene.patch(box, PATCH), self._earlier_looks(box, scene)
        plainer = (_correlation(look, now) < DIFFERENT and 2 * look.std() < now.std() for look in earlier)
        return scene.thermal and bool(earlier) and all(plainer)  # in visible light, a lamp would pass for one

    def _earlier_looks(self, box: np.ndarray, scene: Scene) -> list[np.ndarray]:
        return [scene.patch(box, PATCH, SEARCH, picture) for then, picture in scene.earlier if then < self._born]


def _distance(anchor: np.ndarray, box: np.ndarray) -> float:
    """In moves. Opposite edges must agree, since an occluder pushes only one of them."""
    sizes = anchor[2:] - anchor[:2], box[2:] - box[:2]
    low, high = np.sort((box - anchor).reshape(2, 2), axis=0)
    shift = np.hypot(*(low.clip(0) + high.clip(None, 0))) / max(STEP * min(map(min, sizes)), MIN_STEP)
    least, most = np.sort(np.log(sizes[1] / sizes[0]))
    return float(max(shift, max(least, -most) / np.log(GROWTH)))


def _correlation(area: np.ndarray, patch: np.ndarray) -> float:
    return float(cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED).max())
