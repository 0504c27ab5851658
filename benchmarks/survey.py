"""`mosaic survey` on generated frames: time a frame beside merely reading them, and peak memory.

usage: python benchmarks/survey.py [FRAMES=200] [WIDTH=640]. Compare the memory of 200 frames with that of 2000.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir import Thermal
from mosaic_ir.formats.bands import write_thermal

READ = "import sys, mosaic_ir; [None for _ in mosaic_ir.read_pairs(ir=sys.argv[1])]"


def frame(seed: int, width: int) -> Thermal:
    """Textured ground with three hot spots."""
    rng, size_hw = np.random.default_rng(seed), (width * 4 // 5, width)
    values = 20 + cv2.GaussianBlur(rng.normal(0, 6, size_hw), (0, 0), 2) + rng.normal(0, 0.05, size_hw)
    for y, x in rng.integers(0, size_hw, (3, 2)):
        values[y : y + 5, x : x + 5] += rng.uniform(8, 40)
    return Thermal(values, "celsius")


def timed(*words: object) -> tuple[float, float]:
    """Seconds on the clock, and of the processor."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(count: int = 200, width: int = 640) -> None:
    with tempfile.TemporaryDirectory() as folder:
        card = Path(folder, "card")
        for index in range(count):
            write_thermal(card / f"{index:05}.tiff", frame(index, width))
        _, reading = timed("-c", READ, card)
        clock, processor = timed("-m", "mosaic_ir", "survey", card, "-o", Path(folder, "out"))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"{count} frames: {clock / count:.3f} s each, {processor / count:.3f} s of the processor")
        print(f"{processor / reading:.1f} times the processor time of reading them; peak memory {peak:.0f} MB")
        print(f"report.pdf: {Path(folder, 'out/report.pdf').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
