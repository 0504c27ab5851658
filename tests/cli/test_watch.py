import csv
import json
import signal

import numpy as np
import pytest

from mosaic_ir.formats.images import read_image, write_image
from mosaic_ir.formats.video import Video
from tests.watching import BrightThings, events_in, record, wait_for, watching, web_camera, yard

ZONES = """
zones: [{name: "=yard", points: [[90, 40], [130, 40], [130, 110], [90, 110]]}]
lines: [{name: gate, points: [[70, 40], [70, 110]], direction: right}]
"""


@pytest.fixture(autouse=True)
def _model(monkeypatch):
    monkeypatch.setattr("mosaic_ir.inference.loading.load_model", lambda *_, **__: BrightThings())


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A figure stands still throughout. From 4 s to 7 s another walks from x = 30 to 146."""
    frames = [yard(2, *[30 + 4 * (index - 40)] * (40 <= index < 70)) for index in range(95)]
    return record(tmp_path_factory.mktemp("walk"), frames)


def tracks_in(out):
    return list(csv.DictReader((out / "tracks.csv").read_text("utf-8-sig").splitlines()))


def test_one_walker_is_one_track_with_events_and_their_evidence(mosaic, walk, tmp_path):
    (tmp_path / "zones.yaml").write_text(ZONES)
    out = tmp_path / "out"
    run = mosaic("watch", *walk, "--zones", tmp_path / "zones.yaml", "--json", "-o", out)
    assert run.status == 0, run
    (track,) = tracks_in(out)
    assert (track["class"], track["first"], track["last"]) == ("person", "4.0", "6.9")
    assert (track["zones"], track["lines"]) == ("'=yard", "gate")
    events = events_in(out)
    assert events == [json.loads(line) for line in run.stdout.splitlines()]
    assert [(event["event"], event["time"]) for event in events] == [("cross", 4.9), ("enter", 5.5), ("leave", 6.5)]
    for event in events:
        assert event["clip_time"] >= 3
        in_clip = next(Video(out / event["clip"]).frames(event["clip_time"])).pixels
        left, top, right, bottom = (round(4 * edge) for edge in event["box"])
        for picture in (read_image(out / event["snapshot"]), in_clip):
            assert picture[top + 30 : bottom - 8, left + 8 : right - 8, 0].mean() > 200


def test_classes_and_a_part_of_the_recording(mosaic, walk, tmp_path):
    assert mosaic("watch", *walk, "--start", 5, "--end", 6, "--every", 2, "--disk", 0, "-o", tmp_path / "a").status == 0
    assert [(track["first"], track["last"]) for track in tracks_in(tmp_path / "a")] == [("5.0", "5.8")]
    assert not (tmp_path / "a/clips").exists()
    assert mosaic("watch", *walk, "--start", 5, "--end", 6, "--classes", "car", "-o", tmp_path / "b").status == 0
    assert tracks_in(tmp_path / "b") == events_in(tmp_path / "b") == []


def test_clips_keep_within_their_budget_and_the_users_files_stay(mosaic, tmp_path):
    inputs = record(tmp_path, [yard(*[20 + 6 * (index % 9)] * (index % 9 < 6)) for index in range(72)], fps=1.4)
    (clips := tmp_path / "out/clips").mkdir(parents=True)
    (clips / "mine.txt").write_text("")
    run = mosaic("watch", *inputs, "--disk", "1MB", "--margin", 1, "--overwrite", "-o", clips.parent)
    events = events_in(clips.parent)
    assert len(events) == 8, run
    assert 500_000 < sum(path.stat().st_size for path in clips.iterdir()) <= 1_000_000
    kept = [(clips.parent / event["snapshot"]).exists() for event in events]
    assert kept == sorted(kept) and not kept[0] and kept[-1]
    assert (clips / "mine.txt").exists()


def test_a_temperature_limit_on_a_folder_of_frames(mosaic, tmp_path):
    for index in range(6):
        counts = 29315 + yard().astype(np.uint16)
        counts[70:74, 100:104] = 27315 + 2000 * index
        write_image(tmp_path / f"ir/{index}.png", counts)
    (tmp_path / "zones.yaml").write_text(ZONES.replace('"=yard"', "boiler, max_celsius: 70"))
    words = (
        "watch",
        "--ir",
        tmp_path / "ir",
        "--model",
        "none",
        "--zones",
        tmp_path / "zones.yaml",
        "-o",
        tmp_path / "o",
    )
    assert "--unit" in mosaic(*words).error
    assert (
        mosaic(*words, "--unit", "centikelvin", "--fps", 1).stdout
        == "0:04.0  boiler is at 80.0 °C, over its limit of 70\n"
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--classes", "cat"], "car, person"),
        (["--disk", "500"], "500MB"),
        (["--lag", "0.2"], "for cameras"),
        (["--resume"], "for cameras"),
        (["--zones", "missing.yaml"], "cannot read missing.yaml"),
        (["--model", "none"], "nothing to watch"),
    ],
)
def test_refusals_write_nothing(mosaic, walk, tmp_path, words, cause):
    assert cause in mosaic("watch", *walk, *words, "-o", tmp_path / "out").error
    assert not (tmp_path / "out").exists()


def test_a_killed_watch_keeps_its_events_and_a_resumed_one_ends_cleanly(tmp_path):
    out = tmp_path / "out"
    with web_camera(lambda _, seconds: yard(20 + abs(30 * seconds % 200 - 100))) as host:
        words = "--ir", f"http://me:secret@{host}/ir?key=secret", "--json", "--resume", "-o", out
        with watching(*words) as process:
            told = json.loads(next(line for line in process.stdout if line.startswith("{")))
            wait_for(lambda: (out / told["clip"]).exists() and (out / told["clip"]).stat().st_size > 30_000)
        assert events_in(out)[0] == told
        assert Video(out / told["clip"]).count > 1

        with watching(*words) as process:
            printed = "".join(iter(lambda: "" if (line := process.stdout.readline())[:1] == "{" else line, ""))
            process.send_signal(signal.SIGTERM)
            printed += process.communicate(timeout=60)[0]
            assert process.returncode == 0, printed
    events = events_in(out)
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert events[-1]["time"] > told["time"]
    assert int(tracks_in(out)[-1]["id"]) > told["track"]
    assert "secret" not in printed
    assert not any(b"secret" in path.read_bytes() for path in out.rglob("*") if path.is_file())
