"""Time and memory of mapping a generated flight, at two lengths. Each runs in a process of its own."""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from mosaic_ir import load_map, read_pairs
from mosaic_ir.datasets.synthetic.flight import Drone, Pose, strips
from mosaic_ir.jobs.survey import SurveyOptions, survey
from mosaic_ir.jobs.survey.site import SiteOptions, keep_frame, survey_site, write_site
from mosaic_ir.sources import Inputs


def measure(folder: Path, drone: Drone, poses: list[Pose], whole: bool) -> float:
    start, cpu, out = time.perf_counter(), time.process_time(), folder / "out"
    if whole:
        survey(Inputs(folder / "card"), out, SurveyOptions())
    else:
        frames = [keep_frame(out, pair, SiteOptions()) for pair in read_pairs(folder / "card")]
        write_site(out, survey_site(out, frames, [], SiteOptions()), [])
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    site, xy = load_map(out), [[20, 20]]
    found = drone.to_metres([site.to_ground(name, xy)[0] for name in site.frames])
    true = [poses[int(name[-4:]) - 1].to_ground(xy, drone.size_hw)[0] for name in site.frames]
    matched = sum(view.basis == "matches" for view in site.views.values())
    print(
        f"{len(poses)} frames, {matched} matched: {seconds:.0f} s ({cpu:.0f} s of CPU), {peak:.0f} MB, "
        f"a map of {site.maps[0].grid.size_hw}, off by {np.sqrt(((found - true) ** 2).sum(axis=1).mean()):.2f} m"
    )
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=640, help="of a frame, in pixels")
    parser.add_argument("--whole", action="store_true", help="run all of `survey`, not the mapping alone")
    args = parser.parse_args()
    drone, costs = Drone(size_hw=(args.width * 4 // 5, args.width)), []
    for poses in (strips(10, 20), strips(40, 50)):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            drone.fly(Path(folder, "card"), poses)
            costs.append(process.submit(measure, Path(folder), drone, poses, args.whole).result())
    print(f"ten times the frames took {costs[1] / costs[0]:.1f} times the CPU time")


if __name__ == "__main__":
    main()
