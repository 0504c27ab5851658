import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

from mosaic_ir.capture import Capture, Position
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.jobs.survey import distance
from mosaic_ir.pair import Pair
from mosaic_ir.sources import stills
from mosaic_ir.thermal import Radiometry, Thermal
from tests import dji_cameras
from tests.cameras import dji_jpeg, flir_counts, flir_jpeg, flir_recording, save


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
        ({"findings": [{"frame": "other", "kind": "hot", "x": 1, "y": 1}]}, "another survey"),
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


def pdf_text(out):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext on the PATH")
    return " ".join(subprocess.check_output(["pdftotext", out / "report.pdf", "-"]).decode().split())


def add_drone_frame(path):
    counts = np.random.default_rng(0).normal(19000, 3, (48, 64))
    counts[10:18, 20:28] += 2000
    return save(path, dji_jpeg(counts, camera=dji_cameras.h20t()))


def test_edits_that_no_longer_fit_are_kept_aside_and_the_rest_applied(mosaic, card, out, tmp_path):
    mosaic("survey", card, "-o", out)
    found = [
        {"frame": name.lstrip("'"), "kind": kind, "x": int(x), "y": int(y)}
        for name, kind, x, y in listed(out, "frame", "kind", "x", "y")
    ]
    strays = [{"frame": "a", "kind": "spot", "x": 61, "y": 1}, {"frame": "gone", "kind": "spot", "x": 1, "y": 1}]
    edits = edits_file(
        tmp_path, findings=[found[0] | {"note": "lug", "x": found[0]["x"] + 1}, found[2] | {"note": "faint"}, *strays]
    )
    run = mosaic("survey", card, "-o", out, "--overwrite", "--delta", 10, "--edits", edits)
    assert (run.status, run.stderr.count("kept aside"), listed(out, "note")) == (0, 3, [("lug",), ("",)])
    assert "<td>note: faint</td>" in (out / "index.html").read_text("utf-8")


def test_a_refusal_leaves_the_finished_survey(mosaic, out, tmp_path):
    for name in "ab":
        card = add_drone_frame(tmp_path / f"card/{name}.jpg").parent
    mosaic("survey", card, "-o", out)
    before = {file: file.read_bytes() for file in out.glob("*.*") if file.is_file()}
    edits = edits_file(tmp_path, findings=[{"frame": "other", "kind": "hot", "x": 1, "y": 1}])
    (control := tmp_path / "control.csv").write_text("frame,x,y,longitude,latitude\nother,1,1,8,47\n")
    for option, value, cause in [
        ("--edits", edits, "another"),
        ("--distance", 82, "25"),
        ("--control", control, "no frame"),
    ]:
        assert cause in mosaic("survey", card, "-o", out, "--overwrite", option, value).error
    assert len(before) == 3
    assert {file: file.read_bytes() for file in before} == before
    assert "need the card" in mosaic("survey", "-o", out, "--emissivity", 0.85, "--edits", edits).error


def test_a_distance_that_the_laser_contradicts_is_told(mosaic, out, tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "read_capture", lambda *_: Capture(position=Position(8, 47, laser_range=81.8)))
    file = add_drone_frame(tmp_path / "a.jpg")
    assert "--distance 25, the most" in mosaic("survey", file, "-o", out, "--no-positions").stderr
    assert "--distance 25" in (out / "index.html").read_text("utf-8")
    assert "fly closer" in mosaic("survey", file, "-o", tmp_path / "far", "--distance", 25).stderr
    text = pdf_text(out)
    assert (text.count("5 m, but the laser range gives 82 m"), "--" in text, "0.6 K" in text) == (2, False, False)


@pytest.mark.parametrize(
    ("position", "given", "flown"),
    [
        ({"height": 40, "pitch": -90}, False, 40),
        ({"height": 40, "pitch": -30}, False, 80),
        ({"height": 40, "pitch": -90}, True, None),  # a roof may be near
        ({"height": 40, "pitch": 0}, False, None),
        ({"height": 40, "pitch": -90, "laser_range": 7}, False, None),
        ({"laser_range": 40}, True, 40),
    ],
)
def test_what_contradicts_a_distance(position, given, flown):
    thermal = Thermal(np.zeros((8, 8)), "celsius", Radiometry(1, 20, distance=5))
    wrong = distance.wrong_distance(Pair(thermal=thermal, capture=Capture(position=Position(8, 47, **position))), given)
    assert (wrong and round(wrong.flown)) == flown


