"""One video, or two paired by time, as a source of pairs."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from mosaic_ir.capture import Capture
from mosaic_ir.errors import Problem
from mosaic_ir.formats.bands import Bands
from mosaic_ir.formats.palettes import GREY, Palette
from mosaic_ir.formats.pixels import check_order, find_palette, looks_thermal, to_rgb, to_thermal
from mosaic_ir.formats.video import Video
from mosaic_ir.pair import Pair
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.pairing import Listing, Match
from mosaic_ir.sources.source import CHECKED, POOLED, Source, spread
from mosaic_ir.sources.timing import Freezes, Playhead, by_time
from mosaic_ir.thermal import SteadyLevels, Thermal

MAX_OVERHANG = 1.0  # seconds by which one video may outlast the other before that counts as a problem


class VideoSource(Source):
    """The visible video sets the pace. Both are taken to start at the same moment."""

    def __init__(self, inputs: Inputs, listing: Listing, match: Match) -> None:
        super().__init__(inputs, listing, [match])
        self.videos = [Video(file) for file in match.files]
        self.fps, self.count = self.videos[0].fps, self.videos[0].count
        self._rgb, self._ir = self.videos[0] if match.rgb else None, self.videos[-1] if match.ir else None
        if match.together and self._rgb and (inputs.palette or all(map(looks_thermal, _glimpses(self._rgb)))):
            self._rgb, self._ir = None, self._rgb

    def prepare(self) -> None:
        if self._rgb and self._ir:
            self._rig = self._pooled_rig(self.sample(CHECKED if self._rgb.size_hw == self._ir.size_hw else POOLED))

    def pairs(self, skip: Container[str] = (), shard: tuple[int, int] = (0, 1)) -> Iterator[Pair | Problem]:
        levels, freezes, skew = SteadyLevels(2 * self.videos[0].fps), Freezes(), 0.0
        playheads = [Playhead(video) for video in self.videos]
        digits = max(6, len(str(self.count)))  # frames are put in order by their names
        for index, (lead, other) in enumerate(by_time(playheads[0], playheads[-1])):
            # Skipped frames are looked at too, so that levels and findings do not depend on the share.
            thermal = self._thermal(other.pixels) if self._ir else None
            frozen = False
            if thermal:
                thermal = replace(thermal, levels=levels.update(thermal.values))
                frozen = freezes.update(lead, thermal.values)
            skew = max(skew, abs(other.time - lead.time))
            name = f"{self.name}/{index:0{digits}d}"
            chosen = self._inputs.span[0] <= lead.time < self._inputs.span[1] and index % self._inputs.every == 0
            if chosen and index // self._inputs.every % shard[1] == shard[0] and name not in skip:
                rgb = to_rgb(lead.pixels, self.videos[0].path) if self._rgb else None
                capture = Capture(lead.time, skew=other.time - lead.time, frozen=frozen)
                yield Pair(rgb, thermal, name=name, capture=capture, rig=self._rig)
        if skew > 0.001:
            rates = " and ".join(f"{video.fps:.4g}" for video in self.videos)
            self._note(f"The videos ({rates} frames a second) were paired by time, at most {1000 * skew:.0f} ms apart.")
        if freezes.spans:
            listed = ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in islice(freezes.spans.items(), 10))
            self._note(f"The thermal video is frozen {len(freezes.spans)} time(s): {listed}.")
        problems = list(self._left_over(playheads))
        yield from problems if shard[0] == 0 else ()

    def sample(self, count: int) -> Iterator[Bands]:
        seconds = min((video.count or 1) / video.fps for video in self.videos)
        fps = self.videos[0].fps
        for index in spread(max(1, int(seconds * fps)), count):
            frames = [frame for video in self.videos for frame in _frame_at(video, index / fps)]
            if len(frames) == len(self.videos):
                rgb = to_rgb(frames[0], self._rgb.path) if self._rgb else None
                if rgb is not None and self._ir:
                    check_order(rgb, frames[1], (self.videos[0].path, self._ir.path), self._options)
                yield Bands(rgb, self._thermal(frames[-1]) if self._ir else None)

    def _thermal(self, pixels: np.ndarray) -> Thermal:
        return to_thermal(pixels, self.videos[-1].path, self._options, self._palette if pixels.ndim == 3 else None)

    @cached_property
    def _palette(self) -> Palette:
        """One for the whole video, since two that look alike would make the values jump."""
        video = self.videos[-1]
        found = [find_palette(rgb, video.path, self._options) for rgb in _glimpses(video)]
        return max(found, key=lambda palette: (palette is not GREY, found.count(palette)))

    def _left_over(self, playheads: list[Playhead]) -> Iterator[Problem]:
        end = min(playhead.end for playhead in playheads)
        for playhead in playheads:
            video = playhead.video
            while playhead.advance():
                pass
            if video.count and playhead.end < 0.9 * video.count / video.fps - MAX_OVERHANG / 4:
                reason = f"it breaks off after {playhead.end:.1f} of {video.count / video.fps:.1f} s. Copy it again."
                yield Problem(str(video.path), reason)
            elif playhead.end > end + 1.5 / video.fps:
                reason = f"its last {playhead.end - end:.2f} s have no frames in the other band, and were left out."
                if playhead.end > end + MAX_OVERHANG:
                    yield Problem(str(video.path), f"{reason} Check that the videos start together.")
                else:
                    self._note(f"{video.path.name}: {reason}")


def _glimpses(video: Video) -> list[np.ndarray]:
    """A few frames, since the first may be black."""
    return [pixels for index in (0, *spread(video.count or 1, 2)) for pixels in _frame_at(video, index / video.fps)]


def _frame_at(video: Video, seconds: float) -> list[np.ndarray]:
    """The frame, or none past the end."""
    with closing(video.frames(seconds)) as frames:
        return [frame.pixels for frame in islice(frames, 1)]
