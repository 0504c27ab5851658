"""One recording, or two paired by time, as a source of pairs."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from mosaic_ir.alignment.calibrate import AlignmentError
from mosaic_ir.capture import Capture
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import Bands
from mosaic_ir.formats.pixels import check_order, looks_thermal
from mosaic_ir.formats.side_by_side import find_halves
from mosaic_ir.formats.video import TICK, VideoFrame
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.recordings import Picture, Recording
from mosaic_ir.sources.source import CHECKED, GROSS_OFFSET, POOLED, UNALIGNED, Source, spread
from mosaic_ir.sources.timing import Freezes, Playhead
from mosaic_ir.thermal import SteadyLevels, Thermal

MAX_OVERHANG = 1.0  # seconds by which one video may outlast the other before that counts as a problem
RECHECK = 1.0  # seconds between two looks at whether the rig still fits, as it does not after a zoom


@dataclass
class _History:
    """What one playing carries from frame to frame."""

    rig: Rig | None
    levels: SteadyLevels
    freezes: Freezes | None = None
    grid_hw: SizeHW | None = None
    skew: float = 0  # the largest
    checked: float = -RECHECK  # when the rig was last judged
    realigned: list[float] = field(default_factory=list)


class VideoSource(Source):
    """The visible video sets the pace. Both are taken to start at the same moment."""

    def __init__(self, inputs: Inputs, listing: Listing, match: Match) -> None:
        super().__init__(inputs, listing, [match])
        deep = not inputs.side_by_side and (match.files[0] if match.together else match.ir)
        self.videos = [Recording(file, self._options, thermal=file == deep) for file in match.files]
        lead = self.videos[0]
        self._rgb, self._ir = lead if match.rgb else None, self.videos[-1] if match.ir else None
        if inputs.side_by_side:
            lead.halves = find_halves(lead.glimpses or [np.zeros(0)], lead.path, inputs.thermal_side)
            self._rgb = self._ir = lead
        elif match.together and self._rgb and (inputs.palette or all(map(looks_thermal, lead.glimpses))):
            self._rgb, self._ir = None, lead

        self._loose = False  # the bands could not be aligned

        start, end = inputs.span
        seconds = min(video.duration for video in self.videos)
        first, stop = np.searchsorted(lead.times, [start - TICK, min(end - TICK, seconds - 2 * TICK)]).tolist()
        self._chosen = range(first, max(stop, int(start == 0)), inputs.every)
        if not self._chosen:
            raise MosaicError(
                f"{inputs} lasts {seconds:.2f} s, and has no frame between --start and --end. Change them."
            )
        self.fps, self.count = lead.fps / inputs.every, len(self._chosen)

    def prepare(self) -> None:
        if self._rgb and self._ir:
            same_size = self._rgb.size_hw == self._ir.size_hw and not self._inputs.side_by_side
            try:
                self._rig = self._pooled_rig(self.sample(CHECKED if same_size else POOLED))
            except AlignmentError:
                if self.must_align:
                    raise
                self._note(UNALIGNED)
                self._loose = True

    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair | Problem]:
        digits = max(6, len(str(self.videos[0].count)))  # frames are put in order by their names
        history = _History(self._rig, SteadyLevels(max(1, 2 * (self.fps or 1))))
        with ExitStack() as stack:
            start = float(self.videos[0].times[self._chosen.start])
            playheads = [stack.enter_context(closing(Playhead(video, start))) for video in self.videos]
            lead, other = playheads[0], playheads[-1]
            for turn in self._turns(lead, other):
                name = f"{self.name}/{lead.number:0{digits}d}"
                wanted = turn % shard[1] == shard[0] and name not in skip
                item: Pair | Problem | None = None
                try:
                    # Others' frames are looked at too, so that what a pair holds does not depend on the share.
                    item = self._pair(name, lead, other, history) if wanted or self._ir else None
                except MosaicError as error:
                    if not (turn and self._ir and self._ir.radiometric):  # FLIR's frames stand each by itself
                        raise
                    item = Problem(name, str(error))
                if wanted and item:
                    yield item
        self._note_history(history)
        problems = list(self._left_over(playheads))
        yield from problems if shard[0] == 0 else ()

    def _pair(self, name: str, lead: Playhead[Picture], other: Playhead[Picture], history: _History) -> Pair:
        rgb = self._rgb.rgb(lead.read()) if self._rgb else None
        if not self._ir:
            return Pair(rgb, name=name, time=lead.time)
        thermal = self._ir.thermal(other.read())
        thermal = replace(thermal, levels=history.levels.update(thermal.values))
        if rgb is None:
            return Pair(thermal=thermal, name=name, time=lead.time)
        history.freezes = history.freezes or Freezes(lossless=thermal.measured)
        frozen = history.freezes.update(VideoFrame(lead.time, rgb), thermal.values)
        capture = Capture(lead.time, skew=other.time - lead.time, frozen=frozen)
        history.skew = max(history.skew, abs(capture.skew))
        if self._loose:
            pair = Pair(thermal=thermal, name=name, capture=capture)
            pair.loose_photo = rgb
            return pair
        history.grid_hw = history.grid_hw or Pair(rgb, thermal, name=name, rig=self._rig).size_hw
        if self._inputs.rig is None and not frozen and lead.time >= history.checked + RECHECK:
            history.checked = lead.time
            if better := self._better_rig(Bands(rgb, thermal), history.rig, GROSS_OFFSET):
                history.rig = better
                history.realigned.append(lead.time)
        return Pair(rgb, thermal, name=name, capture=capture, rig=history.rig, grid_hw=history.grid_hw)

    def _note_history(self, history: _History) -> None:
        if history.skew > 0.001:
            rates = " and ".join(f"{video.fps:.4g}" for video in self.videos)
            apart = f"{1000 * history.skew:.0f} ms"
            self._note(f"The videos ({rates} frames a second) were paired by time, at most {apart} apart.")
        if spans := history.freezes and history.freezes.spans:
            listed = ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in islice(spans.items(), 10))
            self._note(f"The thermal video is frozen {len(spans)} time(s): {listed}.")
        if times := history.realigned:
            listed = ", ".join(f"{time:.1f}" for time in times[:10])
            self._note(f"The bands had come out of line, and were aligned anew {len(times)} time(s): at {listed} s.")

    def sample(self, count: int) -> Iterator[Bands]:
        for index in spread(len(self._chosen), count):
            time = float(self.videos[0].times[self._chosen[index]])
            pictures = [picture for video in self.videos if (picture := video.picture_at(time)) is not None]
            if len(pictures) == len(self.videos):
                rgb = self._rgb.rgb(pictures[0]) if self._rgb else None
                if rgb is not None and len(pictures) == 2 and not isinstance(pictures[1], Thermal):
                    check_order(rgb, pictures[1], (self.videos[0].path, self.videos[1].path), self._options)
                yield Bands(rgb, self._ir.thermal(pictures[-1]) if self._ir else None)

    def _turns(self, lead: Playhead[Picture], other: Playhead[Picture]) -> Iterator[int]:
        """Stop at each chosen frame of `lead`, with `other` at its nearest, until either ends. The two may be one."""
        while not lead.ended and lead.time < self._inputs.span[1] - TICK:
            turn, between = divmod(lead.number - self._chosen.start, self._chosen.step)
            if turn >= 0 and not between:
                if other is not lead and not other.follow(lead.time):
                    return
                yield turn
            lead.advance()

    def _left_over(self, playheads: list[Playhead[Picture]]) -> Iterator[Problem]:
        ends = [head.end if head.ended else video.duration for head, video in zip(playheads, self.videos, strict=True)]
        shared, asked = min(ends), self._inputs.span[1]
        for video, end in zip(self.videos, ends, strict=True):
            if end < asked and (video.cut_short or end < 0.9 * video.duration - MAX_OVERHANG / 4):
                yield Problem(str(video.path), f"it breaks off after {end:.1f} s. Copy it again.")
            elif (rest := min(end, asked) - shared) > 1.5 * video.period:
                reason = f"its last {rest:.2f} s have no frames in the other band, and were left out."
                if rest > MAX_OVERHANG:
                    yield Problem(str(video.path), f"{reason} Check that the videos start together.")
                else:
                    self._note(f"{video.path.name}: {reason}")
