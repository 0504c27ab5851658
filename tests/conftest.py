import os
import shutil
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from mosaic_ir.cli.main import main
from mosaic_ir.results import Detections, Prediction
from mosaic_ir.thermal import to_display


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def error(self):
        """The one line of a refusal."""
        assert self.status == 2, self
        (line,) = [line for line in self.stderr.splitlines() if line.startswith("error: ")]
        return line


@pytest.fixture(autouse=True)
def _without_dji_sdk(monkeypatch):
    monkeypatch.delenv("MOSAIC_DJI_SDK", raising=False)


@pytest.fixture
def mosaic(monkeypatch, capfd):
    """Run the real command in this process: `mosaic("predict", folder, "-o", out).status`."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["mosaic", *map(str, words)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield chrome


class WarmThings:
    """Stands in for a trained model: whatever is bright is a person."""

    name, backend = "warm", SimpleNamespace(batch=2)
    box_classes, mask_classes = ("car", "person"), ("unlabelled", "car", "person")
    tasks = ("boxes", "mask", "saliency")

    def predict(self, pair, min_score=0.3, tile=True):
        grid = pair.aligned()
        warm = ((to_display(grid.thermal.values) if grid.thermal else grid.rgb[..., 0]) > 200).astype(np.uint8)
        x, y, width, height = cv2.connectedComponentsWithStats(warm)[2][1:, :4].T
        boxes = np.stack([x, y, x + width, y + height], axis=1).astype(np.float32)
        found = Detections(boxes, np.full(len(boxes), 0.75), np.ones(len(boxes), int), self.box_classes)
        return Prediction(found[found.scores >= min_score], 2 * warm, self.mask_classes, warm.astype(np.float32))

    def predict_many(self, pairs, **options):
        return ((pair, self.predict(pair, **options)) for pair in pairs)


@pytest.fixture
def warm_model(monkeypatch, tmp_path):
    """A value for --model that needs neither torch nor weights."""
    monkeypatch.setattr("mosaic_ir.inference.loading.load_model", lambda *_, **__: WarmThings())
    (path := tmp_path / "warm.safetensors").write_text("first")
    return path
