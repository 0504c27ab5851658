"""Real sets of views beside cv2.Stitcher: time, and EN, SF and AG inside the valid area."""

import argparse
import resource
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import Pair, stitch
from mosaic_ir.formats.images import write_image
from mosaic_ir.metrics.fusion import average_gradient, entropy, spatial_frequency
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.thermal import display_levels, to_display

MEMORY = 8 << 30  # OpenCV's panorama mode can ask for hundreds of gigabytes

Results = dict[str, tuple[np.ndarray, np.ndarray]]  # name -> picture and valid area


def bands_of(views: list[Pair]) -> tuple[dict[str, list[np.ndarray]], tuple[float, float]]:
    """Each band as OpenCV needs it, in 8-bit colour, and the levels that took the thermal band there."""
    bands, levels = {}, (0.0, 255.0)
    if views[0].rgb is not None:
        bands["visible"] = [view.rgb for view in views]
    if views[0].thermal:
        if views[0].thermal.measured:
            levels = display_levels(np.vstack([view.thermal.values for view in views]))
        bands["thermal"] = [np.dstack([to_display(view.thermal.values, levels)] * 3) for view in views]
    return bands, levels


def opencv(bands: dict[str, list[np.ndarray]], mode: int) -> Results:
    results, before = {}, resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, before[1]))
    for band, images in bands.items():
        try:
            status, picture = cv2.Stitcher.create(mode).stitch(images)
        except cv2.error:
            continue
        if status == cv2.Stitcher_OK:
            results[band] = picture if band == "visible" else picture[..., 0], painted(picture)
    resource.setrlimit(resource.RLIMIT_AS, before)
    return results


def painted(picture: np.ndarray) -> np.ndarray:
    """All but the black that reaches the border, since OpenCV gives no mask."""
    regions = cv2.connectedComponents(np.pad(~picture.any(axis=2), 1, constant_values=True).astype(np.uint8))[1]
    return regions[1:-1, 1:-1] != regions[0, 0]


def ours(views: list[Pair], method: str, levels: tuple[float, float]) -> Results:
    panorama = stitch(views, method)
    pair = panorama.pair
    heat = to_display(pair.thermal.values, levels) if pair.thermal else None
    pictures = {"visible": pair.rgb, "thermal": heat, "fused": panorama.fused}
    return {name: (picture, panorama.valid) for name, picture in pictures.items() if picture is not None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, nargs="+", required=True, help="folders, each with one set of views")
    parser.add_argument("--methods", nargs="+", default=["auto"])
    parser.add_argument("--mode", choices=["panorama", "scans"], default="panorama", help="OpenCV's")
    parser.add_argument("-o", "--out", type=Path, help="keep the pictures here")
    args = parser.parse_args()
    seconds, scores = defaultdict(list), defaultdict(list)
    for folder in args.data:
        views = [pair.aligned() for pair in open_source(Inputs(folder)).pairs()]
        bands, levels = bands_of(views)
        for tool in ("OpenCV", *args.methods):
            start = time.perf_counter()
            mode = cv2.Stitcher_SCANS if args.mode == "scans" else cv2.Stitcher_PANORAMA
            results = opencv(bands, mode) if tool == "OpenCV" else ours(views, tool, levels)
            seconds[tool].append(time.perf_counter() - start)
            for name, (picture, valid) in results.items():
                scores[tool, name].append(
                    [score(picture, valid) for score in (entropy, spatial_frequency, average_gradient)]
                )
                if args.out:
                    write_image(args.out / f"{folder.name}-{tool}-{name}.png", picture)
    print(f"{'':18}{'sets':>6}{'EN':>8}{'SF':>8}{'AG':>8}")
    for (tool, name), rows in scores.items():
        print(f"{f'{tool}, {name}':18}{len(rows):6}" + "".join(f"{mean:8.2f}" for mean in np.mean(rows, axis=0)))
    for tool in args.methods:
        ratio = np.median(np.divide(seconds[tool], seconds["OpenCV"]))
        print(f"{tool}: {np.median(seconds[tool]):.2f} s a set, {ratio:.2f} times OpenCV's time for all bands")


if __name__ == "__main__":
    main()
