"""Which data a run learns from, so that it is resumed on no other. The data may be moved or copied meanwhile."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.sources.listing import list_files
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.tasks.view_data import view_sets

SAMPLED_BYTES = 8192  # of each picture: reading them whole would take minutes


def data_stamp(recipe: Recipe, folders: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for folder in recipe.data_sets(folders):
        recorded = view_sets(folder) if recipe.task in ("homography", "reconstruction") else []
        files = (file for views in recorded for file in sorted(list_files(views)))
        for part in map(_sampled, files) if recorded else _frames(folder):
            digest.update(part)
    return digest.hexdigest()[:16]


def _frames(folder: Path) -> Iterator[bytes]:
    for split, samples in open_dataset(folder).splits.items():
        for sample in samples:
            yield ascii((split, sample.name, sorted(sample.parts))).encode()
            yield from map(_sampled, sample.files)
            if labels := sample.source:
                yield ascii(
                    [(box.name, *map(float, box.xyxy), bool(box.ignored)) for box in labels.boxes or ()]
                ).encode()
                yield from map(_sampled, filter(None, (labels.mask, labels.saliency)))


def _sampled(path: Path) -> bytes:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - SAMPLED_BYTES, 0) // 2)
        return str(size).encode() + file.read(SAMPLED_BYTES)
