"""Where each frame of a survey lies, as kept in map.json."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.formats.geotiff import Grid
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.frames import frames_called
from mosaic_ir.thermal import Unit

SITE_FILE = "map.json"


@dataclass(frozen=True)
class Map:
    file: str
    photo_file: str | None
    grid: Grid
    unit: Unit
    frames: list[str]  # in the order of capture
    drift: list[float]  # taken off each of them
    shading: list[list[float]]  # taken off all of them, as a small picture
    control: str = ""  # how the control points fitted, in words
    tilts: list[list[float]] = field(default_factory=list)  # taken off each frame: at its right and its lower edge

    @property
    def files(self) -> list[str]:
        return [self.file, self.photo_file] if self.photo_file else [self.file]


@dataclass(frozen=True, repr=False)
class Site:
    maps: list[Map] = field(default_factory=list)
    views: dict[str, View] = field(default_factory=dict)  # also of frames that are on no map, but can be located
    left_out: dict[str, str] = field(default_factory=dict)  # why a frame is on no map
    notes: list[str] = field(default_factory=list)
    solved_from: str = ""  # a digest of the frames and the options
    format_version: Literal[1] = 1

    @property
    def frames(self) -> list[str]:
        """Those on a map or, where there is no map, those that their own metadata locates."""
        return [name for each in self.maps for name in each.frames] or list(self.views)

    def to_ground(self, frame: str, points_xy: ArrayLike) -> np.ndarray:
        """Longitude and latitude (N, 2) of points in the thermal band's own pixels. NaN near or above the horizon."""
        names = [frame] if frame in self.views else frames_called(frame, self.views.keys() | self.left_out.keys())
        if len(names) != 1:
            problem = f"could be {' or '.join(sorted(names)[:2])}" if names else "is no frame of this survey"
            raise MosaicError(f"{frame} {problem}. Take a name from .frames.")
        if names[0] not in self.views:
            raise MosaicError(f"{frame} has no place on the ground: {self.left_out[names[0]]}.")
        try:
            points = np.asarray(points_xy, np.float64)
            if points.size and points.shape[-1:] != (2,):
                raise ValueError(f"their shape is {points.shape}")
        except (ValueError, TypeError) as error:
            raise MosaicError(f"points must be (N, 2) pixels, as in [[320, 256]]: {error}.") from error
        view = self.views[names[0]]
        return view.zone.to_degrees(view.to_ground(points if points.size else np.zeros((0, 2))))

    def __repr__(self) -> str:
        return f"<Site: {len(self.frames)} frames, {len(self.maps)} map(s)>"


@named_arguments
def load_map(folder: str | Path) -> Site:
    """What `mosaic survey` worked out for the frames, from its output folder or a map in it."""
    path = Path(folder)
    path = (path.parent if path.is_file() else path) / SITE_FILE
    try:
        return TypeAdapter(Site).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise MosaicError(
            f"cannot read {path}: {error.strerror}. `mosaic survey` writes it where the frames carry positions."
        ) from error
    except ValueError as error:
        raise MosaicError(f"{path} is damaged or from a later release. Run the survey again.") from error


def save_site(out: Path, site: Site) -> None:
    write_bytes(out / SITE_FILE, json.dumps(asdict(site)).encode())
