"""FLIR's FFF, SEQ and CSQ files: one FFF container for each frame, one after another."""

from __future__ import annotations

import os
import struct
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.flir.records import (
    CAMERA,
    HEADER_BYTES,
    MAGIC,
    PICTURE_START,
    RAW_FRAME,
    Directory,
    damage_refused,
    measure,
    unpack,
)
from mosaic_ir.formats.radiometry import AS_RECORDED, Overrides, saturation_note
from mosaic_ir.limits import check_pixels
from mosaic_ir.thermal import Thermal

RECORDING_SUFFIXES = frozenset({".fff", ".seq", ".csq"})

_CLOCK, _FRAME_RATE = 0x384, 0x464  # within the camera's record
_CAMERA_BYTES = 0x468  # as much of it as is used
_USUAL_FPS = 30.0
_CHUNK_BYTES = 1 << 16
# What else comes under these suffixes, by its first bytes.
_OTHER_FORMATS = {
    b"\xed\xfe\0\0": "a NorPix StreamPix sequence",
    b"AFF\0": "in FLIR's older AFF format",
    b"FPF Public": "in FLIR's public image format (FPF)",
    b"FLIR ATS": "a FLIR ATS recording",
}


def is_flir_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


class FlirRecording:
    """Opening reads only the frames' headers. After that, one frame is in memory at a time."""

    def __init__(self, path: Path, overrides: Overrides = AS_RECORDED) -> None:
        self.path, self._overrides = path, overrides
        self._places = array("q")  # of each frame: where its pixels start and end, and where its settings start
        clock = array("d")
        with self._open() as file, damage_refused(path):
            _check_format(file.read(HEADER_BYTES), path)
            for pixels, settings in _find_frames(file):
                self._places.extend((pixels.start, pixels.stop, settings.start))
                camera = _read(file, settings.start, min(settings.stop, settings.start + _CAMERA_BYTES))
                clock.append(_seconds(camera))
                if len(clock) == 1:
                    first = camera
            if not clock:
                raise MosaicError(
                    f"{path} is a FLIR file with no whole frame of sensor counts. "
                    "If it was cut short, copy it again; otherwise export it as a TIFF or CSV of temperatures."
                )
            width, height = unpack(_read(file, self._places[0], self._places[0] + PICTURE_START), "HH", 2)
        check_pixels(path, height, width)
        self.size_hw: tuple[int, int] = height, width
        self.count = len(clock)
        self.started = _date(first)
        self.times, self.fps = _timeline(np.array(clock), _declared_fps(first))
        self.duration = float(self.times[-1]) + 1 / self.fps

    def thermal(self, index: int = 0) -> Thermal:
        name = self.path if self.count == 1 else f"frame {index + 1} of {self.path}"
        start, end, settings = self._places[3 * index : 3 * index + 3]
        with self._open() as file, damage_refused(name):
            pixels, camera = _read(file, start, end), _read(file, settings, settings + _CAMERA_BYTES)
            degrees, used = measure(memoryview(pixels), memoryview(camera), self._overrides, name)
        return Thermal(degrees, "celsius", used, "FLIR recording", note=saturation_note(degrees))

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise MosaicError(f"cannot read {self.path}: {error.strerror}. Check the path.") from error


def _check_format(header: bytes, path: Path) -> None:
    if not header.startswith(MAGIC):
        known = (kind for magic, kind in _OTHER_FORMATS.items() if header.startswith(magic))
        kind = next(known, "of another format than FLIR's FFF, SEQ and CSQ") if header else "empty"
        raise MosaicError(f"{path} is {kind}, and is not read. Export it as a TIFF stack or a video.")


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def _find_frames(file: BinaryIO) -> Iterator[tuple[slice, slice]]:
    """Where each frame's pixels and settings lie in the file. A frame with no settings has those of the last."""
    size, settings = os.fstat(file.fileno()).st_size, None
    place: int | None = 0
    while place is not None:
        try:
            directory = Directory.from_header(_read(file, place, place + HEADER_BYTES))
            spans = directory.spans(_read(file, place + directory.start, place + directory.end))
        except (ValueError, struct.error):
            spans = {}
        spans = {kind: slice(place + span.start, min(place + span.stop, size)) for kind, span in spans.items()}
        spans = {kind: span for kind, span in spans.items() if span.start < span.stop}
        settings = spans.get(CAMERA, settings)
        if RAW_FRAME in spans and settings:
            yield spans[RAW_FRAME], settings
        place = _next_container(file, max([place + len(MAGIC), *(span.stop for span in spans.values())]))


def _next_container(file: BinaryIO, place: int) -> int | None:
    """Some recorders pad their frames, or put data of their own between them."""
    if _read(file, place, place + len(MAGIC)) == MAGIC:
        return place
    while len(chunk := _read(file, place, place + _CHUNK_BYTES)) >= len(MAGIC):
        if (found := chunk.find(MAGIC)) >= 0:
            return place + found
        place += len(chunk) - len(MAGIC) + 1
    return None


def _seconds(camera: bytes) -> float:
    if len(camera) < _CLOCK + 10:
        return 0
    seconds, milliseconds = unpack(camera, "II", _CLOCK)
    return seconds + (milliseconds & 0xFFFF) / 1000


def _date(camera: bytes) -> datetime | None:
    if not (seconds := _seconds(camera)):
        return None
    (minutes_west,) = unpack(camera, "h", _CLOCK + 8)
    return datetime.fromtimestamp(
        seconds, timezone(timedelta(minutes=-minutes_west)) if abs(minutes_west) < 1440 else UTC
    )


def _declared_fps(camera: bytes) -> float:
    return float(len(camera) >= _FRAME_RATE + 2 and unpack(camera, "H", _FRAME_RATE)[0]) or _USUAL_FPS


def _timeline(clock: np.ndarray, declared_fps: float) -> tuple[np.ndarray, float]:
    """Rising times from 0, and the usual rate. The declared rate is the sensor's, even in a time lapse."""
    ticks = np.flatnonzero(np.diff(clock, prepend=-1))  # frames that come faster than the clock ticks share a stamp
    seconds, frames = np.diff(clock[ticks]).round(3), np.diff(ticks)
    if not (seconds > 0).any():
        return np.arange(len(clock)) / declared_fps, declared_fps
    steps = seconds / frames
    typical = np.quantile(steps[steps > 0], 0.5, method="lower")
    steady = (steps > typical / 2.5) & (steps < typical * 2.5) & (np.abs(steps - typical) < typical / 2 + 0.0011)
    usual = seconds[steady].sum() / frames[steady].sum()  # the mean undoes the rounding to milliseconds
    steps = np.repeat(np.where(steps > 0, steps, usual), frames)  # a clock that was set back is bridged
    steps = np.concatenate([[0], steps, np.full(len(clock) - 1 - ticks[-1], usual)])
    return np.cumsum(steps).round(6), float(1 / usual)
