"""The merged homography beside each band's alone, on views cut from aligned pairs, condition by condition.

Near is within 8 px over the overlap. Corner error is capped at 50 px.
"""

import argparse
from pathlib import Path

import numpy as np

from mosaic_ir import Pair
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.synthetic.views import Scenes, cut_views
from mosaic_ir.datasets.synthetic.weather import under
from mosaic_ir.metrics.stitching import NEAR, WORST_CORNER, corner_error, overlap_error
from mosaic_ir.stitching.networks.placement import propose

SIZE_HW = (264, 352)
ANSWERS = ("visible", "thermal", "merged")
CONDITIONS = [
    ("clear", "clear"),
    ("clear", "flat"),
    ("dark", "flat"),
    ("fog", "clear"),
    ("smoke", "clear"),
    ("blind", "clear"),
    ("clear", "blind"),
]


def errors(scenes: Scenes, condition: tuple[str, str], model: str, rng: np.random.Generator) -> list[list[float]]:
    views = under(cut_views(scenes.draw(rng), SIZE_HW, rng), *condition, rng)
    found = propose(*(Pair(view[..., :3].round().astype(np.uint8), view[..., 3]) for view in (views.a, views.b)), model)
    answers = found.bands["rgb"], found.bands["thermal"], found.a_from_b
    return [[error(each, views.a_from_b, SIZE_HW) for each in answers] for error in (overlap_error, corner_error)]


def report(title: str, cases: np.ndarray) -> None:
    near, corner = 100 * (cases[:, 0] <= NEAR).mean(axis=0), np.fmin(cases[:, 1], WORST_CORNER).mean(axis=0)
    print(title.ljust(16), *(f"{cell:14.1f}" for cell in (*near, *corner)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--count", type=int, default=40, help="cases for each condition")
    parser.add_argument("--model", default="homography")
    args = parser.parse_args()
    scenes = Scenes([sample for split in open_dataset(args.data).splits.values() for sample in split], 640)
    rng, cases = np.random.default_rng(0), []
    print("visible/thermal ", *(f"{name + unit:>14}" for unit in (" near%", " px") for name in ANSWERS))
    for condition in CONDITIONS:
        cases.append(np.array([errors(scenes, condition, args.model, rng) for _ in range(args.count)]))
        report("/".join(condition), cases[-1])
    report("all", np.concatenate(cases))
    report("none blind", np.concatenate(cases[:-2]))


if __name__ == "__main__":
    main()
