"""`mosaic eval`: a model, or a tool's result files, against the labels of a split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from mosaic_ir import processes
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.batch.settings import digest
from mosaic_ir.classes import match_classes
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.result_files import ResultFiles
from mosaic_ir.datasets.sample import Dataset, Sample
from mosaic_ir.datasets.splits import WHOLE, scoring_split, unsplit
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.inference import loading
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.jobs.eval import wide_angle
from mosaic_ir.jobs.eval.gallery import write_gallery
from mosaic_ir.jobs.eval.report import write_evaluation
from mosaic_ir.jobs.eval.results import Data, Evaluation, Row, Subject
from mosaic_ir.jobs.eval.scoring import BANDS, LEAST_SCORE, Scores, score_files, score_model
from mosaic_ir.metrics.published import published_for
from mosaic_ir.models.model_file import find_model
from mosaic_ir.report.privacy import folder_hider

DEFAULT_MODEL = "street"
WORTH_A_NOTE = 3  # points of F1 that another threshold would gain


@dataclass(frozen=True)
class Trial:
    """What to score, and how."""

    model: str | None = None
    predictions: Path | None = None
    bands: Sequence[str] = ()  # all that the data allows, if empty
    shift: int = 8
    size: int | None = None
    device: str = "auto"
    min_score: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise MosaicError(f"--min-score must lie between 0 and 1, not {self.min_score:g}.")
        if self.predictions and (self.model or self.bands or self.size):
            raise MosaicError("--predictions scores finished files. Leave out --model, --bands and --size.")
        if unknown := [name for name in self.bands if name not in BANDS]:
            raise MosaicError(f"--bands has no {unknown[0]!r}. Choose from {', '.join(BANDS)}.")


@dataclass(frozen=True)
class _Scored:
    subject: Subject
    scores: Scores
    notes: Sequence[str] = ()
    samples: Sequence[Sample] = ()
    comparable: bool = True


def evaluate(
    data: Path, split: str | None, trial: Trial, out: Path | None = None, overwrite: bool = False
) -> tuple[Evaluation | None, list[Problem]]:
    """The results, and the frames that were left out. Of several processes, only the first gets any."""
    dataset = open_dataset(data)
    if split == WHOLE:
        dataset = unsplit(dataset)
    split = scoring_split(dataset, split)
    inputs = [data, dataset.root, *filter(Path.exists, [trial.predictions or Path(trial.model or DEFAULT_MODEL)])]
    with output_folder(out, inputs, overwrite=overwrite) if out else nullcontext():
        scored = _score(trial, dataset, dataset.splits[split])
        if processes.shard()[0]:
            return None, []
        rows, problems = scored.scores.rows, [*dataset.problems, *scored.scores.problems]
        if not rows or not rows[0].scores:
            cause = f"{problems[-1].name}: {problems[-1].reason}" if problems else "Its labels hold no object."
            raise MosaicError(f"nothing in the split {split} of {data} could be scored. {cause}")
        evaluation = _with_context(scored, dataset, split)
        if out:
            hide = folder_hider(path / "*" for path in (dataset.root, trial.predictions) if path)
            gallery = list(write_gallery(out, scored.scores.worst, scored.samples))
            shared = replace(evaluation, notes=[hide(note) for note in evaluation.notes])
            write_evaluation(out, shared, [Problem(hide(each.name), hide(each.reason)) for each in problems], gallery)
    return evaluation, problems


def _score(trial: Trial, dataset: Dataset, samples: Sequence[Sample]) -> _Scored:
    if trial.predictions:
        return _files(trial.predictions, trial, dataset, samples)
    if not any(sample.files for sample in samples):
        raise MosaicError(f"{dataset.root} has labels but no images. Add them, or score files with --predictions.")
    model = trial.model or DEFAULT_MODEL
    return _wide_angle(model, trial, samples) if wide_angle.handles(model) else _model(model, trial, dataset, samples)


def _model(name: str, trial: Trial, dataset: Dataset, samples: Sequence[Sample]) -> _Scored:
    model = loading.load_model(name, device=trial.device, size=trial.size)
    samples = _labelled(model, name, dataset, samples)
    possible = [bands for bands, needs in BANDS.items() if all(needs <= sample.parts for sample in samples)]
    possible = possible or ["both"]  # some frames have one band, and some the other: each is given what it has
    if lacking := [bands for bands in trial.bands if bands not in possible]:
        raise MosaicError(f"{dataset.root} lacks a band that --bands {lacking[0]} needs. Use --bands {possible[0]}.")
    bands = [bands for bands in possible if bands in (trial.bands or possible)]
    shift = trial.shift if "shifted" in bands else None
    subject = Subject(model.name, digest(find_model(name)), model.size, LEAST_SCORE, shift, trial.min_score)
    notes, leak = list(_unknown_classes(model, dataset, samples)), _seen_in_training(model, dataset)
    scores = score_model(model, dataset, samples, bands, trial.shift, trial.min_score)
    return _Scored(subject, scores, notes + leak, samples, comparable=bands[0] == "both" and not leak)


def _files(path: Path, trial: Trial, dataset: Dataset, samples: Sequence[Sample]) -> _Scored:
    results = ResultFiles(path, dataset, samples)
    samples = _labelled(results, path, dataset, samples)
    notes = list(_unknown_classes(results, dataset, samples))
    if len({box.score for boxes in results.boxes.values() for box in boxes}) == 1:
        notes.append("The boxes have no scores to rank them by, which can lower AP. Have the tool write them.")
    subject = Subject(path.resolve().name, min_score=trial.min_score)
    return _Scored(subject, score_files(results, dataset, samples, trial.min_score), notes, samples)


def _wide_angle(name: str, trial: Trial, samples: Sequence[Sample]) -> _Scored:
    if trial.bands or trial.size:
        raise MosaicError(f"--bands and --size apply to perception models, which {name} is not. Leave them out.")
    subject = Subject(Path(name).name, digest(find_model(wide_angle.model_of(name))))
    return _Scored(subject, Scores(*wide_angle.score(name, samples, trial.device)), comparable=False)


def _labelled(
    source: Predictor | ResultFiles, name: object, dataset: Dataset, samples: Sequence[Sample]
) -> list[Sample]:
    """The frames with labels of a kind that `source` gives."""
    if not (fitting := [sample for sample in samples if sample.parts.intersection(source.tasks)]):
        raise MosaicError(
            f"{name} gives {' and '.join(source.tasks)}, but this split of {dataset.root} has no such labels. "
            "`mosaic inspect` shows what it holds."
        )
    return fitting


def _unknown_classes(source: Predictor | ResultFiles, dataset: Dataset, samples: Sequence[Sample]) -> Iterator[str]:
    heads = {"boxes": (dataset.box_classes, source.box_classes), "mask": (dataset.mask_classes, source.mask_classes)}
    tasks = [task for task in source.tasks if any(task in sample.parts for sample in samples)]
    strangers = []
    for task, (labelled, known) in ((task, heads[task]) for task in tasks if task in heads):
        unknown = [name for name, place in zip(labelled, match_classes(labelled, known), strict=True) if place is None]
        if unknown:
            yield f"These classes are not predicted ({task}), and count as 0 in the means: {', '.join(unknown)}."
        if len(unknown) == len(labelled):
            strangers.append(
                f"{dataset.root} labels {', '.join(labelled)}, but the classes on offer are {', '.join(known)}"
            )
    if len(strangers) == len(tasks):
        raise MosaicError(f"{strangers[0]}. Classes are matched by name: rename them, or train a model on these.")


def _seen_in_training(model: Predictor, dataset: Dataset) -> list[str]:
    """MSRS is MFNet's frames under another split, so each one's training frames are among the other's test frames."""
    history = str([model.card.get("data"), model.card.get("history")])
    trained_on = next((name for name in ("MSRS", "MFNet") if name in history), None)
    if {trained_on, dataset.layout} == {"MSRS", "MFNet"}:
        return [f"These scores may be too high: the model was trained on {trained_on}, which has the same frames."]
    return []


def _with_context(scored: _Scored, dataset: Dataset, split: str) -> Evaluation:
    first, total = scored.scores.rows[0], len(dataset.splits[split])
    notes = [*_better_threshold(first), *scored.notes, *dataset.notes]
    if split.startswith("train") or (split == WHOLE and Path(scored.subject.name).suffix in (".safetensors", ".onnx")):
        notes.append("If the model was trained on these frames, it scores higher here than on new ones.")
    if first.frames < total:
        notes.append(f"Only {first.frames} of the split's {total} frames were scored.")
    paper = published_for(dataset.layout, split, first.frames) if scored.comparable else None
    if paper and paper.caveat:
        notes.append(paper.caveat)
    data = Data(dataset.root.resolve().name, dataset.layout, split, total, dataset.box_classes, dataset.mask_classes)
    published = paper.scores if paper else None
    return Evaluation(data, scored.subject, scored.scores.rows, published, notes, scored.scores.errors)


def _better_threshold(row: Row) -> Iterator[str]:
    now, best = row.scores.get("F1", 0), row.scores.get("best F1", 0)
    if best >= now + WORTH_A_NOTE:
        yield f"--min-score {row.scores['best score']:.3g} would raise F1 on these frames from {now:.1f} to {best:.1f}."
