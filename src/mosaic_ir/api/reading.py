"""Reading files and cameras, and finding rigs, for programs."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from mosaic_ir.alignment.calibrate import find_rig
from mosaic_ir.errors import MosaicError, Problem, named_arguments
from mosaic_ir.formats import bands
from mosaic_ir.formats.pixels import ThermalOptions
from mosaic_ir.pair import Pair, as_bands
from mosaic_ir.rig import Rig
from mosaic_ir.sources import Inputs, Source, open_source
from mosaic_ir.sources.listing import is_video
from mosaic_ir.sources.live.source import LiveSource
from mosaic_ir.sources.recordings import Recording
from mosaic_ir.sources.source import MOST_POOLED, shots_of, spread
from mosaic_ir.thermal import Thermal

File = str | Path
Band = File | np.ndarray | Thermal


class ReadOptions(TypedDict, total=False):
    """The command's options of the same names."""

    unit: str | None
    black_hot: bool
    palette: str | None
    emissivity: float | None
    reflected: float | None
    distance: float | None
    humidity: float | None
    air: float | None


@named_arguments
def read_thermal(path: File, *, frame: int = 0, **options: Unpack[ReadOptions]) -> Thermal:
    """The thermal band of any file that holds one. Of a stack or a recording, that of `frame`."""
    inputs = _inputs(options, ir=path)
    file = _one_file(inputs, path)
    video = Recording(file, inputs.thermal_options, thermal=True) if is_video(file) else None
    count = video.count if video else bands.count_frames(file)
    if not isinstance(frame, int | np.integer) or not 0 <= frame < count:
        raise MosaicError(f"{file} has no frame {frame!r}. Give a number from 0 to {count - 1}.")
    if not video:
        thermal = bands.read_thermal(file, inputs.thermal_options, frame)
    elif (picture := video.picture_at(video.times[frame])) is not None:
        thermal = video.thermal(picture)
    else:
        raise MosaicError(f"{file} breaks off before frame {frame}. Copy it again.")
    return thermal if count == 1 else replace(thermal, origin=f"{thermal.origin}, frame {frame} of {count}")


@named_arguments
def read_pair(
    path: File | None = None,
    ir: File | None = None,
    *,
    rgb: File | None = None,
    rig: Rig | File | None = None,
    side_by_side: bool = False,
    thermal_side: str | None = None,
    **options: Unpack[ReadOptions],
) -> Pair:
    """`read_pair(visible, thermal)`, or one file for whatever bands it holds. Bands that need a rig get one."""
    inputs = _inputs(options, path=path, rgb=rgb, ir=ir, rig=rig, side_by_side=side_by_side, thermal_side=thermal_side)
    for given in (inputs.path, inputs.rgb, inputs.ir):
        if given is not None and (is_video(file := _one_file(inputs, given)) or bands.count_frames(file) > 1):
            raise MosaicError(f"{file} holds a series of frames. Use read_pairs.")
    pair = next(open_source(inputs).pairs())
    assert isinstance(pair, Pair)  # files named one by one raise, and are never listed as a Problem
    return pair


class Pairs(Iterator[Pair]):
    """Pairs, read one at a time. What cannot be read is warned of and added to `problems`, and the rest goes on."""

    def __init__(self, source: Source, release: ExitStack) -> None:
        self.count, self.fps = source.count, source.fps
        self.problems: list[Problem] = []
        self.notes = source.notes
        self._items = _then_released(source.pairs(), release)
        self._release = weakref.finalize(self, release.close)  # also where no pair was ever asked for
        for problem in source.problems:
            self._report(problem, depth=4)

    def __next__(self) -> Pair:
        while isinstance(item := next(self._items), Problem):
            self._report(item, depth=3)
        return item

    def close(self) -> None:
        """Let go of the files or the camera before the end."""
        self._items.close()
        self._release()

    def __enter__(self) -> Pairs:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _report(self, problem: Problem, depth: int) -> None:
        self.problems.append(problem)
        warnings.warn(f"{problem.name}: {problem.reason}", stacklevel=depth)


