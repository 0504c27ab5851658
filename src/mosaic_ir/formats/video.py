"""Video files, one frame in memory at a time. Length and rate come from the frames' own times."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.containers import read_container
from mosaic_ir.formats.deep_video import Depth, has_ffmpeg, luma_frames
from mosaic_ir.formats.kinds import cannot_read, refusal
from mosaic_ir.formats.webm import MAX_SIDE, WebmWriter, encode_frame
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.limits import check_pixels

TICK = 0.0006  # seconds; times that differ by less are one, since many containers round to a millisecond
_UNDECODED = [cv2.CAP_PROP_FORMAT, -1]
_QUALITY = 75
_CAST = 3  # grey levels: the tint that FFmpeg's rounding gives deep grey

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # damage is reported once, in our words

Content = TypeVar("Content", covariant=True)


class VideoFrame(NamedTuple):
    time: float  # seconds from the first frame
    pixels: np.ndarray  # (H, W, 3) uint8 RGB, or (H, W) uint16


class Cue(NamedTuple, Generic[Content]):
    """A frame that is reached, but costs nothing more until it is read. That must happen before the next is reached."""

    number: int
    time: float
    read: Callable[[], Content]


class Video:
    """Opening lists the frames' times, without decoding them. With `thermal`, deep video in grey keeps its depth."""

    def __init__(self, path: Path, thermal: bool = False) -> None:
        self.path = path
        try:
            container = read_container(path)
        except OSError as error:
            raise cannot_read(path, error) from error
        with self._capture() as capture:
            check_pixels(path, int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)))
            declared_fps, declared_count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            self._depth = Depth.from_tag(int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)))
            if (first := capture.read()[1]) is None or not declared_fps > 0:
                raise _no_frame(path, container.cut_short)
            self._origin = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self.size_hw: tuple[int, int] = first.shape[0], first.shape[1]
        # H.264 stores grey with blank colour planes. A flat frame, such as a black one, proves nothing.
        colourless = self._depth.bits > 8 and np.ptp(first) > _CAST and np.ptp(first, axis=2).max() <= _CAST
        self._deep = self._depth.grey or bool(thermal and colourless and has_ffmpeg())

        stamps = self._packet_times()
        self._stamped = bool(len(stamps) > 1 and np.mean(np.diff(stamps) > 0) > 0.9)  # bare streams carry no times
        times = stamps - stamps[0] if self._stamped else np.arange(max(1, len(stamps))) / declared_fps
        self.period = float(np.median(np.diff(times))) if len(times) > 1 else 1 / declared_fps
        surplus = times[-1] + self.period - (container.seconds or np.inf)
        if surplus > 1.5 * self.period:  # a trimmed clip keeps the frames that its first one is decoded from
            times = times[times >= min(surplus - 5 * TICK, times[-1])]
        self.times: np.ndarray = times - times[0]
        self.count, self.duration = len(times), float(self.times[-1]) + self.period
        keeps_its_rate = abs((self.count - 1) / declared_fps - self.times[-1]) < self.period / 2
        self.fps = declared_fps if keeps_its_rate else (self.count - 1) / float(self.times[-1])
        lost = len(stamps) < declared_count and self.duration < 0.9 * (container.seconds or 0)
        self.cut_short = container.cut_short or lost

    def frames(self, start: float = 0) -> Generator[VideoFrame]:
        """From the frame that is showing at `start` seconds."""
        with closing(self.cues(start)) as cues:
            yield from (VideoFrame(cue.time, cue.read()) for cue in cues)

    def cues(self, start: float = 0) -> Generator[Cue[np.ndarray]]:
        first = number_at(self.times, start)
        if not self._deep or self._depth == Depth(16, True, "<"):
            cues = self._decoded(float(self.times[first]))
        else:
            cues = self._unpacked(first)
        with closing(cues):
            yield from (cue for cue in cues if cue.number >= first)

    def _decoded(self, start: float) -> Generator[Cue[np.ndarray]]:
        # OpenCV seeks by counting frames at the declared rate, so where the rate varies it may land too late.
        for back in (0, 1, 4, 16, 64, start) if self._stamped else (start,):
            with self._capture() as capture:
                capture.set(cv2.CAP_PROP_CONVERT_RGB, int(not self._deep))
                if seeks := start > back:
                    capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (start - back))
                time = self._stamp(capture) if capture.grab() else np.inf
                if seeks and not 0 < time <= start + TICK:
                    continue
                for number in count(number_at(self.times, time)) if time < np.inf else ():
                    yield Cue(number, time, partial(self._retrieve, capture))
                    if not capture.grab():
                        break
                    time = stamp if (stamp := self._stamp(capture)) > time else time + self.period
                return

    def _stamp(self, capture: cv2.VideoCapture) -> float:
        return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - self._origin

    def _retrieve(self, capture: cv2.VideoCapture) -> np.ndarray:
        if (pixels := capture.retrieve()[1]) is None:
            raise MosaicError(f"a frame of {self.path} cannot be decoded. Copy the file again.")
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)

    def _unpacked(self, first: int) -> Generator[Cue[np.ndarray]]:
        """Deep grey frames: from the packets where each is a picture or bare values, and otherwise through ffmpeg."""
        with self._capture(_UNDECODED) as capture:
            packet = capture.read()[1]
            if packet is not None and self._unpack(packet) is not None:
                for number, time in enumerate(self.times):
                    if packet is None or (pixels := self._unpack(packet) if number >= first else packet) is None:
                        return
                    yield Cue(number, float(time), pixels.view)
                    packet = capture.read()[1]
                return
        with closing(luma_frames(self.path, self._depth.bits, self.size_hw)) as frames:
            for number, (time, pixels) in enumerate(zip(self.times, frames, strict=False)):
                yield Cue(number, float(time), pixels.view)

    def _unpack(self, packet: np.ndarray) -> np.ndarray | None:
        if packet.size == 2 * self.size_hw[0] * self.size_hw[1]:
            return packet.view(f"{self._depth.order}u2").reshape(self.size_hw).astype(np.uint16)
        pixels = cv2.imdecode(packet, cv2.IMREAD_ANYDEPTH)
        return pixels if pixels is not None and (pixels.dtype, pixels.shape) == (np.uint16, self.size_hw) else None

    def _packet_times(self) -> np.ndarray:
        stamps, from_the_start = array("d"), True
        with self._capture(_UNDECODED) as capture:
            while capture.grab():
                if not stamps:
                    from_the_start = bool(capture.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME))
                stamps.append(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        times = np.sort(stamps)
        return times if from_the_start else times[times >= self._origin - TICK]  # a stream that was joined midway

    @contextmanager
    def _capture(self, options: list[int] | None = None) -> Iterator[cv2.VideoCapture]:
        # The path is absolute, so that "a:b.mp4" is no address.
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG, options or [])
        try:
            yield capture
        finally:
            capture.release()


