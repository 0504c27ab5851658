"""The data of the wide-angle networks: aligned frames to cut views from, and recorded two-view sets."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.sample import Sample
from mosaic_ir.datasets.synthetic.views import KEPT_BYTES, Scenes, Views
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.geometry import SizeHW
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.sources.listing import list_files
from mosaic_ir.sources.pairing import THERMAL_NAMES, VISIBLE_NAMES, find_pairs
from mosaic_ir.stitching.networks.placement import resized_bands, unit_from_pixels
from mosaic_ir.training.task import Batch, Task

HELD_OUT = 0.1
PROBED = 3  # subfolders that tell whether a folder holds two-view sets


def split_frames(folders: Sequence[Path]) -> tuple[list[Sample], list[Sample]]:
    """Frames to learn from and to validate on. Without a val split the last tenth is held out, in one run."""
    learning, held_out = [], []
    for folder in folders:
        splits = open_dataset(folder).splits
        frames = splits.get("train") or splits.get("all")
        if not frames:
            raise MosaicError(f"{folder} has no train split. Give a data set that has one, or a folder of frames.")
        kept = len(frames) if "val" in splits else len(frames) - int(HELD_OUT * len(frames))
        learning += frames[:kept]
        held_out += splits.get("val", frames[kept:])
    return learning, held_out


def view_sets(root: Path) -> list[Path]:
    """The subfolders of a folder that holds two views in each. A folder of another kind has none."""
    if not root.is_dir():
        return []
    folders = sorted({root / file.relative_to(root).parts[0] for file in list_files(root) if file.parent != root})
    if any(folder.name.lower() in {*VISIBLE_NAMES, *THERMAL_NAMES, "train", "val", "test"} for folder in folders):
        return []
    try:
        two = [folder for folder in folders[:PROBED] if _views_in(folder) == 2]
    except MosaicError:
        return []
    if two and (odd := next((folder for folder in folders if _views_in(folder) != 2), None)):
        raise MosaicError(
            f"{odd} holds {_views_in(odd)} views, not two as {two[0].name} does. Mend it or move it away."
        )
    return folders if two else []


def _views_in(folder: Path) -> int:
    return len(find_pairs(folder, None, None).matches)


class ViewData:
    def __init__(self, folders: Sequence[Path], side: int, colour: bool) -> None:
        sets = {folder: view_sets(folder) for folder in folders}
        learning, held_out = split_frames([folder for folder in folders if not sets[folder]])
        self.scenes, self.held_out = Scenes(learning, side, colour), Scenes(held_out, side, colour)
        if learning and not self.scenes:
            raise MosaicError(f"the frames in {folders[0]} lack a band. Add --data that has both, or the other one.")
        self.sets, self.colour = [each for found in sets.values() for each in found], colour
        self.count = len(learning) + len(self.sets)
        self._kept: dict[Path, Views] = {}

    def recorded(self, rng: np.random.Generator, size_hw: SizeHW) -> Views | None:
        """A recorded set, or None where a synthetic one is due. With both kinds of data each gets half the turns."""
        if not self.sets or (self.scenes and rng.random() < 0.5):
            return None
        folder = self.sets[rng.integers(len(self.sets))]
        views = self._kept.get(folder) or self._read(folder, size_hw)
        return Views(views.b, views.a, None) if rng.random() < 0.5 else views

    def _read(self, folder: Path, size_hw: SizeHW) -> Views:
        pictures = []
        for pair in open_source(Inputs(folder)).pairs():
            if isinstance(pair, Problem):
                raise MosaicError(f"{folder}: {pair.name}: {pair.reason}")
            pictures.append(resized_bands(pair, size_hw, self.colour))
        views = Views(pictures[0], pictures[1], None)
        if len(self._kept) * 2 * views.a.nbytes < KEPT_BYTES:
            self._kept[folder] = views
        return views

    def scene(self, rng: np.random.Generator, held_out: bool = False) -> list[np.ndarray]:
        return (self.held_out if held_out else self.scenes).draw(rng)

    def describe(self) -> str:
        frames, held_out = len(self.scenes.samples), len(self.held_out.samples)
        return f"{frames} frames to cut views from, {held_out} held out, {len(self.sets)} recorded two-view sets"


class ViewTask(Task):
    """A task whose batches hold two views."""

    data: ViewData

    def preview(self, batch: Batch) -> np.ndarray:
        return contact_sheet(batch["a"], batch["b"])

    def example_count(self) -> int:
        return self.data.count

    def describe(self) -> list[str]:
        return [self.data.describe()]


def as_batch(examples: Sequence[Views]) -> Batch:
    """Views (N, C, H, W) from 0 to 1, and `a_from_b` in unit coordinates where it is `known`."""
    unit = unit_from_pixels(examples[0].a.shape[:2])
    truth = np.stack([unit @ (np.eye(3) if v.a_from_b is None else v.a_from_b) @ np.linalg.inv(unit) for v in examples])
    return {
        "a": as_tensor([views.a for views in examples]),
        "b": as_tensor([views.b for views in examples]),
        "a_from_b": torch.tensor(truth / truth[:, 2:, 2:], dtype=torch.float32),
        "known": torch.tensor([views.a_from_b is not None for views in examples]),
    }


def as_tensor(pictures: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float().contiguous() / 255


def contact_sheet(*pictures: Tensor) -> np.ndarray:
    """One row per example. Each picture (N, C, H, W) shows its visible channels, then its last, the thermal one."""
    panels = [band.expand(-1, 3, -1, -1) for picture in pictures for band in (picture[:, :-1], picture[:, -1:])]
    return (torch.cat(panels, 3).permute(0, 2, 3, 1).flatten(0, 1).clamp(0, 1) * 255).byte().numpy()
