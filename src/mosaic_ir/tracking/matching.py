"""Which detection continues which track."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from mosaic_ir.geometry import box_ious
from mosaic_ir.tracking.kalman import BOX_NOISE, to_box, to_state
from mosaic_ir.tracking.track import Track

MIN_IOU = 0.2
MIN_IOU_WEAK = 0.5  # for a detection below the score that starts a track
MAX_GAP_WEAK = 0.5  # seconds unseen, after which such a detection no longer continues a track
GATE = 2.5  # standard deviations from the predicted place, for a detection that does not overlap it
MAX_REACH = 2.5  # the same in sizes, however great the doubt
TURN_SPEED, MAX_GAP_TURN = 0.8, 0.25  # sizes a second, and seconds unseen, for something that has turned on the spot
SIZE_NOISE = 0.15  # of the logarithm of a height
OTHER_CLASS = 0.6  # what a match is worth with a class that the track never had
FADING = 1.0  # per second unseen: a track that was just seen has the better claim
MIN_VOTERS = 3  # boxes that must agree before they are taken to show the camera's motion


def match(
    tracks: Sequence[Track], boxes: np.ndarray, names: Sequence[str], strong: np.ndarray, time: float
) -> dict[int, Track]:
    """The track of each matched detection, by its index.

    As in ByteTrack, strong detections are matched by overlap first, and weak ones then keep the other tracks alive.
    What is left is matched by distance, since at a low frame rate a box that is fast or turns misses its prediction.
    """
    if not tracks or not len(boxes):
        return {}
    states, doubts = map(np.array, zip(*(track.filter.predicted(time) for track in tracks), strict=True))
    unseen = np.array([time - track.last for track in tracks])[:, None]
    overlap = box_ious(to_box(states), boxes)
    measured = np.array([track.measured for track in tracks])
    held = np.array([track.last > track.filter.time for track in tracks])  # perhaps frozen, perhaps standing
    overlap[held] = np.maximum(overlap[held], box_ious(measured[held], boxes))
    kinds, kind_of = np.unique(names, return_inverse=True)
    shares = np.array([[track.share(name) for name in kinds] for track in tracks])[:, kind_of]
    heights = np.log(to_state(boxes)[:, 3] / states[:, 3:])
    worth = (OTHER_CLASS + (1 - OTHER_CLASS) * shares) / (1 + FADING * unseen) * np.exp(-np.abs(heights))
    confirmed = np.array([track.id > 0 for track in tracks])[:, None]

    def nearness(centres: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        distances = np.linalg.norm(to_state(boxes)[:, :2] - centres[:, None], axis=2) / states[:, 2:].max(1)[:, None]
        deviations = np.hypot(distances / doubt, heights / SIZE_NOISE)
        near = (deviations < GATE) & (distances < MAX_REACH) & (shares > 0)
        return np.exp(-(deviations**2) / 2) / doubt**2 * near

    matches: dict[int, Track] = {}
    free = np.ones(overlap.shape, bool)
    for affinity in (
        overlap * (overlap >= MIN_IOU) * strong * confirmed,
        overlap * (overlap >= MIN_IOU_WEAK) * ~strong * confirmed * (unseen < MAX_GAP_WEAK),
        overlap * (overlap >= MIN_IOU) * strong,
        nearness(states[:, :2], doubts[:, None]) * strong,
        nearness(to_state(measured)[:, :2], BOX_NOISE + TURN_SPEED * unseen) * strong * (unseen < MAX_GAP_TURN),
    ):
        affinity = affinity * worth * free
        for row, column in zip(*linear_sum_assignment(affinity, maximize=True), strict=True):
            if affinity[row, column] > 0:
                matches[int(column)] = tracks[row]
                free[row], free[:, column] = False, False
    return matches


def common_shift(expected: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
    """The (x, y) by which the camera seems to have jerked, judged from boxes alone. None if it has not."""
    if min(len(expected), len(boxes)) < MIN_VOTERS:
        return None
    before, now = to_state(expected), to_state(boxes)
    unlike = np.abs(np.log(now[:, 2:] / before[:, None, 2:])).sum(2)
    # Each pairing of two boxes of like size proposes a shift.
    rows, columns = np.unravel_index(np.argsort(unlike, axis=None)[:24], unlike.shape)

    def overlaps(shift: np.ndarray) -> np.ndarray:
        return box_ious(expected + np.tile(shift, 2), boxes)

    staying = overlaps(np.zeros(2)).max(1).sum()
    if staying > 0.7 * min(unlike.shape):
        return None
    best = max(now[columns, :2] - before[rows, :2], key=lambda shift: overlaps(shift).max(1).sum())
    moved = overlaps(best)
    voters = moved.max(1) > 0.5
    if voters.sum() < MIN_VOTERS or moved.max(1).sum() < 1.1 * staying:
        return None
    return np.median(now[moved.argmax(1)[voters], :2] - before[voters, :2], axis=0)
