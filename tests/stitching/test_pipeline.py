import os
from pathlib import Path

import numpy as np
import pytest

from mosaic_ir import MosaicError, Pair, Thermal, stitch
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.geometry import project, translation
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.stitching import repaint
from tests.stitching.scenes import corner_error, pose, scene, shoot, sweep


def test_shuffled_views_are_solved_together_and_strangers_are_named():
    rng, bands, elsewhere = np.random.default_rng(0), scene(0, (440, 720)), scene(1)
    poses = [pose(x, y, rng.uniform(-5, 5)) for x in (30, 210, 390) for y in (30, 170)]
    poses = [poses[index] for index in rng.permutation(6)]
    strangers = [shoot(elsewhere, pose(x, 20), f"other{x}") for x in (0, 120)] + [shoot(scene(2), pose(0, 0), "lone")]
    panorama = stitch([shoot(bands, place) for place in poses] + strangers)
    assert max(corner_error(panorama, poses, 0, view) for view in range(1, 6)) < 0.7
    assert [matrix is None for matrix in panorama.canvas_from_view] == [False] * 6 + [True] * 3
    reasons = {problem.name: problem.reason for problem in panorama.dropped}
    assert list(reasons) == ["other0", "other120", "lone"]
    assert "links to other120, but not to the panorama" in reasons["other0"]
    assert "links to no other view" in reasons["lone"]
    with pytest.raises(MosaicError, match="view 8 is not in this panorama"):
        panorama.to_canvas(8, [0, 0])


@pytest.mark.parametrize(("focal", "step", "count"), [(220, 45, 8), (150, 55, 3)])
def test_a_wide_sweep_is_laid_on_a_cylinder(focal, step, count):
    views = sweep(0, np.arange(count) * step, focal)
    panorama = stitch(views)
    assert not panorama.dropped
    assert panorama.layout.placements[0].cylinder.radius == pytest.approx(focal, rel=0.03)
    assert panorama.valid.shape[0] < 230
    centres = np.array([panorama.to_canvas(view, [143.5, 107.5]) for view in range(count)])
    np.testing.assert_allclose(np.diff(np.sort(centres[:, 0])), np.radians(step) * focal, rtol=0.03)
    assert np.ptp(centres[:, 1]) < 1
    with pytest.raises(MosaicError, match="do not fit one plane"):
        stitch(views, "features", projection="plane")


def test_the_matrices_are_the_whole_mapping_on_a_plain_plane():
    bands, points = scene(0), [[3, 4], [200, 100]]
    panorama = stitch([shoot(bands, pose(x, 30, x / 50)) for x in (10, 150)])
    np.testing.assert_allclose(panorama.to_canvas(1, points), project(panorama.canvas_from_view[1], points))
    np.testing.assert_allclose(panorama.to_view(1, panorama.to_canvas(1, points)), points, atol=1e-6)


def test_the_canvas_is_bounded_before_it_is_allocated(monkeypatch):
    monkeypatch.setattr("mosaic_ir.stitching.layout.MAX_CANVAS_PIXELS", 70_000)
    monkeypatch.setattr("mosaic_ir.stitching.pipeline.Exposure", None)
    with pytest.raises(MosaicError, match=r"would have 4\d\dx21\d pixels"):
        stitch([shoot(scene(0), pose(x, 30)) for x in (10, 150)])


GREY = np.zeros((40, 40), np.uint8)


@pytest.mark.parametrize(
    ("views", "method", "words"),
    [
        ([Pair(None, GREY)], "auto", "two or more views"),
        ([GREY, GREY], "auto", "list of Pairs"),
        (None, "auto", "list of Pairs"),
        ("views/", "auto", "list of Pairs"),
        ([Pair(None, GREY)] * 2, GREY, "no method"),
        ([Pair(None, GREY)] * 2, "sift", "no method 'sift'"),
        ([Pair(None, GREY[:1, :1])] * 2, "auto", "too small"),
        ([Pair(None, GREY), Pair(np.dstack([GREY] * 3))], "auto", "the same bands"),
        ([Pair(None, Thermal(GREY, unit)) for unit in ("celsius", "counts")], "auto", "the same unit"),
        ([Pair(None, GREY)] * 1001, "auto", "over the limit"),
    ],
)
def test_what_cannot_be_stitched_is_refused(views, method, words):
    with pytest.raises(MosaicError, match=words):
        stitch(views, method)


@pytest.mark.skipif("MOSAIC_DATA" not in os.environ, reason="needs real frames in $MOSAIC_DATA")
@pytest.mark.parametrize("folder", ["two_view/1", "two_view/3", "parallax/21", "flight"])
def test_real_sets_stitch(folder):
    views = list(open_source(Inputs(Path(os.environ["MOSAIC_DATA"]) / folder)).pairs())
    panorama = stitch(views)
    assert not panorama.dropped
    assert 1.3 < panorama.valid.sum() / views[0].valid.sum() < len(views)


def test_the_papers_path_joins_views_keeps_measured_values_and_refuses_strangers():
    street = render_street(3, (300, 520), night=False).pair
    poses = [pose(20, 40), pose(160, 46, 2)]
    views = [shoot((street.rgb.astype(np.float32), street.thermal.values), place) for place in poses]
    panorama = stitch(views, "network")
    assert corner_error(panorama, poses) < 15
    assert np.isin(panorama.pair.thermal.values[panorama.valid], [view.thermal.values for view in views]).all()
    shown = panorama.pair.rgb[tuple(panorama.to_canvas(0, [40, 100]).round().astype(int)[::-1])]
    np.testing.assert_allclose(shown, views[0].rgb[100, 40], atol=12)
    with pytest.raises(MosaicError, match="Try --method auto"):
        stitch([views[0], shoot(scene(0), poses[0])], "network")


def test_a_networks_answer_is_refused_where_the_views_meet_elsewhere(monkeypatch):
    from mosaic_ir.stitching.networks import placement

    views = [shoot(scene(0), pose(x, 40)) for x in (20, 160)]
    monkeypatch.setattr(placement, "propose", lambda *_: placement.Proposal(translation(150, 0), {}))
    with pytest.raises(MosaicError, match="too far from where the views meet"):
        stitch(views, "network")


def test_repaint_refuses_an_unknown_method():
    views = [shoot(scene(0), pose(x, 40)) for x in (20, 160)]
    with pytest.raises(MosaicError, match="no method 'networks'"):
        repaint(views, stitch(views).layout, "networks")
