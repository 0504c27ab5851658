import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from mosaic_ir import MosaicError, Thermal, read_pair, read_thermal
from mosaic_ir.formats import images
from mosaic_ir.formats.bands import read_rgb, write_thermal
from mosaic_ir.formats.images import encode_image, read_image
from mosaic_ir.formats.palettes import NAMES, named_palette
from tests.cameras import dji_jpeg, jpeg, save, scene

RGB, HEAT = scene(0, (121, 161))


def coloured(name):
    return named_palette(name).colours.round().astype(np.uint8)[HEAT]


@pytest.mark.parametrize(("real", "claimed"), [(".png", ".tiff"), (".tiff", ".png"), (".tiff", ".tif")])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bit_counts_are_kept_whatever_the_suffix(tmp_path, real, claimed, channels):
    counts = HEAT.astype(np.uint16) + 7511
    thermal = read_thermal(save(tmp_path / f"a{claimed}", encode_image(cv2.merge([counts] * channels), real)))
    assert thermal.unit == "counts" and np.array_equal(thermal.values, counts)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_degrees_keep_negatives_and_gaps(tmp_path, dtype):
    degrees = (HEAT / 8 - 20).astype(dtype)
    degrees[0, :3] = np.nan, -9999, np.inf
    cv2.imwrite(str(tmp_path / "a.tiff"), degrees)
    thermal = read_thermal(tmp_path / "a.tiff")
    degrees[0, :3] = np.nan
    assert thermal.unit == "degrees" and np.array_equal(thermal.values, degrees, equal_nan=True)


@pytest.mark.parametrize("values", [HEAT / 255, HEAT / 8 + 280, HEAT * 1.0])
def test_the_values_of_floats_never_decide_their_unit(tmp_path, values):
    assert read_thermal(save(tmp_path / "a.tiff", np.float32(values))).unit == "degrees"


@pytest.mark.parametrize("unit", ["celsius", "degrees", "counts", "display"])
def test_a_written_band_reads_back_with_its_unit(tmp_path, unit):
    write_thermal(tmp_path / "a.tiff", Thermal(HEAT / 4, unit))
    thermal = read_thermal(tmp_path / "a.tiff")
    assert thermal.unit == unit and np.array_equal(thermal.values, HEAT / 4)


def test_a_fourth_channel_is_thermal(tmp_path):
    pair = read_pair(save(tmp_path / "a.png", np.dstack([RGB, HEAT])))
    assert np.array_equal(pair.rgb, RGB) and np.array_equal(pair.thermal.values, HEAT)


@pytest.mark.parametrize("alpha", ["opaque", "cut-out", "fade", "veil"])
def test_ordinary_alpha_is_not(tmp_path, alpha):
    channel = {
        "opaque": np.full_like(HEAT, 255),
        "cut-out": cv2.GaussianBlur(cv2.circle(np.zeros_like(HEAT), (80, 60), 40, 255, -1), (0, 0), 2),
        "fade": cv2.resize(np.uint8([[0, 90], [120, 255]]), HEAT.shape[::-1]),
        "veil": np.full_like(HEAT, 128),
    }[alpha]
    pair = read_pair(save(tmp_path / "a.png", np.dstack([RGB, channel])))
    assert pair.thermal is None and np.array_equal(pair.rgb, RGB)


@pytest.mark.parametrize("name", [name for name in NAMES if "-to-" not in name])
def test_false_colour_turns_back_into_intensity(tmp_path, name):
    assert np.abs(read_thermal(save(tmp_path / "a.png", coloured(name))).values - HEAT).max() <= 2
    lossy = read_thermal(save(tmp_path / "a.jpg", coloured(name)))
    assert name in lossy.origin and np.nanmean(np.abs(lossy.values - HEAT)) < 4


@pytest.mark.parametrize("colour_map", ["RAINBOW", "HSV", "SUMMER", "COOL", "TWILIGHT", "WINTER", "DEEPGREEN"])
def test_an_unknown_palette_is_refused_until_its_bar_is_given(tmp_path, colour_map):
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), getattr(cv2, f"COLORMAP_{colour_map}")).reshape(256, 3)[
        :, ::-1
    ]
    path = save(tmp_path / "a.png", colours[HEAT])
    with pytest.raises(MosaicError, match="--palette"):
        read_thermal(path)
    bar = save(tmp_path / "bar.png", colours[::-1, None].repeat(8, axis=1))
    assert np.abs(read_thermal(path, palette=str(bar)).values - HEAT).max() <= 2


def test_an_alarm_colour_is_no_data(tmp_path):
    picture = coloured("grey")
    picture[20:35, 20:35] = 255, 0, 0
    values = read_thermal(save(tmp_path / "a.png", picture)).values
    assert np.isnan(values[20:35, 20:35]).all() and np.isnan(values).sum() == 15 * 15


def test_black_hot(tmp_path):
    assert np.array_equal(read_thermal(save(tmp_path / "a.png", 255 - HEAT), black_hot=True).values, HEAT)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(RGB[:20, :30]).save(path, exif=exif, lossless=True)
    with Image.open(path) as image:
        assert np.array_equal(read_rgb(path), ImageOps.exif_transpose(image))


def test_a_12_bit_photo_is_not_left_dark(tmp_path):
    assert np.abs(read_rgb(save(tmp_path / "a.png", RGB.astype(np.uint16) * 16)).astype(int) - RGB).max() <= 1


@pytest.mark.parametrize("thermal", ["grey", "ironbow", "16-bit", "dji"])
@pytest.mark.parametrize("light", [1, 0.04])
def test_swapped_bands_are_named(tmp_path, thermal, light):
    deep = HEAT.astype(np.uint16) * 9
    content = {"16-bit": deep, "dji": dji_jpeg(deep)}[thermal] if thermal in ("16-bit", "dji") else coloured(thermal)
    with pytest.raises(MosaicError, match="swapped"):
        read_pair(save(tmp_path / "t.png", content), save(tmp_path / "v.png", np.uint8(RGB * light)))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".bmp", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.6])
def test_a_file_cut_short_is_refused_and_nothing_else_is_printed(tmp_path, capfd, suffix, kept):
    data = encode_image(RGB, suffix)
    with pytest.raises(MosaicError, match="damaged" if kept > 0.5 else "damaged|is empty|no picture"):
        read_image(save(tmp_path / f"a{suffix}", data[: int(kept * len(data))]))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    data = bytearray(encode_image(HEAT, ".png"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(MosaicError, match="150 megapixels"):
        read_image(save(tmp_path / "a.png", bytes(data)))


def test_too_large_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_FILE_BYTES", 100)
    with pytest.raises(MosaicError, match="over the limit"):
        read_image(save(tmp_path / "a.jpg", jpeg(RGB)))


def test_writing_never_cuts_depth(tmp_path):
    with pytest.raises(MosaicError, match="cannot hold float32"):
        save(tmp_path / "a.png", np.float32(HEAT))
    assert not list(tmp_path.iterdir())
