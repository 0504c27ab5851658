"""Grey video of over 8 bits. OpenCV hands over only 16-bit little-endian frames whole, and cuts others to 8 bits."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW


class Depth(NamedTuple):
    bits: int = 8
    grey: bool = False  # it has no colour planes
    order: str = "<"

    @classmethod
    def from_tag(cls, tag: int) -> Depth:
        """FFmpeg tags deep formats as Y, planes, subsampling, bits. Big-endian ones have those bytes reversed."""
        code = tag.to_bytes(4, "little", signed=tag < 0)
        for order, (letter, planes, _, bits) in (("<", code), (">", code[::-1])):
            if letter == ord("Y") and planes in b"123" and 8 < bits <= 16:
                return cls(bits, planes != ord("3"), order)
        return cls()


def has_ffmpeg() -> bool:
    return shutil.which("ffmpeg") is not None


def luma_frames(path: Path, bits: int, size_hw: SizeHW) -> Generator[np.ndarray]:
    """Every frame's first plane, unscaled, through the user's own ffmpeg program."""
    if not has_ffmpeg():
        raise MosaicError(
            f"{path} is {bits}-bit grey video in a codec whose full depth only the ffmpeg program reads. "
            "Install FFmpeg, or record 16-bit FFV1."
        )
    # A rate on the input numbers the frames anew, so that none is repeated or dropped to even out their times.
    source = ["-nostdin", "-v", "quiet", "-protocol_whitelist", "file", "-r", "25", "-i", f"file:{path.absolute()}"]
    output = ["-map", "0:v:0", "-vf", "extractplanes=y", "-pix_fmt", f"gray{bits}le", "-f", "rawvideo", "-"]
    with subprocess.Popen(["ffmpeg", *source, *output], stdout=subprocess.PIPE) as program:
        assert program.stdout
        try:
            while len(data := program.stdout.read(size := 2 * size_hw[0] * size_hw[1])) == size:
                yield np.frombuffer(data, "<u2").reshape(size_hw)
        finally:
            program.kill()
