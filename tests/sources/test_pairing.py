from pathlib import Path

import pytest

from mosaic_ir import MosaicError
from mosaic_ir.report.page import Page, write_page
from mosaic_ir.sources.pairing import find_pairs
from tests.cameras import save


def listed(root, names, **bands):
    for name in names:
        save(root / name, b"")
    return find_pairs(None if bands else root, *(bands.get(band) and root / bands[band] for band in ("rgb", "ir")))


def files_of(listing, root):
    return [tuple(file.relative_to(root).as_posix() for file in match.files) for match in listing.matches]


@pytest.mark.parametrize(
    ("rgb", "ir", "name"),
    [
        ("vi/1.jpg", "ir/1.tiff", "1"),
        ("Visible/night/1.JPG", "Infrared/night/1.png", "night/1"),
        ("a/RGB/1.jpg", "a/T/1.jpg", "a/1"),
        ("set0/V000/visible/1.jpg", "set0/V000/lwir/1.jpg", "set0/V000/1"),
        ("images_rgb/1_rgb.jpg", "images_thermal/1_ir.jpg", "images/1"),
        ("roof_rgb.jpg", "roof_thermal.tif", "roof"),
        ("vis001.png", "ir001.png", "001"),
        ("2024-05-01T1200_V.jpg", "2024-05-01T1200_T.jpg", "2024-05-01T1200"),
        ("thermal survey/DJI_0007_W.JPG", "thermal survey/DJI_0007_T.JPG", "thermal survey/DJI_0007"),
        ("clip/vi.mp4", "clip/ir.mp4", "clip"),
    ],
)
def test_the_usual_names_pair_up(tmp_path, rgb, ir, name):
    clutter = [".hidden_rgb.jpg", "vi/._1.jpg", "__MACOSX/ir/2.jpg", "vi/Thumbs.db"]
    clutter += [f"{folder}/{Path(rgb).stem}.png" for folder in ("labels", "GT")]
    listing = listed(tmp_path, [rgb, ir, *clutter, "out/.mosaic/run.json", "out/index.html", "out/vi/9.png"])
    assert (files_of(listing, tmp_path), listing.matches[0].name, listing.orphans) == ([(rgb, ir)], name, [])


def test_folders_pair_by_name_and_list_orphans(tmp_path):
    names = [f"a/{i:02}.jpg" for i in range(42) if i not in (0, 10, 20)] + [f"b/{i:02}.png" for i in range(42)]
    listing = listed(tmp_path, names, rgb="a", ir="b")
    assert len(listing.matches) == 39 and all(match.rgb.stem == match.ir.stem for match in listing.matches)
    assert [problem.name[-6:] for problem in listing.orphans] == ["00.png", "10.png", "20.png"]
    assert "39 of 42" in listing.orphans[0].reason


def test_a_card_pairs_by_index_and_nearest_time(tmp_path):
    shots = [("121540", "121540", 1), ("121659", "121700", 2), ("122315", "122316", 1), ("122348", "122347", 2)]
    pairs = [(f"DJI_20250530{z}_000{index}_Z.JPG", f"DJI_20250530{t}_000{index}_T.JPG") for t, z, index in shots]
    listing = listed(tmp_path, [*(name for pair in pairs for name in pair), "DJI_20250530130000_0001_T.JPG"])
    assert files_of(listing, tmp_path) == pairs
    assert [problem.name[-17:] for problem in listing.orphans] == ["130000_0001_T.JPG"]


def test_the_fixed_lens_is_chosen_over_the_zoom(tmp_path):
    listing = listed(tmp_path, [f"DJI_20250530121540_0001_{lens}.JPG" for lens in "TWZ"])
    assert [match.rgb.stem[-1] for match in listing.matches] == ["W"] and listing.notes and not listing.orphans


def test_two_files_of_one_name_are_not_guessed_between(tmp_path):
    listing = listed(tmp_path, ["vi/1.jpg", "ir/1.jpg", "ir/1.tiff", "vi/2.jpg", "ir/2.tiff"])
    assert len(listing.matches) == 1 and all("several files" in problem.reason for problem in listing.orphans)
    assert len(listed(tmp_path, [], rgb="vi", ir="ir/*.tiff").matches) == 2


def test_names_never_collide(tmp_path):
    matches = listed(tmp_path, ["1.jpg", "1.png", "1_png.jpg", "a/b.c.jpg"]).matches
    assert len({match.name for match in matches}) == 4
    assert sorted(match.file_name for match in matches) == ["1.jpg", "1.png", "1_png.jpg", "a/b.c.jpg"]


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(listed(tmp_path, ["1.jpg"]).matches) == 1


@pytest.mark.parametrize(
    ("names", "bands", "words"),
    [
        ([], {}, "holds no pictures"),
        ([], {"rgb": "nowhere"}, "does not exist"),
        (["vi/1.jpg", "ir/2.jpg"], {}, "no file could be paired"),
        (["a.jpg", "b.mp4"], {"rgb": "a.jpg", "ir": "b.mp4"}, "a video and a picture"),
    ],
)
def test_refusals(tmp_path, names, bands, words):
    with pytest.raises(MosaicError, match=words):
        listed(tmp_path, names, **bands)


def test_a_glob_names_files_below_the_folder_that_it_spells_out(tmp_path):
    with pytest.raises(MosaicError, match="no file could be paired"):
        listed(tmp_path, ["vi/day/1.jpg", "ir/night/1.png"], rgb="vi/*/*.jpg", ir="ir/*/*.png")
    listing = listed(tmp_path, ["ir/day/1.png"], rgb="vi/*/*.jpg", ir="ir/*/*.png")
    assert files_of(listing, tmp_path) == [("vi/day/1.jpg", "ir/day/1.png")]


def test_a_glob_may_span_sites_and_passes_over_results(tmp_path):
    names = [f"{site}/{band}/1.png" for site in ("a", "b", "out") for band in ("vi", "ir")]
    listing = listed(tmp_path, [*names, "out/.mosaic/run.json", "out/index.html"], rgb="*/vi/*.png", ir="*/ir/*.png")
    assert [match.name for match in listing.matches] == ["a/1", "b/1"] and not listing.orphans
    assert len(listed(tmp_path, [], rgb="out/*/*.png").matches) == 2


def test_a_thermal_file_that_the_visible_glob_takes_in_is_not_its_own_partner(tmp_path):
    listing = listed(tmp_path, ["a.jpg", "a_ir.jpg"], rgb="*.jpg", ir="*_ir.jpg")
    assert files_of(listing, tmp_path) == [("a.jpg", "a_ir.jpg")] and not listing.orphans


def test_unlabelled_frames_are_no_labels(tmp_path):
    listing = listed(tmp_path, ["1.jpg", "unlabeled/2.jpg", "labelled/3.jpg", "Segmentation_labels/1.png"])
    assert [match.name for match in listing.matches] == ["1", "labelled/3", "unlabeled/2"]


def test_a_folder_with_a_report_is_a_result(tmp_path):
    write_page(tmp_path / "wide", Page("Panorama"))
    assert [match.name for match in listed(tmp_path, ["1.jpg", "wide/fused.png"]).matches] == ["1"]
