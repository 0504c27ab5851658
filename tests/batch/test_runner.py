"""The batch runner, through `mosaic predict --model none`, stopped in every way that a run can be."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from mosaic_ir.batch import runner as batch
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.formats.images import write_image
from mosaic_ir.sources import Inputs, open_source

# Sends itself a signal just as its nth file is about to take its place.
STOPPED = """
import itertools, os, pathlib, signal, sys
from mosaic_ir.cli.main import main
nth, number, count, replace = int(sys.argv.pop()), int(sys.argv.pop()), itertools.count(1), pathlib.Path.replace
def stop(*paths):
    if next(count) == nth:
        os.kill(os.getpid(), number)
    return replace(*paths)
pathlib.Path.replace = stop
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits none
main()
"""


@pytest.fixture
def frames(tmp_path):
    for index in range(7):
        counts = np.full((40, 50), 7000, np.uint16)
        counts[index : index + 4, 5:9] = 7500 + index
        write_image(tmp_path / f"in/{index}.png", counts)
    return tmp_path / "in"


@pytest.fixture
def command(frames):
    return lambda out, *more: [
        "predict",
        "--ir",
        str(frames),
        "--model",
        "none",
        "--hotspots",
        "100",
        "-o",
        str(out),
        *more,
    ]


def contents(out):
    return {
        file.relative_to(out): file.read_bytes()
        for file in out.rglob("*")
        if file.is_file() and ".mosaic" not in file.parts
    }


@pytest.fixture
def expected(mosaic, command, tmp_path):
    assert mosaic(*command(tmp_path / "whole")).status == 0
    return contents(tmp_path / "whole")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("stop", "nth"), [("SIGKILL", 1), ("SIGKILL", 16), ("SIGKILL", 31), ("SIGINT", 12)])
def test_resume_after_a_signal_ends_as_if_there_had_been_none(mosaic, command, expected, tmp_path, stop, nth):
    out, number = tmp_path / "out", getattr(signal, stop)
    stopped = subprocess.run(
        [sys.executable, "-c", STOPPED, *command(out), str(int(number)), str(nth)], capture_output=True
    )
    assert stopped.returncode in (-signal.SIGKILL, 130)
    assert b"Traceback" not in stopped.stderr
    assert all(data == expected[file] for file, data in contents(out).items() if ".partial" not in file.name)
    assert mosaic(*command(out, "--resume")).status == 0
    assert contents(out) == expected


def test_a_full_disk_ends_the_run_and_resume_redoes_only_the_rest(mosaic, command, expected, tmp_path, monkeypatch):
    out, write = tmp_path / "out", Path.write_bytes

    def fill_up(path, data):
        if path.name.startswith(".3."):
            write(path, data[:10])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", fill_up)
        assert "No space left" in mosaic(*command(out)).error
    assert contents(out).items() < expected.items()
    with (out / ".mosaic/records-0.jsonl").open("a") as journal:
        journal.write('{"name": "6", "rec')
    (out / "overlays/1.jpg").unlink()
    first = (out / "overlays/0.jpg").stat().st_ino
    assert mosaic(*command(out, "--resume")).status == 0
    assert contents(out) == expected
    assert (out / "overlays/0.jpg").stat().st_ino == first


def test_resume_takes_mended_and_added_files_but_no_other_change(mosaic, command, expected, frames, tmp_path):
    out, whole = tmp_path / "out", (frames / "2.png").read_bytes()
    (frames / "2.png").write_bytes(whole[:60])
    (frames / "5.png").rename(tmp_path / "5.png")
    assert mosaic(*command(out)).status == 1
    (frames / "2.png").write_bytes(whole)
    (tmp_path / "5.png").rename(frames / "5.png")
    assert mosaic(*command(out, "--resume")).status == 0
    assert contents(out) == expected
    assert "hotspots was 100.0 and is now 50.0" in mosaic(*command(out, "--resume", "--hotspots", 50)).error
    (frames / "2.png").write_bytes((frames / "1.png").read_bytes())
    assert "files of 2 have changed" in mosaic(*command(out, "--resume")).error
    (frames / "2.png").unlink()
    assert "not among the inputs" in mosaic(*command(out, "--resume")).error
    assert contents(out) == expected


def test_resume_never_mixes_results_of_other_files(mosaic, command, expected, frames, tmp_path):
    out = tmp_path / "whole"
    for index in range(7):
        write_image(tmp_path / f"vi/{index}.png", np.zeros((40, 50, 3), np.uint8))
    assert "have changed" in mosaic(*command(out, "--resume", "--rgb", tmp_path / "vi")).error
    (frames / "3.bmp").write_bytes((frames / "1.png").read_bytes())  # takes the name 3 from 3.png
    assert "files of 3 have changed" in mosaic(*command(out, "--resume")).error
    assert contents(out) == expected


def test_hidden_results_are_not_dropped_unasked(mosaic, frames, tmp_path):
    source, out = open_source(Inputs(ir=str(frames))), tmp_path / "out"
    with output_folder(out) as folder:
        batch.run_batch(source, folder, settings={}, process=list, write=lambda pair, _: pair.name, record=str)
    assert "--resume" in mosaic("predict", "--ir", frames, "--model", "none", "-o", out).error


def test_overwrite_leaves_no_stale_result_and_spares_other_files(mosaic, command, frames, tmp_path):
    out = tmp_path / "out"
    write_image(out / "overlays/mine.jpg", np.zeros((2, 2), np.uint8))
    assert "--overwrite" in mosaic(*command(out, "--resume")).error
    assert mosaic(*command(out, "--overwrite")).status == 0
    assert "--overwrite" in mosaic(*command(out)).error
    assert mosaic("predict", "--ir", frames / "4.png", "--model", "none", "-o", out, "--overwrite").status == 0
    assert sorted(file.name for file in out.glob("overlays/*")) == ["4.jpg", "mine.jpg"]
    assert not (out / "hotspots.csv").exists()


@pytest.mark.parametrize("state", ["run.json", "records-0.jsonl"])
def test_damaged_resume_state_is_refused_and_can_be_overwritten(mosaic, command, expected, tmp_path, state):
    out = tmp_path / "whole"
    (out / ".mosaic" / state).write_bytes(b"\0\0\n")
    assert "is damaged" in mosaic(*command(out, "--resume")).error
    assert mosaic(*command(out, "--overwrite")).status == 0
    assert contents(out) == expected


def test_slow_writing_holds_back_the_model(frames, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "WRITERS", 1)
    processed, leads = [], []

    def process(pairs):
        processed.extend(pairs)
        return pairs

    def write(pair, _):
        time.sleep(0.01)
        leads.append(len(processed) - int(pair.name))
        return pair.name

    source = open_source(Inputs(ir=str(frames)))
    with output_folder(tmp_path / "out") as folder:
        finished = batch.run_batch(source, folder, settings={}, process=process, write=write, record=str)
    assert list(finished.records) == list("0123456")
    assert max(leads) <= 3


def test_two_processes_lose_and_double_nothing(mosaic, command, expected, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
        "--no-python",
    ]
    subprocess.run([*launch, Path(sys.executable).with_name("mosaic"), *command(tmp_path / "out")], check=True)
    assert contents(tmp_path / "out") == expected
    assert [file.read_text().count('"record"') for file in sorted(tmp_path.glob("out/.mosaic/records-*.jsonl"))] == [
        4,
        3,
    ]
    (tmp_path / "out/overlays/1.jpg").unlink()
    assert mosaic(*command(tmp_path / "out", "--resume")).status == 0  # in one process
    assert contents(tmp_path / "out") == expected
