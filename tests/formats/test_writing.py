import numpy as np
import pytest

from mosaic_ir import MosaicError, Rig
from mosaic_ir.formats.video import Video, VideoWriter
from mosaic_ir.formats.writing import check_output
from tests.cameras import make_rig, miss, save, scene


def test_an_earlier_result_needs_leave(tmp_path):
    check_output(tmp_path / "new" / "out")
    check_output(tmp_path)
    result = save(tmp_path / "result.json", b"{}")
    for out in (tmp_path, result):
        with pytest.raises(MosaicError, match="--overwrite"):
            check_output(out)
        check_output(out, overwrite=True)
    with pytest.raises(MosaicError, match="cannot write"):
        check_output(result / "out")


def test_inputs_are_never_written_over(tmp_path):
    photo = save(tmp_path / "in" / "a.jpg", b"")
    (tmp_path / "link").symlink_to(photo.parent)
    for out in (photo, photo.parent, tmp_path / "link"):
        with pytest.raises(MosaicError, match="holds the input"):
            check_output(out, [photo], overwrite=True)
    check_output(photo.parent / "out", [photo])


def test_a_video_is_webm_with_every_frame(tmp_path, capfd):
    rgb = scene(0, (61, 81))[0]
    with VideoWriter(tmp_path / "a.webm", 29.87) as writer:
        for _ in range(6):
            writer.write(rgb)
    frames = list(Video(tmp_path / "a.webm").frames())
    assert b"webm" in (tmp_path / "a.webm").read_bytes()[:64] and capfd.readouterr().err == ""
    assert len(frames) == 6 and frames[5].time == pytest.approx(5 / 29.87, abs=0.002)
    assert np.abs(frames[5].pixels[:61, :81].astype(int) - rgb).mean() < 15


@pytest.mark.parametrize("sizes", [[], [32, 48]])
def test_a_video_that_fails_leaves_nothing(tmp_path, sizes):
    with pytest.raises(MosaicError), VideoWriter(tmp_path / "a.webm", 30) as writer:
        for size in sizes:
            writer.write(np.zeros((size, size, 3), np.uint8))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rig_reads_back_exactly(tmp_path, encoding):
    rig, path = make_rig(distortion=-0.1), tmp_path / "rig.json"
    rig.save(path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert np.array_equal(Rig.load(path).thermal_from_rgb, rig.thermal_from_rgb) and miss(Rig.load(path), rig) < 1e-9


@pytest.mark.parametrize(
    ("old", "new"), [('version": 1', 'version": 2'), ("{", "["), ("240", "-1"), ("1.0", "NaN"), ("-0.1", "9")]
)
def test_a_damaged_rig_is_refused(tmp_path, old, new):
    make_rig(distortion=-0.1).save(path := tmp_path / "rig.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(MosaicError, match=r"rig\.json is no rig"):
        Rig.load(path)
