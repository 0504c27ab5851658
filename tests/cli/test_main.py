"""How a command ends when the machine, and not its input, is at fault."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from mosaic_ir.cli.failures import explained
from mosaic_ir.formats.images import write_image


@pytest.fixture
def frames(tmp_path):
    write_image(tmp_path / "ir/a.png", np.full((40, 50), 7000, np.uint16))
    return tmp_path / "ir"


def test_a_closed_pipe_does_not_stop_the_work(frames, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["inspect"], ["predict", "--model", "none", "-o", tmp_path / "out"]):
        command = [sys.executable, "-m", "mosaic_ir", *words, "--ir", frames]
        assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert (tmp_path / "out/index.html").exists()


def _torch_without_memory():
    import torch

    torch.empty(2**58)


@pytest.mark.parametrize(
    "allocate",
    [lambda: np.empty(2**58), lambda: cv2.resize(np.zeros((2, 2)), (2**28, 2**28)), _torch_without_memory],
)
def test_a_lack_of_memory_is_one_line(mosaic, frames, tmp_path, monkeypatch, allocate):
    monkeypatch.setattr("mosaic_ir.batch.runner._processed", lambda *_: allocate())
    assert "not enough memory" in mosaic("predict", "--ir", frames, "--model", "none", "-o", tmp_path / "out").error


def test_a_bug_keeps_its_traceback_and_a_name_is_no_cause():
    assert explained(ValueError("shapes differ")) is None
    assert "No such file" in explained(FileNotFoundError(2, "No such file", "out of memory.png"))


def test_a_name_that_is_too_long_fails_alone(mosaic, frames, tmp_path):
    (frames / f"{'x' * 251}.png").write_bytes((frames / "a.png").read_bytes())
    assert mosaic("predict", "--ir", frames, "--model", "none", "-o", tmp_path / "out").status == 0
    (frames / f"{'x' * 251}.bmp").write_bytes((frames / "a.png").read_bytes())  # needs a longer name to be told apart
    run = mosaic("predict", "--ir", frames, "--model", "none", "-o", tmp_path / "again")
    assert run.status == 1 and "too long" in run.stderr
    assert (tmp_path / "again/overlays/a.jpg").exists()
    assert "too long" in mosaic("predict", "--ir", frames, "--model", "none", "-o", tmp_path / ("y" * 300)).error


@pytest.mark.parametrize("words", [["train", "tiny", "--data", "."], ["export", "-o", "m.onnx"]])
def test_a_command_names_the_extra_that_it_lacks(mosaic, monkeypatch, words):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert mosaic(*words).error.endswith('pip install ".[train]"')


@pytest.mark.parametrize("words", [["bench"], ["bench", "--model"]])
def test_a_usage_error_shows_no_password(mosaic, words):
    run = mosaic(*words, "rtsp://admin:secret@127.0.0.1/thermal")
    assert run.status == 2 and "rtsp://127.0.0.1" in run.stderr and "secret" not in run.stderr
