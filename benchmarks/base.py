"""Speed and memory of the `base` detector, on random weights and with no network.

The plain form is eager fp32 with explicit attention. The default form is bf16 with fused attention,
compiled where the device is a GPU.
"""

import argparse
import copy
import time
from contextlib import nullcontext

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from mosaic_ir.jobs.bench import peak_bytes
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads.boxes import Targets
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.tensors import choose_device


def steps(network, bands, bf16):
    """Prediction, then a training step with the ViT frozen, then one with it thawed."""
    batch, device = len(bands), bands.device
    corners = torch.rand(batch, 8, 2, device=device) * 300
    targets = Targets(torch.cat([corners, corners + 80], -1), torch.randint(3, (batch, 8), device=device))
    labelled = torch.ones(batch, dtype=torch.bool, device=device)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-5, foreach=True)

    def predict():
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            network.eval()(bands)

    def train(thawed):
        network.train().backbone.vit.requires_grad_(thawed)
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            losses = network.detector.losses(network.backbone(bands), targets, labelled)
        sum(losses.values()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return {"predict": predict, "train, frozen": lambda: train(False), "train, thawed": lambda: train(True)}


def seconds(step, runs, device):
    for _ in range(3 if device.type == "cuda" else 0):
        step()
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    for _ in range(runs):
        step()
    wait()
    return (time.perf_counter() - start) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--forms", nargs="+", choices=["plain", "default"], default=["plain", "default"])
    args = parser.parse_args()
    device = choose_device(args.device)
    on_gpu = device.type == "cuda"
    original = Mosaic(Config(vit="vitdet-base", box_classes=("person", "bicycle", "car"))).to(device)
    bands = torch.randn(args.batch, 4, 512, 640, device=device)
    print(f"{torch.cuda.get_device_name(device) if on_gpu else 'CPU'}, batches of {args.batch} at 640x512")
    first = {}
    for form in args.forms:
        network = original if form == args.forms[-1] else copy.deepcopy(original)
        if form == "default" and on_gpu:
            network.compile_parts()
        with sdpa_kernel(SDPBackend.MATH) if form == "plain" else nullcontext():
            for name, step in steps(network, bands, bf16=form == "default").items():
                if on_gpu:
                    torch.cuda.reset_peak_memory_stats()
                took = seconds(step, args.runs, device)
                memory = torch.cuda.max_memory_allocated() if on_gpu else peak_bytes()
                gain = first.setdefault(name, took) / took
                print(
                    f"{form:8} {name:14} {args.batch / took:8.2f} pairs/s  {gain:4.1f} x  {memory / 1e9:5.1f} GB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