def number_at(times: np.ndarray, seconds: float) -> int:
    """Of the frame that is showing."""
    return max(0, int(np.searchsorted(times, seconds + TICK)) - 1)


def _no_frame(path: Path, cut_short: bool) -> MosaicError:
    if cut_short:
        return MosaicError(f"{path} yields no frame: it was cut short. Copy it again.")
    return refusal(path, "video") or MosaicError(
        f"{path} yields no frame: it holds no pictures, or none in a codec that is read. Convert it to H.264 MP4."
    )


class VideoWriter:
    """A WebM file that plays in a browser. It appears, whole, when the `with` block has succeeded."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._writer: WebmWriter | None = None
        self._shape: tuple[int, ...] = ()
        self._first, self._last = 0.0, -1 / fps

    def __enter__(self) -> VideoWriter:
        with ExitStack() as stack:
            self._file = stack.enter_context(stack.enter_context(whole_file(self._path)).open("wb"))
            stack.push(self._finish)
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.__exit__(kind, error, trace)

    def write(self, rgb: np.ndarray, time: float | None = None) -> None:
        """`time` is in seconds, and the video starts at the first one given. Without it, frames follow at `fps`."""
        self._last = self._last + 1 / self._fps if time is None else time
        if self._writer is None:
            if max(rgb.shape) > MAX_SIDE:
                raise MosaicError(f"cannot write {self._path}: WebM holds at most {MAX_SIDE} pixels a side. Shrink it.")
            self._shape, self._first = rgb.shape, self._last
            self._writer = WebmWriter(self._file, rgb.shape[:2], self._fps)
        if rgb.shape != self._shape:
            raise MosaicError(f"cannot write {self._path}: the frames change size. Cut the video where they do.")
        self._writer.write(encode_frame(rgb, _QUALITY), self._last - self._first)

    def _finish(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            if self._writer is None:
                raise MosaicError(f"cannot write {self._path}: there is no frame for it. Check the inputs.")
            self._writer.finish()
