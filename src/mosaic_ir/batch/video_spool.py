"""A video whose frames come in any order, from any process and over several runs."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import read_image, write_image
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.formats.writing import STATE
from mosaic_ir.report.progress import progress


@dataclass(frozen=True)
class VideoSpool:
    """A WebM file cannot be continued after a kill, so frames wait as pictures until all are there."""

    out: Path
    file_name: str

    def add(self, name: str, picture: np.ndarray) -> None:
        write_image(self._place(name), picture)

    def finish(self, names: Iterable[str], fps: float, times: Iterable[float | None] = ()) -> None:
        """`times` are the frames' own, in seconds. Without them the frames are evenly spaced."""
        path, places = self.out / self.file_name, [self._place(name) for name in names]
        if all(map(Path.exists, places)):
            with VideoWriter(path, fps) as video, progress("Video", len(places)) as advance:
                for place, time in zip_longest(places, times):
                    video.write(read_image(place), time=time)
                    advance()
        elif not path.exists():  # or else an earlier run finished it, and cleared its frames away
            raise MosaicError(f"{path} is gone, and so are its frames. Start again with --overwrite.")
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _folder(self) -> Path:
        return self.out / STATE / self.file_name

    def _place(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.jpg"
