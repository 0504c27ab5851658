"""How far MOSAIC's degrees are from those of DJI's Thermal SDK, for each camera in some folders of R-JPEGs.

Every file is measured as recorded. With --changed N, each different calibration is also measured at N random settings,
with its frame replaced by a ramp through all counts, so that the whole range is covered and not just the scene's.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from mosaic_ir import MosaicError, read_thermal
from mosaic_ir.formats.dji import is_dji_thermal
from mosaic_ir.formats.dji.formula import FITTED
from mosaic_ir.formats.dji.reading import find_formula
from mosaic_ir.formats.dji.rjpeg import split_rjpeg
from mosaic_ir.formats.dji.sdk import VARIABLE
from mosaic_ir.formats.images import read_header

COLDEST, SPLIT = -20, 60  # Celsius: where the cameras' range starts, and where the error turns from K to %
# What the random settings are drawn from, as far as the camera allows.
SETTINGS = {
    "emissivity": (0.5, 1),
    "reflected": (-30, 60),
    "distance": (1, 300),
    "humidity": (20, 100),
    "air": (-10, 40),
}


@dataclass
class Errors:
    """The largest of each comparison: kelvin below SPLIT, and percent of the Celsius value above."""

    kelvin: list[float] = field(default_factory=list)
    percent: list[float] = field(default_factory=list)

    def add(self, ours, theirs, coldest=-np.inf, hottest=np.inf):
        error = np.nan_to_num(np.abs(ours - theirs), nan=np.inf)
        if (cool := (theirs > coldest) & (theirs < SPLIT)).any():
            self.kelvin.append(error[cool].max())
        if (hot := (theirs >= SPLIT) & (theirs <= hottest)).any():
            self.percent.append(100 * (error[hot] / theirs[hot]).max())

    def cells(self):
        return [f"{max(each):.2f}" if each else "" for each in (self.kelvin, self.percent)]


def by_sdk(sdk, path, **settings):
    with mock.patch.dict(os.environ, {VARIABLE: str(sdk)}):
        thermal = read_thermal(path, **settings)
    return thermal.values if thermal.radiometry and thermal.radiometry.method == "DJI's Thermal SDK" else None


def with_ramp(path, header, file):
    """The file's bytes with other counts, which rise from the first pixel on."""
    data, start = bytearray(path.read_bytes()), 0
    ramp = (
        np.linspace(0, 2 ** (14 if file.encoding in ("girp", "xts") else 16) - 1, file.counts.size)
        .astype("<u2")
        .tobytes()
    )
    for marker, payload in header.segments:
        if marker == ("APP4" if file.encoding == "xts" else "APP3"):
            start = data.index(payload, start)
            data[start : start + len(payload)], ramp = ramp[: len(payload)], ramp[len(payload) :]
            start += len(payload)
    return data


def draw_settings(formula, rng):
    names = [name for name in formula.ranges if not (name == "air" and formula.one_ambient)]
    limits = {name: np.clip(SETTINGS[name], *formula.ranges[name]) for name in names}
    return {name: round(float(rng.uniform(*limits[name])), 2) for name in names}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sdk", type=Path, help="the folder of DJI's Thermal SDK")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--changed", type=int, default=10, metavar="N")
    parser.add_argument("--calibrations", type=int, default=5, help="the most, of each camera, to change settings for")
    parser.add_argument("--emissivity", type=float, nargs=2, default=SETTINGS["emissivity"], metavar=("LOW", "HIGH"))
    parser.add_argument("--hottest", type=float, default=150, help="Celsius, up to which the ramps are compared")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.pop(VARIABLE, None)
    SETTINGS["emissivity"] = arguments.emissivity
    rng = np.random.default_rng(arguments.seed)
    frames, calibrations, refused = defaultdict(set), defaultdict(set), defaultdict(int)
    recorded, changed = defaultdict(Errors), defaultdict(Errors)

    paths = sorted(path for folder in arguments.folders for path in folder.rglob("*") if path.suffix.lower() == ".jpg")
    for path in paths:
        try:
            if not is_dji_thermal(header := read_header(path)):
                continue
            file = split_rjpeg(header, path)
        except MosaicError as error:
            print("left out:", error)
            continue
        formula = find_formula(file)
        with Image.open(path) as image:
            camera = image.getexif().get(Image.ExifTags.Base.Model, "").strip("\0")
        key = (
            camera,
            file.encoding,
            "counts" if formula is None else "fitted" if formula.accuracy == FITTED else "approximate",
        )
        if (frame := hash(file.counts.tobytes())) in frames[key]:
            continue
        frames[key].add(frame)
        if (theirs := by_sdk(arguments.sdk, path)) is None:
            refused[key] += 1
        if theirs is None or formula is None:
            continue
        recorded[key].add(read_thermal(path).values, theirs)

        calibration = file.calibration if file.encoding in ("iirp", "m2ea") else file.settings
        if calibration in calibrations[key] or len(calibrations[key]) == arguments.calibrations:
            continue
        calibrations[key].add(calibration)
        with tempfile.TemporaryDirectory() as folder:
            (ramp := Path(folder, "ramp.jpg")).write_bytes(with_ramp(path, header, file))
            for settings in (draw_settings(formula, rng) for _ in range(arguments.changed)):
                if (theirs := by_sdk(arguments.sdk, ramp, **settings)) is None:
                    refused[key] += 1
                else:
                    changed[key].add(read_thermal(ramp, **settings).values, theirs, COLDEST, arguments.hottest)

    print("| Camera | Encoding | Files | As recorded, K | % | Settings tried | Changed, K | % | SDK refused | Result |")
    print("|---" * 10 + "|")
    for key in sorted(frames):
        counts = len(frames[key]), *recorded[key].cells(), len(changed[key].kelvin), *changed[key].cells(), refused[key]
        print("|", " | ".join(map(str, (*key[:2], *counts, key[2]))), "|")


if __name__ == "__main__":
    main()
