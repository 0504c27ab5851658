"""What `mosaic predict` adds to the model's time, and how time and memory grow with the number of frames.

All times are CPU time over all threads, so nothing is hidden by overlapping.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import mosaic_ir
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.jobs.predict import PredictOptions, predict
from mosaic_ir.sources import Inputs
from mosaic_ir.thermal import to_display


def write_pairs(folder, pair, count, measured):
    rgb, ir = folder / "vi/0.jpg", folder / ("ir/0.tiff" if measured else "ir/0.jpg")
    write_image(rgb, pair.rgb)
    if measured:
        write_thermal(ir, pair.thermal)
    else:
        write_image(ir, to_display(pair.thermal.values))
    for index in range(1, count):
        for file in (rgb, ir):
            os.link(file, file.with_stem(str(index)))
    return folder


def overhead(folder, name, count):
    """The model is timed alone; the batch then gets its answer for free, so that what is left is the rest."""
    pair, model = render_street(0).pair, mosaic_ir.load_model(name, device="cpu")
    prediction = model.predict(pair)
    start = time.process_time()
    for _ in range(5):
        model.predict(pair)
    alone = (time.process_time() - start) / 5
    print(f"the model alone, 640x480: {1000 * alone:.0f} ms")
    model.predict_many = lambda pairs, **_: ((pair, prediction) for pair in pairs)
    for label, measured in [("8-bit", False), ("float", True)]:
        inputs = Inputs(write_pairs(folder / label, pair, count, measured))
        with mock.patch("mosaic_ir.inference.loading.load_model", return_value=model):
            start = time.process_time()
            predict(inputs, folder / f"{label}-out", PredictOptions(name))
            rest = (time.process_time() - start) / count
        print(f"reading, drawing and writing, {label} thermal: {1000 * rest:.0f} ms, or {rest / alone:.1%} of that")


def growth(folder, count):
    pair = render_street(0, (60, 80)).pair
    # The child reports on itself: a parent's reading of its peak would include the memory it was forked with.
    program = (
        "import atexit, time; from mosaic_ir.cli.main import main; "
        "atexit.register(lambda: print(time.process_time(), "
        "open('/proc/self/status').read().split('VmHWM:')[1].split()[0])); main()"
    )
    for frames in (count, 10 * count):
        pairs = write_pairs(folder / str(frames), pair, frames, measured=True)
        words = ["predict", pairs, "--model", "none", "--hotspots", "10", "-o", f"{pairs}-out"]
        run = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, check=True)
        seconds, kilobytes = map(float, run.stdout.split())
        print(f"{frames} pairs of 80x60, no model: {seconds:.1f} s with start-up, {kilobytes / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="street-fast")
    parser.add_argument("--frames", type=int, default=100, help="the growth is measured at this, and ten times this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        overhead(Path(scratch), arguments.model, arguments.frames)
        growth(Path(scratch), arguments.frames)
