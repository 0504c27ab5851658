import numpy as np
import pytest

from mosaic_ir import MosaicError, Pair, Rig, Thermal, calibrate, read_pair, read_pairs, read_thermal
from tests.cameras import make_rig, miss, record, save, save_pair, scene

RGB, HEAT = scene(0, (48, 64))


def test_arrays_from_a_driver_with_a_stored_rig(tmp_path):
    rgb, heat = record(true := make_rig())
    counts = (heat + np.uint16(29000))[..., None]
    calibrate([(rgb, counts)]).save(path := tmp_path / "new" / "rig.json")
    first, second = (Pair(rgb[..., ::-1], counts, rig=str(path), unit="centikelvin") for _ in range(2))
    assert miss(first.rig, true) < 0.005 and first.rig is second.rig and first.aligned().rgb.shape[:2] == first.size_hw
    assert first.thermal.unit == "celsius" and first.thermal.values == pytest.approx(heat / 100 + 16.85, abs=1e-4)


def test_a_bad_file_is_warned_of_and_the_rest_is_read(tmp_path):
    files = [save_pair(tmp_path, name, (RGB, HEAT)) for name in "abc"]
    save(files[1][1], files[1][1].read_bytes()[:99])
    pairs = read_pairs(rgb=tmp_path / "vi", ir=f"{tmp_path}/ir/*.png", rig="none")
    with pytest.warns(match=r"b\.png is damaged"):
        assert [pair.name for pair in pairs] == ["a", "c"]
    assert [problem.name for problem in pairs.problems] == ["b"]


@pytest.mark.parametrize(
    "call",
    [
        "Pair(HEAT, RGB)",
        "Pair(RGB, RGB)",
        "Pair(Thermal(HEAT))",
        "Pair(RGB, HEAT.tolist())",
        "Pair(RGB, HEAT.astype(str))",
        "Pair(RGB, HEAT, rig=np.eye(3))",
        "Pair(RGB, HEAT, rig='nowhere.json')",
        "Pair(RGB, HEAT, rig=file)",
        "Pair(RGB, HEAT, unit='C')",
        "Pair(RGB, HEAT, time='noon')",
        "Pair(RGB, HEAT).to_rgb([1, 2, 3])",
        "Pair(RGB, HEAT).boxes_to_rgb('all')",
        "Thermal(HEAT, 'kelvin')",
        "Thermal(file)",
        "Rig('eye', (4, 4), (4, 4))",
        "Rig(np.eye(3), 4, None)",
        "Rig.load(None)",
        "make_rig().save(file.parent)",
        "make_rig().to_rgb(None)",
        "calibrate(None)",
        "calibrate((RGB, HEAT))",
        "calibrate([(HEAT, RGB)])",
        "calibrate([(RGB, None)])",
        "read_thermal(HEAT)",
        "read_thermal(None)",
        "read_thermal(file, frame=1)",
        "read_thermal(file, emissivity='high')",
        "read_thermal(file, palette=3)",
        "read_pair()",
        "read_pair(RGB, HEAT)",
        "read_pair(file.parent)",
        "read_pair(thermal=file)",
        "read_pair(file, rig=7)",
        "read_pairs([file])",
        "read_pairs(file, every=0.5)",
        "read_pairs(file, start='0:10')",
        "read_pairs(file, end=3)",
    ],
)
def test_a_wrong_argument_is_explained_in_public_words(tmp_path, call):
    public = {"read_pair": read_pair, "read_thermal": read_thermal, "Rig": Rig, "Thermal": Thermal}
    with pytest.raises(MosaicError) as refusal:
        eval(call, globals() | public | {"file": save(tmp_path / "a.png", HEAT)})
    assert "open_source" not in str(refusal.value)
