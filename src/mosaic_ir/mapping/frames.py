"""What a map needs of each frame. The pixels wait on disk, so that a long flight does not fill the memory."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from mosaic_ir.capture import Camera, Position
from mosaic_ir.errors import MosaicError
from mosaic_ir.findings.faults import scene_values
from mosaic_ir.formats.images import IMAGE_SUFFIXES, encode_image
from mosaic_ir.formats.writing import STATE, write_bytes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Unit

_NO_DATA = 65535
_FINEST_STEP = 0.01  # well below a thermal sensor's noise, which would otherwise make up most of each file


@dataclass(frozen=True)
class FlightFrame:
    name: str
    size_hw: SizeHW = (0, 0)  # of the thermal band
    unit: Unit = "display"
    seconds: float | None = None  # by the camera's clock
    position: Position | None = None
    no_fix: bool = False
    camera: Camera | None = None
    file: str | None = None  # that holds its pixels, below the output folder
    digest: str = ""  # of that file
    has_photo: bool = False

    @property
    def files(self) -> list[str]:
        return [self.file] if self.file else []


def frames_called(name: str, names: Collection[str]) -> list[str]:
    """The frames that a user may mean. A name may have its file's suffix, DJI's _T, and more or fewer folders."""
    path = PurePosixPath(name.replace("\\", "/"))
    stem = str(path.with_suffix("") if path.suffix.lower() in IMAGE_SUFFIXES else path)
    if exact := [each for each in (name, stem) if each in names]:
        return exact[:1]
    wanted = f"/{stem.lower()}".removesuffix("_t")
    known = {each: f"/{each.lower()}".removesuffix("_t") for each in names}
    return [each for each, plain in known.items() if plain.endswith(wanted) or wanted.endswith(plain)]


def describe(pair: Pair) -> FlightFrame:
    assert pair.thermal
    capture, (height, width) = pair.capture, pair.thermal.values.shape
    seconds = (capture.taken.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds() if capture.taken else None
    return FlightFrame(
        pair.name, (height, width), pair.thermal.unit, seconds, capture.position, capture.no_fix, capture.camera
    )


def store_pixels(out: Path, frame: FlightFrame, pair: Pair) -> FlightFrame:
    """Keep the values without their dead pixels, and the photo resampled to the same pixels."""
    assert pair.thermal
    values = scene_values(pair.thermal.values)
    known = np.isfinite(values)
    low, high = (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
    finest = _FINEST_STEP if frame.unit in ("celsius", "degrees") else float((values == np.rint(values))[known].all())
    step = max((high - low) / (_NO_DATA - 1), finest, 1e-12)
    codes = np.where(known, np.rint((values - low) / step), _NO_DATA).astype(np.uint16)
    pictures = {"codes": encode_image(codes, ".png")}
    if (rgb := pair.aligned().rgb) is not None:
        size_wh = frame.size_hw[::-1]
        pictures["photo"] = encode_image(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA), ".jpg")
        covered = cv2.resize(pair.valid.astype(np.uint8), size_wh, interpolation=cv2.INTER_NEAREST)
        pictures["covered"] = encode_image(cv2.erode(covered, np.ones((5, 5), np.uint8)), ".png")
    arrays = {key: np.frombuffer(data, np.uint8) for key, data in pictures.items()}
    np.savez(packed := io.BytesIO(), allow_pickle=False, scale=[low, step], **arrays)
    file = f"{STATE}/flight/{hashlib.sha256(ascii(frame.name).encode()).hexdigest()[:20]}.npz"
    write_bytes(out / file, packed.getvalue())
    digest = hashlib.sha256(repr((low, step)).encode() + b"".join(pictures.values())).hexdigest()[:16]
    return replace(frame, file=file, digest=digest, has_photo=rgb is not None)


def load_values(out: Path, frame: FlightFrame) -> np.ndarray:
    """(H, W) float32, with NaN for no data."""
    (low, step), packed = _load(out, frame, "scale", "codes")
    codes = np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))
    values = codes.astype(np.float32) * np.float32(step) + np.float32(low)
    values[codes == _NO_DATA] = np.nan
    return values


def load_photo(out: Path, frame: FlightFrame) -> np.ndarray:
    """(H, W, 3) float32 on the thermal band's pixels, with NaN where the visible camera does not see."""
    photo, covered = (
        np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED)) for packed in _load(out, frame, "photo", "covered")
    )
    rgb = cv2.cvtColor(photo, cv2.COLOR_BGR2RGB).astype(np.float32)
    rgb[covered == 0] = np.nan
    return rgb


def _load(out: Path, frame: FlightFrame, *keys: str) -> list[np.ndarray]:
    try:
        with np.load(out / str(frame.file)) as stored:
            return [stored[key] for key in keys]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise MosaicError(
            f"the copy of {frame.name} in {out / STATE} is missing or damaged. Run the survey again with --overwrite."
        ) from error
