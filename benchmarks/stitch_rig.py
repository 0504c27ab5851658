"""Frames a second of a fixed rig's fused wide video, coding aside, beside stitching every frame anew."""

import argparse
import time

import cv2

from mosaic_ir import Pair, stitch
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.stitching.fixed_rig import FixedRig
from mosaic_ir.thermal import to_display

STEP = 420  # between views of 640x480


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=2)
    parser.add_argument("--frames", type=int, default=60)
    args = parser.parse_args()
    street = render_street(0, (520, 680 + STEP * (args.views - 1)), night=False).pair
    views = []
    for index in range(args.views):
        view_from_street = cv2.getRotationMatrix2D((340 + STEP * index, 260), 2 * (index % 2) - 1, 1)
        view_from_street[:, 2] -= 20 + STEP * index, 20
        bands = street.rgb, to_display(street.thermal.values)
        views.append(Pair(*(cv2.warpAffine(band, view_from_street, (640, 480)) for band in bands)))
    stitch(views)  # imports are paid for here
    start = time.perf_counter()
    layout = stitch(views).layout
    anew, rig = time.perf_counter() - start, FixedRig(layout, views)
    start, cpu = time.perf_counter(), time.process_time()
    count = sum(1 for _ in rig.play(enumerate([views] * args.frames)))
    seconds, cpu = (time.perf_counter() - start) / count, (time.process_time() - cpu) / count
    print(
        f"{len(layout.placements)} views into {layout.size_hw[1]}x{layout.size_hw[0]}: {1 / seconds:.1f} frames a "
        f"second ({1000 * cpu:.0f} ms of CPU each), {anew / seconds:.1f} times as fast as stitching anew"
    )


if __name__ == "__main__":
    main()
