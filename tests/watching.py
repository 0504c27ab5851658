"""A yard with a walker, a model that finds what is bright, and cameras on loopback.

`python -m tests.watching watch ...` is the command with that model, for tests that need a process of its own.
"""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.results import Detections, Prediction

ROOT = Path(__file__).parent.parent
HEIGHT, WIDTH = 120, 160


@cache
def ground(width=WIDTH):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(HEIGHT, width)), (0, 0), 2)
    return (80 + 20 * noise / noise.std()).clip(0, 150).astype(np.uint8)


def yard(*lefts, pan=0):
    """A grey frame with a figure of 10x24 at each of these places, whose feet are at y = 84."""
    frame = ground(4 * WIDTH).copy()
    for left in lefts:
        frame[60:84, max(0, round(left)) : max(0, round(left) + 10)] = 250
    return frame[:, round(pan) : round(pan) + WIDTH].copy()


def coloured(grey):
    return np.dstack([grey, grey, grey // 2])


def record(folder, frames, fps=10):
    """Write both bands, and return the options that name them."""
    with VideoWriter(folder / "vi.webm", fps) as visible, VideoWriter(folder / "ir.webm", fps) as thermal:
        for frame in frames:
            visible.write(coloured(frame))
            thermal.write(np.dstack([frame] * 3))
    return "--rgb", folder / "vi.webm", "--ir", folder / "ir.webm", "--rig", "none"


class BrightThings:
    box_classes = ("car", "person")

    def predict(self, pair, min_score=0.5, tile=True):
        grid = pair.aligned()
        band = grid.thermal.values if grid.thermal else grid.rgb[..., 0]
        stats = cv2.connectedComponentsWithStats((band > 200).astype(np.uint8))[2][1:]
        x, y, width, height = stats[stats[:, 4] > 20, :4].T
        boxes = np.stack([x, y, x + width, y + height], axis=1).astype(np.float32)
        return Prediction(Detections(boxes, np.full(len(x), 0.9), np.ones(len(x), int), self.box_classes))


def events_in(out):
    path = out / "events.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines(True) if line[-1] == "\n"] if path.exists() else []


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result


@contextmanager
def running(*command, **options):
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def watching(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return running(sys.executable, "-m", "tests.watching", "watch", *words, cwd=ROOT, **pipes)


@contextmanager
def web_camera(picture, fps=20, files=None):
    """Serves `picture(path, seconds)` as MJPEG, or as one picture where the path ends in .jpg. None hangs up."""
    began, closing = time.monotonic(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                if files and self.path in files:
                    self.send_whole(files[self.path].read_bytes())
                elif (jpeg := self.jpeg()) is None:
                    self.send_error(404)
                elif self.path.endswith(".jpg"):
                    self.send_whole(jpeg)
                else:
                    self.send_stream()

        def jpeg(self):
            frame = None if closing.is_set() else picture(self.path, time.monotonic() - began)
            return None if frame is None else cv2.imencode(".jpg", frame)[1].tobytes()

        def send_whole(self, data):
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def send_stream(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            while jpeg := self.jpeg():
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(1 / fps)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


if __name__ == "__main__":
    from mosaic_ir.cli.main import main
    from mosaic_ir.inference import loading

    loading.load_model = lambda *_, **__: BrightThings()
    main()
