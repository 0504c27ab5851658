"""Pictures as a source of pairs. Those of one size and lens are taken for one rig, which is found once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from mosaic_ir.alignment.calibrate import AlignmentError, find_offset, find_rig, improve_rig
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import Bands, read_bands, read_together
from mosaic_ir.formats.images import read_header
from mosaic_ir.formats.pixels import WrongBandError
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.source import CHECKED, POOLED, Source, shots_of, spread

_Setup = tuple[tuple[SizeHW, int, float | None], ...]  # each file's size, orientation and focal length


class StillSource(Source):
    def __init__(self, inputs: Inputs, listing: Listing) -> None:
        super().__init__(inputs, listing, [match for match in listing.matches if not match.is_video][:: inputs.every])
        self.count = len(self.matches)
        self._named = listing.named
        self._rigs: dict[_Setup, Rig | None] = {}
        self.read = lru_cache(1)(self._read)  # a lone pair is its own sample

    def prepare(self) -> None:
        if any(len(match.files) == 2 for match in self.matches):
            self._rig_of(self._setups[self._main_group[0]])

    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair | Problem]:
        for match in self.matches[shard[0] :: shard[1]]:
            if match.name in skip:
                continue
            try:
                pooled = self._rig if len(match.files) == 1 else self._rig_of(self._setups[match])
                bands = self.read(match)
                rig = self._own_rig(match, bands, pooled)
                pair = Pair(bands.rgb, bands.thermal, name=match.name, file_name=match.file_name, rig=rig)
            except MosaicError as error:
                if self._named:
                    raise
                yield Problem(match.name, str(error))
            else:
                yield pair

    def sample(self, count: int) -> Iterator[Bands]:
        return self._sample(self._main_group, count)

    def _adopt(self, rig: Rig) -> None:
        self._rigs[self._setups[self._main_group[0]]] = rig

    def _read(self, match: Match) -> Bands:
        if match.together:
            return read_together(match.files[0], self._options, thermal=match.ir is not None)
        return read_bands(match.rgb, match.ir, self._options)

    def _sample(self, group: list[Match], count: int) -> Iterator[Bands]:
        picked, wrong = [group[index] for index in spread(len(group), count)], []
        for match in picked:
            try:
                yield self.read(match)
            except WrongBandError as error:
                wrong.append(error)
            except MosaicError:  # it is listed in its turn
                if self._named:
                    raise
        # The few frames of a swapped folder that are too dark to tell must not pass.
        if 2 * len(wrong) >= len(picked) and 2 * len(group) > len(self.matches):
            raise wrong[0]

    def _rig_of(self, setup: _Setup) -> Rig | None:
        if len(setup) == 2 and setup not in self._rigs:
            group, count = self._groups[setup], CHECKED if setup[0][0] == setup[1][0] else POOLED
            self._rigs[setup] = self._rig
            try:
                self._rigs[setup] = self._pooled_rig(self._sample(group, count))
            except AlignmentError:  # the lens may zoom between shots, and then each pair has to speak for itself
                if len(group) == len(self.matches) and (len(group) == 1 or not self._any_aligns(group)):
                    raise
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
        if pooled and sizes == (pooled.rgb_hw, pooled.thermal_hw):
            lone = len(self._groups[self._setups[match]]) == 1
            if not lone and (own := find_offset([Shot.of(bands.rgb, bands.thermal)], pooled)):
                self._note("Some pairs do not fit the rig of the others, and were aligned one by one.")
                return own
            return pooled
        return (
            None if sizes[0] == sizes[1] else find_rig([Shot.of(bands.rgb, bands.thermal)], match.files[0], bands.zoom)
        )

    @cached_property
    def _setups(self) -> dict[Match, _Setup]:
        setups: dict[Match, _Setup] = dict.fromkeys(self.matches, ())
        for match in self.matches:
            with suppress(MosaicError):
                headers = [read_header(file) for file in match.files]
                setups[match] = tuple((header.size_hw, header.orientation, header.focal_35mm) for header in headers)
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
