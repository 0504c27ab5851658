"""Finding a rig, beside SIFT. Aligned pairs are recorded anew through random rigs, so the truth is known."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import MosaicError, Thermal
from mosaic_ir.alignment.calibrate import find_rig
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.formats.bands import read_bands
from mosaic_ir.geometry import corners, pixel_grid, project, translation
from mosaic_ir.sources.pairing import find_pairs
from mosaic_ir.thermal import to_display

THERMAL_HW = 256, 320
RIGHT, WRONG = 0.02, 0.06  # mean error, as a share of the thermal frame's width


def random_rig(rgb_hw, rng):
    zoom = rng.uniform(0.5, 0.85) * rgb_hw[1] / THERMAL_HW[1]
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(-2, 2), zoom), [0, 0, 1]])
    room = (rgb_hw[::-1] - zoom * np.array(THERMAL_HW[::-1])).clip(0, rgb_hw[1] / 8) / 2
    centre = corners(rgb_hw)[2] / 2 + rng.uniform(-1, 1, 2) * room
    return np.linalg.inv(translation(*centre) @ turn @ translation(*-corners(THERMAL_HW)[2] / 2))


def mosaic(pairs):
    try:
        return find_rig([Shot.of(rgb, Thermal(heat)) for rgb, heat in pairs], "the pairs").thermal_from_rgb
    except MosaicError:
        return None


def sift(pairs):
    detector, contrast, src, dst = cv2.SIFT_create(2000), cv2.createCLAHE(3), [], []
    for rgb, heat in pairs:
        greys = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), to_display(heat)
        (points, codes), (others, other_codes) = (detector.detectAndCompute(contrast.apply(g), None) for g in greys)
        for match in cv2.BFMatcher(crossCheck=True).match(codes, other_codes) if points and others else ():
            src.append(points[match.queryIdx].pt)
            dst.append(others[match.trainIdx].pt)
    if len(src) < 8:
        return None
    matrix, agreeing = cv2.estimateAffinePartial2D(np.float32(src), np.float32(dst), maxIters=20000)
    return np.vstack([matrix, [0, 0, 1]]) if matrix is not None and agreeing.sum() >= 8 else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="aligned pairs of one size, in vi/ and ir/")
    parser.add_argument("--rigs", type=int, default=15)
    args = parser.parse_args()
    matches, grid = find_pairs(args.data, None, None).matches, pixel_grid(THERMAL_HW)[::16, ::16]
    for count in (1, 8):
        outcomes = {mosaic: [], sift: []}
        for seed in range(args.rigs):
            rng = np.random.default_rng([count, seed])
            bands = [read_bands(*matches[index].files) for index in rng.choice(len(matches), count, replace=False)]
            truth = random_rig(bands[0].rgb.shape[:2], rng)
            pairs = [(b.rgb, cv2.warpPerspective(b.thermal.values, truth, THERMAL_HW[::-1])) for b in bands]
            for method, found in outcomes.items():
                start, matrix = time.process_time(), method(pairs)
                moved = np.nan * grid if matrix is None else project(matrix @ np.linalg.inv(truth), grid) - grid
                found.append((np.linalg.norm(moved, axis=-1).mean() / THERMAL_HW[1], time.process_time() - start))
        for method, found in outcomes.items():
            errors, seconds = np.transpose(found)
            print(
                f"{method.__name__:<7}{count} pair(s): right {np.mean(errors <= RIGHT):.0%}, "
                f"wrong {np.mean(errors > WRONG):.0%}, refused {np.isnan(errors).mean():.0%}, {seconds.mean():.2f} s"
            )


if __name__ == "__main__":
    main()
