"""WebM that is written as it happens: each frame has its own time, and a file that was cut off plays up to the cut.

A lossy WebP picture is a VP8 key frame. Coding frames that way takes a sixth of the time of OpenCV's VP8 writer,
which offers neither frame times nor a faster setting.
"""

from __future__ import annotations

import io
import struct
from typing import BinaryIO

import numpy as np
from PIL import Image

MAX_SIDE = 16383  # of a VP8 frame

# Matroska's element ids (RFC 9559).
_EBML, _DOC_TYPE, _DOC_VERSION, _DOC_READ_VERSION = 0x1A45DFA3, 0x4282, 0x4287, 0x4285
_SEGMENT, _VOID = 0x18538067, 0xEC
_SEEK_HEAD, _SEEK, _SEEK_ID, _SEEK_POSITION = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
_INFO, _TIME_SCALE, _DURATION, _MUXING_APP, _WRITING_APP = 0x1549A966, 0x2AD7B1, 0x4489, 0x4D80, 0x5741
_TRACKS, _TRACK, _NUMBER, _UID, _TYPE, _CODEC, _FRAME_TIME = 0x1654AE6B, 0xAE, 0xD7, 0x73C5, 0x83, 0x86, 0x23E383
_VIDEO, _WIDTH, _HEIGHT, _CLUSTER, _TIMESTAMP, _BLOCK = 0xE0, 0xB0, 0xBA, 0x1F43B675, 0xE7, 0xA3
_CUES, _CUE, _CUE_TIME, _CUE_PLACE, _CUE_TRACK, _CUE_POSITION = 0x1C53BB6B, 0xBB, 0xB3, 0xB7, 0xF7, 0xF1
_UNKNOWN_SIZE = b"\x01" + b"\xff" * 7


class WebmWriter:
    """Writes into an empty file, which the caller closes. `fps` is the usual rate, which frames need not keep."""

    def __init__(self, file: BinaryIO, size_hw: tuple[int, int], fps: float) -> None:
        self._file, self._size_hw, self._fps = file, size_hw, fps
        self._cues: list[tuple[int, int]] = []  # a frame's milliseconds and place, about once a second
        self._last_ms = -1
        file.write(_element(_EBML, _element(_DOC_TYPE, b"webm"), _uint(_DOC_VERSION, 2), _uint(_DOC_READ_VERSION, 2)))
        file.write(_SEGMENT.to_bytes(4) + _UNKNOWN_SIZE)
        self._origin = file.tell()
        file.write(self._head())

    def write(self, frame: bytes, time: float) -> None:
        """A frame from `encode_frame`, at `time` seconds into the video."""
        self._last_ms = max(round(1000 * time), self._last_ms + 1)
        if not self._cues or self._last_ms >= self._cues[-1][0] + 1000:
            self._cues.append((self._last_ms, self._file.tell() - self._origin))
        block = _element(_BLOCK, b"\x81\x00\x00\x80", frame)  # track 1, at the cluster's time, a key frame
        self._file.write(_element(_CLUSTER, _uint(_TIMESTAMP, self._last_ms), block))
        self._file.flush()

    def finish(self) -> None:
        """Add the length and the index by which players seek."""
        file = self._file
        cues_at = file.tell() - self._origin
        places = ((ms, _element(_CUE_PLACE, _uint(_CUE_TRACK, 1), _uint(_CUE_POSITION, at))) for ms, at in self._cues)
        file.write(_element(_CUES, *(_element(_CUE, _uint(_CUE_TIME, ms), place) for ms, place in places)))
        size = file.tell() - self._origin
        file.seek(self._origin - len(_UNKNOWN_SIZE))
        file.write(_size(size) + self._head(cues_at))
        file.seek(0, io.SEEK_END)
        file.flush()

    def _head(self, cues_at: int | None = None) -> bytes:
        """What is not known yet is a void of the same length, so that `finish` can write over it."""
        seek = _element(_SEEK, _element(_SEEK_ID, _CUES.to_bytes(4)), _uint(_SEEK_POSITION, cues_at or 0))
        seeks = _element(_SEEK_HEAD, seek)
        duration = _element(_DURATION, struct.pack(">d", self._last_ms + 1000 / self._fps))
        if cues_at is None:
            seeks, duration = (_element(_VOID, bytes(len(part) - len(_element(_VOID)))) for part in (seeks, duration))
        makers = _element(_MUXING_APP, b"mosaic") + _element(_WRITING_APP, b"mosaic")
        video = _element(_VIDEO, _uint(_WIDTH, self._size_hw[1]), _uint(_HEIGHT, self._size_hw[0]))
        kind = _uint(_NUMBER, 1) + _uint(_UID, 1) + _uint(_TYPE, 1) + _element(_CODEC, b"V_VP8")
        track = _element(_TRACK, kind, _uint(_FRAME_TIME, round(1e9 / self._fps)), video)
        return seeks + _element(_INFO, _uint(_TIME_SCALE, 1_000_000), duration, makers) + _element(_TRACKS, track)


def encode_frame(rgb: np.ndarray, quality: int = 60) -> bytes:
    """A VP8 key frame of an (H, W, 3) uint8 picture."""
    Image.fromarray(rgb).save(webp := io.BytesIO(), "WEBP", quality=quality, method=0)
    chunk, size = struct.unpack_from("<4sI", webp.getvalue(), 12)
    assert chunk == b"VP8 "  # an opaque picture without metadata has no other chunk
    return webp.getvalue()[20 : 20 + size]


def _element(name: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return name.to_bytes((name.bit_length() + 7) // 8) + _size(len(body)) + body


def _uint(name: int, value: int) -> bytes:
    return _element(name, value.to_bytes(8))


def _size(count: int) -> bytes:
    return b"\x01" + count.to_bytes(7)
