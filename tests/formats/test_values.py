import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from mosaic_ir import MosaicError, read_pair, read_pairs, read_thermal
from tests.cameras import flir_counts, flir_jpeg, save, save_video, scene

RGB, HEAT = scene(0, (120, 160))
DEGREES = (HEAT[:12, :16] / 4 - 20).round(2)


@pytest.mark.parametrize(
    ("unit", "stored"),
    [("celsius", 60.0), ("fahrenheit", 140.0), ("kelvin", 333.15), ("centikelvin", np.uint16(33315))],
)
def test_a_named_unit_gives_celsius(tmp_path, unit, stored):
    tifffile.imwrite(tmp_path / "a.tif", np.full((4, 5), stored))
    thermal = read_thermal(tmp_path / "a.tif", unit=unit)
    assert thermal.unit == "celsius" and thermal.values == pytest.approx(60, abs=1e-4)


def test_a_unit_changes_no_radiometric_file_and_makes_no_degrees_of_shades(tmp_path):
    flir = save(tmp_path / "a.jpg", flir_jpeg(flir_counts(np.full((4, 5), 30.0))))
    assert read_thermal(flir, unit="fahrenheit").values == pytest.approx(30, abs=0.05)
    with pytest.raises(MosaicError, match="8-bit shades"):
        read_thermal(save(tmp_path / "a.png", HEAT), unit="celsius")


def table(mark=",", decimal=".", top=(), start=lambda row: "", end="", cell="{:.2f}"):
    rows = (mark.join(cell.format(value).replace(".", decimal) for value in row) for row in DEGREES)
    return "\r\n".join([*top, *(start(index) + row + end for index, row in enumerate(rows))]) + "\r\n"


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (table(), "degrees"),
        (table(top=["File: C:\\temp\\roof.jpg"]), "degrees"),
        ("\ufeff" + table(";", ",", end=";") + ";;;\r\n", "degrees"),
        (table("\t", ",", top=["[Settings]", "ImageWidth=16", "TempUnit=°C", "[Data]"]), "celsius"),
        (table(" ", cell="{:8.2f}"), "degrees"),
        (table(",", ",", cell='"{:.2f}"'), "degrees"),
        (
            table(top=["File:,C:\\IR_1.jpg", "Reflected:,20 °F", ""], start=lambda row: "," if row else "Frame 1,"),
            "degrees",
        ),
        (table(top=["," + ",".join(map(str, range(16)))], start=lambda row: f"{row},"), "degrees"),
        (table(top=["Units = Temperature (C)" + "," * 15]), "celsius"),
        (table(";", cell="{:.2f} °C"), "celsius"),
    ],
)
def test_a_table_of_temperatures(tmp_path, text, unit):
    save(tmp_path / "a.csv", text.encode())
    (pair,) = read_pairs(tmp_path)
    assert pair.thermal.unit == unit and np.array_equal(pair.thermal.values, np.float32(DEGREES))


def test_a_table_of_several_frames_with_a_gap(tmp_path):
    frames = [table(start=lambda row, n=n: "," if row else f"Frame {n},") for n in (1, 2)]
    lines = "\r\n".join(frames).splitlines()
    lines[-1] = lines[-1].rpartition(",")[0] + ","
    first, second = read_pairs(save(tmp_path / "a.csv", "\n".join(lines).encode()))
    assert np.isfinite(first.thermal.values).all() and np.argwhere(np.isnan(second.thermal.values)).tolist() == [
        [11, 15]
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table()[:-30], "line 12 has"),
        (table(top=[",".join([">150"] * 16)]), "line 1: '>150' is no number"),
        (table()[:-5] + "hot", "line 12: .*hot' is no number"),
        (table(top=[",".join("abcdefghijklmnop")]), "named columns"),
        ("rgb_x,rgb_y,ir_x,ir_y\n1,2,3,4\n", "nor a table"),
    ],
)
def test_a_table_that_is_no_frame_is_refused(tmp_path, text, words):
    with pytest.raises(MosaicError, match=words):
        read_thermal(save(tmp_path / "a.csv", text.encode()))


