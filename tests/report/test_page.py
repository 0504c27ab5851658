from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

from mosaic_ir.errors import Problem
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.report.drawing import Tint
from mosaic_ir.report.page import Mark, Page, Table, write_frame
from mosaic_ir.report.readings import Reading
from mosaic_ir.thermal import Thermal

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & {{ 7 * 7 }} #1%20é"
LAYERS = {name: np.full((60, 80, 3), 70 * i, np.uint8) for i, name in enumerate(["Visible", "Thermal", "Fused"])}
MARKS = [Mark((20, 15, 40, 45), "person", 0.9), Mark((0, 0, 80, 9), "car", 0.4), Mark((1, 1, 5, 5), "hot spot")]
RAMP = Thermal(np.tile(np.arange(60.0)[:, None], 80), "celsius")  # each row holds its own number


def spot(x, y, delta):
    return Mark(
        (x, y, x + 1, y + 1), "hot spot", reading=Reading((x + 0.5, y + 0.5), 20 + delta, delta, "celsius", delta)
    )


def test_slider_switches_and_score_filter(show, tmp_path):
    tints = {"Masks": Tint.of_mask(np.ones((60, 80), np.uint8), ["unlabelled", "person"])}
    screen = show(Page("One", frames=[write_frame(tmp_path, "a", LAYERS, marks=MARKS, tints=tints)]))
    assert [image.get_property("naturalWidth") for image in screen("#stage img")] == [80] * 4

    def opacities():
        return screen.run("return [...document.querySelectorAll('.layer')].map((layer) => +layer.style.opacity)")

    def masked(x, y):
        script = """const tint = document.querySelector('.tint'), box = tint.getBoundingClientRect();
            tint.style.pointerEvents = 'auto';
            const [x, y] = arguments;
            return document.elementFromPoint(box.x + box.width * x, box.y + box.height * y) === tint"""
        return screen.run(script, x / 80, y / 60)

    assert opacities() == [1, 1, 1]
    screen.set("#blend", 0.5)
    assert opacities() == [1, 0.5, 0]
    screen.click("#stops button", 1)
    screen.wait(lambda: opacities() == [1, 1, 0])

    stage, box = screen("#stage")[0].rect, screen("#boxes div")[-1].rect
    assert (box["x"] - stage["x"]) / stage["width"] == pytest.approx(20 / 80, abs=0.005)
    assert box["height"] / stage["height"] == pytest.approx(30 / 60, abs=0.005)
    assert [masked(30, 30), masked(60, 5)] == [True, True]
    screen.set("#score", 0.5)
    assert sorted(screen.texts("#boxes span")) == ["hot spot", "person 0.90"]
    assert [masked(30, 30), masked(60, 5)] == [True, False]
    for switch, shown in [("#show-boxes", "#boxes div"), ("#show-tints", ".tint")]:
        assert screen(shown)
        screen.click(switch)
        assert not screen(shown)


@pytest.mark.parametrize(
    ("unit", "corners", "readings"),
    [
        ("celsius", [-12.34, 36.6, np.nan, 412.0], ["\N{MINUS SIGN}12.3 °C", "36.6 °C", "no data", "412.0 °C"]),
        ("counts", [7511, 60001, 7745, 1], ["7511 counts", "60001 counts", "7745 counts", "1 counts"]),
    ],
)
def test_the_value_under_the_pointer(browser, show, tmp_path, unit, corners, readings):
    thermal = Thermal(np.kron(np.reshape(corners, (2, 2)), np.ones((15, 20))), unit)
    screen = show(Page("One", frames=[write_frame(tmp_path, "a", LAYERS, thermal=thermal)]))
    for (x, y), expected in zip([(-9, -9), (9, -9), (-9, 9), (9, 9)], readings, strict=True):
        ActionChains(browser, duration=0).move_to_element_with_offset(*screen("#stage"), x, y).perform()
        screen.wait(lambda text=expected: screen.texts("#reading") == [text])


def test_the_reading_follows_a_scroll(browser, show, tmp_path):
    frame = write_frame(tmp_path, "a", LAYERS, thermal=RAMP)
    screen = show(Page("One", frames=[frame], tables=[Table("Long", ["n"], [[1]] * 40)]))
    ActionChains(browser, duration=0).move_to_element_with_offset(*screen("#stage"), 0, 4).perform()
    screen.wait(lambda: screen.texts("#reading") == ["30.0 °C"])
    screen.run("scrollBy(0, arguments[0])", screen("#stage")[0].rect["height"] / 6)
    screen.wait(lambda: screen.texts("#reading") == ["40.0 °C"])


def test_level_span_palette_and_isotherm(show, tmp_path):
    screen = show(Page("One", frames=[write_frame(tmp_path, "a", LAYERS, thermal=RAMP)]), address="#layer=Thermal")
    screen.wait(lambda: screen("#stage canvas"))

    def colour(row):
        return screen.run(
            f"return [...document.querySelector('#stage canvas').getContext('2d').getImageData(0, {row}, 1, 1).data]"
        )[:3]

    for control, value in [("#palette", "white-hot"), ("#level", 30), ("#span", 20)]:
        screen.set(control, value)
    assert [colour(row)[0] for row in (19, 24, 41)] == [0, 51, 255]
    assert screen.texts("#ticks span")[::2] == ["20.0 °C", "30.0 °C", "40.0 °C"]
    screen.set("#isotherm", 1)
    screen.set("#limit", 23.5)
    assert (colour(23), colour(24)) == ([38] * 3, [0, 255, 110])


