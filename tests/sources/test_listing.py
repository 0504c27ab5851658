import pytest

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.formats.images import encode_image
from mosaic_ir.sources import Inputs, list_inputs
from mosaic_ir.sources.pairing import find_pairs
from tests.cameras import jpeg, save, scene

RGB, HEAT = scene(0, (16, 16))


def names(root):
    return [match.file_name for match in find_pairs(root, None, None).matches]


def test_every_file_is_used_or_named(tmp_path):
    used = ["a.RJPG", "day/1.jpg", "labels/9.jpg", "no_annotations/1.jpg", "no_suffix", "to_label/1.jpg"]
    for name in (*used, "masks/1_mask.png", "day/1.THM"):
        save(tmp_path / name, jpeg(RGB))
    save(tmp_path / "IMG_1.HEIC", b"\0\0\0\x1cftypheic")
    save(tmp_path / "day/1.DNG", encode_image(RGB, ".tif"))
    save(tmp_path / "flight.csv", b"a,b,c,d,e,f,g,h,i\n" + b"1,2,3,4,5,6,7,8,9\n" * 20)
    listing = find_pairs(tmp_path, None, None)
    assert sorted(names(tmp_path)) == used
    assert [(problem.name[-10:], problem.reason[:18]) for problem in listing.orphans] == [
        ("IMG_1.HEIC", "it is a HEIC photo")
    ]
    assert all(name in " ".join(listing.notes) for name in ("masks", "1.THM", "1.DNG", "flight.csv"))


def test_a_folder_that_received_results_still_gives_the_users_pictures(tmp_path):
    save(tmp_path / "site/mine.png", RGB)
    with output_folder(tmp_path / "site", [], overwrite=True):
        save(tmp_path / "site/overlays/a.png", RGB)
    assert names(tmp_path) == ["site/mine.png"] and "1 result(s)" in find_pairs(tmp_path, None, None).notes[0]
    assert names(tmp_path / "site/overlays") == ["a.png"]
    assert [match.name for match in list_inputs(Inputs(tmp_path / "site")).matches] == ["mine"]


@pytest.mark.parametrize(
    ("thermal", "visible"), [("DJI_{:04}_R.JPG", "DJI_{:04}.jpg"), ("IR_{:04}.jpg", "DC_{:04}.jpg")]
)
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("clocks", [False, True])
def test_consecutive_numbers_on_a_card(tmp_path, thermal, visible, step, clocks):
    shots = [(visible.format(number + step), thermal.format(number)) for number in (15, 17, 19, 21)]
    for minute, shot in enumerate(shots):
        for name in shot:
            save(tmp_path / name, jpeg(RGB, **({"DateTimeOriginal": f"2025:05:30 12:0{minute}:00"} if clocks else {})))
    if clocks:  # without these two, the wrong neighbours would make more pairs
        (tmp_path / shots[0][step > 0]).unlink()
        (tmp_path / shots[-1][step < 0]).unlink()
    pairs = [tuple(file.name for file in match.files) for match in find_pairs(tmp_path, None, None).matches]
    assert [pair for pair in pairs if len(pair) == 2] == (shots[1:-1] if clocks else shots)
