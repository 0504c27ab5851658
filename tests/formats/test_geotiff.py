import numpy as np
import pytest

from mosaic_ir.formats import geotiff
from mosaic_ir.formats.bands import read_thermal
from mosaic_ir.formats.geotiff import TILE, Grid, read_overview, read_window, write_colours, write_values

rasterio = pytest.importorskip("rasterio")

GRID = Grid(32719, 350_000.0, 6_300_000.0, 0.05, (301, 700))


def picture(channels):
    pixels = np.random.default_rng(0).integers(0, 255, (2 * TILE, 3 * TILE, channels)).astype(np.float32)
    pixels[:, :TILE] = pixels[301:] = pixels[:, 700:] = pixels[100:110, 400:420] = np.nan
    tiles = [tile for row in np.split(pixels, 2) for tile in np.split(row, 3, axis=1)]
    return pixels[:301, :700], [None if np.isnan(tile).all() else tile for tile in tiles]


@pytest.mark.parametrize("sparse_above", [0, 10**9])
def test_gdal_reads_the_values_in_their_place(tmp_path, monkeypatch, sparse_above):
    monkeypatch.setattr(geotiff, "_SPARSE_PIXELS", sparse_above)
    pixels, tiles = picture(1)
    write_values(tmp_path / "map.tif", GRID, tiles, "celsius")
    with rasterio.open(tmp_path / "map.tif") as raster:
        assert (raster.crs.to_epsg(), raster.units, raster.overviews(1)) == (32719, ("celsius",), [2, 4])
        assert np.isnan(raster.nodata) and raster.block_shapes == [(TILE, TILE)]
        np.testing.assert_allclose(raster.xy(20, 500), GRID.to_ground([500, 20]), atol=1e-6, rtol=0)
        np.testing.assert_array_equal(raster.read(1), pixels[..., 0])
    half = read_overview(tmp_path / "map.tif", 400)
    np.testing.assert_allclose(half[:150], pixels[:300].reshape(150, 2, 350, 2).mean(axis=(1, 3)))


def test_a_map_reads_back_as_a_thermal_frame(tmp_path):
    pixels, tiles = picture(1)
    write_values(tmp_path / "map.tif", GRID, tiles, "celsius")
    thermal = read_thermal(tmp_path / "map.tif")
    assert thermal.unit == "celsius"
    np.testing.assert_array_equal(thermal.values, pixels[..., 0])


def test_gdal_reads_the_colours_with_their_alpha(tmp_path):
    pixels, tiles = picture(3)
    write_colours(tmp_path / "map.tif", GRID, tiles)
    with rasterio.open(tmp_path / "map.tif") as raster:
        np.testing.assert_array_equal(raster.read((1, 2, 3)).transpose(1, 2, 0), np.nan_to_num(pixels))
        np.testing.assert_array_equal(raster.dataset_mask() > 0, np.isfinite(pixels[..., 0]))


def test_a_window_is_the_same_as_that_part_of_the_picture(tmp_path):
    random = np.random.default_rng(0)
    tiles = [random.random((TILE, TILE, 1), np.float32) for _ in range(3)]
    write_values(tmp_path / "a.tif", Grid(32632, 0, 0, 1, (TILE + 40, TILE + 70)), [*tiles, None], "celsius")
    whole = np.pad(read_overview(tmp_path / "a.tif", 2 * TILE), 600, constant_values=np.nan)
    for left, top, side in random.integers([-200, -200, 1], [TILE + 200, TILE + 200, 400], (20, 3)).tolist():
        expected = whole[top + 600 :, left + 600 :][:side, :side]
        np.testing.assert_array_equal(read_window(tmp_path / "a.tif", left, top, side), expected)
