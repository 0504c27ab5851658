"""Reading files and finding rigs, for programs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from mosaic_ir.alignment.calibrate import find_rig
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats import bands
from mosaic_ir.formats.pixels import ThermalOptions
from mosaic_ir.formats.video import VIDEO_SUFFIXES
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.sources.source import MOST_POOLED, shots_of, spread
from mosaic_ir.thermal import Thermal


def read_thermal(
    path: str | Path,
    *,
    black_hot: bool = False,
    emissivity: float | None = None,
    reflected: float | None = None,
    palette: str | None = None,
    unit: str | None = None,
    distance: float | None = None,
    humidity: float | None = None,
    air: float | None = None,
) -> Thermal:
    """The thermal band of any file that holds one. `emissivity` and `reflected` replace a FLIR file's own."""
    return bands.read_thermal(
        path, ThermalOptions(black_hot, emissivity, reflected, palette, unit, distance, humidity, air)
    )


def read_pair(
    path: str | Path | None = None,
    ir: str | Path | None = None,
    *,
    rgb: str | Path | None = None,
    rig: Rig | str | Path | None = None,
    black_hot: bool = False,
    emissivity: float | None = None,
    reflected: float | None = None,
    palette: str | None = None,
    unit: str | None = None,
    distance: float | None = None,
    humidity: float | None = None,
    air: float | None = None,
) -> Pair:
    """`read_pair(visible, thermal)`, or one file for whatever bands it holds. Bands that need a rig get one."""
    for file in filter(None, (path, rgb, ir)):
        if not Path(file).is_file() or Path(file).suffix.lower() in VIDEO_SUFFIXES:
            raise MosaicError(f"{file} is no picture file. Check the path; for folders and videos use open_source.")
    if ir is not None and rgb is None:
        path, rgb = None, path
    pair = next(
        open_source(
            Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette, unit, distance, humidity, air)
        ).pairs()
    )
    assert isinstance(pair, Pair)  # files named one by one raise, and are never listed as a Problem
    return pair


def calibrate(files: Iterable[tuple[str | Path, str | Path]], *, palette: str | None = None) -> Rig:
    """The rig that recorded these (visible, thermal) files. Raises when the evidence is too weak."""
    pairs = list(files)
    if not pairs or any(isinstance(pair, str | Path) or len(pair) != 2 for pair in pairs):
        raise MosaicError("calibrate takes a list of (visible, thermal) files, with at least one pair in it.")
    picked = [map(Path, pairs[index]) for index in spread(len(pairs), MOST_POOLED)]
    shots, zoom = shots_of(bands.read_bands(rgb, ir, ThermalOptions(palette=palette)) for rgb, ir in picked)
    return find_rig(shots, pairs[0][0], zoom)
