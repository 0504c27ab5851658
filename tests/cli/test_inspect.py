import numpy as np

from tests.cameras import dji_jpeg, flir_counts, flir_jpeg, save, save_pair, save_video, scene

RGB, HEAT = scene(0, (48, 64))


def test_inspect_describes_camera_files(mosaic, tmp_path):
    save(tmp_path / "flir.jpg", flir_jpeg(flir_counts(np.array([[10.0, 30]]))))
    save(tmp_path / "DJI_0001_T.JPG", dji_jpeg(np.full((32, 40), 18000)))
    run = mosaic("inspect", tmp_path)
    assert run.status == 0 and "40x32, 18000 to 18000 counts (DJI R-JPEG)" in run.stdout
    assert "celsius (FLIR radiometric JPEG); emissivity 1, reflected 20 C" in run.stdout


def test_inspect_lists_what_is_wrong_and_writes_nothing(mosaic, tmp_path):
    save_pair(tmp_path, "good", (RGB, HEAT))
    save_pair(tmp_path, "cut", (RGB, b"\x89PNG\r\n"))
    save(tmp_path / "ir" / "alone.png", HEAT)
    before = sorted(tmp_path.rglob("*"))
    run = mosaic("inspect", tmp_path)
    assert run.status == 1 and "alone.png: no visible frame" in run.stderr and "cut.png is damaged" in run.stderr
    assert "good (good.png + good.png): visible 64x48" in run.stdout and sorted(tmp_path.rglob("*")) == before


def test_inspect_plays_videos_through(mosaic, tmp_path):
    save_video(tmp_path / "vi.mkv", [np.roll(RGB, step // 5, axis=1) for step in range(20)], 30)
    save_video(tmp_path / "ir.mkv", [HEAT] * 20, 30)
    run = mosaic("inspect", tmp_path)
    assert run.status == 0 and "20 frames at 30 a second" in run.stdout and "frozen" in run.stdout


def test_inspect_needs_an_input(mosaic):
    assert "--rgb" in mosaic("inspect").error
