"""`mosaic prepare`: the data of the bundled detectors, from the public downloads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import read_rgb, read_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.voc import write_voc
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.inference.loading import load_model
from mosaic_ir.jobs.prepare import furniture, mending, sources
from mosaic_ir.jobs.prepare.sources import Original
from mosaic_ir.labelling.coco_detector import CocoDetector
from mosaic_ir.labelling.outlines import Outliner
from mosaic_ir.models.scaling import scale_thermal
from mosaic_ir.report.progress import progress
from mosaic_ir.training.augment import inventions

READERS = {"msrs": sources.msrs, "hit-uav": sources.hit_uav, "voc": sources.voc, "m3svd": sources.m3svd}


def prepare(downloads: Sequence[tuple[str, Path]], out: Path, device: str, *, overwrite: bool, resume: bool) -> None:
    if not downloads:
        raise MosaicError(f"no download is named. Give any of {', '.join(f'--{source}' for source in READERS)}.")
    with output_folder(out, [path for _, path in downloads], overwrite=overwrite, resume=resume):
        _write(list(chain.from_iterable(READERS[source](path) for source, path in downloads)), out, device)


def _write(originals: list[Original], out: Path, device: str) -> None:
    """A frame's box file is written last, so a resumed run skips the frames that have one."""
    for source in {Path(original.home).parent for original in originals}:
        write_bytes(out / source / "data.yaml", f"names: [{', '.join(mending.BOX_CLASSES)}]\n".encode())
        write_bytes(out / source / "mask_classes.txt", "\n".join([*mending.MASK_CLASSES, ""]).encode())
    outliner, detector = Outliner(device), CocoDetector(device)
    teachers = [load_model(name, device) for name in furniture.TEACHERS if any(o.furnished for o in originals)]
    with progress("Frames", len(originals)) as advance:
        for original in originals:
            home = out / original.home
            if not (path := home / "Annotations" / f"{original.name}.xml").exists():
                if original.decoys:
                    original = replace(original, thermal=_warmed(original, outliner))
                boxes, mask = _labels(original, outliner, detector)
                if original.furnished and original.rgb is None and home.name == "train":
                    assert isinstance(original.thermal, Path)
                    mask = furniture.furnished(mask, furniture.chances(teachers, read_thermal(original.thermal).values))
                _write_bands(original, home)
                write_image(home / "masks" / f"{original.name}.png", mask)
                write_voc(path, boxes)
            advance()


def _labels(original: Original, outliner: Outliner, detector: CocoDetector) -> tuple[list[Box], np.ndarray]:
    rgb = read_rgb(original.rgb) if original.rgb else None
    picture = rgb if original.thermal is None else _thermal_picture(original.thermal)
    assert picture is not None
    boxes = list(original.boxes or ())
    if original.boxes is None:
        boxes = mending.completed([], detector(picture, 1.5), ("person", "car"), doubtful_from=0.25)
        boxes += mending.uncovered(original.moving, boxes)
    elif original.loose:
        for found in [detector(picture), *([] if rgb is None else [detector(rgb, 1.5)])]:
            boxes = mending.completed(boxes, found, ("car",), doubtful_from=0.75)
    outlined = [box for box in boxes if original.outlined and not box.ignored]
    if original.mask is not None:
        outlined = [box for box in outlined if box.name == "car"]
    owners = outliner(picture, mending.corners_of(outlined))
    mask = mending.class_mask(boxes, owners, outlined, original.furnished) if original.mask is None else original.mask
    if original.loose:
        cars = {box: mending.tightened(box, owners == i) for i, box in enumerate(outlined) if box.name == "car"}
        boxes = [cars.get(box, box) for box in boxes]
    return boxes, mask


def _warmed(original: Original, outliner: Outliner) -> np.ndarray:
    """Chairs, bottles and boats, as warm as made-up people and cars are. Heat alone then names no class."""
    assert original.rgb
    rgb, rng = read_rgb(original.rgb), np.random.default_rng(int(original.name))
    kinds = np.append(rng.choice([inventions.INERT, inventions.LIVING], len(original.decoys)), 0).astype(np.uint8)
    owners = outliner(rgb, mending.corners_of(original.decoys))
    heat = inventions.invented_thermal(rgb, kinds[owners], rng)
    return np.interp(heat, (heat.min(), heat.max()), (0, 4095)).astype(np.uint16)


def _thermal_picture(band: Path | np.ndarray) -> np.ndarray:
    values = read_thermal(band).values if isinstance(band, Path) else band.astype(np.float32)
    return cv2.cvtColor((105 + 55 * scale_thermal(values)).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def _write_bands(original: Original, home: Path) -> None:
    for folder, band in (("vi", original.rgb), ("ir", original.thermal)):
        if isinstance(band, Path):
            write_bytes(home / folder / f"{original.name}{band.suffix}", band.read_bytes())
        elif band is not None:
            write_image(home / folder / f"{original.name}.png", band)
