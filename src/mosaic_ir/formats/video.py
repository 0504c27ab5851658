"""Video files, one frame in memory at a time."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.limits import check_pixels

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts", ".ts"})
_GREY_16 = int.from_bytes(b"Y1\0\x10", "little")

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # damage is reported once, in our words


class VideoFrame(NamedTuple):
    time: float  # seconds from the first frame
    pixels: np.ndarray  # (H, W, 3) uint8 RGB, or (H, W) uint16


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._capture() as capture:
            self.size_hw = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
            check_pixels(path, *self.size_hw)
            fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            if not capture.read()[0] or not fps > 0:
                raise MosaicError(
                    f"{path} yields no frame: it is damaged, or in a codec that cannot be read. "
                    "Copy it again, or convert it to MP4."
                )
        self.fps = fps
        self.count = int(count) if 0 < count < 1e9 else None  # as the file declares it

    def frames(self, start: float = 0) -> Generator[VideoFrame]:
        """From about `start` seconds on."""
        with self._capture() as capture:
            if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
                capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # or the counts would be cut to their top 8 bits
            if start:
                capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * start)
            time = -1 / self.fps
            while (pixels := capture.read()[1]) is not None:
                stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time = stamp if stamp > time else time + 1 / self.fps  # some streams carry no stamps
                yield VideoFrame(time, pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))

    @contextmanager
    def _capture(self) -> Iterator[cv2.VideoCapture]:
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)  # absolute: "a:b.mp4" is no address
        try:
            yield capture
        finally:
            capture.release()


class VideoWriter:
    """A WebM file that plays in a browser. It appears, whole, when the `with` block has succeeded."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._writer: cv2.VideoWriter | None = None
        self._shape: tuple[int, ...] = ()
        self._count = 0

    def __enter__(self) -> VideoWriter:
        with ExitStack() as stack:
            self._draft = stack.enter_context(whole_file(self._path))
            stack.push(self._finish)
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.__exit__(kind, error, trace)

    def write(self, rgb: np.ndarray, time: float | None = None) -> None:
        height, width = rgb.shape[:2]
        # The codec needs even sides, and OpenCV would cut the odd line off.
        bgr = cv2.copyMakeBorder(
            cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE
        )
        if self._writer is None:
            self._shape = rgb.shape
            with _stderr_muted():  # OpenCV prints that WebM has no codec tags, and then writes it well
                self._writer = cv2.VideoWriter(
                    str(self._draft.absolute()),
                    cv2.CAP_FFMPEG,
                    cv2.VideoWriter.fourcc(*"VP80"),
                    self._fps,
                    bgr.shape[1::-1],
                )
        if rgb.shape != self._shape:
            raise MosaicError(f"cannot write {self._path}: the frames change size. Cut the video where they do.")
        self._writer.write(bgr)
        self._count += 1

    def _finish(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._writer:
            self._writer.release()
        # OpenCV reports no failure to write, so the packets that reached the disk are counted.
        if failure is None and not 0 < self._count == _count_packets(self._draft):
            raise MosaicError(
                f"cannot write the {self._count} frames of {self._path}. Make room, or choose another folder."
            )


def _count_packets(path: Path) -> int:
    capture, count = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1]), 0
    while capture.grab():
        count += 1
    capture.release()
    return count


@contextmanager
def _stderr_muted() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
