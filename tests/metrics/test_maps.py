import cv2
import numpy as np
import pytest

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.sample import Example
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.pair import Pair
from mosaic_ir.results import Prediction

PAIR = Pair(np.zeros((2, 2, 3), np.uint8))


def mask_scores(classes, truth, own, found):
    scorer = Scorer(mask_classes=classes)
    scorer.update(Example(PAIR, mask=np.uint8([truth])), Prediction(mask=np.uint8([found]), mask_classes=own))
    return scorer.compute()


def test_masks_are_scored_by_name_with_the_background_and_without_ignored_pixels():
    classes, own = ("unlabelled", "bike", "car", "bump"), ("bicycle", "background", "tree", "car")
    scores = mask_scores(classes, [0, 0, 0, 1, 1, IGNORE], own, [1, 2, 3, 0, 1, 0])
    assert scores["mIoU"] == pytest.approx(100 * (2 / 4 + 1 / 2) / 2)  # the stray car is a wrong pixel, and no class
    assert scores["mAcc"] == pytest.approx(100 * (2 / 3 + 1 / 2) / 2)
    assert "mIoU/bump" not in scores and "mIoU/car" not in scores


def test_without_a_background_a_foreign_class_is_wrong():
    assert mask_scores(("road", "sky"), [0, 0, 1], ("tree", "sky", "road"), [0, 2, 1])["mIoU"] == 75


def saliency_cases():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:30, :40]
    disc, ramp = np.hypot(x - 14, y - 12) < 8, np.uint8(20 + 3 * x + 2 * y)
    yield disc, np.uint8(np.clip(240 - 14 * np.hypot(x - 16, y - 11), 10, 255))
    yield from ((disc, ramp), (disc, 255 - 255 * np.uint8(disc)), (disc, 0 * ramp), (x < 0, ramp), (x >= 0, ramp))
    for _ in range(20):
        truth, noise = (cv2.resize(rng.random((4, 5)), (40, 30)) for _ in range(2))
        yield truth > 0.55, np.uint8(255 * (0.6 * truth + 0.4 * noise) ** 2)


def saliency_scores(cases):
    scorer = Scorer()
    for truth, found in cases:
        scorer.update(Example(PAIR, saliency=truth), Prediction(saliency=np.float32(found / 255)))
    return list(scorer.compute().values())


@pytest.mark.filterwarnings("ignore:This class will be removed")
def test_saliency_scores_equal_pysodmetrics():
    oracle = pytest.importorskip("py_sod_metrics")
    for truth, found in saliency_cases():
        metrics = oracle.Smeasure(), oracle.Emeasure(), oracle.Fmeasure(), oracle.MAE()
        for metric in metrics:
            metric.step(found, 255 * np.uint8(truth))
        s, e, f, mae = (metric.get_results() for metric in metrics)
        expected = s["sm"], e["em"]["adp"], f["fm"]["adp"], mae["mae"]
        np.testing.assert_allclose(saliency_scores([(truth, found)]), expected, atol=1e-9)


def test_saliency_scores_equal_those_recorded_from_pysodmetrics():
    recorded = (
        0.41505266,
        0.40440158,
        0.16214720,
        0.47921332,
    )  # by version 1.6.2, which caps NumPy and so is no dependency
    np.testing.assert_allclose(saliency_scores(list(saliency_cases())[:6]), recorded, atol=1e-7)


def test_an_object_in_the_last_pixel_has_a_structure_score():
    truth = np.arange(12).reshape(3, 4) == 11
    assert saliency_scores([(truth, 255 * truth)])[0] == pytest.approx(1)
