"""Quality and speed of fusion beside the pixel mean and maximum, on aligned pairs.

Qabf is of the luminance. People is their contrast to a ring of 7 px, over the same contrast in the thermal band, and
needs masks with a class `person`. Chroma is the mean change of Cb and Cr, in levels.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import Pair, fuse
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.fusion.picture import thermal_grey
from mosaic_ir.metrics.fusion import qabf


def by_pixel(choose, pair: Pair) -> np.ndarray:
    colour = cv2.cvtColor(pair.rgb, cv2.COLOR_RGB2YCrCb)
    colour[..., 0] = choose([colour[..., 0], thermal_grey(pair.thermal)], axis=0)
    return cv2.cvtColor(colour, cv2.COLOR_YCrCb2RGB)


def contrast(picture: np.ndarray, people: np.ndarray) -> float:
    ring = (cv2.dilate(people.astype(np.uint8), np.ones((15, 15))) > 0) & ~people
    return picture[people].mean() - picture[ring].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", type=int, default=4, help="use every nth frame")
    parser.add_argument("--models", nargs="+", default=["fusion-fast", "fusion"])
    args = parser.parse_args()
    dataset = open_dataset(args.data)
    examples = [sample.load() for samples in dataset.splits.values() for sample in samples[:: args.every]]
    person = dataset.mask_classes.index("person") if "person" in dataset.mask_classes else -1
    methods = {name: partial(by_pixel, getattr(np, name)) for name in ("mean", "max")}
    methods |= {model: partial(fuse, model=model) for model in args.models}
    print(f"{len(examples)} frames".ljust(14), *(f"{title:>9}" for title in ("Qabf", "people", "chroma", "frames/s")))
    for name, method in methods.items():
        edges, contrasts, chroma, seconds = [], np.full(2, 1e-9), [], []
        for example in examples:
            start = time.perf_counter()
            fused = method(example.pair)
            seconds.append(time.perf_counter() - start)
            before, after = (cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb) for picture in (example.pair.rgb, fused))
            heat = thermal_grey(example.pair.thermal)
            edges.append(qabf(before[..., 0], heat, after[..., 0]))
            chroma.append(cv2.absdiff(before, after)[..., 1:].mean())
            if example.mask is not None and (people := example.mask == person).any():
                contrasts += [contrast(picture, people) for picture in (after[..., 0], heat)]
        cells = np.mean(edges), np.divide(*contrasts) if contrasts[1] > 1e-9 else np.nan, np.mean(chroma)
        print(name.ljust(14), *(f"{cell:9.3f}" for cell in cells), f"{1 / np.median(seconds):9.1f}", flush=True)


if __name__ == "__main__":
    main()
