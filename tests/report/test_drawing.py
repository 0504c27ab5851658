import numpy as np

from mosaic_ir.report.drawing import Mark, Tint, annotate, colour_of, shrink


def test_a_box_is_drawn_on_its_outermost_pixels():
    picture = np.zeros((100, 120), np.uint8)
    drawn = annotate(picture, [Mark((20, 40, 110, 90), "car", 0.5)])
    assert tuple(drawn[89, 109]) == tuple(drawn[60, 20]) == colour_of("car")
    assert not drawn[90:].any()
    assert not drawn[45:88, 21:109].any()
    assert not picture.any()


def test_a_mask_is_blended_in_and_leaves_the_background_alone():
    picture = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    mask = np.zeros((20, 30), np.uint8)
    mask[2:5, 3:9], mask[15, 25] = 2, 2
    tint = Tint.of_mask(mask, ["unlabelled", "car", "person"])
    alpha = tint.rgba[mask][..., 3:] / 255
    drawn = annotate(picture, [], [tint])
    assert tint.legend == ("person",)
    assert np.abs(drawn - (picture * (1 - alpha) + np.array(colour_of("person")) * alpha)).max() < 2.5
    assert np.array_equal(drawn[mask == 0], picture[mask == 0])


def test_a_thin_picture_keeps_a_row():
    assert shrink(np.zeros((1, 5000), np.uint8), 240).shape == (1, 240)
