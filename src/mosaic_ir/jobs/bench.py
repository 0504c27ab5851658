"""`mosaic bench`: how fast each step is here, on a rendered street."""

from __future__ import annotations

import platform
import sys
import time
from collections.abc import Callable

import numpy as np
import psutil
from cpuinfo import get_cpu_info

from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.fusion import fuse
from mosaic_ir.inference import loading
from mosaic_ir.pair import Pair
from mosaic_ir.stitching import stitch

WARM_UPS = 2


def bench(model: str, device: str, size: int | None, runs: int) -> None:
    predictor = loading.load_model(model, device, size)
    street = render_street(0, (480, 960)).pair
    assert street.rgb is not None and street.thermal is not None
    left, right = (
        Pair(street.rgb[:, x : x + 640].copy(), street.thermal.values[:, x : x + 640].copy()) for x in (0, 320)
    )
    steps: dict[str, Callable[[], object]] = {
        f"predict ({predictor.name}, size {predictor.size})": lambda: predictor.predict(left),
        "fuse": lambda: fuse(left),
        "stitch two views": lambda: stitch([left, right]),
    }
    processor = get_cpu_info().get("brand_raw", platform.machine())
    print(f"{processor}, {psutil.cpu_count()} logical cores, {platform.system()}")
    print(f"the model runs on {predictor.backend.hardware}; 640x480 pairs, {runs} runs each\n")
    width = max(map(len, steps))
    print(f"{'':{width}}  median ms     p99 ms   a second    peak MB")
    for name, step in steps.items():
        median, slow = 1000 * np.percentile(seconds(step, runs), [50, 99])
        print(
            f"{name:{width}} {median:10.1f} {slow:10.1f} {1000 / median:10.1f} {peak_bytes() / 1e6:10.0f}", flush=True
        )


def seconds(step: Callable[[], object], runs: int) -> list[float]:
    times = []
    for _ in range(WARM_UPS + runs):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return times[WARM_UPS:]


def peak_bytes() -> int:
    """The most memory that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