def _then_released(items: Iterator[Pair | Problem], release: ExitStack) -> Generator[Pair | Problem]:
    with release:
        yield from items


@named_arguments
def read_pairs(
    path: File | int | None = None,
    ir: File | int | None = None,
    *,
    rgb: File | int | None = None,
    rig: Rig | File | None = None,
    side_by_side: bool = False,
    thermal_side: str | None = None,
    start: float | None = None,
    end: float | None = None,
    every: int = 1,
    lag: float = 0,
    **options: Unpack[ReadOptions],
) -> Pairs:
    """The pairs of folders, globs, stacks, videos or cameras, as the commands read them."""
    named = {"path": path, "rgb": rgb, "ir": ir, "rig": rig, "side_by_side": side_by_side, "thermal_side": thermal_side}
    inputs = _inputs(options, **named, start=start, end=end, every=every, lag=lag)
    if not inputs.live:
        return Pairs(open_source(inputs), ExitStack())
    with ExitStack() as stack:
        source = stack.enter_context(LiveSource(inputs))
        source.prepare()
        return Pairs(source, stack.pop_all())


@named_arguments
def calibrate(files: Iterable[tuple[Band, Band] | Pair], **options: Unpack[ReadOptions]) -> Rig:
    """The rig that recorded these (visible, thermal) files or arrays. Raises when the evidence is too weak."""
    given = list(files) if isinstance(files, Iterable) else []
    pairs = [(pair.rgb, pair.thermal) if isinstance(pair, Pair) else pair for pair in given]
    if not pairs or any(isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2 for pair in pairs):
        raise MosaicError("calibrate takes a list of (visible, thermal) files or arrays, with at least one pair in it.")
    reading = _inputs(options).thermal_options
    shots, zoom = shots_of(_bands(pairs[index], reading) for index in spread(len(pairs), MOST_POOLED))
    return find_rig(shots, pairs[0][0] if isinstance(pairs[0][0], File) else "these arrays", zoom)


def _bands(pair: Sequence[object], options: ThermalOptions) -> bands.Bands:
    rgb, thermal = pair
    if isinstance(rgb, File) and isinstance(thermal, File):
        return bands.read_bands(Path(rgb), Path(thermal), options)
    if rgb is None or thermal is None:
        raise MosaicError("calibrate needs both bands of every pair. Leave out the pairs that lack one.")
    rgb = bands.read_rgb(rgb) if isinstance(rgb, File) else rgb
    thermal = bands.read_thermal(thermal, options) if isinstance(thermal, File) else thermal
    return bands.Bands(*as_bands(rgb, thermal, "calibrate"))


def _inputs(options: ReadOptions, **named: Any) -> Inputs:
    known = [field.name for field in fields(ThermalOptions)]
    if unknown := options.keys() - known:
        hint = "Name the thermal band ir." if "thermal" in unknown else f"Those for reading are {', '.join(known)}."
        raise MosaicError(f"there is no option {min(unknown)!r}. {hint}")
    if named.get("ir") is not None and named.get("rgb") is None:  # the first of two is the visible band
        named |= {"path": None, "rgb": named.get("path")}
    return Inputs(**named, **options)


def _one_file(inputs: Inputs, given: object) -> Path:
    if inputs.live:
        raise MosaicError(f"{inputs} is a camera. Use read_pairs.")
    if not isinstance(given, File):
        raise MosaicError(f"a file is given by its path, not as {type(given).__name__}.")
    if Path(given).is_dir() or ("*" in str(given) and not Path(given).exists()):
        raise MosaicError(f"{given} is a folder or a glob. Use read_pairs.")
    if not Path(given).is_file():
        raise MosaicError(f"{given} does not exist. Check the path.")
    return Path(given)
