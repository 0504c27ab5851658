import subprocess
import sys

import numpy as np
import pytest

import mosaic_ir
from mosaic_ir import MosaicError
from mosaic_ir.formats.images import write_image
from tests.training.conftest import streets  # noqa: F401


def test_every_name_is_there_and_none_needs_an_extra():
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "onnxscript", "huggingface_hub", "transformers"]))
import mosaic_ir.cli.main
assert "numpy" not in sys.modules
from mosaic_ir import *
for job in "align bench demo eval fuse inspect label predict stitch survey watch".split():
    __import__(f"mosaic_ir.jobs.{job}")
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert {name for names in mosaic_ir._NAMES.values() for name in names} < set(mosaic_ir.__all__)


@pytest.fixture(scope="module")
def run(streets, tmp_path_factory):  # noqa: F811
    out = tmp_path_factory.mktemp("run")
    return mosaic_ir.train("tiny", data=str(streets), out=str(out), steps=2, model={"dfs": False})


BLANK = mosaic_ir.Pair(thermal=np.zeros((64, 64)))


def test_a_pair_outlasts_the_drivers_buffers_and_takes_absolute_zero_for_no_data():
    rgb, raw = np.full((8, 8, 3), 9, np.uint8), np.full((8, 8), 29315, np.uint16)
    raw[-1] = 0
    pair = mosaic_ir.Pair(rgb, raw, unit="centikelvin")
    heat = np.full((8, 8), 20, np.float32)
    visible, thermal = mosaic_ir.Pair(rgb), mosaic_ir.Pair(thermal=heat)
    rgb[:] = heat[:] = 0
    assert (pair.rgb == 9).all() and (visible.rgb == 9).all() and (thermal.thermal.values == 20).all()
    np.testing.assert_allclose(pair.thermal.values[-2:, 0], [20, np.nan], atol=1e-4)


def test_times_in_milliseconds_are_warned_of():
    tracker, nothing = mosaic_ir.Tracker(), mosaic_ir.Detections(np.zeros((0, 4)), np.zeros(0), np.zeros(0, int), ())
    with pytest.warns(UserWarning, match="Is time in seconds"):
        for time in range(0, 133, 33):
            tracker.update(nothing, time)


def test_train_and_evaluate_agree(run, streets):  # noqa: F811
    assert mosaic_ir.load_model(run.model).card["recipe"]["model"]["dfs"] is False
    scores = mosaic_ir.evaluate(run.model, data=streets, bands="both,ir")
    assert list(scores.by_bands) == ["both", "ir"]
    assert scores.scores["mIoU"] == pytest.approx(run.scores["mIoU"], abs=1)


def test_a_model_takes_files(run, tmp_path):
    rng, files = np.random.default_rng(0), (tmp_path / "vi.png", tmp_path / "ir.png")
    write_image(files[0], rng.integers(0, 255, (64, 96, 3), np.uint8))
    write_image(files[1], rng.integers(7000, 7500, (64, 96), np.uint16))
    model = mosaic_ir.load_model(run.model)
    for given, pair in ((files, mosaic_ir.read_pair(*files)), (str(files[1]), mosaic_ir.read_pair(files[1]))):
        np.testing.assert_equal(model.predict(given, 0).detections.scores, model.predict(pair, 0).detections.scores)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model: model.predict(np.zeros((9, 9))), "Wrap arrays as Pair"),
        (lambda model: model.predict("vi.png", "ir.png"), "one argument"),
        (lambda model: model.predict("gone.png"), "does not exist"),
        (lambda model: model.predict("a.png", 50), "between 0 and 1"),
        (lambda model: model.predict_many("frames"), "read_pairs"),
        (lambda _: mosaic_ir.Pair(rgb=None, ir=np.ones((9, 9))), "It takes rgb, thermal, rig=, unit="),
        (lambda _: mosaic_ir.Pair(np.ones((9, 9, 4), np.uint8)), "Drop the alpha"),
        (lambda _: mosaic_ir.Pair(None, np.full((9, 9), 29315), unit="kelvin"), "would be at 29042"),
        (lambda _: mosaic_ir.Pair(None, np.full((9, 9), 200, np.uint8), unit="centikelvin"), "not in centikelvin"),
        (lambda _: mosaic_ir.Pair(None, np.full((9, 9), -31000, np.int16), unit="centikelvin"), "int16 values"),
        (lambda _: mosaic_ir.calibrate("vi.png", "ir.png"), "too many positional"),
        (lambda model: mosaic_ir.Tracker().update(model.predict(BLANK).detections, BLANK), "seconds as a number"),
        (lambda _: mosaic_ir.load_model(device="gpu"), "no device 'gpu'"),
        (lambda _: mosaic_ir.load_model(None), "name cannot be None"),
        (lambda _: mosaic_ir.load_model("stret"), "no model stret"),
        (lambda _: mosaic_ir.load_model(size="big"), "size cannot be 'big'"),
        (lambda _: mosaic_ir.train("tiny"), "'data'"),
        (lambda _: mosaic_ir.train("tiny", data=3), "should be a path"),
        (lambda _: mosaic_ir.train("tiny", data="site", step=3), "Did you mean steps"),
        (lambda _: mosaic_ir.evaluate("street"), "needs labelled frames"),
        (lambda _: mosaic_ir.export("street", "a.onnx", quantize=True), "It takes model, out, int8"),
    ],
)
def test_a_wrong_argument_is_named(run, call, words):
    with pytest.raises(MosaicError, match=words):
        call(mosaic_ir.load_model(run.model))
