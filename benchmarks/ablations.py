"""The paper's ablations on `small`, each at the same budget, scored on frames held out of the training data.

The full model is trained with several seeds. Their spread is the noise that the other rows must be read against.
"""

import argparse
import json
from pathlib import Path

import torch

from mosaic_ir.jobs.train import build_task
from mosaic_ir.training.loop import Run
from mosaic_ir.training.recipe_file import read_recipe

VARIANTS = {
    "full": [],
    "no adapter": ["model.adapter=false"],
    "ViT frozen": ["thaw_at=1"],
    "ViT sees thermal": ["model.vit_input=thermal"],
    "ViT sees visible": ["model.vit_input=visible"],
    "full, seed 1": ["seed=1"],
    "no DFS": ["model.dfs=false"],
    "no FAFB attention": ["model.fafb_channel=false", "model.fafb_spatial=false"],
    "no CFE attention": ["model.cfe_attention=false"],
    "no reset gate": ["model.cfe_reset=false"],
    "full, seed 2": ["seed=2"],
}
BUDGET = [
    "tasks=[mask]",
    "crops=[[128, 160]]",
    "model.size=448",
    "hold_out=0.2",
    "warmup=20",
    "average=0.95",
    "augment.paste=0",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="pairs with masks")
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"))
    parser.add_argument("--steps", type=int, default=250)
    parser.add_argument("--set", action="append", default=[], help="a change to every run, such as tasks=[boxes]")
    args = parser.parse_args()
    for name, changes in VARIANTS.items():
        folder = args.out / name
        if not (scores := folder / "scores.json").exists():
            recipe = read_recipe("street-start", [*BUDGET, f"steps={args.steps}", *args.set, *changes])
            device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
            scores.write_text(json.dumps(Run(build_task(recipe, [args.data]), recipe, folder, device).train()))
        print(
            f"{name:20}", *(f"{key} {value:.1f}" for key, value in json.loads(scores.read_text()).items()), flush=True
        )


if __name__ == "__main__":
    main()
