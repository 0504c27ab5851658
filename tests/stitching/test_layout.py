import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mosaic_ir import MosaicError
from mosaic_ir.geometry import translation
from mosaic_ir.stitching.layout import Cylinder, Layout, Placement
from mosaic_ir.stitching.layout_file import read_layout, write_layout
from mosaic_ir.stitching.painting.tiles import cut_tile


def placement(seed, round_about):
    rng = np.random.default_rng(seed)
    turn = cv2.Rodrigues(np.array([0, rng.uniform(-3.1, 3.1) if round_about else 0.2, rng.uniform(-0.1, 0.1)]))[0]
    lens = np.diag([200.0, 200, 1])
    matrix = translation(800, 120) @ lens @ turn @ np.linalg.inv(lens) @ translation(-80, -60)
    warp = cv2.GaussianBlur(rng.normal(0, 8, (12, 16, 2)), (0, 0), 2).round(2).astype(np.float32)
    return Placement(0, "näme", (120, 160), matrix, Cylinder(200, (800, 120)) if round_about else None, warp)


@pytest.mark.parametrize("round_about", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_points_and_pixels_take_the_same_way_there_and_back(seed, round_about):
    view, points = placement(seed, round_about), np.random.default_rng(seed).uniform(0, 119, (4, 5, 2))
    np.testing.assert_allclose(view.to_view(view.to_canvas(points)), points, atol=0.05)
    tile = cut_tile(view, (240, 1600), (240, 1600))
    exact = view.to_view(np.moveaxis(np.mgrid[tile.window][::-1], 0, -1))
    np.testing.assert_allclose(tile.source_xy[tile.inside], exact[tile.inside], atol=0.2)


@pytest.fixture
def stored(tmp_path):
    views = placement(0, True), replace(placement(1, True), index=2, warp=None)
    layout = Layout((240, 1600), 3, views, np.random.default_rng(0).integers(0, 3, (6, 40), np.uint16))
    write_layout(tmp_path / "layout.json", layout)
    return tmp_path / "layout.json", layout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_layout_reads_back_as_it_was_however_an_editor_saved_it(stored, encoding):
    path, layout = stored
    text = json.dumps(json.loads(path.read_text()), indent=1, ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    read = read_layout(path)
    np.testing.assert_array_equal(read.owners, layout.owners)
    for found, written in zip(read.placements, layout.placements, strict=True):
        assert (found.index, found.name) == (written.index, written.name)
        np.testing.assert_array_equal(found.outline(), written.outline())


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda top: top.update(version=2), "version"),
        (lambda top: top.update(size_hw=[30000, 30000]), "over the limit"),
        (lambda top: top.update(view_count=2), "indices"),
        (lambda top: top["seams"]["runs"].append([1, 2**30]), "seams"),
        (lambda top: top["views"][0].update(canvas_from_view=[[0, 0, 0]] * 3), "mapping"),
        (lambda top: top["views"][0].update(canvas_from_view=[[float("nan")] * 3] * 3), "finite"),
        (lambda top: top["views"][0].update(warp=[[]]), "mapping"),
        (lambda top: top["cylinder"].update(radius=1e6, centre_xy=[1e6, 0]), "off the canvas"),
        (lambda top: top.clear(), "format"),
    ],
)
def test_a_damaged_layout_is_refused_with_its_cause(stored, damage, words):
    path, top = stored[0], json.loads(stored[0].read_text())
    damage(top)
    path.write_text(json.dumps(top))
    with pytest.raises(MosaicError, match=rf"layout\.json as a layout \(.*{words}"):
        read_layout(path)
