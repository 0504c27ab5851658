import csv
import json
from dataclasses import replace
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from mosaic_ir import MosaicError, load_map
from mosaic_ir.datasets.synthetic.flight import Drone, Pose, meadow, strips, with_spots
from mosaic_ir.formats.bands import read_thermal
from mosaic_ir.formats.geo_lists import Placemark, write_kml

DRONE, DEFECTS = Drone(shading=1), [(4, 10), (6.5, 11)]
GROUND = with_spots(meadow, DEFECTS)


@pytest.fixture
def card(tmp_path):
    take_off = Pose(0, 0, 3, seconds=-4)
    DRONE.fly(tmp_path / "card", [take_off, *strips(2, 4)], GROUND)
    return tmp_path / "card"


def test_a_card_becomes_a_map_and_lists_that_agree(mosaic, card, tmp_path):
    out = tmp_path / "out"
    assert mosaic("survey", card, "-o", out).status == 0
    rows = list(csv.DictReader((out / "findings.csv").read_text("utf-8-sig").splitlines()))
    places = [[float(row["longitude"]), float(row["latitude"])] for row in rows]
    np.testing.assert_allclose(sorted(DRONE.to_metres(places).tolist()), DEFECTS, atol=0.5)
    for row in rows:
        recorded = read_thermal(card / f"{row['frame']}.tif").values[int(row["y"]), int(row["x"])]
        assert float(row["value"]) == pytest.approx(recorded, abs=0.01)
    features = json.loads((out / "findings.geojson").read_bytes())["features"]
    assert [feature["geometry"]["coordinates"] for feature in features] == places
    points = ElementTree.parse(out / "findings.kml").iterfind(".//{*}coordinates")
    assert [[*map(float, point.text.split(","))] for point in points] == places

    site = load_map(out)
    assert site.frames == [f"DJI_000{number}" for number in range(2, 10)]
    assert site.left_out == {"DJI_0001": "take-off or landing"}
    assert site.to_ground("DJI_0002.tif", [[80, 64]]).shape == (1, 2)
    with pytest.raises(MosaicError, match="no frame of this survey"):
        site.to_ground("DJI_0042", [[80, 64]])

    written = (out / "map.tif").stat().st_mtime_ns
    assert mosaic("survey", card, "-o", out, "--resume").status == 0
    assert (out / "map.tif").stat().st_mtime_ns == written

    assert mosaic("survey", card, "-o", out, "--overwrite", "--no-positions").status == 0
    assert not [*out.glob("map*"), *out.glob("*.geojson"), *out.glob("*.kml")]
    assert not any(b"48.100" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    with pytest.raises(MosaicError, match="positions"):
        load_map(out)


def test_two_sites_give_two_maps_and_an_oblique_finding_a_plan(mosaic, tmp_path):
    there = [replace(pose, east=pose.east + 500, seconds=pose.seconds + 600) for pose in strips(1, 3)]
    mast = Pose(200, 0, pitch=-40, seconds=300)
    DRONE.fly(tmp_path / "card", [*strips(1, 3), mast, *there], with_spots(meadow, [(200, 35)], radius=0.6))
    assert mosaic("survey", tmp_path / "card", "-o", tmp_path / "out").status == 0
    assert [each.file for each in load_map(tmp_path / "out").maps] == ["map.tif", "map-2.tif"]
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert all(f"<h2>{title}</h2>" in page for title in ("Map 1", "Map 2", "Plan"))


def test_the_pages_pins_lie_on_their_spots_and_lead_to_their_findings(mosaic, browser, card, tmp_path):
    assert mosaic("survey", card, "-o", tmp_path / "out").status == 0
    browser.get((tmp_path / "out/index.html").as_uri())
    for _ in range(2):
        bar, pins = (
            browser.find_element("css selector", ".map-scale"),
            browser.find_elements("css selector", ".map-pins a"),
        )
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", pins[0])
        ((first, second),) = combinations([complex(pin.rect["x"], pin.rect["y"]) for pin in pins], 2)
        metres = abs(first - second) * float(bar.text.split()[0]) / bar.rect["width"]
        assert metres == pytest.approx(np.hypot(2.5, 1), abs=0.3)
        browser.find_element("css selector", "[aria-label='Zoom in']").click()
    pins[1].find_element("tag name", "b").click()
    assert "finding=2" in browser.current_url
    assert not browser.get_log("browser")


def test_the_map_fits_a_tall_screen_and_takes_a_span(mosaic, browser, card, tmp_path):
    from selenium.webdriver.support.wait import WebDriverWait

    assert mosaic("survey", card, "-o", tmp_path / "out").status == 0
    browser.get((tmp_path / "out/index.html").as_uri())
    window, form = (browser.find_element("css selector", name) for name in (".map-window", ".map-span"))
    assert float(window.value_of_css_property("max-height").removesuffix("px")) <= 820

    def look():
        picture = np.asarray(Image.open(BytesIO(window.screenshot_as_png)).convert("RGB"))
        ticks = [tick.text for tick in form.find_elements("css selector", ".map-colours span")]
        return (picture.max(axis=-1) < 12).mean(), ticks

    black, ticks = look()
    form.find_element("name", "low").send_keys("30")
    form.find_element("name", "high").send_keys("50")
    WebDriverWait(browser, 10).until(lambda _: look()[0] > black + 0.1)  # the meadow lies below the span
    assert look()[1] == ["30", "35", "40", "45", "50 °C"]
    form.find_element("tag name", "button").click()
    assert look()[0] < black + 0.02 and look()[1] == ticks
    assert not browser.get_log("browser")


def test_a_users_text_stays_text_in_kml(tmp_path):
    write_kml(tmp_path / "a.kml", "t", [Placemark("1", "<b>&\x01", (1, 2), {"note": "屋根 ]]>"})])
    tree = ElementTree.parse(tmp_path / "a.kml")
    assert tree.findtext(".//{*}description") == "&lt;b&gt;&amp;\N{REPLACEMENT CHARACTER}"
    assert tree.findtext(".//{*}value") == "屋根 ]]>"


def test_a_models_people_get_one_place_each(mosaic, warm_model, tmp_path):
    DRONE.fly(tmp_path / "card", strips(1, 4, step=4), with_spots(meadow, [(2, 6)], radius=0.6))  # in every frame
    assert mosaic("survey", tmp_path / "card", "-o", tmp_path / "out", "--model", "street").status == 0
    features = json.loads((tmp_path / "out/findings.geojson").read_bytes())["features"]
    (person,) = [each for each in features if each["properties"]["kind"] == "person"]
    np.testing.assert_allclose(DRONE.to_metres(person["geometry"]["coordinates"]), [[2, 6]], atol=0.6)
    assert person["properties"]["frames"] == 4
