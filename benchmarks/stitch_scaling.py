"""Time and memory of `stitch` on a generated survey flight: 10 views, then 100, shuffled."""

import argparse
import resource
import time

import cv2
import numpy as np

from mosaic_ir import Pair, Thermal, stitch
from mosaic_ir.geometry import project, translation

SIZE_WH, STEP_XY = (640, 512), (380, 310)  # neighbours overlap by 40%


def flight(rows: int, columns: int, rng: np.random.Generator) -> tuple[list[Pair], list[np.ndarray]]:
    """The views and their ground_from_view. Every other row is flown the other way."""
    ground_wh = np.multiply(STEP_XY, (columns - 1, rows - 1)) + SIZE_WH + 120

    def ground() -> np.ndarray:
        layers = (rng.standard_normal(ground_wh[::-1] // step, np.float32) for step in (5, 13, 40))
        return 0.5 + 0.1 * sum(cv2.resize(layer, ground_wh, interpolation=cv2.INTER_CUBIC) for layer in layers)

    bands, views, poses = (ground(), ground()), [], []
    for row, column in rng.permutation(list(np.ndindex(rows, columns))):
        turn = cv2.getRotationMatrix2D((320, 256), 180.0 * (row % 2) + rng.uniform(-4, 4), rng.uniform(0.97, 1.03))
        poses.append(translation(*np.multiply(STEP_XY, (column, row)) + 60) @ np.vstack([turn, [0, 0, 1]]))
        seen, felt = (cv2.warpPerspective(band, np.linalg.inv(poses[-1]), SIZE_WH) for band in bands)
        rgb = (seen[..., None] * np.float32([200, 190, 150]) * rng.uniform(0.8, 1.2)).clip(0, 255).astype(np.uint8)
        views.append(Pair(rgb, Thermal(20 * felt + rng.normal(0, 0.2, felt.shape), "celsius")))
    return views, poses


def measure(rows: int, columns: int) -> float:
    views, poses = flight(rows, columns, np.random.default_rng(0))
    start, cpu = time.perf_counter(), time.process_time()
    panorama = stitch(views)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    placed = [view.index for view in panorama.layout.placements]
    points = np.mgrid[0:640:160, 0:512:128].reshape(2, -1).T
    truth = np.concatenate([project(poses[view], points) for view in placed])
    found = np.concatenate([panorama.to_canvas(view, points) for view in placed])
    error = np.linalg.norm(project(cv2.findHomography(found, truth)[0], found) - truth, axis=1).mean()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{len(placed)} of {len(views)} views, {panorama.valid.size / 1e6:.1f} megapixels: {seconds:.1f} s "
        f"({cpu:.1f} s of CPU), peak {peak:.2f} GB, mean error {error:.3f} px"
    )
    return seconds


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    stitch(flight(1, 3, np.random.default_rng(1))[0])  # imports are paid for here
    few, many = measure(2, 5), measure(10, 10)
    print(f"ten times the views take {many / few:.1f} times as long")