@pytest.mark.parametrize("rows", [1, 2, 4])
@pytest.mark.parametrize("on_top", [True, False])
def test_telemetry_rows_are_no_part_of_the_picture(tmp_path, rows, on_top):
    counts, words = HEAT + np.uint16(29000), np.zeros((rows, 160), np.uint16)
    words[:, :40] = np.random.default_rng(0).integers(0, 65535, 40)
    frame = np.vstack([words, counts] if on_top else [counts, words])
    assert np.array_equal(read_thermal(save(tmp_path / "a.png", frame)).values, counts)
    if rows % 2 == 0:  # OpenCV writes even sides only
        assert np.array_equal(read_thermal(save_video(tmp_path / "a.mkv", [frame] * 2, 9)).values, counts)


def test_a_scene_of_that_size_keeps_its_rows(tmp_path):
    assert read_thermal(save(tmp_path / "a.png", scene(0, (122, 160))[1] + np.uint16(7000))).values.shape == (122, 160)


@pytest.mark.parametrize("gain", [1, 4, 16, 64, 257])
def test_deep_colour_is_as_bright_as_its_depth_says_whatever_one_pixel_holds(tmp_path, gain):
    picture = RGB.astype(np.uint16) * gain
    picture[0, 0] = 65535, 65535, 0
    assert np.abs(read_pair(save(tmp_path / "a.png", picture)).rgb.astype(int) - RGB)[1:].max() <= 1


def test_a_little_more_light_never_makes_deep_colour_jump(tmp_path):
    pictures = (np.full((4, 4, 3), (level // 4, level // 2, level), np.uint16) for level in range(3900, 6500, 40))
    greens = [int(read_pair(rgb=save(tmp_path / "a.png", picture)).rgb[0, 0, 1]) for picture in pictures]
    assert np.abs(np.diff(greens)).max() < 8


def saved_as(kind):
    Image.fromarray(RGB).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jpg", b"\0\0\0\x1cftypheic" + bytes(99), "a HEIC photo"),
        ("a.png", saved_as("GIF"), "a GIF picture"),
        ("a.jp2", saved_as("JPEG2000"), "JPEG 2000"),
        ("a.dng", saved_as("TIFF"), "raw photo"),
        ("a.bmt", saved_as("BMP"), "Testo"),
        ("a.jpg", imagecodecs.jpeg8_encode(HEAT * np.uint16(16), bitspersample=12), "over 8 bits"),
        ("a.jpg", b"<html>Not found</html>", "is text"),
        ("a.mp4", saved_as("GIF")[:20], "a GIF picture"),
        ("a.seq", b"\xed\xfe\0\0" + bytes(99), "NorPix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_intact_file_that_is_not_read_is_called_what_it_is(tmp_path, name, content, words):
    with pytest.raises(MosaicError, match=words) as refusal:
        read_thermal(save(tmp_path / name, bytes(content)))
    assert "damaged" not in str(refusal.value).replace(str(tmp_path), "")


@pytest.mark.parametrize("kind", ["stack", "table", "video"])
def test_a_corrupted_file_is_read_or_refused_and_never_crashes(tmp_path, kind):
    path, rng = tmp_path / {"stack": "a.tif", "table": "a.csv", "video": "a.mkv"}[kind], np.random.default_rng(0)
    if kind == "stack":
        tifffile.imwrite(path, np.float32([DEGREES] * 2), compression="lzw", extratags=[(42113, "s", 0, "-9", True)])
    elif kind == "table":
        save(path, table(top=["Unit: °C"]).encode())
    else:
        save_video(path, [HEAT[:16, :16] + np.uint16(7000)] * 3, 9)
    whole, refused = path.read_bytes(), 0
    for trial in range(60):
        data = np.frombuffer(whole[: None if trial % 4 else rng.integers(1, len(whole))], np.uint8).copy()
        data[rng.integers(0, min(len(data), 600), 3)] = rng.integers(0, 256, 3)
        try:
            assert read_thermal(save(path.with_stem(str(trial)), data.tobytes())).values.ndim == 2
        except MosaicError:
            refused += 1
    assert refused > 0
