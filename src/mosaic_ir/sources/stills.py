"""Pictures as a source of pairs. Those of one size and lens are taken for one rig, which is found once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from math import inf
from pathlib import Path
from threading import Lock

import numpy as np

from mosaic_ir.alignment.calibrate import AlignmentError, find_rig, improve_rig
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.capture import Camera, Capture
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import Bands, count_frames, header_of, read_bands, read_pixels, read_together, split_bands
from mosaic_ir.formats.metadata import read_capture
from mosaic_ir.formats.pixels import ThermalOptions, WrongBandError
from mosaic_ir.formats.radiometry import NoCalibrationError
from mosaic_ir.formats.side_by_side import Halves, find_halves
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.source import CHECKED, POOLED, UNALIGNED, Source, shots_of, spread

_Optics = tuple[SizeHW, int, float | None]  # a file's size, orientation and focal length
_Setup = tuple[_Optics, ...]  # of each band


class StillSource(Source):
    def __init__(self, inputs: Inputs, listing: Listing) -> None:
        if inputs.span != (0, inf):
            raise MosaicError(f"{inputs} holds pictures, which have no place in time. Leave out --start and --end.")
        matches, uneven = _paged([match for match in listing.matches if not match.is_video])
        if not matches:
            raise MosaicError(f"{uneven[0].name}: {uneven[0].reason}")
        super().__init__(inputs, listing, matches[:: inputs.every])
        self.problems += uneven
        self.count = len(self.matches)
        self._named = listing.named and self.count == 1
        self._lenient = not listing.named  # a card may hold files that the measuring settings do not apply to
        self._uncalibrated: set[str] = set()
        self._halves: dict[_Setup, Halves] = {}
        self._rigs: dict[_Setup, Rig | None] = {}
        self._hopeless: set[_Setup] = set()  # of which no sampled pair could be aligned
        self._lock = Lock()
        self.read = lru_cache(1)(self._read)  # a lone pair is its own sample

    def prepare(self) -> None:
        if self._inputs.side_by_side or any(len(match.files) == 2 for match in self.matches):
            self._rig_of(self._setups[self._main_group[0]])

    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair | Problem]:
        units: dict[str, str] = {}
        for match in self.matches[shard[0] :: shard[1]]:
            if match.name in skip:
                continue
            try:
                pair = self.pair(match)
            except MosaicError as error:
                if self._named:
                    raise
                yield Problem(match.name, str(error))
            else:
                if pair.thermal:
                    units.setdefault(pair.thermal.unit, match.name)
                    self._note("" if match.name in self._uncalibrated else pair.thermal.note)
                yield pair
        if names := self._uncalibrated:
            self._note(
                f"{self._options.overrides.options} did not apply to {len(names)} frame(s) with no calibration "
                f"that MOSAIC can use, such as {min(names)}. Their values are as recorded."
            )
        if len(units) > 1:
            listed = ", ".join(f"{name} is in {unit}" for unit, name in units.items())
            self._note(f"The frames differ in unit, so their values cannot be compared: {listed}.")

    def pair(self, match: Match) -> Pair:
        """One of `matches`, read and aligned. Several threads may call this."""
        with self._lock:
            alone = len(match.files) == 1 and not self._inputs.side_by_side
            pooled = self._rig if alone else self._rig_of(self._setups[match])
        try:
            bands = self.read(match)
            rig = self._own_rig(match, bands, pooled)
            pair = Pair(bands.rgb, bands.thermal, name=match.name, file_name=match.file_name, rig=rig)
        except AlignmentError:
            if self.must_align:
                raise
            self._note(UNALIGNED)
            pair = Pair(thermal=bands.thermal, name=match.name, file_name=match.file_name)
            pair.loose_photo = bands.rgb
        except MosaicError as error:
            if self.must_align or isinstance(error, WrongBandError) or len(match.files) == 1 or self._rig:
                raise
            thermal = self._where_settings_apply(
                match, lambda options: read_bands(None, match.ir, options, match.page)
            ).thermal
            self._note(f"{match.name} is shown without its photo: {error}")
            pair = Pair(thermal=thermal, name=match.name, file_name=match.file_name)
        pair.capture = _capture(match, pair)
        return pair

    def sample(self, count: int) -> Iterator[Bands]:
        return self._sample(self._main_group, count)

    def _adopt(self, rig: Rig) -> None:
        self._rigs[self._setups[self._main_group[0]]] = rig

    def _read(self, match: Match) -> Bands:
        return self._where_settings_apply(match, lambda options: self._read_with(match, options))

    def _where_settings_apply(self, match: Match, read: Callable[[ThermalOptions], Bands]) -> Bands:
        try:
            return read(self._options)
        except NoCalibrationError:
            if not self._lenient:
                raise
        bands = read(self._options.as_recorded)
        assert bands.thermal
        self._uncalibrated.add(match.name)
        note = f"The measuring settings do not apply to this file, whose values are as recorded. {bands.thermal.note}"
        return replace(bands, thermal=replace(bands.thermal, note=note.strip()))

    def _read_with(self, match: Match, options: ThermalOptions) -> Bands:
        if self._inputs.side_by_side:
            pixels = read_pixels(match.files[0], match.page)
            return split_bands(pixels, self._halves_of(match, pixels), match.files[0], options)
        if match.together:
            return read_together(match.files[0], options, thermal=match.ir is not None, page=match.page)
        reduced = not self.must_align and self._inputs.rig is None
        return read_bands(match.rgb, match.ir, options, match.page, reduced=reduced)

    def _halves_of(self, match: Match, pixels: np.ndarray) -> Halves:
        """The same for all pictures of one size, since one alone may be too dark to tell."""
        if (setup := self._setups[match]) not in self._halves:
            group, frames = self._groups[setup], []
            for other in (group[index] for index in spread(len(group), CHECKED)):
                with suppress(MosaicError):
                    frames.append(read_pixels(other.files[0], other.page))
            frames = [frame for frame in frames if frame.shape == pixels.shape] or [pixels]
            self._halves[setup] = find_halves(frames, match.files[0], self._inputs.thermal_side)
        return self._halves[setup]

    def _sample(self, group: list[Match], count: int) -> Iterator[Bands]:
        picked, wrong = [group[index] for index in spread(len(group), count)], []
        for match in picked:
            try:
                yield self.read(match)
            except WrongBandError as error:
                wrong.append(error)
            except MosaicError:  # it is listed in its turn
                if self._named and self.must_align:
                    raise
        # The few frames of a swapped folder that are too dark to tell must not pass.
        if 2 * len(wrong) >= len(picked) and 2 * len(group) > len(self.matches):
            raise wrong[0]

    def _rig_of(self, setup: _Setup) -> Rig | None:
        if len(setup) == 2 and setup not in self._rigs:
            group, count = (
                self._groups[setup],
                CHECKED if setup[0][0] == setup[1][0] and not self._inputs.side_by_side else POOLED,
            )
            self._rigs[setup] = self._rig
            try:
                self._rigs[setup] = self._pooled_rig(self._sample(group, count))
            except AlignmentError:  # the lens may zoom between shots, and then each pair has to speak for itself
                everything = len(group) == len(self.matches)
                if (everything or not self.must_align) and (len(group) == 1 or not self._any_aligns(group)):
                    if self.must_align:
                        raise
                    self._hopeless.add(setup)
        return self._rigs.get(setup, self._rig)

    def _any_aligns(self, group: list[Match]) -> bool:
        shots, zoom = shots_of(self._sample(group, POOLED))
        for shot in shots:
            with suppress(AlignmentError):
                return bool(find_rig([shot], self._inputs, zoom))
        return False

    def _own_rig(self, match: Match, bands: Bands, pooled: Rig | None) -> Rig | None:
        if bands.rgb is None or not bands.thermal or self._inputs.rig is not None:
            return pooled
        sizes = bands.rgb.shape[:2], bands.thermal.values.shape
        if bands.rig:
            return improve_rig(Shot.of(bands.rgb, bands.thermal), bands.rig)
        setup = self._setups[match]
        if sizes == ((pooled.rgb_hw, pooled.thermal_hw) if pooled else sizes[::-1]):
            if len(setup) == 2 and len(self._groups[setup]) > 1 and (own := self._better_rig(bands, pooled)):
                self._note("Some pairs do not line up as the others do, and were aligned one by one.")
                return own
            return pooled
        if sizes[0] == sizes[1]:
            return None
        if setup in self._hopeless:
            raise AlignmentError(f"cannot align the bands of {match.files[0]}.")
        return find_rig([Shot.of(bands.rgb, bands.thermal)], match.files[0], bands.zoom)

    @cached_property
    def _setups(self) -> dict[Match, _Setup]:
        setups: dict[Match, _Setup] = dict.fromkeys(self.matches, ())
        optics = lru_cache(2)(_optics)  # the pages of a stack share theirs
        for match in self.matches:
            with suppress(MosaicError):
                setups[match] = tuple(map(optics, match.files)) * (2 if self._inputs.side_by_side else 1)
        return setups

    @cached_property
    def _main_group(self) -> list[Match]:
        """The largest of those with both bands, if there are any."""
        groups = sorted(self._groups.items(), key=lambda item: -len(item[1]))
        for setup, group in groups:
            with suppress(MosaicError):
                if len(setup) == 2 or (group[0].together and self.read(group[0]).complete):
                    return group
        return groups[0][1]

    @cached_property
    def _groups(self) -> dict[_Setup, list[Match]]:
        groups = defaultdict(list)
        for match, setup in self._setups.items():
            groups[setup].append(match)
        return groups


def _optics(file: Path) -> _Optics:
    header = header_of(file)
    return header.size_hw, header.orientation, header.focal_35mm


def _paged(matches: list[Match]) -> tuple[list[Match], list[Problem]]:
    """A match for each page of a stack, and the pairs whose files differ in their number of pages."""
    paged, uneven = [], []
    for match in matches:
        counts = [count_frames(file) for file in match.files]
        if counts[0] != counts[-1]:
            reason = f"it holds {counts[1]} frame(s), and {match.files[0]} holds {counts[0]}. Give as many of each."
            uneven.append(Problem(str(match.files[1]), reason))
        elif counts[0] == 1:
            paged.append(match)
        else:
            paged += [replace(match, name=f"{match.name}/{page:06d}", page=page) for page in range(counts[0])]
    return paged, uneven


def _capture(match: Match, pair: Pair) -> Capture:
    """The thermal file's account. The photo's fills in what that lacks."""
    own = read_capture(match.files[-1], pair.thermal.values.shape[:2] if pair.thermal else None)
    if len(match.files) == 1 or (own.position and own.camera and own.camera.focal_px):
        return own
    photo, camera = read_capture(match.files[0], None if pair.rgb is None else pair.rgb.shape[:2]), own.camera
    if pair.rgb is not None and photo.camera and photo.camera.focal_px and not (camera and camera.focal_px):
        camera = replace(camera or Camera(), focal_px=photo.camera.focal_px / (pair.rig.zoom if pair.rig else 1))
    position = own.position or photo.position
    no_fix = position is None and (own.no_fix or photo.no_fix)
    return replace(own, taken=own.taken or photo.taken, position=position, no_fix=no_fix, camera=camera)