def test_settings_cost_a_mixed_card_no_frame(mosaic, card, out):
    save(card / "flir.jpg", flir_jpeg(flir_counts(np.full((48, 64), 20.0))))
    save(card / "counts.jpg", dji_jpeg(np.full((48, 64), 9000)))
    run = mosaic("survey", card, "-o", out, "--emissivity", 0.85)
    assert (run.status, len(listed(out))) == (0, 3)
    assert "--emissivity did not apply to 5 frame(s)" in run.stderr
    assert "Leave out --emissivity" in mosaic("survey", card / "a.tiff", "-o", out / "x", "--emissivity", 0.85).error


def test_the_pdf_speaks_to_the_client(mosaic, card, out, tmp_path):
    counts = np.random.default_rng(0).normal(9000, 3, (48, 64))
    counts[10:18, 20:28] += 500
    save(card / "counts.jpg", dji_jpeg(counts))
    (card / "notes.txt").write_text("keys at the gate")
    (card / "broken.jpg").touch()
    write_image(card / "site.png", np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8))
    note = "Loose lug on L2, to be tightened at the next shutdown"
    edits = edits_file(tmp_path, findings=[{"frame": "a", "kind": "spot", "x": 5, "y": 5, "note": note}])
    run = mosaic("survey", card, "-o", out, "--edits", edits)
    assert (run.stderr.count("not processed: "), "1 photo(s)" in run.stderr) == (1, True)
    text = pdf_text(out)
    assert [word for word in ("Copy it", "--", "notes.txt", "site", "MOSAIC_") if word in text] == []
    assert (text.count(note), text.count("ranked among themselves"), "broken" in text) == (2, 2, True)


def test_a_video_of_pictures_is_not_called_free_of_findings(mosaic, tmp_path, out):
    with VideoWriter(path := tmp_path / "a.webm", 10) as video:
        for _ in range(3):
            video.write(np.full((48, 64, 3), 90, np.uint8))
    run = mosaic("survey", "--ir", path, "-o", out)
    assert (run.status, run.stderr.count("not processed: ")) == (1, 1)
    assert "Findings: no frame could be searched" in run.stderr
    assert (
        "measured values"
        in mosaic("predict", "--ir", path, "--model", "none", "--hotspots", 5, "-o", out, "--overwrite").error
    )
    assert (out / "report.pdf").exists()


def test_a_recordings_threshold_has_its_unit(mosaic, tmp_path, out):
    path = save(tmp_path / "a.seq", flir_recording([flir_counts(np.full((48, 64), 20.0))] * 2, [0, 0.1]))
    assert "warmer by: 5 K" in mosaic("predict", path, "--model", "none", "--hotspots", 5, "-o", out).stderr


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text_is_a_frame(mosaic, card, out, encoding):
    values = np.random.default_rng(0).normal(12, 0.05, (45, 61))
    values[10:18, 20:28] += 9
    table = "".join("\t".join(f"{value:.2f}" for value in row) + "\r\n" for row in values)
    (card / "table.csv").write_bytes(f"\ufeff{table}".encode(encoding))
    assert mosaic("survey", card, "-o", out).status == 0
    assert ("table", "20", "10") in listed(out, "frame", "left", "top")


def test_a_grey_that_is_a_level_off_is_still_thermal(mosaic, tmp_path):
    grey = np.tile(np.linspace(20, 230, 64).astype(np.uint8)[:, None], (48, 1, 3))
    grey[:, ::3, 1] += 1
    grey[:, ::3, 2] -= 1
    write_image(tmp_path / "a.png", grey)
    assert "thermal 64x48" in mosaic("inspect", tmp_path / "a.png").stdout
