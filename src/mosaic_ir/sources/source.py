"""What pictures and videos have in common as a source of pairs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from mosaic_ir.alignment.calibrate import PARALLAX, find_rig, improve_rig, judge
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import Bands
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.rig import NO_RIG, Rig
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.pairing import Listing, Match

POOLED = 8  # pairs that a rig is found from
MOST_POOLED = 16  # the same, when finding the rig is the whole job
CHECKED = 4  # pairs that bands of equal size are checked on
GROSS_OFFSET = 0.03  # of the frame's width; more than the parallax of someone who walks past a fixed rig
UNALIGNED = "Some photos could not be aligned with their thermal frames, so they are shown as they are."


class Source(ABC):
    count: int | None  # of the pairs that were chosen
    fps: float | None = None  # of those pairs, on average; None for pictures

    def __init__(self, inputs: Inputs, listing: Listing, matches: list[Match]) -> None:
        self.name, self.matches = matches[0].name, matches
        self.files = list(dict.fromkeys(file for match in matches for file in match.files))
        self.problems = list(listing.orphans)
        self.notes = list(listing.notes)  # more are added while `pairs` runs
        self.must_align = True  # or else a pair that cannot be aligned keeps its photo as `loose_photo`
        self._confirmed: set[tuple[SizeHW, SizeHW]] = set()  # the sizes of bands whose pictures bore out a rig
        self._inputs, self._options = inputs, inputs.thermal_options
        if inputs.side_by_side and any(len(match.files) == 2 for match in matches):
            raise MosaicError(f"{inputs} gives a file for each band. Leave out --side-by-side, or name one file.")
        self._rig = inputs.rig if isinstance(inputs.rig, Rig) else None
        if isinstance(inputs.rig, str | Path) and str(inputs.rig) != NO_RIG:
            self._rig = Rig.load(inputs.rig)
            self.files.append(Path(inputs.rig))

    @abstractmethod
    def prepare(self) -> None:
        """Find the rig, and refuse what would fail every pair: swapped bands, or ones that cannot be aligned."""

    @abstractmethod
    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair | Problem]:
        """This (rank, world)'s share of the pairs, less those named in `skip`. Neither changes what a pair holds."""

    @abstractmethod
    def sample(self, count: int) -> Iterator[Bands]:
        """Up to `count` pairs of one rig as recorded, spread over the source."""

    def both_bands(self, count: int) -> Iterator[Bands]:
        """The sampled pairs that have both bands. Raises if there is none."""
        found = False
        for bands in self.sample(count):
            if bands.complete:
                found = True
                yield bands
        if not found:
            raise MosaicError(f"{self._inputs} holds no readable pair with both bands. Give --rgb and --ir.")

    def calibrate(self) -> Rig:
        """In place of `prepare`: find the rig from more pairs, even where the bands look aligned, and use it."""
        first = next(self.both_bands(MOST_POOLED))
        shots, zoom = shots_of([first] if self._rig or first.rig else self.both_bands(MOST_POOLED))
        rig = self._rig or (improve_rig(shots[0], first.rig) if first.rig else find_rig(shots, self._inputs, zoom))
        self._confirmed.add((rig.rgb_hw, rig.thermal_hw))
        self._adopt(rig)
        return rig

    def _adopt(self, rig: Rig) -> None:
        self._rig = rig

    def _note(self, text: str) -> None:
        if text and text not in self.notes:
            self.notes.append(text)

    def _pooled_rig(self, sample: Iterable[Bands]) -> Rig | None:
        """The rig that the sampled pairs share. None if they need none."""
        shots, zoom = shots_of(sample)
        if not shots:
            return self._rig
        sizes = shots[0].rgb.size_hw, shots[0].thermal.size_hw
        if self._inputs.rig is not None:
            fits = self._rig and sizes == (self._rig.rgb_hw, self._rig.thermal_hw)
            if fits and judge(shots[:CHECKED], self._rig, tolerance=GROSS_OFFSET).better:
                self._note("The pictures contradict the rig, which was applied as it is. Run `mosaic align` again.")
            return self._rig
        if sizes[0] != sizes[1]:
            rig = find_rig(shots, self._inputs, zoom)
            self._note(f"The bands were aligned from {len(shots)} pair(s), with confidence {rig.confidence}.")
            self._confirmed.add(sizes)
            return rig
        judged = judge(shots)
        if judged.better:
            self._note(
                f"The bands have one size but were out of line, so they were aligned, with confidence "
                f"{judged.better.confidence}. Results are in the thermal band's pixels. "
                f"--rig {NO_RIG} leaves them as they are."
            )
        if judged.better or judged.confirmed:
            self._confirmed.add(sizes)
        return judged.better

    def _better_rig(self, bands: Bands, rig: Rig | None, tolerance: float = PARALLAX) -> Rig | None:
        """One pair's own, where it plainly contradicts the shared one."""
        shots = shots_of([bands])[0]
        # Where no sampled pair showed common edges, as all through a night, a search of each would be in vain.
        search = (shots[0].rgb.size_hw, shots[0].thermal.size_hw) in self._confirmed
        return judge(shots, rig, search=search, tolerance=tolerance).better


def shots_of(sample: Iterable[Bands]) -> tuple[list[Shot], float | None]:
    """What alignment needs of the pairs that have both bands, and the zoom that their lenses suggest."""
    shots, zoom = [], None
    for bands in sample:
        if bands.rgb is not None and bands.thermal:
            shots.append(Shot.of(bands.rgb, bands.thermal))
            zoom = bands.zoom
    return shots, zoom


def spread(total: int, count: int) -> list[int]:
    """Up to `count` indices below `total`, evenly spaced."""
    return sorted({int((index + 0.5) * total / count) for index in range(count)} if total else ())
