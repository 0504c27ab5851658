"""What `mosaic watch` costs beside its model, how it keeps up with two RTSP streams, and its memory over a long run.

`live` needs mediamtx and ffmpeg on the PATH, and an otherwise idle machine. Its server listens on 127.0.0.1 only.
"""

import argparse
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import psutil
import yaml

import mosaic_ir
from mosaic_ir.jobs.watch import WatchOptions, watch
from mosaic_ir.sources import Inputs


def cost(args, folder):
    """One run with the model, whose answers are kept, and one that replays them."""
    inputs = Inputs(rgb=args.rgb, ir=args.ir, rig="none", every=args.every)
    model, answers, seconds = mosaic_ir.load_model(args.model), [], []

    def predict(*given):
        began = time.process_time()
        answers.append(mosaic_ir.Prediction(model.predict(*given).detections))
        seconds.append(time.process_time() - began)
        return answers[-1]

    run(inputs, folder / "first", model.box_classes, predict)
    print(f"the model: {1000 * np.median(seconds):.1f} ms of CPU a pair")
    for name, disk in (("with clips", WatchOptions.disk), ("without", 0)):
        replay, began = iter(answers), time.process_time()
        run(inputs, folder / name, model.box_classes, lambda *_, replay=replay: next(replay), disk=disk)
        own = (time.process_time() - began) / len(answers)
        print(f"all the rest, {name}: {1000 * own:.1f} ms, {own / np.median(seconds):.2f} of the model's time")


def run(inputs, out, classes, predict, **options):
    with patch(
        "mosaic_ir.inference.loading.load_model", return_value=SimpleNamespace(box_classes=classes, predict=predict)
    ):
        watch(inputs, out, WatchOptions(**options))


def live(args, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False)
    settings |= {"rtspAddress": host, "rtspTransports": ["tcp"], "paths": {"rgb": {}, "ir": {}}}
    (folder / "server.yml").write_text(yaml.safe_dump(settings))
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=folder, **options))
            stack.callback(process.kill)
            return process

        log = start("mediamtx", "server.yml", stdout=subprocess.PIPE, text=True).stdout
        next(line for line in log if "[RTSP]" in line)
        for band in ("rgb", "ir"):  # coded beforehand, since a camera does that itself
            coding = ["-c:v", "libx264", "-bf", "0", "-g", "25", folder / f"{band}.mp4"]
            subprocess.run(["ffmpeg", "-v", "error", "-i", getattr(args, band), *coding], check=True)
        for band in ("rgb", "ir"):
            loop = (
                f"-v error -re -stream_loop -1 -i {band}.mp4 -c copy -f rtsp -rtsp_transport tcp rtsp://{host}/{band}"
            )
            start("ffmpeg", *loop.split())
            next(line for line in log if "is publishing" in line)
        delays = []

        def announce(event):
            delays.append((datetime.now().astimezone() - datetime.fromisoformat(event["clock"])).total_seconds())

        inputs = Inputs(rgb=f"rtsp://{host}/rgb", ir=f"rtsp://{host}/ir", rig="none", end=args.seconds)
        watch(inputs, folder / "out", WatchOptions(args.model), announce=announce)
    print(f"Divide Frames by {args.seconds:g} s for the rate.")
    if delays:
        print(f"from a frame's arrival to its event: median {np.median(delays):.2f} s, at most {max(delays):.2f} s")


def memory(args, folder):
    """Small frames at 30 a second. A new walker crosses every 60 frames, and the clips soon fill their budget."""
    ground = np.random.default_rng(0).integers(0, 100, (24, 192), np.uint8)

    def walker(pair):
        step = round(30 * pair.time) % 60
        return np.array([[6.0 * step, 2, 6 * step + 10, 22]])[: int(step < 20)]

    def pairs():
        for index in range(args.frames):
            if (index + 1) % (args.frames // 10) == 0:
                print(f"{index + 1} frames: {psutil.Process().memory_info().rss / 1e6:.1f} MB", flush=True)
            pair = mosaic_ir.Pair(thermal=ground, time=index / 30)
            for left, top, right, bottom in walker(pair).astype(int):
                pair.thermal.values[top:bottom, left:right] = 250
            yield pair

    def predict(pair, *_):
        boxes = walker(pair)
        return mosaic_ir.Prediction(
            mosaic_ir.Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int), ("person",))
        )

    source = SimpleNamespace(pairs=pairs, files=[], problems=[], notes=[], count=args.frames, fps=30)
    with patch("mosaic_ir.jobs.watch.open_source", return_value=source):
        run(Inputs(), folder / "out", ("person",), predict, disk=20 * 10**6, margin=0.1)
    print(f"clips/: {sum(path.stat().st_size for path in (folder / 'out/clips').iterdir()) / 1e6:.1f} of 20 MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cost", "live", "memory"])
    parser.add_argument("--rgb", help="a visible video")
    parser.add_argument("--ir", help="the thermal video that is aligned with it")
    parser.add_argument("--model", default=WatchOptions.model)
    parser.add_argument("--every", type=int, default=2, help="for cost")
    parser.add_argument("--seconds", type=float, default=60, help="for live")
    parser.add_argument("--frames", type=int, default=100_000, help="for memory")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"cost": cost, "live": live, "memory": memory}[args.what](args, Path(folder))


if __name__ == "__main__":
    main()
