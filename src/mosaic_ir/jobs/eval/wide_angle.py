"""`mosaic eval` for fusion and for the homography network. Aligned pairs are all that they need."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from mosaic_ir import processes
from mosaic_ir.datasets.sample import Sample
from mosaic_ir.datasets.synthetic.views import cut_views
from mosaic_ir.datasets.synthetic.weather import weathered
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.fusion.picture import MODELS, fuse, thermal_grey
from mosaic_ir.fusion.runners import load_runner
from mosaic_ir.jobs.eval.results import Row
from mosaic_ir.metrics.fusion import fusion_scores
from mosaic_ir.metrics.stitching import placement_scores
from mosaic_ir.models.model_file import find_model, read_model
from mosaic_ir.models.onnx_file import header_of, read_onnx
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress

VIEW_HW = (240, 320)

Scores = dict[str, dict[str, float]]  # by row, then by metric


def model_of(name: str) -> str:
    """A fusion method stands for its bundled model."""
    return MODELS.get(name, name)


def handles(name: str) -> bool:
    return _kind(model_of(name)) in ("fusion", "homography", "reconstruction")


def score(name: str, samples: Sequence[Sample], device: str = "auto") -> tuple[list[Row], list[Problem]]:
    """Means over the frames that have both bands. Every process gets all rows."""
    measure = _measure(model_of(name), device)
    samples = [sample for sample in samples if sample.parts >= {"rgb", "thermal"}]
    if not samples:
        raise MosaicError(f"{name} is scored on aligned pairs, but no frame of this split has both bands.")
    rank, world = processes.shard()
    frames, problems = [], []
    with progress("Frames", len(samples[rank::world]), show=rank == 0) as advance:
        for sample in samples[rank::world]:
            try:
                frames.append(measure(sample.load().pair.aligned()))
            except MosaicError as error:
                problems.append(Problem(sample.name, str(error)))
            advance()
    frames = [frame for share in processes.gather(frames) for frame in share]
    problems = [problem for share in processes.gather(problems) for problem in share]
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row, scores in (item for frame in frames for item in frame.items()):
        for metric, value in scores.items():
            values[row][metric].append(value)
    means = {row: {metric: float(np.mean(each)) for metric, each in scores.items()} for row, scores in values.items()}
    return [Row(row, "all", len(frames), scores) for row, scores in means.items()], problems


def _kind(model: str) -> str:
    path = find_model(model)
    return header_of(read_onnx(path))["kind"] if path.suffix.lower() == ".onnx" else read_model(path).kind


def _measure(model: str, device: str) -> Callable[[Pair], Scores]:
    kind = _kind(model)
    if kind == "reconstruction":
        raise MosaicError(f"{model} has no score of its own. Judge it by `mosaic stitch --method network`.")
    if kind == "fusion":
        load_runner(model, device)
    return lambda pair: (_fused if kind == "fusion" else _placed)(pair, model, device)


def _fused(pair: Pair, model: str, device: str) -> Scores:
    assert pair.rgb is not None and pair.thermal
    valid = None if pair.valid.all() else pair.valid
    if min(pair.size_hw) < 2 or not pair.valid.any():
        raise MosaicError("its bands share no area to score. Leave it out.")
    return {"both": fusion_scores(pair.rgb, thermal_grey(pair.thermal), fuse(pair, model=model, device=device), valid)}


def _placed(pair: Pair, model: str, device: str) -> Scores:
    """Two views cut from the frame, in weather that its name decides. PSNR and SSIM are of the views before that."""
    from mosaic_ir.stitching.networks.placement import propose

    assert pair.rgb is not None and pair.thermal
    rng = np.random.default_rng(zlib.crc32(pair.name.encode(errors="replace")))
    size_wh = [2 * VIEW_HW[1], max(2, round(2 * VIEW_HW[1] * pair.size_hw[0] / pair.size_hw[1]))]
    bands = [cv2.resize(band, size_wh, interpolation=cv2.INTER_AREA) for band in (pair.rgb, thermal_grey(pair.thermal))]
    clean = cut_views(bands, VIEW_HW, rng)
    seen = weathered(clean, rng)
    a, b = (Pair(view[..., :3].round().astype(np.uint8), view[..., 3]) for view in (seen.a, seen.b))
    proposal = propose(a, b, model, device)
    assert clean.a_from_b is not None
    answers = {"both": proposal.a_from_b} | {
        {"thermal": "ir"}.get(key, key): own for key, own in proposal.bands.items()
    }
    return {row: placement_scores(clean.a, clean.b, answer, clean.a_from_b) for row, answer in answers.items()}
