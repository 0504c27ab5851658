"""The page as a colleague sees it: opened from a folder, in a real browser."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from mosaic_ir.errors import Problem
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.report.drawing import Tint
from mosaic_ir.report.page import Mark, Page, Table, write_frame, write_page
from mosaic_ir.thermal import Thermal

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & {{ 7 * 7 }} #1%20é"
LAYERS = {name: np.full((60, 80, 3), 70 * i, np.uint8) for i, name in enumerate(["Visible", "Thermal", "Fused"])}
MARKS = [Mark((20, 15, 40, 45), "person", 0.9), Mark((0, 0, 80, 9), "car", 0.4), Mark((1, 1, 5, 5), "hot spot")]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield chrome


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and returns a function that lists the visible elements which match a selector."""

    def visible(selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"
        return browser.execute_script(script, selector)

    def open_page(page, width=1280):
        write_page(tmp_path, page)
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get((tmp_path / "index.html").as_uri())
        return visible

    yield open_page
    assert browser.get_log("browser") == []


def slide(browser, slider, value):
    browser.execute_script(
        "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))", slider, value
    )


def test_slider_switches_and_score_filter(browser, show, tmp_path):
    tints = {"Masks": Tint.of_mask(np.eye(60, 80, dtype=np.uint8), ["unlabelled", "person"])}
    visible = show(Page("One", frames=[write_frame(tmp_path, "a", LAYERS, marks=MARKS, tints=tints)]))
    assert [image.get_property("naturalWidth") for image in visible("#stage img")] == [80] * 4

    def opacities():
        return [float(layer.value_of_css_property("opacity")) for layer in visible(".layer")]

    assert opacities() == [1, 1, 1]
    slide(browser, *visible("#blend"), 0.5)
    assert opacities() == [1, 0.5, 0]
    visible("#stops button")[1].click()
    assert opacities() == [1, 1, 0]

    stage, box = visible("#stage")[0].rect, visible("#boxes div")[-1].rect
    assert (box["x"] - stage["x"]) / stage["width"] == pytest.approx(20 / 80, abs=0.005)
    assert box["height"] / stage["height"] == pytest.approx(30 / 60, abs=0.005)
    slide(browser, *visible("#score"), 0.5)
    assert sorted(label.text for label in visible("#boxes span")) == ["hot spot", "person 0.90"]
    for switch, shown in [("#show-boxes", "#boxes div"), ("#show-tints", ".tint")]:
        assert visible(shown)
        visible(switch)[0].click()
        assert not visible(shown)


@pytest.mark.parametrize(
    ("unit", "corners", "readings"),
    [
        ("celsius", [-12.34, 36.6, np.nan, 412.0], ["-12.3 °C", "36.6 °C", "no data", "412.0 °C"]),
        ("counts", [7511, 60001, 7745, 1], ["7511 counts", "60001 counts", "7745 counts", "1 counts"]),
    ],
)
def test_the_value_under_the_pointer(browser, show, tmp_path, unit, corners, readings):
    thermal = Thermal(np.kron(np.reshape(corners, (2, 2)), np.ones((15, 20))), unit)
    visible = show(Page("One", frames=[write_frame(tmp_path, "a", LAYERS, thermal=thermal)]))
    for (x, y), expected in zip([(-9, -9), (9, -9), (-9, 9), (9, 9)], readings, strict=True):
        webdriver.ActionChains(browser, duration=0).move_to_element_with_offset(*visible("#stage"), x, y).perform()
        WebDriverWait(browser, 30, 0.02).until(lambda _, text=expected: [r.text for r in visible("#reading")] == [text])


def test_grey_levels_are_not_offered_as_measurements(tmp_path):
    assert write_frame(tmp_path, "a", LAYERS, thermal=Thermal(np.ones((60, 80)), "display")).values is None


def test_nothing_found_is_not_the_same_as_not_processed(show, tmp_path):
    frames = [write_frame(tmp_path, name, LAYERS, marks=marks) for name, marks in [("a", []), ("b", MARKS[:1])]]
    visible = show(Page("Three", frames=frames, problems=[Problem("c", "c.jpg is cut short.")]))
    assert [card.text for card in visible("#cards button")] == [
        "a\nNothing found",
        "b\n1 \N{MULTIPLICATION SIGN} person",
    ]
    assert [item.text for item in visible("#problems li")] == ["c\nc.jpg is cut short."]
    Select(*visible("#which")).select_by_value("empty")
    assert [name.text for name in visible("#cards b")] == ["a"]


def test_users_text_stays_text_and_fits_a_phone(browser, show, tmp_path):
    frame = write_frame(tmp_path, HOSTILE, LAYERS, marks=[Mark((1, 1, 9, 9), HOSTILE, 0.5, HOSTILE)], notes=[HOSTILE])
    table = Table(HOSTILE, [HOSTILE] * 9, [[HOSTILE] * 9])
    page = Page("Safe", {HOSTILE: HOSTILE}, [frame, frame], [Problem("x" * 200, HOSTILE)], [table], [HOSTILE])
    visible = show(page, width=375)
    assert browser.title.startswith("Safe")
    for selector in ["#name", "#cards b", "#finds small", "#frame-notes li", "header .notes li", "td", "dd"]:
        assert visible(selector)[0].text == HOSTILE
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375


def test_a_video_is_decoded(browser, show, tmp_path):
    with VideoWriter(tmp_path / "a b#.webm", 10) as writer:
        for picture in LAYERS.values():
            writer.write(picture)
    (video,) = show(Page("Video", files=["a b#.webm"]))("video")
    WebDriverWait(browser, 30, 0.02).until(lambda _: video.get_property("readyState") >= 2)
    assert (video.get_property("videoWidth"), video.get_property("duration")) == (80, pytest.approx(0.3))


def test_two_thousand_frames_keep_the_page_small(browser, show, tmp_path):
    frame = write_frame(tmp_path, "a", LAYERS, marks=MARKS)
    visible = show(Page("Many", frames=(replace(frame, name=f"frame {i:04}") for i in range(2000))))
    assert browser.execute_script("return document.querySelectorAll('*').length") < 500
    visible("#later")[0].click()
    assert visible("#cards b")[0].text == "frame 0048"
    visible("#search")[0].send_keys("1999")
    visible("#cards button")[0].click()
    assert visible("#name")[0].text == "frame 1999"
