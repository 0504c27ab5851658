import csv
import json

import numpy as np
import pytest

from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.thermal import Thermal


def add_frame(path, rise, unit="celsius"):
    """A patch at x 20..28, y 10..18 that lies `rise` above the rest."""
    values = np.random.default_rng(0).normal(12, 0.02, (45, 61))
    values[10:18, 20:28] += rise
    write_thermal(path, Thermal(values if unit == "celsius" else (values + 7000).round(), unit))


def listed(out, *columns):
    with (out / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def edits_file(folder, **fields):
    (path := folder / "edits.json").write_text(json.dumps({"format_version": 1, **fields}))
    return path


@pytest.fixture
def card(tmp_path):
    for name, rise in [("a", 4), ("=b", 30), ("even", 0), ("roof/屋顶", -12)]:
        add_frame(tmp_path / f"card/{name}.tiff", rise)
    return tmp_path / "card"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_findings_are_ranked_over_the_whole_card(mosaic, card, out):
    assert mosaic("survey", card, "-o", out).status == 0
    assert listed(out, "number", "frame", "kind") == [
        ("1", "'=b", "hot"),
        ("2", "roof/屋顶", "cold"),
        ("3", "a", "hot"),
    ]
    x, y, value, delta = map(float, listed(out, "x", "y", "value", "delta")[0])
    assert (20 <= x < 28, 10 <= y < 18, value, delta) == (
        True,
        True,
        pytest.approx(42, abs=0.1),
        pytest.approx(30, abs=0.1),
    )
    assert (out / "report.pdf").read_bytes().startswith(b"%PDF")
    assert not (out / "findings.kml").exists()


@pytest.mark.parametrize(
    ("command", "option", "file"), [("survey", "--delta", "findings.csv"), ("predict", "--hotspots", "hotspots.csv")]
)
def test_a_threshold_holds_for_one_unit(mosaic, card, out, command, option, file):
    add_frame(card / "0 counts.tiff", 9, "counts")
    run = mosaic(command, card, "--model", "none", option, 20, "-o", out)
    text = (out / file).read_text("utf-8")
    assert (text.count(",celsius,"), text.count(",counts,")) == (1, 1)
    assert "holds for the frames in celsius" in run.stderr


def test_units_are_ranked_apart(mosaic, card, out):
    add_frame(card / "0.tiff", 900, "counts")
    mosaic("survey", card, "-o", out)
    assert listed(out, "unit") == [("celsius",)] * 3 + [("counts",)]


def test_what_was_not_searched_is_named(mosaic, card, out):
    (card / "a.tiff").write_bytes(b"II*\0 cut short")
    write_image(card / "picture.png", np.arange(81, dtype=np.uint8).reshape(9, 9))
    run = mosaic("survey", "--ir", card, "-o", out)
    assert (run.status, run.stderr.count("not processed: "), len(listed(out))) == (1, 2, 2)
    assert not any(bytes(card.parent) in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_photos_that_cannot_be_aligned_cost_no_finding(mosaic, tmp_path, out):
    add_frame(tmp_path / "card/ir/a.tiff", 9)
    write_image(tmp_path / "card/vi/a.jpg", np.full((90, 160, 3), (60, 30, 20), np.uint8))
    assert mosaic("survey", tmp_path / "card", "-o", out).status == 0
    assert (len(listed(out)), len(list(out.glob("report/*-photo.jpg")))) == (1, 1)


def test_a_detected_person_is_listed_first_and_once(mosaic, card, out, warm_model):
    assert mosaic("survey", card / "a.tiff", "--model", warm_model, "-o", out).status == 0
    assert listed(out, "kind", "score", "left", "top", "right", "bottom") == [
        ("person", "0.75", "20", "10", "28", "18")
    ]


def test_resume_takes_up_new_frames_and_keeps_the_edits(mosaic, card, out, tmp_path):
    mosaic("survey", card, "-o", out)
    x, y = map(int, listed(out, "x", "y")[0])
    dismissal = {"frame": "=b", "kind": "hot", "x": x, "y": y, "dismissed": True}
    mosaic("survey", "-o", out, "--edits", edits_file(tmp_path, findings=[dismissal], comment="long\n" * 200))
    add_frame(card / "new.tiff", 6)
    assert mosaic("survey", card, "-o", out, "--resume").status == 0
    assert listed(out, "number", "frame") == [("1", "roof/屋顶"), ("2", "new"), ("3", "a")]
    assert "delta was" in mosaic("survey", card, "-o", out, "--resume", "--delta", 3).error


def test_wrong_edits_are_refused_and_change_nothing(mosaic, card, out, tmp_path):
    assert "no finished survey" in mosaic("survey", "-o", out, "--edits", edits_file(tmp_path)).error
    mosaic("survey", card, "-o", out)
    before = (out / "report.pdf").read_bytes()
    for fields, cause in [
        ({"findings": [{"frame": "other", "kind": "hot", "x": 1, "y": 1}]}, "frame other"),
        ({"findings": [{"frame": "a", "kind": "hot", "x": 1, "y": 1}]}, "at 1, 1 of a"),
        ({"findings": [{"frame": "a", "kind": "spot", "x": 61, "y": 1}]}, "at 61, 1 of a"),
        ({"format_version": 2}, "format_version"),
        ({"palette": "../secret.png"}, "palette"),
        ({"spans": [{"frame": "a", "levels": [5, 5]}]}, "levels"),
    ]:
        assert cause in mosaic("survey", "-o", out, "--edits", edits_file(tmp_path, **fields)).error
    assert (out / "report.pdf").read_bytes() == before


def test_a_thing_that_stays_in_a_video_is_listed_once(mosaic, tmp_path, out, warm_model):
    with VideoWriter(tmp_path / "a.webm", 10) as video:
        for step in range(6):
            picture = np.zeros((48, 64, 3), np.uint8)
            picture[8:20, 4 + 2 * step : 16 + 2 * step], picture[32:44, 40:52] = 255, 255 * (step > 2)
            video.write(picture)
    assert mosaic("survey", "--ir", tmp_path / "a.webm", "--model", warm_model, "-o", out).status == 0
    assert sorted(listed(out, "top")) == [("32",), ("8",)]
