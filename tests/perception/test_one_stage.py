import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torchvision.ops import generalized_box_iou

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.heads import dense_losses, one_stage
from mosaic_ir.perception.heads.boxes import IGNORED, PADDING, Targets
from mosaic_ir.perception.network import Mosaic
from tests.perception.networks import FAST, tiny_config


def pyramid():
    torch.manual_seed(0)
    return Features([], [torch.randn(1, 16, 96 // stride, 128 // stride) for stride in one_stage.STRIDES])


def test_it_learns_a_tiny_box_and_a_large_one():
    features, head = pyramid(), one_stage.OneStage(tiny_config(**FAST))
    targets = Targets(
        torch.tensor([[[8.2, 8.2, 11.5, 13.5], [40, 10, 120, 90], [0, 0, 0, 0]]]), torch.tensor([[0, 1, PADDING]])
    )
    optimizer = torch.optim.Adam(head.parameters(), 0.01)
    for _ in range(90):
        optimizer.zero_grad()
        sum(head.losses(features, targets, torch.tensor([True])).values()).backward()
        optimizer.step()
    found = head(features)
    order = found.labels[0, :2].argsort()
    assert (found.scores[0] > 0.4).sum() == 2 and found.labels[0, order].tolist() == [0, 1]
    assert (generalized_box_iou(found.boxes[0, order], targets.boxes[0, :2]).diag() > 0.7).all()


@pytest.mark.parametrize(
    ("label", "labelled", "taught"), [(PADDING, True, True), (IGNORED, True, False), (PADDING, False, False)]
)
def test_ignored_regions_and_unlabelled_frames_are_no_background(label, labelled, taught):
    targets = Targets(torch.tensor([[[0.0, 0, 128, 96]]]), torch.tensor([[label]]))
    losses = one_stage.OneStage(tiny_config(**FAST)).losses(pyramid(), targets, torch.tensor([labelled]))
    assert (losses["class"] > 0) == taught and losses["box"] == 0


@torch.no_grad()
@pytest.mark.parametrize("shift", [(8, 0), (-5, 3), (0, 0), (2, -11)])
@pytest.mark.parametrize("contrast", [1, -0.3])
def test_the_bundled_dfs_moves_the_visible_band_back_whichever_band_is_the_brighter(shift, contrast):
    dfs = Mosaic.load("street-fast").backbone.adapter.sampling.eval()
    torch.manual_seed(0)
    scene = F.interpolate(torch.randn(1, 1, 20, 24), scale_factor=16, mode="bicubic").sign()
    bands = torch.cat([contrast * scene.roll(shift[::-1], (2, 3)).expand(-1, 3, -1, -1), scene], 1)
    moved, offsets = dfs(bands)
    assert_close(offsets.mean((0, 2, 3)), torch.tensor(shift).float(), atol=1, rtol=0)
    assert (moved[:, :1] / contrast - scene)[..., 16:-16, 16:-16].abs().mean() < 0.1
    assert dfs(bands * torch.tensor([0, 0, 0, 1])[:, None, None])[0].isfinite().all()


def test_outside_the_boxes_any_class_without_boxes_will_do():
    logits = 20 * torch.eye(3)[:, :, None, None]  # three frames, each sure of one class
    outside, boxed = torch.ones(1, 4, 4, dtype=torch.bool), torch.tensor([[False, True, False]])
    losses = [dense_losses.outside_loss(each[None], outside, boxed).round() for each in logits]
    assert losses == [0, 19, 0] and dense_losses.outside_loss(logits[1:2], ~outside, boxed) == 0
