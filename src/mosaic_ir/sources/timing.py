"""Two videos on one clock."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from mosaic_ir.formats.video import Video, VideoFrame

MIN_FREEZE = 0.25  # seconds; a 9 Hz camera repeats each frame for less


class Playhead:
    """A video being played, with one frame of lookahead."""

    def __init__(self, video: Video) -> None:
        self.video, self._frames = video, video.frames()
        self.now = next(self._frames)
        self.next = next(self._frames, None)

    @property
    def end(self) -> float:
        return self.now.time + 1 / self.video.fps

    def advance(self) -> bool:
        if self.next is None:
            return False
        self.now, self.next = self.next, next(self._frames, None)
        return True


def by_time(lead: Playhead, other: Playhead) -> Iterator[tuple[VideoFrame, VideoFrame]]:
    """Each frame of `lead` with the nearest of `other`, until either ends. The two may be one."""
    while True:
        time = lead.now.time
        while other.next and abs(other.next.time - time) < abs(other.now.time - time):
            other.advance()
        if other.next is None and time > other.end - 0.001:
            return
        yield lead.now, other.now
        if not lead.advance():
            return


class Freezes:
    """The spans in which a thermal camera repeats one frame, as it does while it recalibrates."""

    def __init__(self) -> None:
        self.spans: dict[float, float] = {}
        self._held: tuple[float, np.ndarray, np.ndarray] | None = None  # since when, and both bands at that time

    def update(self, visible: VideoFrame, values: np.ndarray) -> bool:
        """Whether these thermal values are a repeat."""
        scene, heat = (cv2.resize(band, (80, 60), interpolation=cv2.INTER_AREA) for band in (visible.pixels, values))
        # A codec changes a repeated frame a little, and most at a keyframe, which must not end a freeze.
        slack = 8 if self._held and self._held[0] in self.spans else 3
        if self._held is None or (np.abs(heat - self._held[2]) > slack).any():
            self._held = visible.time, scene, heat
        since, scene_then, _ = self._held
        # A scene in which nothing moves is not a freeze. With one video there is no telling the two apart.
        if visible.time - since >= MIN_FREEZE and (since in self.spans or cv2.absdiff(scene, scene_then).max() > 24):
            self.spans[since] = visible.time
        return since in self.spans
