import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mosaic_ir.classes import match_classes
from mosaic_ir.datasets.sample import Boxes
from mosaic_ir.metrics.precision_recall import Ranking
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.results import Detections

CLASSES = ("person", "car", "never labelled")


def random_frames(seed, count=12):
    """Misses, doubles, wrong classes, crowds, tied scores, empty frames, and more boxes than COCO counts."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        corner = rng.uniform(0, 200, (index % 6, 2))
        xyxy = np.c_[corner, corner + rng.uniform(8, 120, corner.shape)]
        truth = Boxes(xyxy, rng.integers(0, 2, len(xyxy)), rng.random(len(xyxy)) < 0.2)
        picks = rng.integers(0, len(xyxy) + 1, 400 if index == 5 else rng.integers(0, 9))
        boxes = np.r_[xyxy, [[20, 20, 90, 90]]][picks] + rng.uniform(-4, 4, (len(picks), 4))
        labels = np.where(rng.random(len(picks)) < 0.8, np.r_[truth.labels, 0][picks], rng.integers(0, 3, len(picks)))
        yield f"{index:02}", truth, Detections(boxes, rng.random(len(picks)).round(1), labels, CLASSES)


def by_pycocotools(frames):
    truths, results = [], []
    for image, (_, truth, found) in enumerate(frames):
        for (x0, y0, x1, y1), label, crowd in zip(truth.xyxy, truth.labels, truth.ignored, strict=True):
            place = {"image_id": image, "category_id": int(label), "bbox": [x0, y0, x1 - x0, y1 - y0]}
            truths.append(place | {"id": len(truths) + 1, "area": (x1 - x0) * (y1 - y0), "iscrowd": int(crowd)})
        for (x0, y0, x1, y1), label, score in zip(found.boxes, found.labels, found.scores, strict=True):
            results.append(
                {"image_id": image, "category_id": int(label), "bbox": [x0, y0, x1 - x0, y1 - y0], "score": score}
            )
    coco = COCO()
    images, categories = ([{"id": number} for number in range(len(items))] for items in (frames, CLASSES))
    coco.dataset = {"info": {}, "images": images, "categories": categories, "annotations": truths}
    coco.createIndex()
    scorer = COCOeval(coco, coco.loadRes(results), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    return scorer


def scorer_of(frames, classes=CLASSES):
    scorer = Scorer(classes, miss_rate=True)
    for frame in frames:
        scorer.update_boxes(*frame)
    return scorer


def frame(name, people, found, ignored=()):
    """Unit boxes at these places along a line; `found` maps places to scores."""

    def boxes(places):
        return np.array([[x, 0, x + 1, 1] for x in places], float).reshape(-1, 4)

    truth = Boxes(boxes(people), np.zeros(len(people), int), np.isin(people, ignored))
    return (
        name,
        truth,
        Detections(boxes(found), np.array([*found.values()]), np.zeros(len(found), int), ("Pedestrian",)),
    )


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_equals_pycocotools(seed):
    frames = list(random_frames(seed))
    scores = scorer_of(frames).compute()
    oracle = by_pycocotools(frames)
    expected = 100 * np.r_[oracle.stats[:3], oracle.eval["precision"][0, :, 1, 0, -1].mean()]
    np.testing.assert_allclose([scores[key] for key in ("mAP", "AP50", "AP75", "AP50/car")], expected)


@pytest.mark.parametrize("seed", range(4))
def test_precision_recall_curves_and_sizes_equal_pycocotools(seed):
    frames = [(name, truth, found[:100]) for name, truth, found in random_frames(seed)]
    scorer, oracle = scorer_of(frames), by_pycocotools(frames)
    whole = [each for each in oracle.evalImgs if each and each["aRng"] == oracle.params.areaRng[0]]
    hits = np.concatenate([e["dtMatches"][0][(np.array(e["dtScores"]) >= 0.5) & ~e["dtIgnore"][0]] > 0 for e in whole])
    objects = sum((each["gtIgnore"] == 0).sum() for each in whole)
    scores, errors = scorer.compute(), scorer.box_errors()
    expected = hits.mean(), hits.sum() / objects, 2 * hits.sum() / (len(hits) + objects)
    np.testing.assert_allclose([scores[key] / 100 for key in ("precision", "recall", "F1")], expected)
    np.testing.assert_allclose(errors.curves["car"].precision_by_recall, 100 * oracle.eval["precision"][0, :, 1, 0, -1])
    (medium,) = (row for row in errors.sizes if row.size == "32 to 96 px")
    assert medium.scores["mAP"] == pytest.approx(100 * oracle.stats[4])
    assert sum(cell.count for cell in errors.confusion if cell.labelled) == objects
    assert sum(cell.count for cell in errors.confusion if cell.found) >= len(hits)

    again = Scorer(CLASSES, min_score=scores["best score"])
    for each in frames:
        again.update_boxes(*each)
    assert again.compute()["F1"] == pytest.approx(scores["best F1"])


def test_a_walker_below_the_default_score_is_a_miss_whatever_the_average_precision():
    scores = scorer_of([frame("a", [0], {0: 0.3, 5: 0.1})]).compute()
    assert [scores[key] for key in ("AP50", "recall", "F1", "best F1")] == [100, 0, 0, 100]
    assert scores["best score"] == pytest.approx(0.2) and "precision" not in scores


def test_a_flock_of_more_than_a_hundred_can_be_found_whole():
    places = list(range(0, 300, 2))
    assert scorer_of([frame("a", places, dict.fromkeys(places, 0.9))]).compute()["AP50"] == 100


def test_the_confusion_matrix_names_what_an_object_was_taken_for():
    xyxy = np.array([[x, 0, x + 9, 9] for x in range(0, 60, 10)], float)
    scorer = Scorer(("sheep", "car"))
    truth = Boxes(xyxy[:4], np.array([0, 0, 0, 1]), np.zeros(4, bool))
    found = Detections(xyxy[[0, 1, 3, 4, 5]], np.ones(5), np.array([0, 1, 2, 2, 0]), ("animal", "sheep", "Car"))
    scorer.update_boxes("a", truth, found)
    cells = {(cell.labelled, cell.found) for cell in scorer.box_errors().confusion}
    assert cells == {("sheep", "animal"), ("sheep", "sheep"), ("sheep", None), ("car", "car"), (None, "car")}


def test_scores_do_not_depend_on_how_frames_are_shared_out():
    frames = list(random_frames(0))
    merged = scorer_of(frames[1::2])
    merged.merge(scorer_of(frames[::2]))
    assert merged.compute() == scorer_of(frames).compute()


def test_another_spelling_matches_only_a_class_that_is_still_free():
    assert match_classes(["People", "colour cone", "dog"], ["color_cone", "person"]) == [1, 0, None]
    assert match_classes(["people", "person"], ["Person"]) == [None, 0]


def test_finding_nothing_scores_zero_and_no_labels_give_no_score():
    scores = scorer_of([frame("a", [0], {})]).compute()
    assert (scores["mAP"], scores["MR"]) == (0, 100)
    assert scorer_of([frame("a", [], {0: 0.5})]).compute() == {}


def test_miss_rate_is_the_log_average_over_nine_rates_of_false_alarms():
    # One false alarm in 20 frames lies between the third rate and the fourth. The hit on an ignored box is none.
    busy = frame("a", [0, 2, 4, 6, 8], {8: 1.0, 0: 0.9, 0.1: 0.8, 2: 0.7, 4: 0.6}, ignored=[8])
    scores = scorer_of([busy, *(frame(str(index), [], {}) for index in range(19))]).compute()
    assert scores["MR"] == pytest.approx(100 * 0.75 ** (3 / 9) * 0.25 ** (6 / 9))


@pytest.mark.parametrize(("slack", "threshold"), [(3, 0.40), (4, 0.70), (23, 0.80)])
def test_the_strictest_threshold_gives_up_no_more_f1_than_its_slack(slack, threshold):
    # F1 after each box: 40, 66.7, 85.7, 75 and 88.9.
    ranking = Ranking(np.array([0.905, 0.805, 0.705, 0.605, 0.405]), np.array([1, 1, 1, 0, 1], bool), objects=4)
    assert ranking.strictest(slack) == pytest.approx(threshold)
