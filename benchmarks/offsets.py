"""Bands of one size, one pair at a time: how often aligned ones are left alone, and displaced ones are mended."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.alignment.calibrate import judge
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.formats.bands import read_bands
from mosaic_ir.geometry import corners, pixel_grid, project, translation
from mosaic_ir.sources.pairing import find_pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="aligned pairs of one size, in vi/ and ir/")
    parser.add_argument("--every", type=int, default=4, help="use one pair in so many")
    args = parser.parse_args()
    pairs = [read_bands(*match.files) for match in find_pairs(args.data, None, None).matches[:: args.every]]
    size_hw = pairs[0].rgb.shape[:2]
    points = pixel_grid(size_hw)[40:-40:40, 40:-40:40]
    moves = {f"shift of {pixels} px": translation(0.8 * pixels, 0.6 * pixels) for pixels in (0, 8, 16, 60)}
    moves["zoom of 8%"] = np.vstack([cv2.getRotationMatrix2D(corners(size_hw)[2] / 2, 0, 1.08), [0, 0, 1]])
    for name, moved_from_true in moves.items():
        errors, start = [], time.process_time()
        for bands in pairs:
            rgb = cv2.warpPerspective(bands.rgb, moved_from_true, size_hw[::-1], borderMode=cv2.BORDER_REFLECT)
            if rig := judge([Shot.of(rgb, bands.thermal)]).better:
                errors.append(np.linalg.norm(rig.to_thermal(project(moved_from_true, points)) - points, axis=-1).mean())
        left = f", then {np.median(errors):.1f} px apart (at most {max(errors):.1f})" if errors else ""
        seconds = (time.process_time() - start) / len(pairs)
        print(f"{name}: {len(errors)} of {len(pairs)} aligned{left}; {1000 * seconds:.0f} ms a pair")


if __name__ == "__main__":
    main()
