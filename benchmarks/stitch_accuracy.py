"""How often and how exactly two views are placed, beside SIFT on both bands, on views cut from aligned pairs.

Right is within 2 px over the overlap. Wrong is an answer more than 8 px off, or any answer for unrelated views.
Corner error is capped at 50 px, which is also what a refusal costs.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import MosaicError, Pair, stitch
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.synthetic.views import Scenes, Views, cut_views
from mosaic_ir.datasets.synthetic.weather import under
from mosaic_ir.geometry import corners
from mosaic_ir.stitching.placing.homography import mean_distance, overlap

SIZE_HW = (264, 352)
CONDITIONS = [("clear", "clear"), ("dark", "flat"), ("fog", "flat"), ("smoke", "flat"), ("blind", "flat")]


def sift(a: np.ndarray, b: np.ndarray) -> np.ndarray | None:
    """Denoise, CLAHE, SIFT, the matches of both bands together, MAGSAC."""
    detector, clahe, matches = cv2.SIFT.create(1500, contrastThreshold=0.01), cv2.createCLAHE(3, (4, 4)), []
    for band in (slice(3), slice(3, 4)):
        greys = (cv2.GaussianBlur(view[..., band].mean(axis=2), (0, 0), 1).round().astype(np.uint8) for view in (a, b))
        (in_a, codes_a), (in_b, codes_b) = (detector.detectAndCompute(clahe.apply(grey), None) for grey in greys)
        if min(len(in_a), len(in_b)) > 1:
            found = cv2.BFMatcher().knnMatch(codes_b, codes_a, 2)
            matches += [(in_b[m.queryIdx].pt, in_a[m.trainIdx].pt) for m, n in found if m.distance < 0.8 * n.distance]
    if len(matches) < 12:
        return None
    a_from_b, inliers = cv2.findHomography(*np.float32(matches).transpose(1, 0, 2), cv2.USAC_MAGSAC, 3)
    return a_from_b if a_from_b is not None and inliers.sum() >= 12 else None


def ours(a: np.ndarray, b: np.ndarray, method: str) -> np.ndarray | None:
    try:
        first, second = stitch([Pair(view[..., :3].copy(), view[..., 3]) for view in (a, b)], method).canvas_from_view
    except MosaicError:
        return None
    return np.linalg.inv(first) @ second


def errors(views: Views, place: Callable) -> tuple[float, float]:
    """Over the overlap and at the corners: NaN for a refusal, and infinite for joining unrelated views."""
    found, truth = place(*(view.round().astype(np.uint8) for view in (views.a, views.b))), views.a_from_b
    if found is None or truth is None:
        return (np.nan, np.nan) if found is None else (np.inf, np.inf)
    return mean_distance(found, truth, overlap(truth, SIZE_HW, SIZE_HW)), mean_distance(found, truth, corners(SIZE_HW))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of aligned pairs")
    parser.add_argument("--count", type=int, default=12, help="cases for each condition")
    parser.add_argument("--methods", nargs="+", default=["auto"])
    args = parser.parse_args()
    samples = [sample for split in open_dataset(args.data).splits.values() for sample in split]
    rng, halves = np.random.default_rng(0), [Scenes(half, 640) for half in (samples[::2], samples[1::2])]

    def case(scenes: Scenes, visible: str, thermal: str) -> Views:
        return under(cut_views(scenes.draw(rng), SIZE_HW, rng), visible, thermal, rng)

    related = [case(halves[index % 2], *condition) for condition in CONDITIONS for index in range(args.count)]
    # Neighbouring frames of a recording show the same street, so one view is also turned over.
    strangers = [[case(half, "clear", "clear").a for half in halves] for _ in range(args.count)]
    unrelated = [Views(a, b[::-1], None) for a, b in strangers]
    titles = [*("/".join(condition) for condition in CONDITIONS), "right %", "wrong %", "corner px"]
    print(" " * 10 + "".join(f"{title:>13}" for title in titles))
    for name, place in {"SIFT": sift, **{method: partial(ours, method=method) for method in args.methods}}.items():
        within, corner = np.array([errors(views, place) for views in related + unrelated]).T
        right = 100 * (within[: len(related)] < 2).reshape(len(CONDITIONS), -1).mean(axis=1)
        cells = [*right, right.mean(), 100 * (within > 8).mean(), np.fmin(corner[: len(related)], 50).mean()]
        print(f"{name:10}" + "".join(f"{cell:13.1f}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
