import pytest
import torch
import torch.nn.functional as F

from mosaic_ir.perception.heads import joining
from mosaic_ir.perception.heads.boxes import MOST_DETECTIONS, Found


def found(*rows):
    table = F.pad(torch.tensor(rows).float(), (0, 0, 0, MOST_DETECTIONS - len(rows)))[None]
    return Found(table[..., :4], table[..., 4], table[..., 5].long())


@pytest.mark.parametrize(("size", "half"), [((480, 640), (256, 320)), ((64, 96), (64, 64))])
def test_the_half_view_has_sides_that_the_network_takes(size, half):
    assert joining.halved(torch.zeros(1, 4, *size)).shape[2:] == half


def test_large_things_come_from_the_half_view_and_their_parts_give_way():
    head, bicycle, far = (110, 50, 170, 120, 0.6, 0), (110, 300, 170, 380, 0.55, 1), (500, 50, 510, 70, 0.7, 0)
    cut_up = (300, 100, 560, 300, 0.8, 2)
    half = found((50, 20, 100, 200, 0.9, 0), (250, 25, 255, 35, 0.95, 0))
    joined = joining.with_large(found(head, bicycle, far, cut_up), half, (2, 2))
    assert joined.boxes[joined.scores > 0].tolist() == [[100, 40, 200, 400], list(far[:4]), list(bicycle[:4])]


def test_a_thing_that_both_views_find_is_given_once():
    joined = joining.with_large(found((0, 0, 60, 160, 0.7, 0)), found((1, 1, 30, 80, 0.7, 0)), (2, 2))
    assert (joined.scores > 0).sum() == 1


def test_a_mask_class_with_boxes_keeps_to_them_and_others_are_free():
    logits = torch.zeros(1, 3, 20, 40)
    logits[:, 1, :10], logits[:, 2, 10:] = 3, 3
    mask = joining.backed_by(found((0, 0, 40, 40, 0.9, 0), (80, 0, 120, 40, 0.9, 1)), logits, [None, 0, None]).argmax(1)
    assert (mask[0, :10, :10] == 1).all() and (mask[0, :10, 13:] == 0).all() and (mask[0, 10:] == 2).all()


def test_a_box_loses_score_where_the_mask_shows_nothing_of_its_class():
    logits = torch.zeros(1, 3, 20, 40)
    logits[:, 0], logits[:, 1, :5, :10] = 9, 18
    empty, half_filled, unmasked = (80, 0, 120, 40, 0.9, 0), (0, 0, 40, 40, 0.8, 0), (80, 0, 120, 40, 0.7, 1)
    kept = joining.confirmed(found(empty, half_filled, unmasked), logits, [None, 0, None])
    assert kept.boxes[0, :3, 0].tolist() == [0, 80, 80] and kept.labels[0, :3].tolist() == [0, 1, 0]
    assert kept.scores[0, :3].tolist() == pytest.approx([0.8, 0.7, 0], abs=0.03)
