"""What each band and each of the paper's parts gives to a finished model, on labelled pairs.

A part is switched off with no retraining, so a row shows how much the model relies on it.
"""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from unittest import mock

import cv2
import numpy as np
import torch

from mosaic_ir import Pair, Predictor
from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.datasets.splits import scoring_split
from mosaic_ir.inference.tiling import fitted
from mosaic_ir.inference.torch_backend import TorchBackend
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.models.scaling import scaled_bands
from mosaic_ir.tensors import fast_at_bf16

SHIFT = 8  # pixels of the model's view


def shifted(pair, view_xy, size):
    move = np.column_stack([np.eye(2), view_xy * max(pair.size_hw) / size])
    return Pair(cv2.warpAffine(pair.rgb, move, pair.size_hw[::-1], borderMode=cv2.BORDER_REPLICATE), pair.thermal)


def direction(index):
    return np.array([np.cos(2.4 * index), np.sin(2.4 * index)])  # the golden angle spreads them evenly


def bands_of(pair, size):
    bands = scaled_bands(pair.rgb, pair.thermal.values, fitted(pair.size_hw, size))
    return torch.from_numpy(bands).permute(2, 0, 1)[None]


def without_dfs(adapter, _):
    return [mock.patch.object(adapter, "sampling", None)]


def without_injection(adapter, _):
    return [mock.patch.object(each, "forward", lambda tokens, *_: 0 * tokens) for each in adapter.enhancers]


def without_attention(adapter, views):
    """Each of the FAFB's gates is fixed at its mean, so that the features keep their size."""
    gates = [gate for block in adapter.pool.fusion.blocks for gate in (block.excite, block.locate)]
    seen = defaultdict(list)
    with ExitStack() as hooks:
        for gate in gates:
            hooks.enter_context(gate.register_forward_hook(lambda gate, _, out: seen[gate].append(out.sigmoid())))
        for bands in views:
            adapter.pool(bands)
    means = {gate: torch.stack([x.mean() if x.ndim == 4 else x for x in seen[gate]]).mean(0) for gate in gates}
    return [mock.patch.object(gate, "forward", lambda _, mean=mean: mean.logit()) for gate, mean in means.items()]


def recovered(sampling, pairs, size, pixels):
    """The share of a shift that DFS takes back, beside what it does to the same frame unshifted."""
    left = []
    for index, pair in enumerate(pairs):
        shift = pixels * direction(index)
        before, after = (sampling.offsets(bands_of(each, size))[0] for each in (pair, shifted(pair, shift, size)))
        left.append(np.linalg.norm((after - before).permute(1, 2, 0).numpy() - shift, axis=-1).mean())
    return 100 * (1 - np.mean(left) / pixels)


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="data sets of labelled pairs")
    parser.add_argument("--model", default="street")
    parser.add_argument("--rows", nargs="*", help="words that choose among the rows")
    args = parser.parse_args()
    backend = TorchBackend.load(args.model, "cpu")
    backend.bf16 = fast_at_bf16(backend.device)
    model, adapter = Predictor(backend, args.model), backend.network.backbone.adapter
    move = partial(shifted, size=model.size)
    rows = {
        "both bands": (lambda pair, _: pair, None),
        "thermal alone": (lambda pair, _: Pair(None, pair.thermal), None),
        "visible alone": (lambda pair, _: Pair(pair.rgb), None),
        f"shifted by {SHIFT} px": (lambda pair, index: move(pair, SHIFT * direction(index)), None),
        "shifted, no DFS": (lambda pair, index: move(pair, SHIFT * direction(index)), without_dfs),
        "no FAFB attention": (lambda pair, _: pair, without_attention),
    }
    if backend.network.backbone.vit:
        rows["no CFE injection"] = (lambda pair, _: pair, without_injection)
    for folder in args.data:
        dataset = open_dataset(folder)
        examples = [sample.load() for sample in dataset.splits[scoring_split(dataset)]]
        pairs = [example.pair for example in examples]
        shares = (f"{recovered(adapter.sampling, pairs, model.size, px):.0f}% of {px} px" for px in (2, 4, SHIFT))
        print(f"{folder}: DFS recovers {', '.join(shares)}", flush=True)
        for name, (change, switch_off) in rows.items():
            if args.rows is not None and not any(word in name for word in args.rows):
                continue
            scorer = Scorer(dataset.box_classes, dataset.mask_classes)
            with ExitStack() as stack:
                for patch in switch_off(adapter, (bands_of(each, model.size) for each in pairs)) if switch_off else ():
                    stack.enter_context(patch)
                for index, example in enumerate(examples):
                    scorer.update(example, model.predict(change(example.pair, index), min_score=0.01))
            scores = scorer.compute()
            print(f"  {name:20}", *(f"{key} {scores[key]:.1f}" for key in ("AP50", "mAP", "mIoU") if key in scores))


if __name__ == "__main__":
    main()
