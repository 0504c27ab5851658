"""A 640x480 pair through the bundled detectors, beside the bare ViT-S and DETR-R50. The rivals take turns."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch

import mosaic_ir
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.inference.predictor import Predictor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="other .onnx or .safetensors files")
    parser.add_argument("--sizes", type=int, nargs="*", default=[], help="other values of --size")
    parser.add_argument("--detr", action="store_true", help="needs transformers")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()

    pair = render_street(0).pair
    vit = timm.create_model("vit_small_patch14_dinov2", patch_size=16, img_size=(480, 640)).eval()
    rivals = {"bare ViT-S": lambda: vit.forward_features(torch.zeros(1, 3, 480, 640))}
    for name in ["street", "street-fast", *args.models]:
        backend = mosaic_ir.load_model(name, "cpu").backend
        for size in [backend.contract.size, *args.sizes]:
            model = Predictor(backend, name, size)
            rivals[f"{Path(name).name} at {size}"] = lambda model=model: model.predict(pair, tile=False)
    if args.detr:
        from transformers import AutoImageProcessor, DetrForObjectDetection

        prepare = AutoImageProcessor.from_pretrained("facebook/detr-resnet-50")
        detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", use_kernels=False)
        rivals["DETR-R50"] = lambda: detr(**prepare(pair.rgb, return_tensors="pt"))
    command = [Path(sys.executable).with_name("mosaic"), "--help"]
    rivals["mosaic --help"] = lambda: subprocess.run(command, check=True, capture_output=True)

    times = {name: [] for name in rivals}
    with torch.inference_mode():
        for _ in range(args.runs + 1):
            for name, run in rivals.items():
                time.sleep(0.1)  # the last rival's threads spin for a moment
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    medians = {name: np.median(each[1:]) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name:28} {1000 * median:6.0f} ms  {median / medians['bare ViT-S']:5.2f} x the bare ViT-S")


if __name__ == "__main__":
    main()
