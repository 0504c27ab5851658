import numpy as np
import pytest
import tifffile
from PIL import Image

from mosaic_ir import MosaicError, read_pair, read_pairs, read_thermal
from mosaic_ir.formats.bands import read_rgb
from mosaic_ir.formats.palettes import named_palette
from tests.cameras import save, scene

RGB, HEAT = scene(0, (48, 64))
COUNTS, DEGREES = HEAT.astype(np.uint16) + 7000, np.float32(HEAT / 8 - 20)
INSIDE = np.hypot(*np.mgrid[-24:24, -32:32]) < 26


def gdal(**roles):
    items = "".join(f'<Item name="{role}" sample="0" role="{role}">{text}</Item>' for role, text in roles.items())
    return 42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", True


@pytest.mark.parametrize(
    "how", [{}, {"bigtiff": True, "byteorder": ">"}, {"compression": "lzw"}, {"imagej": True}, {"truncate": True}]
)
def test_each_page_is_a_frame(tmp_path, how):
    tifffile.imwrite(path := tmp_path / "run.tif", np.stack([COUNTS + page for page in range(5)]), **how)
    pairs = list(read_pairs(tmp_path))
    assert [pair.name for pair in pairs] == [f"run/00000{page}" for page in range(5)]
    assert all(np.array_equal(pair.thermal.values, COUNTS + page) for page, pair in enumerate(pairs))
    assert np.array_equal(read_thermal(path, frame=3).values, COUNTS + 3)
    with pytest.raises(MosaicError, match="Use read_pairs"):
        read_pair(path)


def test_two_stacks_pair_page_by_page_or_not_at_all(tmp_path):
    tifffile.imwrite(tmp_path / "vi.tif", np.stack([RGB, RGB // 2]), photometric="rgb")
    tifffile.imwrite(tmp_path / "ir.tif", np.stack([COUNTS, COUNTS + 1]))
    _, second = read_pairs(tmp_path, rig="none")
    assert np.array_equal(second.rgb, RGB // 2) and np.array_equal(second.thermal.values, COUNTS + 1)
    tifffile.imwrite(tmp_path / "ir.tif", COUNTS)
    with pytest.raises(MosaicError, match="holds 1 frame"):
        read_pairs(tmp_path)


def test_a_stack_that_breaks_off_gives_its_whole_pages_and_says_so(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "run.tif") as tiff:
        for page in range(6):
            tiff.write(COUNTS + page, contiguous=False)
    save(path, path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.warns(match="cut short"):
        assert len(list(read_pairs(path))) == 3


@pytest.mark.parametrize(
    ("values", "no_data"), [(DEGREES, -999), (DEGREES, 3.4e38), (DEGREES + 0.01, 0), (COUNTS, 65535), (HEAT, 255)]
)
def test_declared_no_data(tmp_path, values, no_data):
    stored = np.where(INSIDE, values, no_data).astype(values.dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(42113, "s", 0, str(no_data), True)])
    assert np.array_equal(read_thermal(tmp_path / "a.tif").values, np.where(INSIDE, values, np.nan), equal_nan=True)


@pytest.mark.parametrize("values", [DEGREES, COUNTS, HEAT])
@pytest.mark.parametrize("extra", ["unassalpha", "unspecified"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_a_band_with_alpha(tmp_path, values, extra, planes):
    bands = np.stack([values, (INSIDE * 255).astype(values.dtype)], -1 if planes == "contig" else 0)
    tifffile.imwrite(tmp_path / "a.tif", bands, photometric="minisblack", planarconfig=planes, extrasamples=[extra])
    thermal = read_pair(tmp_path / "a.tif").thermal
    assert np.array_equal(thermal.values, np.where(INSIDE, values, np.nan), equal_nan=True)


def test_transparency_in_false_colour_is_no_data(tmp_path):
    colours = named_palette("jet").colours.round().astype(np.uint8)[HEAT] * INSIDE[..., None]
    values = read_pair(save(tmp_path / "a.png", np.dstack([colours, np.uint8(INSIDE * 255)]))).thermal.values
    assert np.array_equal(np.isfinite(values), INSIDE) and np.nanmax(np.abs(values - HEAT)) <= 2


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_gdals_overviews_mask_scale_and_unit(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open(tmp_path / "a.tif", "w", "GTiff", 64, 48, 1, dtype="uint16", compress="deflate") as file,
    ):
        file.write(COUNTS, 1)
        file.write_mask(INSIDE)
        file.scales, file.offsets, file.units = [0.04], [10], ["K"]
        file.build_overviews([2, 4])
    (pair,) = read_pairs(tmp_path, unit="fahrenheit")  # which is for files that state none
    assert pair.thermal.unit == "celsius"
    np.testing.assert_allclose(pair.thermal.values, np.where(INSIDE, COUNTS * 0.04 + 10 - 273.15, np.nan), atol=1e-4)


def test_of_several_bands_the_thermal_one_must_be_named(tmp_path):
    how = {"photometric": "minisblack", "planarconfig": "separate"}
    tifffile.imwrite(tmp_path / "a.tif", [DEGREES, DEGREES + 1], **how)
    with pytest.raises(MosaicError, match="has 2 bands"):
        read_thermal(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "a.tif", [DEGREES, DEGREES + 1], **how, extratags=[gdal(description="LWIR")])
    assert np.array_equal(read_thermal(tmp_path / "a.tif").values, DEGREES)


@pytest.mark.parametrize(("mode", "compression"), [("P", None), ("CMYK", None), ("YCbCr", "jpeg"), ("RGB", "jpeg")])
def test_colour_in_any_model(tmp_path, mode, compression):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / "a.tif", compression=compression, exif=exif
    )
    assert np.abs(read_rgb(tmp_path / "a.tif").astype(int) - np.rot90(RGB, -1)).mean() < 16
