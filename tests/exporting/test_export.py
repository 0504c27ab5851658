import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from mosaic_ir import MosaicError, load_model
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.exporting.agreement import agreement
from mosaic_ir.formats.images import write_image
from mosaic_ir.jobs.export import export
from mosaic_ir.models.model_file import write_model
from mosaic_ir.models.onnx_file import header_of, open_session
from mosaic_ir.results import Detections, Prediction
from tests.perception.networks import FAST, stirred, tiny
from tests.test_manual import blocks


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    write_model(folder / "m.safetensors", stirred(tiny(rank=2), 0.05).model_file())
    export(str(folder / "m.safetensors"), folder / "m.onnx", None, False, [], False)
    return folder / "m.safetensors", folder / "m.onnx"


def test_the_file_is_standard_onnx_with_its_classes_and_no_folder_names(models):
    model = onnx.load(models[1])
    onnx.checker.check_model(model)
    assert {node.domain for node in model.graph.node} == {""}
    assert header_of(model)["box_classes"] == ["person", "car"]
    assert b"mosaic_ir/" not in models[1].read_bytes()


@pytest.mark.parametrize("size_hw", [(96, 128), (130, 47), (150, 400)])
def test_the_export_predicts_as_the_original_at_any_size(models, size_hw):
    pair = render_street(2, size_hw).pair
    original, copy = (load_model(path).predict(pair, 0.01) for path in models)
    np.testing.assert_allclose(copy.saliency, original.saliency, atol=1e-3)
    np.testing.assert_allclose(copy.detections.scores[:5], original.detections.scores[:5], atol=1e-3)
    assert np.mean(copy.mask == original.mask) > 0.999


def test_the_export_joins_views_and_heads_as_the_original(tmp_path):
    network = stirred(tiny(**FAST, half_view=True, boxed_masks=True, masked_boxes=True), 0.05)
    network.detector.calibration += 6
    write_model(path := tmp_path / "m.safetensors", network.model_file())
    export(str(path), tmp_path / "m.onnx", None, False, [], False)
    pair = render_street(2, (130, 80)).pair
    original, copy = (load_model(each).predict(pair, 0.01) for each in (path, tmp_path / "m.onnx"))
    assert len(original.detections) > 5
    np.testing.assert_allclose(copy.detections.scores[:5], original.detections.scores[:5], atol=1e-3)
    assert np.mean(copy.mask == original.mask) > 0.999


def test_the_graph_gives_results_in_the_frames_pixels(models):
    pair = render_street(3, (96, 128)).pair
    frames = {"rgb": pair.rgb, "thermal": pair.thermal.values}
    boxes, saliency = open_session(onnx.load(models[1])).run(["boxes", "saliency"], frames)
    wanted = load_model(models[0]).predict(pair, 0.01)
    np.testing.assert_allclose(saliency, wanted.saliency, atol=1e-3)
    assert np.abs(boxes - wanted.detections.boxes[0]).max(1).min() < 0.1


def test_predict_with_an_export_needs_no_extra(models, tmp_path):
    write_image(tmp_path / "a.png", render_street(0, (64, 96)).pair.rgb)
    program = "import sys; sys.modules.update(torch=None, onnx=None); from mosaic_ir.cli.main import main; main()"
    words = ["predict", "--rgb", tmp_path / "a.png", "--model", models[1], "-o", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", program, *words], check=True)
    assert (tmp_path / "out/masks/a.png").exists()


def test_a_bundled_name_takes_its_export_on_a_cpu(models, monkeypatch):
    monkeypatch.setattr("mosaic_ir.models.model_file.BUNDLED", models[0].parent)
    assert "ONNX Runtime" in load_model("m", "cpu").backend.hardware
    assert "PyTorch" in load_model(models[0], "cpu").backend.hardware
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "ONNX Runtime" in load_model("m").backend.hardware
    with pytest.raises(MosaicError, match="running m on cuda needs the extra `train`"):
        load_model("m", "cuda")


def test_the_manuals_program(models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pair = render_street(0, (64, 96)).pair
    np.save("rgb.npy", pair.rgb)
    np.save("thermal.npy", pair.thermal.values)
    shutil.copy(models[1], "street.onnx")
    exec(blocks("docs/deploy.md", "python")[0], {})
    assert capsys.readouterr().out.split()[0] in ("person", "car")


def test_a_damaged_export_is_named(models, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(models[1].read_bytes()[:5000])
    with pytest.raises(MosaicError, match=r"cut\.onnx is damaged"):
        load_model(tmp_path / "cut.onnx")


def test_an_export_that_disagrees_is_not_written(mosaic, models, tmp_path, monkeypatch):
    monkeypatch.setattr("mosaic_ir.exporting.perception.export_perception", lambda *_: (None, {"boxes": 0.5}))
    assert "50.0% of boxes" in mosaic("export", "--model", models[0], "-o", tmp_path / "m.onnx").error
    assert not list(tmp_path.iterdir())


def test_agreement_counts_lost_boxes_and_changed_pixels():
    found = Detections(np.float32([[0, 0, 9, 9], [20, 20, 30, 30]]), np.float32([0.9, 0.8]), np.zeros(2, int), ("a",))
    shares = agreement([Prediction(found, np.eye(2))], [Prediction(found[:1], np.zeros((2, 2)))])
    assert shares == pytest.approx({"boxes": 2 / 3, "mask pixels": 0.5})


def test_bench_times_every_step(mosaic, models):
    shown = mosaic("bench", "--model", models[1], "--runs", 1).stdout
    rows = [line.split() for line in shown.splitlines() if line.startswith(("predict", "fuse", "stitch"))]
    assert len(rows) == 3
    assert all(float(cell) > 0 for row in rows for cell in row[-4:])
