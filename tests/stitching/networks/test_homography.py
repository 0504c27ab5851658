import cv2
import numpy as np
import pytest
import torch

from mosaic_ir import Pair
from mosaic_ir.geometry import resizing
from mosaic_ir.metrics.stitching import overlap_error
from mosaic_ir.stitching.networks import transforms
from mosaic_ir.stitching.networks.correlation import global_correlation, local_correlation, peaks
from mosaic_ir.stitching.networks.homography_losses import overlap_loss
from mosaic_ir.stitching.networks.placement import propose
from tests.stitching.scenes import SIZE_HW, picture, pose, scene, shoot

POSES = pose(40, 50), pose(170, 60, angle=6)
TRUTH = np.linalg.inv(POSES[0]) @ POSES[1]


@pytest.fixture(scope="module")
def views():
    return [shoot(scene(3), each) for each in POSES]


@pytest.mark.parametrize("seed", range(5))
def test_the_dlt_inverts_corner_offsets_and_ignores_points_without_weight(seed):
    offsets = torch.tensor(np.random.default_rng(seed).uniform(-0.3, 0.3, (2, 8)), dtype=torch.float32)
    matrix = transforms.from_corner_offsets(offsets)
    torch.testing.assert_close(transforms.corner_offsets(matrix), offsets, atol=1e-4, rtol=0)
    points = transforms.cell_centres(4, offsets.device)
    landed, weights = transforms.transform(matrix, points), torch.ones(2, 16)
    landed[:, 5], weights[:, 5] = 9, 0
    torch.testing.assert_close(transforms.dlt(points, landed, weights), matrix, atol=1e-4, rtol=0)


def test_local_correlation_is_a_window_of_the_global_one():
    queries, keys = torch.randn(2, 1, 5, 16, 16, generator=torch.Generator().manual_seed(0))
    whole = torch.nn.functional.pad(global_correlation(queries, keys).view(16, 16, 16, 16), (2,) * 4)
    windows = [whole[y, x, y : y + 5, x : x + 5].flatten() for y in range(16) for x in range(16)]
    torch.testing.assert_close(local_correlation(queries, keys, 2)[0], torch.stack(windows))


def test_a_peak_lies_between_cells_and_ignores_a_distant_rival():
    chances = torch.full((5, 5), 1e-9)
    chances[0, 3], chances[0, 4], chances[4, 0] = 0.6, 0.2, 0.2
    place, mass = peaks(chances.log().view(1, 1, 25))
    assert [*place.flatten().tolist(), mass.item()] == pytest.approx([3.25, 0, 0.8], abs=1e-5)


def test_the_overlap_loss_does_not_reward_losing_the_overlap():
    wide = torch.tensor(scene(0)[1])[None, None, :64, :96]

    def loss(shift):
        return overlap_loss(
            wide[..., :64], wide[..., 32:], transforms.from_corner_offsets(torch.tensor([[shift, 0] * 4]))
        )

    assert loss(1.0) < 0.01 * min(loss(1.2), loss(1.95), loss(5.0))


@pytest.mark.parametrize("blind", [None, "rgb", "thermal"])
def test_the_merger_follows_the_band_that_sees(views, blind):
    rng = np.random.default_rng(0)
    if blind == "rgb":
        views = [Pair(picture(rng.normal(9, 3, (*SIZE_HW, 3))), view.thermal) for view in views]
    if blind == "thermal":
        views = [Pair(view.rgb, rng.normal(size=SIZE_HW)) for view in views]
    proposal = propose(*views)
    assert overlap_error(proposal.a_from_b, TRUTH, SIZE_HW) < 2
    assert not blind or overlap_error(proposal.bands[blind], TRUTH, SIZE_HW) > 8


def test_views_of_one_band_and_of_different_sizes(views):
    proposal = propose(Pair(views[0].rgb), Pair(cv2.resize(views[1].rgb, (700, 300))))
    assert list(proposal.bands) == ["rgb"]
    assert overlap_error(proposal.a_from_b @ resizing(SIZE_HW, (300, 700)), TRUTH, SIZE_HW) < 2
