import numpy as np
import pytest
import torch
import torchvision.ops
from scipy.ndimage import gaussian_filter
from torch.testing import assert_close

from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.heads import dense_losses
from mosaic_ir.perception.heads.pyramid import RoiPooler


def random_boxes(seed, *shape, extent=100, largest=60):
    torch.manual_seed(seed)
    low = torch.rand(*shape, 2) * extent
    return torch.cat([low, low + 2 + torch.rand(*shape, 2) * largest], -1)


@pytest.mark.parametrize("seed", range(5))
def test_matrix_nms_equals_greedy_nms(seed):
    boxes, labels = random_boxes(seed, 2, 300), torch.randint(3, (2, 300))
    kept = box.nms_keep(boxes, 0.5, labels)
    for image in range(2):
        wanted = torchvision.ops.batched_nms(boxes[image], -torch.arange(300.0), labels[image], 0.5)
        assert kept[image].nonzero()[:, 0].tolist() == wanted.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_decoding_undoes_encoding(seed):
    boxes, origins = random_boxes(seed, 2, 50)
    assert_close(box.decode(box.encode(boxes, origins, (10, 5)), origins, (10, 5)), boxes, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("seed", "samples"), [(0, 1), (1, 2), (2, 2)])
def test_the_pooler_equals_aligned_roi_align_on_each_level(seed, samples):
    boxes = box.clip(random_boxes(seed, 2, 40, extent=150, largest=120) - 10, 160, 192)
    levels = [torch.randn(2, 3, 160 // stride, 192 // stride) for stride in (4, 8, 16, 32)]
    pooled = RoiPooler(levels, 48, samples)(boxes).unflatten(0, (2, 40))
    chosen = (2 + torch.log2(box.area(boxes).clamp(min=1).sqrt() / 48)).floor().clamp(0, 3)
    assert len(chosen.unique()) == 4
    for index, level in enumerate(levels):
        wanted = torchvision.ops.roi_align(level, list(boxes), 7, 0.25 / 2**index, samples, aligned=True)
        assert_close(pooled[chosen == index], wanted.unflatten(0, (2, 40))[chosen == index], atol=1e-4, rtol=0)


def test_matching_passes_over_padding_and_excuses_what_lies_in_an_ignored_box():
    boxes = torch.tensor([[[0.0, 0, 10, 10], [50, 50, 90, 90], [20, 20, 30, 30]]])
    targets = box.Targets(boxes, torch.tensor([[1, box.IGNORED, box.PADDING]]))
    match = box.match(torch.tensor([[[0.0, 0, 10, 5], [60, 60, 70, 70], [20, 20, 30, 30]]]), targets)
    assert match.iou.tolist() == [[0.5, 0, 0]]
    assert match.excused.tolist() == [[False, True, False]]


def test_sampling_keeps_to_the_share_of_positives_and_marks_filling():
    positive = torch.arange(100) < torch.tensor([[50], [2], [0]])
    negative = ~positive & (torch.arange(100) < torch.tensor([[100], [100], [5]]))
    index, real = box.sample(positive, negative, 16, 0.25)
    assert (positive.gather(1, index) & real).sum(1).tolist() == [4, 2, 0]
    assert real.sum(1).tolist() == [16, 16, 5]


def test_ssim_equals_its_definition():
    a, b = np.random.default_rng(0).random((2, 24, 30))
    ma, mb, aa, bb, ab = (gaussian_filter(x, 1.5, mode="constant", radius=5) for x in (a, b, a * a, b * b, a * b))
    wanted = (
        (2 * ma * mb + 1e-4) * (2 * (ab - ma * mb) + 9e-4) / (ma**2 + mb**2 + 1e-4) / (aa - ma**2 + bb - mb**2 + 9e-4)
    )
    assert dense_losses.ssim(*torch.tensor(np.stack([a, b]))[:, None].float()) == pytest.approx(wanted.mean(), abs=1e-3)


def test_dense_losses_fall_with_the_right_answer_and_ignore_unknown_pixels():
    labels = torch.zeros(1, 32, 32, dtype=torch.uint8)
    labels[:, 16:], labels[:, :, 24:] = 1, 255
    right = 20 * (torch.arange(8) >= 4).float()[:, None].expand(1, 1, 8, 8) - 10
    beyond = right.clone()
    beyond[..., 7:] *= -1

    def totals(x):
        classes = dense_losses.segmentation_losses([torch.cat([-x, x], 1)] * 5, labels, torch.ones(2), 1.0)
        return torch.stack([sum(classes.values()), sum(dense_losses.saliency_losses([x] * 5, labels).values())])

    assert (totals(right) < 0.05 * totals(-right)).all()
    assert_close(totals(beyond), totals(right))