def test_grey_levels_are_not_offered_as_measurements(tmp_path):
    assert write_frame(tmp_path, "a", LAYERS, thermal=Thermal(np.ones((60, 80)), "display")).values is None


def test_the_address_holds_the_frame_and_the_layer(browser, show, tmp_path):
    marks = {"a": [spot(5, 5, 3)], "b & c": [], "d": [spot(9, 9, 8), spot(40, 9, 5)]}
    screen = show(Page("Three", frames=[write_frame(tmp_path, name, LAYERS, marks=marks[name]) for name in marks]))

    def shows(name, layer):
        screen.wait(lambda: screen.texts("#name, #stops [aria-pressed=true]") == [name, layer])
        assert screen("#blend")[0].get_property("value") == str([*LAYERS].index(layer))

    assert screen.texts("#ranks td:nth-child(5)") == ["+8.0 K", "+5.0 K", "+3.0 K"]
    screen.click("#ranks a", 2)
    screen.click("#stops button", 0)
    shows("a", "Visible")
    assert screen.texts("#boxes span") == ["3:  23.0 °C  +3.0 K"]
    screen.click("#next")
    shows("b & c", "Visible")
    browser.refresh()
    shows("b & c", "Visible")
    for name, layer in [("a", "Visible"), ("a", "Fused"), ("d", "Fused")]:
        browser.back()
        shows(name, layer)


@pytest.mark.parametrize("width", [1280, 375])
def test_labels_cover_neither_each_other_nor_a_peak(show, tmp_path, width):
    places = np.random.default_rng(0).integers(0, 30, (25, 2)).tolist()
    frame = write_frame(tmp_path, "a", LAYERS, marks=[spot(x, y, 5 + x) for x, y in places])
    screen = show(Page("Crowd", frames=[frame]), width=width)
    script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.getBoundingClientRect().toJSON())"
    labels, spots = (screen.run(script, selector) for selector in ("#boxes span", "#boxes div"))
    assert len(labels) >= 15
    for a, b in [*combinations(labels, 2), *((label, each) for label in labels for each in spots)]:
        assert (
            min(min(a[end], b[end]) - max(a[start], b[start]) for start, end in [("left", "right"), ("top", "bottom")])
            < 0.1
        )


def test_nothing_found_is_not_the_same_as_not_processed(show, tmp_path):
    frames = [write_frame(tmp_path, name, LAYERS, marks=marks) for name, marks in [("a", []), ("b", MARKS[:1])]]
    screen = show(Page("Three", frames=frames, problems=[Problem("c", "c.jpg is cut short.")]))
    assert screen.texts("#cards span") == ["Nothing found", "1 \N{MULTIPLICATION SIGN} person"]
    assert screen.texts("#problems li") == ["c\nc.jpg is cut short."]
    screen("#which")[0].send_keys("N")
    assert screen.texts("#cards b") == ["a"]


def test_users_text_stays_text_and_fits_a_phone(browser, show, tmp_path):
    frame = write_frame(tmp_path, HOSTILE, LAYERS, marks=[Mark((1, 1, 9, 9), HOSTILE, 0.5, HOSTILE)], notes=[HOSTILE])
    table = Table(HOSTILE, [HOSTILE] * 9, [[HOSTILE] * 9])
    page = Page("Safe", {HOSTILE: HOSTILE}, [frame, frame], [Problem("x" * 200, HOSTILE)], [table], [HOSTILE])
    screen = show(replace(page, ranks_boxes=True), width=375)
    assert browser.title.startswith("Safe")
    for selector in [
        "#name",
        "#cards b",
        "#finds small",
        "#frame-notes li",
        "header li",
        ".table td",
        "dd",
        "#ranks small",
    ]:
        assert screen.texts(selector)[0] == HOSTILE
    assert screen.run("return document.documentElement.scrollWidth") <= 375


def test_a_click_moves_the_player(show, tmp_path):
    with VideoWriter(tmp_path / "a b#.webm", 1) as writer:
        for picture in LAYERS.values():
            writer.write(picture)
    frames = [replace(write_frame(tmp_path, str(time), LAYERS, marks=MARKS[:time]), seek=time) for time in range(3)]
    screen = show(Page("Video", frames=frames, files=["a b#.webm"], ranks_boxes=True))
    (video,) = screen("video")
    screen.wait(lambda: video.get_property("readyState") >= 2)
    assert (video.get_property("videoWidth"), video.get_property("duration")) == (80, pytest.approx(3))
    for selector, index, seconds in [("#cards button", 2, 2), ("#ranks tr", 0, 1)]:
        screen.click(selector, index)
        assert video.get_property("currentTime") == seconds


def test_search_and_arrow_keys_among_two_thousand_frames(show, tmp_path):
    frame = write_frame(tmp_path, "a", LAYERS, marks=MARKS * 20)
    frames = (replace(frame, name=f"day/DJI_{i:04}", marks=frame.marks if i > 1990 else []) for i in range(2000))
    screen = show(Page("Many", frames=frames))
    assert screen.run("return document.querySelectorAll('*').length") < 600
    screen.click("#later")
    assert screen.texts("#cards b")[0] == "day/DJI_0048"
    for name in ["DJI_1234.JPG", "dji_1234_T.jpg", r"E:\DCIM\day\DJI_1234.tiff"]:
        screen.set("#search", name)
        assert screen.texts("#cards b") == ["day/DJI_1234"]
    screen.set("#search", "")
    screen("#search")[0].send_keys("_199", Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    assert screen.texts("#name") == ["day/DJI_1991"]
    screen.run("document.getElementById('finds').scrollTop = 300")
    screen.click("#next")
    assert screen("#finds")[0].get_property("scrollTop") == 0
