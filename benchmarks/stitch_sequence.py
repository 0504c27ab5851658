"""How many frames of a flight or a facade `stitch` places, and how far they lie from their cameras' positions."""

import argparse
import time

import numpy as np

from mosaic_ir import Capture, read_pairs, stitch
from mosaic_ir.geometry import corners
from mosaic_ir.stitching.placing.positions import Cameras
from mosaic_ir.stitching.view import View


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ir", required=True, help="a folder of thermal frames that record their positions")
    parser.add_argument("--no-positions", action="store_true", help="hide the positions and times from stitch")
    args = parser.parse_args()
    pairs = list(read_pairs(ir=args.ir))
    cameras = Cameras([View.of(pair) for pair in pairs])
    for pair in pairs if args.no_positions else ():
        pair.capture = Capture()
    start = time.process_time()
    placements = stitch(pairs).layout.placements
    seconds = time.process_time() - start
    rows = [
        (complex(*view.to_canvas(corners(view.size_hw).mean(axis=0))), 1, baseline[0])
        for view in placements
        if (baseline := cameras.baseline(placements[0].index, view.index))
    ]
    design, metres = np.array(rows)[:, :2], np.array(rows)[:, 2]
    apart = np.abs(design @ np.linalg.lstsq(design, metres, rcond=None)[0] - metres)
    print(
        f"{len(placements)} of {len(pairs)} frames in {seconds:.0f} s of CPU. After a shift, turn and zoom, their "
        f"centres are {np.median(apart):.2f} m from the recorded positions (median), and at most {apart.max():.2f} m"
    )


if __name__ == "__main__":
    main()
