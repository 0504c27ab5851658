"""Which splits to train on and to score on, by their usual names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from mosaic_ir.datasets.sample import Dataset, Sample
from mosaic_ir.errors import MosaicError

TRAINING = ("train", "training", "trainval")
VALIDATION = ("val", "valid", "validation")
TEST = ("test", "testing")
WHOLE = "all"  # the one split of a folder that has none


def split_named_in(name: str) -> str | None:
    """The split that a name such as instances_val2017 speaks of."""
    return next((word for word in re.findall("[a-z]+", name.lower()) if word in (*TRAINING, *VALIDATION, *TEST)), None)


def is_split_name(name: str) -> bool:
    """train, val and test, and names that start with them, like train2017 or test_night."""
    split = split_named_in(name)
    return split is not None and name.lower().startswith(split)


def training_splits(dataset: Dataset) -> list[str]:
    """Every split called train-something, or all those that are not held out where none is so called."""
    named = [name for name in dataset.splits if name.startswith("train")]
    chosen = [name for name in named if not name.startswith("trainval")] or named
    chosen = chosen or [name for name in dataset.splits if not is_split_name(name)]
    if not chosen:
        raise MosaicError(f"{dataset.root} has only {', '.join(dataset.splits)}. Add a split called train.")
    return chosen


def training_samples(dataset: Dataset) -> list[Sample]:
    """The frames of `training_splits`, each once, without any that a held-out split lists too."""
    chosen = training_splits(dataset)
    held_out = [name for name in dataset.splits if is_split_name(name) and not name.startswith("train")]
    if chosen[0].startswith("trainval"):
        held_out = [name for name in held_out if name.startswith(TEST)]
    unseen = {sample.files for name in held_out for sample in dataset.splits[name]}
    return [sample for files, sample in _each_once(dataset, chosen).items() if files not in unseen]


def validation_split(dataset: Dataset) -> str | None:
    """The split to watch while training. Never a test split, which would then no longer be unseen."""
    return _first(dataset, VALIDATION)


def scoring_split(dataset: Dataset, wanted: str | None = None) -> str:
    """The split that was asked for, or else test, or else validation, or else the only one."""
    chosen = wanted.lower() if wanted else _first(dataset, TEST) or validation_split(dataset)
    if chosen in VALIDATION and chosen not in dataset.splits:
        chosen = validation_split(dataset)
    if chosen is None and not wanted and len(dataset.splits) == 1:
        (chosen,) = dataset.splits
    if chosen is None or chosen not in dataset.splits:
        raise MosaicError(
            f"{dataset.root} has no split {wanted or 'test'}. Choose with --split: {', '.join(dataset.splits)}."
        )
    return chosen


def unsplit(dataset: Dataset) -> Dataset:
    """With every frame once, in one split."""
    return replace(dataset, splits={WHOLE: list(_each_once(dataset, dataset.splits).values())})


def _each_once(dataset: Dataset, splits: Iterable[str]) -> dict[object, Sample]:
    return {sample.files or id(sample): sample for name in splits for sample in dataset.splits[name]}


def _first(dataset: Dataset, names: tuple[str, ...]) -> str | None:
    fitting = [split for split in dataset.splits if split.startswith(names) and is_split_name(split)]
    whole = [split for split in fitting if split in names] or fitting
    return whole[0] if len(whole) == 1 else None  # neither test_day nor test_night stands for both
